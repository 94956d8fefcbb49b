package dict

import (
	"encoding/binary"
	"math"
	"sync"
	"sync/atomic"

	"rolltop/rollup/internal/codec/prefetch"
)

// SharedTable is a table that several goroutines fill at once. Most names are known already, and finding them takes no lock.
// Only AddAll may be called concurrently.
type SharedTable struct {
	table  Table
	adding sync.Mutex
	// published is the table as the last addition left it. Its slots may since have gained entries that lie beyond its arena.
	published atomic.Pointer[index]
}

// Alone returns the table, for use until the next call of AddAll.
func (s *SharedTable) Alone() *Table {
	s.published.Store(nil)
	return &s.table
}

// Batch is some names that are numbered together.
type Batch struct {
	Names [][]byte
	// Hashes and Numbers are filled in for each name.
	Hashes  []uint64
	Numbers []uint32
}

// missed stands for the number of a name that a search without the lock did not find.
const missed = math.MaxUint32

// AddAll is [Table.Add] for a batch. It returns how much memory the table has gained.
func (s *SharedTable) AddAll(b *Batch) (bytes int) {
	if room := len(b.Names) + prefetch.GroupSize; cap(b.Hashes) < room {
		b.Hashes, b.Numbers = make([]uint64, room), make([]uint32, room)
	}
	b.Hashes, b.Numbers = b.Hashes[:len(b.Names)], b.Numbers[:len(b.Names)]
	known := s.published.Load()
	if known == nil {
		known = &index{slots: make([]uint64, 1)}
	}
	misses := known.findAll(b)
	if misses == 0 {
		return 0
	}

	s.adding.Lock()
	defer s.adding.Unlock()
	t := &s.table
	before := t.Bytes()
	t.reserve(misses)
	for i, number := range b.Numbers {
		if number == missed {
			b.Numbers[i] = t.add(b.Names[i], tagOf(b.Hashes[i]))
		}
	}
	s.published.Store(new(t.index))
	return t.Bytes() - before
}

// findAll takes each group of names through three steps: hash, find the slot, and compare with the entry.
// A step only asks for the memory that the next one needs, and other groups are worked on while that arrives.
// This takes a third of the time of waiting for each cache miss.
func (x *index) findAll(b *Batch) (misses int) {
	const group, lag = prefetch.GroupSize, 2 * prefetch.GroupSize
	count := len(b.Names)
	for at := 0; at < count+2*lag; at += group {
		if at < count {
			x.hashGroup(b.Names[at:min(at+group, count)], (*[group]uint64)(b.Hashes[at:at+group]))
		}
		if at := at - lag; at >= 0 && at < count {
			x.placeGroup((*[group]uint64)(b.Hashes[at:at+group]), (*prefetch.Group)(b.Numbers[at:at+group]), len(b.Names[at]))
		}
		if at := at - 2*lag; at >= 0 {
			misses += x.compareGroup(b.Names[at:min(at+group, count)], (*prefetch.Group)(b.Numbers[at:at+group]))
		}
	}
	return misses
}

func (x *index) hashGroup(names [][]byte, hashes *[prefetch.GroupSize]uint64) {
	var slots prefetch.Group
	mask := uint32(len(x.slots) - 1)
	for i, name := range names {
		hash := Hash(name)
		hashes[i%prefetch.GroupSize], slots[i%prefetch.GroupSize] = hash, tagOf(hash)&mask
	}
	prefetch.Words(x.slots, &slots)
}

func (x *index) placeGroup(hashes *[prefetch.GroupSize]uint64, places *prefetch.Group, usualLength int) {
	slots := x.slots
	for i, hash := range hashes {
		places[i] = firstWith(slots, tagOf(hash))
	}
	prefetch.Spans(x.arena, places, entryHeader+usualLength-2)
}

// compareGroup turns places into numbers.
func (x *index) compareGroup(names [][]byte, places *prefetch.Group) (misses int) {
	arena := x.arena
	for i, name := range names {
		place, number := uint64(places[i%prefetch.GroupSize]-1), uint32(missed)
		if end := place + entryHeader + uint64(len(name)); end <= uint64(len(arena)) {
			entry := arena[place:end]
			if header := binary.LittleEndian.Uint64(entry); int(header>>32) == len(name) && sameBytes(entry[entryHeader:], name) {
				number = uint32(header)
			}
		}
		if places[i%prefetch.GroupSize] = number; number == missed {
			misses++
		}
	}
	return misses
}

// sameBytes compares names of one length. Most fit in two words, which are quicker to compare than a call is to make.
func sameBytes(a, b []byte) bool {
	if last := uint(len(a) - 8); last <= 8 {
		return *(*[8]byte)(a) == *(*[8]byte)(b) && *(*[8]byte)(a[last:]) == *(*[8]byte)(b[last:])
	}
	return string(a) == string(b)
}
