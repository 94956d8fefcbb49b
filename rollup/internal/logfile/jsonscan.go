package logfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

const maxJSONDepth = 200

var errNotJSON = errors.New("the line is not one whole JSON object; JSON is read as one object a line, as jq -c writes it")

// jsonKind is the type of a JSON value.
type jsonKind uint8

const (
	jsonNull jsonKind = iota
	jsonString
	jsonNumber
	jsonBool
	jsonArray
	jsonObject
)

// jsonField is a member of an object, or of an object in it.
type jsonField struct {
	path []byte // dotted
	text []byte // of a string, number or boolean
	kind jsonKind
}

// jsonScanner checks a line of JSON and lists its fields without allocating. Numbers stay text.
// It also takes NaN, which Python writes for a missing number, as null.
//
// Its methods take a position in the line and return the one after what they read, or 0 for invalid JSON.
// The line's end stops every loop, so none checks the length.
type jsonScanner struct {
	fields []jsonField
	made   []byte // holds joined paths and unescaped strings, until it is emptied

	lostCharacter bool // the line has half a surrogate pair

	line    []byte
	inArray int
}

// scan reads the line that text starts with, which must have a line end. It returns its size, or 0.
func (s *jsonScanner) scan(text []byte) int {
	s.line, s.fields, s.inArray, s.lostCharacter = text, s.fields[:0], 0, false
	pos := s.skipSpace(0)
	if text[pos] != '{' {
		return 0
	}
	if pos = s.object(pos, nil, 0); pos == 0 {
		return 0
	}
	if pos = s.skipSpace(pos); text[pos] != '\n' {
		return 0
	}
	return pos + 1
}

func (s *jsonScanner) skipSpace(pos int) int {
	for c := s.line[pos]; c <= ' ' && (c == ' ' || c == '\t' || c == '\r'); c = s.line[pos] {
		pos++
	}
	return pos
}

func (s *jsonScanner) object(pos int, parent []byte, depth int) int {
	if pos = s.skipSpace(pos + 1); s.line[pos] == '}' {
		return pos + 1
	}
	for s.line[pos] == '"' {
		var path, text []byte
		if path, pos = s.string(pos); pos == 0 {
			break
		}
		if pos = s.skipSpace(pos); s.line[pos] != ':' {
			break
		}
		if depth > 0 && s.inArray == 0 {
			path = s.join(parent, path)
		}
		kind := jsonString
		if pos = s.skipSpace(pos + 1); s.line[pos] == '"' {
			text, pos = s.string(pos)
		} else {
			text, kind, pos = s.value(pos, path, depth)
		}
		if pos == 0 || len(s.fields) == maxFields {
			break
		}
		if n := len(s.fields); s.inArray == 0 {
			s.fields = slices.Grow(s.fields, 1)[:n+1]
			f := &s.fields[n] // filled in place: copying a literal stalls the processor
			f.path, f.text, f.kind = path, text, kind
		}
		if pos = s.skipSpace(pos); s.line[pos] == '}' {
			return pos + 1
		} else if s.line[pos] != ',' {
			break
		}
		pos = s.skipSpace(pos + 1)
	}
	return 0
}

// join cuts absurd paths short, as each of many keys repeats its parent's.
func (s *jsonScanner) join(parent, key []byte) []byte {
	start := len(s.made)
	s.made = append(append(append(s.made, parent[:min(len(parent), 256)]...), '.'), key...)
	return s.made[start:]
}

func (s *jsonScanner) array(pos, depth int) int {
	if pos = s.skipSpace(pos + 1); s.line[pos] == ']' {
		return pos + 1
	}
	for {
		if _, _, pos = s.value(pos, nil, depth); pos == 0 {
			return 0
		}
		if pos = s.skipSpace(pos); s.line[pos] == ']' {
			return pos + 1
		} else if s.line[pos] != ',' {
			return 0
		}
		pos = s.skipSpace(pos + 1)
	}
}

