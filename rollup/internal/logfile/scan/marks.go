package scan

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// markBlock is how many bytes of text markBlocks takes at a time.
const markBlock = 64

// marks has a bit for each byte of a text, set for delimiters, quotes and line ends.
type marks []byte

// of marks text, in m's memory.
func (m marks) of(text []byte, delimiter byte) marks {
	whole := len(text) &^ (markBlock - 1)
	size := (whole+markBlock)/8 + 8 // next reads eight bytes at a time
	m = slices.Grow(m[:0], size)[:size]
	markBlocks(m, text[:whole], delimiter)
	var tail [markBlock]byte
	copy(tail[:], text[whole:])
	markBlocks(m[whole/8:], tail[:], delimiter)
	clear(m[size-8:])
	return m
}

// next returns the first marked position from pos on. There must be one.
func (m marks) next(pos int) int {
	for {
		if word := binary.LittleEndian.Uint64(m[pos>>3:]) >> (pos & 7); word != 0 {
			return pos + bits.TrailingZeros64(word)
		}
		pos += 56
	}
}

// markWords is markBlocks for any processor: it compares eight bytes at a time within a word.
func markWords(m marks, text []byte, delimiter byte) {
	const (
		ones   = 0x0101010101010101
		lows   = 0x7f * ones
		gather = 0x0102040810204080 // moves each byte's lowest bit into the top byte
	)
	delimiters := uint64(delimiter) * ones
	for i := range len(text) / 8 {
		word := binary.LittleEndian.Uint64(text[8*i:])
		low := word & lows
		differs := ((low ^ delimiters) + lows) & ((low ^ '"'*ones) + lows) & ((low ^ '\n'*ones) + lows)
		m[i] = byte((^(differs | word) >> 7 & ones) * gather >> 56)
	}
}
