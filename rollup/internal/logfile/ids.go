package logfile

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"
)

const (
	maxID = 1024
	// maxExactFloat is the first whole number that a float64 shares with its neighbour.
	maxExactFloat = 1 << 53
)

var usualNulls = []string{`\N`, "NULL", "null", "NA", "N/A", "NaN", "None"}

// UsualNulls returns the words that mean "no id" unless others are given.
func UsualNulls() []string { return slices.Clone(usualNulls) }

// AsID returns the id that a cell with this text would give, so that one copied from a log can be looked up.
func AsID(text string) string {
	if id, err := (&idRules{}).tidy([]byte(text)); err == nil {
		return string(id)
	}
	return text
}

// sieve tells quickly that a text is none of some words.
type sieve struct{ first, last [256]uint32 } // by a word's outer bytes, a bit for its length

func (s *sieve) add(word string) {
	if n := len(word); n > 0 {
		s.first[word[0]] |= 1 << (n & 31)
		s.last[word[n-1]] |= 1 << (n & 31)
	}
}

// mayHold needs a text that is not empty.
func (s *sieve) mayHold(text []byte) bool {
	n := len(text)
	return s.first[text[0]]&s.last[text[n-1]]>>(n&31)&1 != 0
}

// idRules turns a cell into an id.
type idRules struct {
	nulls     []string
	nullSieve sieve
}

func (r *idRules) reset(nulls []string) {
	if nulls == nil {
		nulls = usualNulls
	}
	*r = idRules{nulls: nulls}
	for _, word := range nulls {
		r.nullSieve.add(word)
	}
}

// isPlain is true only of cells that tidy would return as they are, and of nearly all of those.
func (r *idRules) isPlain(id []byte) bool {
	n := len(id)
	if n < 3 || n > maxID {
		return false
	}
	first, last := id[0], id[n-1]
	if !isGraphicASCII(first) || !isGraphicASCII(last) || r.nullSieve.mayHold(id) {
		return false
	}
	return first != '-' && id[1]|2 != '.' && id[2] != '+' && // |2 turns a comma into a point
		(id[n-2] != '.' && string(id[n-2:]) != "00" || first > '9')
}

// tidy returns the id in a cell, which is empty if there is none.
func (r *idRules) tidy(cell []byte) ([]byte, error) {
	id := bytes.TrimSpace(bytes.TrimPrefix(cell, []byte(byteOrderMark))) // joined files leave marks
	switch {
	case len(id) == 0 || r.isNull(id):
		return nil, nil
	case len(id) > maxID:
		return nil, fmt.Errorf("%s is longer than the limit of 1,024 bytes", shown(id))
	case !isDigit(id[0]) && id[0] != '-':
		return id, nil
	}
	whole := withoutZeroFraction(id)
	if isScientific(id) || len(whole) == len(id)-len(".0") && !isExactFloat(whole) {
		return nil, lostDigits(id)
	}
	if len(whole) < len(id) && r.isNull(whole) {
		return nil, nil
	}
	return whole, nil
}

func (r *idRules) isNull(id []byte) bool {
	return r.nullSieve.mayHold(id) && slices.ContainsFunc(r.nulls, func(word string) bool { return word == string(id) })
}

func lostDigits(id []byte) error {
	return fmt.Errorf("%s was written as a floating-point number and has lost its digits: export the column as text", shown(id))
}

// withoutZeroFraction turns 17850.0 into 17850. It leaves 007.0, which no number is written as,
// and 17.000, whose point may be a thousands separator.
func withoutZeroFraction(id []byte) []byte {
	point := len(id) - 1
	for point > 0 && id[point] == '0' {
		point--
	}
	zeros := len(id) - 1 - point
	if zeros == 0 || id[point] != '.' {
		return id
	}
	digits := bytes.TrimPrefix(id[:point], []byte("-"))
	if !allDigits(digits) || digits[0] == '0' && len(digits) > 1 || zeros == 3 && len(digits) <= 3 {
		return id
	}
	return id[:point]
}

func isExactFloat(whole []byte) bool {
	if len(whole) < len("9007199254740992") {
		return true
	}
	n, err := strconv.ParseInt(string(whole), 10, 64)
	return err == nil && -maxExactFloat < n && n < maxExactFloat
}

// isScientific is true of 1.23457E+18, 1,2E+18, 1.2E18 and 1e+18, but not of hexadecimal such as 12e45678.
func isScientific(id []byte) bool {
	id = bytes.TrimPrefix(id, []byte("-"))
	if len(id) < 4 || !isDigit(id[0]) {
		return false
	}
	rest := id[1:]
	hasFraction := rest[0] == '.' || rest[0] == ','
	if hasFraction {
		rest = rest[1+countDigits(rest[1:]):]
	}
	if len(rest) == 0 || rest[0]|0x20 != 'e' {
		return false
	}
	exponent, signed := bytes.CutPrefix(rest[1:], []byte("+"))
	return (hasFraction || signed) && allDigits(exponent) && len(exponent) <= 3
}

func isGraphicASCII(c byte) bool { return c-'!' < utf8.RuneSelf-'!' }

func isDigit(c byte) bool { return c-'0' < 10 }

// countDigits counts the digits that text starts with.
func countDigits(text []byte) int {
	for i, c := range text {
		if !isDigit(c) {
			return i
		}
	}
	return len(text)
}

func allDigits(text []byte) bool { return len(text) > 0 && countDigits(text) == len(text) }
