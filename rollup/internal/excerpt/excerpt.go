// Package excerpt cuts a text to a length that fits in a message.
package excerpt

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"sync"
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

// Start returns up to size bytes of a text, and ends in an ellipsis if that is not all.
func Start(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size], "") + "…"
}

func cut(text []byte, size int) string {
	if len(text) > size {
		return Start(string(text[:size+1]), size) // the rest may be long, so it is not copied
	}
	return strings.ToValidUTF8(string(text), string(unicode.ReplacementChar))
}

// excerpts matches a quoted value, also one that lost its end, and any word that was cut short.
var excerpts = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\\n]|\\.?)*"?|\S+…`) })

// Drop takes every excerpt out of a message, whatever it spells.
func Drop(message string) string { return excerpts().ReplaceAllString(message, "(…)") }
