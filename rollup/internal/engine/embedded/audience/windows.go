// Package audience follows the visitors of one sku, or of the shop, through several windows at once.
// It knows nothing of where they are stored.
//
// An audience is some ascending users with their ages: the days since each user was last seen.
// A user is in a window while their age is below its length.
package audience

import (
	"math"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/codec/packed"
	"rolltop/rollup/internal/engine"
)

// Counts has a count for each window, in the order of the [Windows].
type Counts [engine.MostWindows]uint32

// oldAge stands for every age from it on, as only the all-time window holds those.
const oldAge = 511

// Windows is a list of windows, with tables that judge an age by all of them at once.
type Windows struct {
	// lengths ascend. That of all time is more than any age.
	lengths []uint32
	// within has a byte for each window, which is 1 if the age is in it. Adding these counts eight windows in one step.
	within [oldAge + 1]uint64
	// outside is how many of the windows the age is not in.
	outside [oldAge + 1]uint8
}

// NewWindows takes windows in ascending order of length.
func NewWindows(list []civil.Window) *Windows {
	w := &Windows{}
	for i, window := range list {
		length := uint32(window)
		if window == civil.AllTime {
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
func (w *Windows) expiry() uint32 { return w.lengths[len(w.lengths)-1] }

// add counts the ages that are in each window, once some more days have elapsed.
func (w *Windows) add(counts *Counts, ages []uint32, elapsed uint32) {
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
