package ids

import (
	"sync"
	"unicode/utf8"
)

// IsPlain is true only of cells that Tidy would return as they are, and of nearly all of those.
// It runs twice for each row, so it is small enough to be inlined and has one branch to guess.
func (r *Rules) IsPlain(id []byte) bool {
	n, d := len(id), &r.doubts
	return uint(n-3) <= MaxLength-3 &&
		d[first][id[0]]&d[second][id[1]]&d[third][id[2]]&d[nextToLast][id[n-2]]&d[last][id[n-1]]&(shapeBits|1<<(n&31)) == 0
}

// doubts has a bit for each reason to look closely at a cell. A reason holds if its bit is set for the byte at every place.
// The low bits stand for the null words of each length, and the high ones for shapes.
type doubts [places][256]uint64

const shapeBits = 0xffff_ffff << 32

// The places of a cell that are looked at.
const (
	first = iota
	second
	third
	nextToLast
	last
	places
)

// shape says which bytes fit at each place. Any byte fits where it has nothing.
type shape [places]func(byte) bool

var shapeDoubts = sync.OnceValue(func() *doubts {
	is := func(wanted byte) func(byte) bool { return func(c byte) bool { return c == wanted } }
	mayBeSpace := func(c byte) bool { return c <= ' ' || c >= utf8.RuneSelf }
	mayStartNumber := func(c byte) bool { return c <= '9' }
	var d doubts
	for i, s := range []shape{
		{first: mayBeSpace}, {last: mayBeSpace},
		{first: is('-')}, {second: is('.')}, {second: is(',')}, {third: is('+')}, // 1.2E+18 and its kin
		{first: mayStartNumber, nextToLast: is('.')}, {first: mayStartNumber, nextToLast: is('0'), last: is('0')}, // 17850.0
	} {
		for place, fits := range s {
			for c := range 256 {
				if fits == nil || fits(byte(c)) {
					d[place][c] |= 1 << (32 + i)
				}
			}
		}
	}
	for _, place := range []int{second, third, nextToLast} {
		for c := range 256 {
			d[place][c] |= ^uint64(shapeBits)
		}
	}
	return &d
})

// addWord notes a word by its length and its outer bytes.
func (d *doubts) addWord(word string) {
	if n := len(word); n > 0 {
		d[first][word[0]] |= 1 << (n & 31)
		d[last][word[n-1]] |= 1 << (n & 31)
	}
}

// mayBeWord is true of every word that was added. The text must not be empty.
func (d *doubts) mayBeWord(text []byte) bool {
	n := len(text)
	return d[first][text[0]]&d[last][text[n-1]]>>(n&31)&1 != 0
}
