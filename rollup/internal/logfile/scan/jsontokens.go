package scan

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

func (s *JSON) word(pos int, word string) int {
	if bytes.HasPrefix(s.line[pos:], []byte(word)) {
		return pos + len(word)
	}
	return 0
}

func (s *JSON) number(pos int) int {
	if s.line[pos] == '-' {
		pos++
	}
	n := CountDigits(s.line[pos:])
	if n == 0 || n > 1 && s.line[pos] == '0' {
		return 0
	}
	if pos += n; s.line[pos] == '.' {
		if n = CountDigits(s.line[pos+1:]); n == 0 {
			return 0
		}
		pos += 1 + n
	}
	if s.line[pos]|0x20 == 'e' {
		if pos++; s.line[pos] == '+' || s.line[pos] == '-' {
			pos++
		}
		if n = CountDigits(s.line[pos:]); n == 0 {
			return 0
		}
		pos += n
	}
	return pos
}

func (s *JSON) string(pos int) (text []byte, end int) {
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

// stringStop finds the next quote, backslash or control character, or else the end, eight bytes at a time.
func stringStop(line []byte, pos int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; pos+8 <= len(line); pos += 8 {
		word := binary.LittleEndian.Uint64(line[pos:])
		// Flipping bit 1 puts the quote just above the control characters.
		if stops := (((word ^ 2*ones) - 0x21*ones) | ((word ^ '\\'*ones) - ones)) &^ word & highs; stops != 0 {
			return pos + bits.TrailingZeros64(stops)/8
		}
	}
	for pos < len(line) && line[pos] >= ' ' && line[pos] != '"' && line[pos] != '\\' {
		pos++
	}
	return pos
}

// unescape writes U+FFFD for half a surrogate pair, as encoding/json does.
func (s *JSON) unescape(pos int) int {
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
			s.LostCharacter = true
		}
	}
	s.made = utf8.AppendRune(s.made, char)
	return pos
}

func (s *JSON) unicodeEscape(pos int) (rune, bool) {
	escape := s.line[pos:min(pos+len(`\u0000`), len(s.line))]
	if len(escape) < len(`\u0000`) || escape[0] != '\\' || escape[1] != 'u' {
		return 0, false
	}
	char, err := strconv.ParseUint(string(escape[2:]), 16, 16)
	return rune(char), err == nil
}
