package dict

import (
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"rolltop/rollup/internal/packed"
)

// Table numbers distinct names from 0, in memory, without an allocation for each. The zero Table is empty.
// It holds up to 4 GiB of names.
type Table struct {
	// slots is an open-addressed hash table of tag<<32 | place in arena+1.
	slots []uint64
	// arena holds each entry as its number, its length and its bytes, so that one cache miss reads all three.
	arena  []byte
	places []uint32 // by number
	warmth uint64   // keeps the reads of AddAll's first passes from being optimised away
}

const (
	entryHeader  = 8
	initialSlots = 256
)

// Hash is the hash that AddAll takes. Stored tags are its upper half, so it is part of the format.
func Hash(name []byte) uint64 { return xxh3.Hash(name) }

func tagOf(hash uint64) uint32 { return uint32(hash >> 32) }

// Len returns the number of names.
func (t *Table) Len() int { return len(t.places) }

// Bytes returns the memory that the names take.
func (t *Table) Bytes() int { return len(t.arena) + len(t.places)*(4+4*8) }

// Name returns a name, which is valid until the table next changes.
func (t *Table) Name(number uint32) []byte {
	_, name := t.entry(t.places[number])
	return name
}

func (t *Table) entry(place uint32) (number uint32, name []byte) {
	header := binary.LittleEndian.Uint64(t.arena[place:])
	return uint32(header), t.arena[place+entryHeader:][:header>>32]
}

// find returns a name's number, or else the slot where it belongs.
func (t *Table) find(name []byte, tag uint32) (number, slot uint32, found bool) {
	mask := uint32(len(t.slots) - 1)
	for slot = tag & mask; t.slots[slot] != 0; slot = (slot + 1) & mask {
		if held := t.slots[slot]; tagOf(held) == tag {
			if number, stored := t.entry(uint32(held) - 1); string(stored) == string(name) {
				return number, slot, true
			}
		}
	}
	return 0, slot, false
}

func (t *Table) hasTag(tag uint32) bool {
	mask := uint32(len(t.slots) - 1)
	for slot := tag & mask; t.slots[slot] != 0; slot = (slot + 1) & mask {
		if tagOf(t.slots[slot]) == tag {
			return true
		}
	}
	return false
}

// Add returns a name's number, giving it the next one if it is new.
func (t *Table) Add(name []byte) uint32 {
	t.reserve(1)
	return t.add(name, tagOf(Hash(name)))
}

func (t *Table) add(name []byte, tag uint32) uint32 {
	number, slot, found := t.find(name, tag)
	if found {
		return number
	}
	number, place := uint32(len(t.places)), uint32(len(t.arena))
	if cap(t.arena)-len(t.arena) < entryHeader+len(name) {
		t.arena = slices.Grow(t.arena, len(t.arena)+entryHeader+len(name))
	}
	t.arena = append(binary.LittleEndian.AppendUint64(t.arena, uint64(len(name))<<32|uint64(number)), name...)
	t.places = append(t.places, place)
	t.slots[slot] = uint64(tag)<<32 | uint64(place+1)
	return number
}

// AddAll is Add for a batch of names with their hashes. It takes the whole batch through one step of the search
// at a time, so that the processor waits for the cache misses of a step together rather than one after another.
func (t *Table) AddAll(names [][]byte, hashes []uint64, numbers []uint32) {
	t.reserve(len(names))
	slots, arena, mask := t.slots, t.arena, uint32(len(t.slots)-1)
	numbers, hashes = numbers[:len(names)], hashes[:len(names)]
	var warmth uint64
	for _, hash := range hashes {
		warmth += slots[tagOf(hash)&mask]
	}
	places := numbers // plus one; zero for a name that was not there before the batch
	for i, hash := range hashes {
		slot := tagOf(hash) & mask
		for slots[slot] != 0 && tagOf(slots[slot]) != tagOf(hash) {
			slot = (slot + 1) & mask
		}
		places[i] = uint32(slots[slot])
	}
	if len(arena) > 0 {
		for i, place := range places {
			warmth += uint64(arena[place]) + uint64(arena[min(int(place)+len(names[i])+entryHeader-2, len(arena)-1)])
		}
	}
	t.warmth = warmth
	for i, name := range names {
		if places[i] != 0 {
			if number, stored := t.entry(places[i] - 1); string(stored) == string(name) {
				numbers[i] = number
				continue
			}
		}
		numbers[i] = t.add(name, tagOf(hashes[i]))
	}
}

// reserve keeps the table under half full.
func (t *Table) reserve(more int) {
	size := max(len(t.slots), initialSlots)
	for size < 2*(len(t.places)+more) {
		size *= 2
	}
	if size == len(t.slots) {
		return
	}
	// Entries go back in the order that they came in, which Truncate relies on.
	t.slots = packed.Zeros[uint64](size)
	for _, place := range t.places {
		_, name := t.entry(place)
		tag := tagOf(Hash(name))
		slot := tag & uint32(size-1)
		for t.slots[slot] != 0 {
			slot = (slot + 1) & uint32(size-1)
		}
		t.slots[slot] = uint64(tag)<<32 | uint64(place+1)
	}
}

// Truncate forgets all but the first count names.
func (t *Table) Truncate(count int) {
	if count >= len(t.places) {
		return
	}
	if count == 0 && len(t.places) > len(t.slots)/64 {
		clear(t.slots)
	} else {
		for _, place := range slices.Backward(t.places[count:]) {
			_, name := t.entry(place)
			_, slot, _ := t.find(name, tagOf(Hash(name)))
			t.slots[slot] = 0
		}
	}
	t.arena, t.places = t.arena[:t.places[count]], t.places[:count]
}

// Absorb adds another table's names, and returns the number that each has here.
func (t *Table) Absorb(other *Table) []uint32 {
	const batch = 512
	var names [batch][]byte
	var hashes [batch]uint64
	numbers := make([]uint32, other.Len())
	for done := 0; done < len(numbers); done += batch {
		n := min(batch, len(numbers)-done)
		for i := range n {
			names[i] = other.Name(uint32(done + i))
			hashes[i] = Hash(names[i])
		}
		t.AddAll(names[:n], hashes[:n], numbers[done:])
	}
	return numbers
}
