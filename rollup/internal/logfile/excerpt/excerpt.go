// Package excerpt cuts a file's text to a length that fits in a message.
package excerpt

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"
)

// How many bytes are shown of a row and of a value.
const (
	RowSize   = 200
	ValueSize = 60
)

// Row returns the start of a row, as valid text.
func Row(row []byte) string { return cut(bytes.TrimRight(row, "\r\n"), RowSize) }

// Quoted returns the start of a value in quotes, with control characters escaped.
func Quoted(value []byte) string { return strconv.Quote(cut(value, ValueSize)) }

func cut(text []byte, size int) string {
	if len(text) > size {
		return strings.ToValidUTF8(string(text[:size]), "") + "…"
	}
	return strings.ToValidUTF8(string(text), string(unicode.ReplacementChar))
}
