package logfile

import "bytes"

// quoting is how a record's quotes are read.
type quoting uint8

const (
	doubledQuotes   quoting = iota // RFC 4180: "a ""b"""
	backslashQuotes                // Spark and MySQL: "a \"b\""
	noQuotes                       // Hive: quotes are text
)

const (
	// maxFields bounds the memory that a record of nothing but delimiters can take.
	maxFields = 1 << 16
	// maxStepsBack keeps recordsEnd from taking quadratic time.
	maxStepsBack = 8
)

// splitter splits any record. A quote opens a field only at its start, after any spaces; elsewhere it is text.
type splitter struct {
	delimiter byte

	fields    [][]byte // at most maxFields
	misquoted []int    // the fields that go on after their closing quote
	unclosed  bool     // the text ended inside quotes
	unescaped []byte   // holds the fields that are not a plain part of the text, until it is emptied
}

// split splits the first record of text, which must end with a line end, and returns the record's size.
func (s *splitter) split(text []byte, q quoting) (size int) {
	s.fields, s.misquoted, s.unclosed = s.fields[:0], s.misquoted[:0], false
	for pos := 0; ; pos++ {
		start := pos
		for text[pos] == ' ' && s.delimiter != ' ' {
			pos++
		}
		var field []byte
		if text[pos] == '"' && q != noQuotes {
			if field, start = s.unquote(text, pos+1, q); s.unclosed {
				s.fields = append(s.fields, field)
				return len(text)
			}
			pos = s.fieldEnd(text, start)
			if len(bytes.TrimSpace(text[start:pos])) > 0 && len(s.fields) < maxFields {
				s.misquoted = append(s.misquoted, len(s.fields))
			}
		} else {
			pos = s.fieldEnd(text, pos)
			if field = text[start:pos]; text[pos] == '\n' {
				field = bytes.TrimSuffix(field, []byte("\r"))
			}
		}
		if len(s.fields) < maxFields {
			s.fields = append(s.fields, field)
		}
		if text[pos] == '\n' {
			return pos + 1
		}
	}
}

func (s *splitter) fieldEnd(text []byte, pos int) int {
	for text[pos] != s.delimiter && text[pos] != '\n' {
		pos++
	}
	return pos
}

// unquote reads a quoted field from after its opening quote, and returns the position after its closing one.
func (s *splitter) unquote(text []byte, pos int, q quoting) (field []byte, next int) {
	start := len(s.unescaped)
	for ; pos < len(text); pos++ {
		switch c := text[pos]; {
		case c == '"' && text[pos+1] != '"':
			return s.unescaped[start:], pos + 1
		case c == '"', c == '\r' && text[pos+1] == '\n':
			pos++
		case c == '\\' && q == backslashQuotes && (text[pos+1] == '"' || text[pos+1] == '\\'):
			pos++
		}
		s.unescaped = append(s.unescaped, text[pos])
	}
	s.unclosed = true
	return s.unescaped[start:], pos
}

func (s *splitter) isBlank() bool { return !s.unclosed && len(s.misquoted) == 0 && allBlank(s.fields) }

func allBlank(fields [][]byte) bool {
	for _, field := range fields {
		if len(bytes.TrimSpace(field)) > 0 {
			return false
		}
	}
	return true
}

// recordsEnd returns where the last whole record of text ends, as split would find it, or 0.
//
// It works backwards, so that it seldom looks at more than a line. An even run of quotes changes nothing.
// An odd run at the start of a field goes into or out of quotes. Any other odd run leaves the text
// outside quotes, whatever came before.
func recordsEnd(text []byte, delimiter byte) int {
	end := linesEnd(text)
	for range maxStepsBack {
		opening, inside := 0, false
		for pos := end; ; {
			last := lastQuote(text[:pos])
			if last < 0 {
				break
			}
			for pos = last; pos > 0 && text[pos-1] == '"'; {
				pos--
			}
			if (last-pos)%2 == 1 {
				continue
			}
			if !startsField(text, pos, delimiter) {
				break
			}
			opening, inside = max(opening, pos), !inside
		}
		if !inside {
			return end
		}
		end = linesEnd(text[:opening])
	}
	return forwardRecordsEnd(text[:end], delimiter)
}

func forwardRecordsEnd(text []byte, delimiter byte) (end int) {
	for s := (splitter{delimiter: delimiter}); end < len(text); s.unescaped = s.unescaped[:0] {
		size := s.split(text[end:], doubledQuotes)
		if s.unclosed {
			break
		}
		end += size
	}
	return end
}

func startsField(text []byte, pos int, delimiter byte) bool {
	for pos > 0 && text[pos-1] == ' ' && delimiter != ' ' {
		pos--
	}
	return pos == 0 || text[pos-1] == delimiter || text[pos-1] == '\n'
}

// lastQuote is bytes.LastIndexByte at the speed of bytes.IndexByte.
func lastQuote(text []byte) int {
	const step = 1024
	for end := len(text); end > 0; end -= step {
		if bytes.IndexByte(text[max(end-step, 0):end], '"') >= 0 {
			return bytes.LastIndexByte(text[:end], '"')
		}
	}
	return -1
}
