package codec

import (
	"bytes"
	"context"
	"encoding/binary"

	"rolltop/db"
)

// Containing returns the ids, in ascending order, of the names that contain a text in any case.
func (d Dictionary) Containing(ctx context.Context, source db.Source, text string) ([]uint32, error) {
	var ids []uint32
	wanted := bytes.ToLower([]byte(text))
	err := d.eachPage(ctx, source, 0, func(p *namePage) {
		isASCII := lowerASCII(p.text)
		for i := 0; i < len(p.ids); i++ {
			if isASCII { // one search passes over all the names up to the next that may match
				start := int(p.ends[i]) - len(p.name(i))
				at := bytes.Index(p.text[start:], wanted)
				if at < 0 {
					return
				}
				for int(p.ends[i]) < start+at+len(wanted) {
					i++
				}
			}
			name := p.name(i)
			if !isASCII {
				name = bytes.ToLower(name)
			}
			if bytes.Contains(name, wanted) {
				ids = append(ids, p.ids[i])
			}
		}
	})
	return ids, err
}

// lowerASCII lowers the letters A to Z in place, eight bytes at a time, and reports whether the text is all ASCII.
func lowerASCII(text []byte) (isASCII bool) {
	const each, high = 0x0101010101010101, 0x8080808080808080
	var seen uint64
	for ; len(text) > 0; text = text[min(8, len(text)):] {
		var tail [8]byte
		at := text
		if len(text) < len(tail) {
			at = tail[:]
			copy(at, text)
		}
		word := binary.LittleEndian.Uint64(at)
		// A byte's high bit comes out set if it is from A on and not beyond Z.
		capitals := (word&^high + (0x80-'A')*each) &^ (word&^high + (0x7f-'Z')*each) &^ word & high
		binary.LittleEndian.PutUint64(at, word|capitals>>2)
		if seen |= word; len(text) < len(tail) {
			copy(text, at)
		}
	}
	return seen&high == 0
}
