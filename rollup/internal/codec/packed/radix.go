package packed

import (
	"math/bits"
	"slices"
)

const (
	maxDigitBits = 11
	// Below this many keys, clearing the counters costs more than comparing.
	fewKeys = 256
)

// RadixSort orders keys by their bits from lowBit up; keys that tie there, and came in ascending order, stay so.
// The result is in either keys or scratch, which is allocated if it is too short.
func RadixSort(keys, scratch []uint64, lowBit uint) []uint64 {
	if len(keys) < fewKeys {
		slices.Sort(keys)
		return keys
	}
	differing, first := uint64(0), keys[0]
	for _, key := range keys {
		differing |= key ^ first
	}
	span := uint(bits.Len64(differing >> lowBit))
	if span == 0 {
		return keys
	}
	passes := (span + maxDigitBits - 1) / maxDigitBits
	digitBits := (span + passes - 1) / passes
	mask := uint64(1)<<digitBits - 1
	scratch = Sized(scratch, len(keys))
	for shift := lowBit; shift < lowBit+span; shift += digitBits {
		if differing>>shift&mask != 0 {
			radixPass(scratch, keys, shift&63, mask)
			keys, scratch = scratch, keys
		}
	}
	return keys
}

// radixPass is a quarter faster on its own, where its loops have the registers to themselves.
//
//go:noinline
func radixPass(to, from []uint64, shift uint, mask uint64) {
	const digits = 1 << maxDigitBits
	var next [digits]uint32
	shift &= 63
	mask &= digits - 1
	for _, key := range from {
		next[key>>shift&mask]++
	}
	var sum uint32
	for digit, count := range next[:mask+1] {
		next[digit] = sum
		sum += count
	}
	for _, key := range from {
		at := &next[key>>shift&mask]
		place := *at
		*at, to[place] = place+1, key
	}
}