func (s *jsonScanner) value(pos int, path []byte, depth int) (text []byte, kind jsonKind, end int) {
	switch c := s.line[pos]; {
	case depth > maxJSONDepth:
		return nil, jsonNull, 0
	case c == '"':
		text, end = s.string(pos)
		return text, jsonString, end
	case c == '{':
		return nil, jsonObject, s.object(pos, path, depth+1)
	case c == '[':
		s.inArray++
		end = s.array(pos, depth+1)
		s.inArray--
		return nil, jsonArray, end
	case c == 'n', c == 'N':
		return nil, jsonNull, max(s.word(pos, "null"), s.word(pos, "NaN"))
	case c == 't', c == 'f':
		kind, end = jsonBool, max(s.word(pos, "true"), s.word(pos, "false"))
	default:
		kind, end = jsonNumber, s.number(pos)
	}
	return s.line[pos:max(pos, end)], kind, end
}

func (s *jsonScanner) word(pos int, word string) int {
	if bytes.HasPrefix(s.line[pos:], []byte(word)) {
		return pos + len(word)
	}
	return 0
}

func (s *jsonScanner) number(pos int) int {
	if s.line[pos] == '-' {
		pos++
	}
	digits := countDigits(s.line[pos:])
	if digits == 0 || digits > 1 && s.line[pos] == '0' {
		return 0
	}
	if pos += digits; s.line[pos] == '.' {
		if digits = countDigits(s.line[pos+1:]); digits == 0 {
			return 0
		}
		pos += 1 + digits
	}
	if s.line[pos]|0x20 == 'e' {
		if pos++; s.line[pos] == '+' || s.line[pos] == '-' {
			pos++
		}
		if digits = countDigits(s.line[pos:]); digits == 0 {
			return 0
		}
		pos += digits
	}
	return pos
}

func (s *jsonScanner) string(pos int) (text []byte, end int) {
	if end = stringStop(s.line, pos+1); s.line[end] == '"' {
		return s.line[pos+1 : end], end + 1
	}
	start := len(s.made)
	for pos++; ; end = stringStop(s.line, pos) {
		s.made = append(s.made, s.line[pos:end]...)
		if s.line[end] == '"' {
			return s.made[start:], end + 1
		}
		if s.line[end] != '\\' {
			return nil, 0
		}
		if pos = s.unescape(end); pos == 0 {
			return nil, 0
		}
	}
}

// stringStop finds the next quote, backslash or control character, eight bytes at a time.
func stringStop(line []byte, pos int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; pos+8 <= len(line); pos += 8 {
		word := binary.LittleEndian.Uint64(line[pos:])
		// Flipping bit 1 puts the quote just above the control characters.
		if stops := (((word ^ 2*ones) - 0x21*ones) | ((word ^ '\\'*ones) - ones)) &^ word & highs; stops != 0 {
			return pos + bits.TrailingZeros64(stops)/8
		}
	}
	for line[pos] >= ' ' && line[pos] != '"' && line[pos] != '\\' {
		pos++
	}
	return pos
}

// unescape writes U+FFFD for half a surrogate pair, as encoding/json does.
func (s *jsonScanner) unescape(pos int) int {
	if i := bytes.IndexByte([]byte(`"\/bfnrt`), s.line[pos+1]); i >= 0 {
		s.made = append(s.made, "\"\\/\b\f\n\r\t"[i])
		return pos + 2
	}
	char, ok := s.unicodeEscape(pos)
	if !ok {
		return 0
	}
	if pos += len(`\u0000`); utf16.IsSurrogate(char) {
		low, _ := s.unicodeEscape(pos)
		if char = utf16.DecodeRune(char, low); char != utf8.RuneError {
			pos += len(`\u0000`)
		} else {
			s.lostCharacter = true
		}
	}
	s.made = utf8.AppendRune(s.made, char)
	return pos
}

func (s *jsonScanner) unicodeEscape(pos int) (rune, bool) {
	escape := s.line[pos:min(pos+len(`\u0000`), len(s.line))]
	if len(escape) < len(`\u0000`) || escape[0] != '\\' || escape[1] != 'u' {
		return 0, false
	}
	char, err := strconv.ParseUint(string(escape[2:]), 16, 16)
	return rune(char), err == nil
}
