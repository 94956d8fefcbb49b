package embedded

import (
	"math"

	"rolltop/rollup/internal/codec/packed"
	"rolltop/rollup/model"
)

// windowCounts has a count for each window, in the order of the [windowSet].
type windowCounts [model.MostWindows]uint32

// oldAge stands for every age from it on, as only the all-time window holds those.
const oldAge = 511

// windowSet is a list of windows, with tables that judge an age by all of them at once.
type windowSet struct {
	// lengths ascend. That of all time is more than any age.
	lengths []uint32
	// within has a byte for each window, which is 1 if the age is in it. Adding these counts eight windows in one step.
	within [oldAge + 1]uint64
	// outside is how many of the windows the age is not in.
	outside [oldAge + 1]uint8
}

// newWindowSet takes windows in ascending order of length.
func newWindowSet(list []model.Window) *windowSet {
	w := &windowSet{}
	for i, window := range list {
		length := uint32(window)
		if window == model.AllTime {
			length = math.MaxInt32
		}
		w.lengths = append(w.lengths, length)
		for age := range w.within {
			if uint32(age) < length {
				w.within[age] |= 1 << (8 * i)
			} else {
				w.outside[age]++
			}
		}
	}
	return w
}

// expiry is the age at which a user has left every window.
func (w *windowSet) expiry() uint32 { return w.lengths[len(w.lengths)-1] }

// add counts the ages that are in each window, once some more days have elapsed.
func (w *windowSet) add(counts *windowCounts, ages []uint32, elapsed uint32) {
	// A long list is quicker to count once for each window, and a short one for all windows at once.
	if len(ages) > 16*len(w.lengths) {
		for i, length := range w.lengths {
			counts[i] += uint32(packed.CountBelow(ages, length-min(length, elapsed)))
		}
		return
	}
	var sum uint64
	for _, age := range ages {
		sum += w.within[min(age+elapsed, oldAge)]
	}
	for i := range w.lengths {
		counts[i&(len(counts)-1)] += uint32(uint8(sum))
		sum >>= 8
	}
}
