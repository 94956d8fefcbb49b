// Package scan has the inner loops that split delimited text and JSON into fields. It knows nothing of what they mean.
package scan

import "bytes"

// Quoting is how a record's quotes are read.
type Quoting uint8

// The ways of quoting.
const (
	DoubledQuotes   Quoting = iota // RFC 4180: "a ""b"""
	BackslashQuotes                // Spark and MySQL: "a \"b\""
	NoQuotes                       // Hive: quotes are text
)

const (
	// maxColumns bounds the memory that a record of nothing but delimiters can take.
	maxColumns = 1 << 16
	// maxStepsBack keeps RecordsEnd from taking quadratic time.
	maxStepsBack = 8
)

// Splitter splits any record. A quote opens a field only at its start, after any spaces; elsewhere it is text.
type Splitter struct {
	Delimiter byte

	Fields    [][]byte // at most maxColumns
	Misquoted []int    // the fields that go on after their closing quote
	Unclosed  bool     // the text ended inside quotes
	unescaped []byte   // holds the fields that are not a plain part of the text, until Forget
}

// Forget frees the memory of all the fields that were split so far.
func (s *Splitter) Forget() { s.unescaped = s.unescaped[:0] }

// Split splits the first record of text, which must end with a line end, and returns the record's size.
func (s *Splitter) Split(text []byte, q Quoting) (size int) {
	s.Fields, s.Misquoted, s.Unclosed = s.Fields[:0], s.Misquoted[:0], false
	for pos := 0; ; pos++ {
		start := pos
		for text[pos] == ' ' && s.Delimiter != ' ' {
			pos++
		}
		var field []byte
		if text[pos] == '"' && q != NoQuotes {
			if field, start = s.unquote(text, pos+1, q); s.Unclosed {
				s.Fields = append(s.Fields, field)
				return len(text)
			}
			pos = s.fieldEnd(text, start)
			if len(bytes.TrimSpace(text[start:pos])) > 0 && len(s.Fields) < maxColumns {
				s.Misquoted = append(s.Misquoted, len(s.Fields))
			}
		} else {
			pos = s.fieldEnd(text, pos)
			if field = text[start:pos]; text[pos] == '\n' {
				field = bytes.TrimSuffix(field, []byte("\r"))
			}
		}
		if len(s.Fields) < maxColumns {
			s.Fields = append(s.Fields, field)
		}
		if text[pos] == '\n' {
			return pos + 1
		}
	}
}

func (s *Splitter) fieldEnd(text []byte, pos int) int {
	for text[pos] != s.Delimiter && text[pos] != '\n' {
		pos++
	}
	return pos
}

// unquote reads a quoted field from after its opening quote, and returns the position after its closing one.
func (s *Splitter) unquote(text []byte, pos int, q Quoting) (field []byte, next int) {
	start := len(s.unescaped)
	for ; pos < len(text); pos++ {
		switch c := text[pos]; {
		case c == '"' && text[pos+1] != '"':
			return s.unescaped[start:], pos + 1
		case c == '"', c == '\r' && text[pos+1] == '\n':
			pos++
		case c == '\\' && q == BackslashQuotes && (text[pos+1] == '"' || text[pos+1] == '\\'):
			pos++
		}
		s.unescaped = append(s.unescaped, text[pos])
	}
	s.Unclosed = true
	return s.unescaped[start:], pos
}

// IsBlank reports whether the record is sound and holds nothing.
func (s *Splitter) IsBlank() bool { return !s.Unclosed && len(s.Misquoted) == 0 && AllBlank(s.Fields) }

// AllBlank reports whether some fields hold nothing but spaces.
func AllBlank(fields [][]byte) bool {
	for _, field := range fields {
		if len(bytes.TrimSpace(field)) > 0 {
			return false
		}
	}
	return true
}

// RecordsEnd returns where the last whole record of text ends, as split would find it, or 0.
//
// It works backwards, so that it seldom looks at more than a line. An even run of quotes changes nothing.
// An odd run at the start of a field goes into or out of quotes. Any other odd run leaves the text
// outside quotes, whatever came before.
func RecordsEnd(text []byte, delimiter byte) int {
	end := LinesEnd(text)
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
		end = LinesEnd(text[:opening])
	}
	return forwardRecordsEnd(text[:end], delimiter)
}

func forwardRecordsEnd(text []byte, delimiter byte) (end int) {
	for s := (Splitter{Delimiter: delimiter}); end < len(text); s.Forget() {
		size := s.Split(text[end:], DoubledQuotes)
		if s.Unclosed {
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

// LinesEnd returns where the last whole line of text ends, or 0.
func LinesEnd(text []byte) int { return bytes.LastIndexByte(text, '\n') + 1 }
