package packed

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortAgreesWithAComparisonSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, count := range []int{0, 5, fewKeys, 5000} {
		for _, mask := range []uint64{0, 0xff, 0xf000_0000_0000_001f, 1<<45 - 1, 1<<64 - 1} {
			for _, lowBit := range []uint{0, 5, 32} {
				keys := make([]uint64, count)
				for i := range keys {
					keys[i] = random.Uint64() & mask
				}
				want := slices.Sorted(slices.Values(keys))
				got := RadixSort(keys, nil, lowBit)
				inOrder := slices.EqualFunc(got, want, func(a, b uint64) bool { return a>>lowBit == b>>lowBit })
				if slices.Sort(got); !inOrder || !slices.Equal(got, want) {
					t.Errorf("%d keys under mask %x from bit %d are wrong", count, mask, lowBit)
				}
			}
		}
	}
}
