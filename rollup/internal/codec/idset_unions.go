package codec

import (
	"math/bits"
	"slices"
	"sync"

	"rolltop/rollup/internal/codec/packed"
)

// Unions counts the distinct ids of many sets at once. A set is a list while that is the smaller, so that a million
// sets fit in memory, and a bit for each id after that.
type Unions struct {
	words int
	sets  []union

	mu     sync.Mutex
	adders []*IDAdder
}

type union struct {
	mu   sync.Mutex
	bits []uint64
}

// NewUnions makes some empty sets, for ids up to the highest.
func NewUnions(sets int, highest uint32) *Unions {
	return &Unions{words: int(highest/64) + 1, sets: make([]union, sets)}
}

// IDAdder adds to the sets from one goroutine.
type IDAdder struct {
	*Unions
	lists [][]uint32
}

// NewAdder is safe for concurrent use.
func (u *Unions) NewAdder() *IDAdder {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.adders = append(u.adders, &IDAdder{u, make([][]uint32, len(u.sets))})
	return u.adders[len(u.adders)-1]
}

// Add takes ids in any order.
func (a *IDAdder) Add(set int, ids []uint32) {
	list := a.lists[set]
	if len(list)+len(ids) <= a.words/2 {
		if cap(list)-len(list) < len(ids) {
			list = slices.Grow(list, 3*len(list)+len(ids)) // growing by little would copy each id many times
		}
		a.lists[set] = append(list, ids...)
		return
	}
	to := &a.sets[set]
	to.mu.Lock()
	defer to.mu.Unlock()
	if to.bits == nil {
		to.bits = packed.Zeros[uint64](a.words)
	}
	mark(to.bits, list)
	mark(to.bits, ids)
	a.lists[set] = list[:0]
}

func mark(words []uint64, ids []uint32) {
	for _, id := range ids {
		words[id/64] |= 1 << (id & 63)
	}
}

// Sizes counts each set, once all adding is done.
func (u *Unions) Sizes() []int {
	sizes, scratch := make([]int, len(u.sets)), packed.Zeros[uint64](u.words)
	for set := range u.sets {
		if words := u.sets[set].bits; words != nil {
			for _, a := range u.adders {
				mark(words, a.lists[set])
			}
			sizes[set] = (&IDSet{words}).Len()
			continue
		}
		for _, a := range u.adders {
			mark(scratch, a.lists[set])
		}
		// Each word is counted when it is first met, and wiped for the next set.
		for _, a := range u.adders {
			for _, id := range a.lists[set] {
				sizes[set] += bits.OnesCount64(scratch[id/64])
				scratch[id/64] = 0
			}
		}
	}
	return sizes
}
