// Package idset holds sets of dictionary ids, in memory and in the store. It knows nothing of what they name.
package idset

import (
	"context"
	"math/bits"
	"slices"

	"rolltop/db"
	"rolltop/rollup/internal/codec/blocks"
	"rolltop/rollup/internal/codec/packed"
)

// Set has a bit for each id up to the highest that it has held. The zero Set is empty.
type Set struct{ words []uint64 }

// Of makes a set of ids that come in any order.
func Of(ids ...uint32) *Set {
	s := &Set{}
	for _, id := range ids {
		s.Add(id)
	}
	return s
}

// Add takes ids in ascending order, and returns how many of them are new.
func (s *Set) Add(ids ...uint32) (added int) {
	if len(ids) == 0 {
		return 0
	}
	if int(ids[len(ids)-1]/64) >= len(s.words) {
		s.growTo(ids[len(ids)-1])
	}
	return setBits(s.words, ids)
}

// setBits sets the bits of some ids, and returns how many were clear.
func setBits(words []uint64, ids []uint32) int {
	repeats := 0
	for _, id := range ids {
		word := &words[id/64]
		repeats += int(*word >> (id & 63) & 1)
		*word |= 1 << (id & 63)
	}
	return len(ids) - repeats
}

func (s *Set) growTo(id uint32) {
	grown := packed.Zeros[uint64](max(int(id/64)+1, len(s.words)*5/4))
	copy(grown, s.words)
	s.words = grown
}

// Has reports whether an id is in the set. A nil Set has none.
func (s *Set) Has(id uint32) bool {
	return s != nil && int(id/64) < len(s.words) && s.words[id/64]>>(id&63)&1 == 1
}

// IsZero reports whether the set has never held an id.
func (s *Set) IsZero() bool { return s == nil || len(s.words) == 0 }

// AddSet adds all of another set.
func (s *Set) AddSet(other *Set) {
	s.words = append(s.words, make([]uint64, max(0, len(other.words)-len(s.words)))...)
	for i, word := range other.words {
		s.words[i] |= word
	}
}

// Len counts the ids.
func (s *Set) Len() (count int) {
	for _, word := range s.words {
		count += bits.OnesCount64(word)
	}
	return count
}

// AppendTo adds the ids to a list, in ascending order.
func (s *Set) AppendTo(list []uint32) []uint32 {
	for i, word := range s.words {
		for ; word != 0; word &= word - 1 {
			list = append(list, uint32(i*64+bits.TrailingZeros64(word)))
		}
	}
	return list
}

// Ranks numbers the ids of a set from 0, in ascending order.
type Ranks struct {
	words []uint64
	// before has, for each word, the ids in all earlier ones.
	before []uint32
}

// Ranks is valid until the set next changes.
func (s *Set) Ranks() Ranks {
	r, count := Ranks{s.words, make([]uint32, len(s.words))}, 0
	for i, word := range s.words {
		r.before[i] = uint32(count)
		count += bits.OnesCount64(word)
	}
	return r
}

// Of returns the rank of an id that is in the set.
func (r Ranks) Of(id uint32) uint32 {
	return r.before[id/64] + uint32(bits.OnesCount64(r.words[id/64]&(1<<(id&63)-1)))
}

// Clear empties the set, and keeps its memory.
func (s *Set) Clear() { clear(s.words) }

const blockIDs = 64 << 10

// Write stores the set. An empty one is the zero object.
func (s *Set) Write(ctx context.Context, w *db.Writer) (db.Object, error) {
	out := w.NewObject()
	for ids := range slices.Chunk(s.AppendTo(nil), blockIDs) {
		keys := db.Keys{First: ids[0], Last: ids[len(ids)-1]}
		if err := out.Add(ctx, keys, packed.AppendAscending(packed.AppendCount(nil, len(ids)), ids)); err != nil {
			return db.Object{}, err
		}
	}
	return out.Finish(), nil
}

// Read returns the union of some sets that were stored.
func Read(ctx context.Context, source db.Source, objects ...db.Object) (*Set, error) {
	set := &Set{}
	var ids []uint32
	return set, blocks.Each(ctx, source, db.AllKeys, objects, func(_ int, _ db.Keys, data []byte) error {
		in := packed.Reader{Rest: data}
		ids = in.Ascending(ids, in.Count())
		set.Add(ids...)
		return in.Err
	})
}
