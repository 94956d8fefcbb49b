package logfile

import (
	"sync"
	"unicode"
	"unicode/utf8"
)

// isPlain is true only of cells that Tidy would return as they are, and of nearly all of those.
// It runs twice for each row, so it is small enough to be inlined and has one branch to guess.
func (r *IDs) isPlain(id []byte) bool {
	n, d := len(id), &r.doubts
	return uint(n-3) <= maxIDLength-3 && d[firstByte][id[0]]&d[secondByte][id[1]]&d[thirdByte][id[2]]&
		d[nextToLastByte][id[n-2]]&d[lastByte][id[n-1]]&r.reasons[uint8(n)] == 0
}

const (
	uuidBit    = 1 << 63
	addressBit = 1 << 62
	uuidLength = 36
)

// addFolding notes the ids that need a look unless they are to be exact.
func (d *doubts) addFolding() {
	const guardBit = 1 << 61
	for c := range 256 {
		for place := range d {
			if place < nextToLastByte || unicode.IsLetter(rune(c)) {
				d[place][c] |= addressBit
			}
			if place != firstByte || c == '=' || c == '\'' {
				d[place][c] |= guardBit
			}
			d[place][c] |= uuidBit
		}
	}
}

// doubts has a bit for each reason to look closely at a cell. A reason holds if its bit is set for the byte at every
// place. The low bits stand for the null words of each length, and the high ones for shapes.
type doubts [bytesChecked][256]uint64

const shapeBits = 0xffff_ffff << 32

// The places of a cell that are looked at.
const (
	firstByte = iota
	secondByte
	thirdByte
	nextToLastByte
	lastByte
	bytesChecked
)

// idShape says which bytes fit at each place. Any byte fits where it has nothing.
type idShape [bytesChecked]func(byte) bool

var shapeDoubts = sync.OnceValue(func() *doubts {
	is := func(wanted byte) func(byte) bool { return func(c byte) bool { return c == wanted } }
	mayBeSpace := func(c byte) bool { return c <= ' ' || c >= utf8.RuneSelf }
	mayStartNumber := func(c byte) bool { return c <= '9' }
	var d doubts
	for i, s := range []idShape{
		{firstByte: mayBeSpace}, {lastByte: mayBeSpace},
		{firstByte: is('-')}, {secondByte: is('.')}, {secondByte: is(',')}, {thirdByte: is('+')}, // 1.2E+18 and its kin
		{firstByte: mayStartNumber, nextToLastByte: is('.')},                    // 17850.0
		{firstByte: mayStartNumber, nextToLastByte: is('0'), lastByte: is('0')}, // 17850.00
	} {
		for place, fits := range s {
			for c := range 256 {
				if fits == nil || fits(byte(c)) {
					d[place][c] |= 1 << (32 + i)
				}
			}
		}
	}
	for _, place := range []int{secondByte, thirdByte, nextToLastByte} {
		for c := range 256 {
			d[place][c] |= ^uint64(shapeBits)
		}
	}
	return &d
})

// addWord notes a word by its length and its outer bytes.
func (d *doubts) addWord(word string) {
	if n := len(word); n > 0 {
		d[firstByte][word[0]] |= 1 << (n & 31)
		d[lastByte][word[n-1]] |= 1 << (n & 31)
	}
}

// expectAddresses says whether any of the next cells may have an @. If none does, far fewer need a look.
func (r *IDs) expectAddresses(may bool) {
	for n := range r.reasons {
		if r.reasons[n] = shapeBits&^(uuidBit|addressBit) | 1<<(n&31); may {
			r.reasons[n] |= addressBit
		}
	}
	r.reasons[uuidLength] |= uuidBit
}

// isPlainButForCase is isPlain for the cells that it doubts only because they may be a UUID or an e-mail address.
func (r *IDs) isPlainButForCase(id []byte) bool {
	n, d := len(id), &r.doubts
	return uint(n-3) <= maxIDLength-3 && d[firstByte][id[0]]&d[secondByte][id[1]]&d[thirdByte][id[2]]&
		d[nextToLastByte][id[n-2]]&d[lastByte][id[n-1]]&r.reasons[uint8(n)]&^(uuidBit|addressBit) == 0
}

// quickly gives the id of a cell that needs at most a change of case, or nil.
func (r *IDs) quickly(cell []byte) []byte {
	if !r.isPlainButForCase(cell) {
		return nil
	}
	return r.folded(cell)
}
