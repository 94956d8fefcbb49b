package embedded

import (
	"math/bits"
	"slices"

	"rolltop/rollup/internal/codec"
	"rolltop/rollup/internal/codec/packed"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

// audienceSweep gives the figures of many days in one pass, at a cost that follows the rows of 1d and not the size of
// the windows.
//
// It sorts sightings by sku, user and day. A user enters a window on a day that comes at least that window after their
// last one, and leaves it that window after such a last day. So two counters for each sighting give every UV.
type audienceSweep struct {
	Windows *windowSet
	Days    model.Range
	// HighestUser bounds the ids, so that sorting looks at no more bits than it must.
	HighestUser uint32
	// Unordered lets a user's sightings come in any order.
	Unordered bool
	// Report hears of each day on which a sku has visitors, in order of sku.
	Report func(sku uint32, day model.Day, uv, entered *windowCounts) error
	// Keep, if set, gets each sku's audience on the last day.
	Keep func(sku uint32, audience codec.PairGroup) error

	// A sighting is (position in skus, user, day).
	sightings, scratch []uint64
	skus               []uint32
	// ends has the length that sightings had after each sku.
	ends []int
	// tallies has a place for each day from origin on. Earlier days share the first, as no window tells them apart.
	tallies []tally
	origin  model.Day
	kept    codec.PairGroup
}

// tally counts a day's sightings by how many windows lie between them and the same user's sighting before, and after.
type tally struct {
	arrivals, departures [model.MostWindows + 1]uint32
}

const (
	dayBits = 17
	// Many small skus are sorted together, within the processor's cache.
	batchSkus, batchSightings = 1 << 10, 24 << 10
)

func (s *audienceSweep) userBits() uint { return uint(bits.Len32(s.HighestUser)) }

// See adds the sightings of some of a sku's users. Without ages they were seen on the day, and with ages that long
// before. Later sightings must come after earlier ones.
func (s *audienceSweep) See(day model.Day, users, ages []uint32) {
	at := len(s.sightings)
	s.sightings = slices.Grow(s.sightings, len(users))[:at+len(users)]
	added, key := s.sightings[at:], uint64(len(s.skus))<<(s.userBits()+dayBits)|uint64(day)
	for i, user := range users {
		added[i] = key | uint64(user)<<dayBits
	}
	for i, age := range ages {
		added[i] -= uint64(age)
	}
}

// EndSku says whose sightings those since the last call were.
func (s *audienceSweep) EndSku(sku uint32) error {
	s.skus, s.ends = append(s.skus, sku), append(s.ends, len(s.sightings))
	if len(s.skus) < batchSkus && len(s.sightings) < batchSightings {
		return nil
	}
	return s.Flush()
}

// Flush reports on the skus that are still waiting.
func (s *audienceSweep) Flush() error {
	if s.tallies == nil {
		longest := slices.Max(
			append(lists.Filter(s.Windows.lengths, func(length uint32) bool { return length <= oldAge }), 0))
		s.origin = s.Days.First - model.Day(longest) - 1
		s.tallies = make([]tally, s.Days.Last-s.origin+1)
	}
	s.scratch = packed.Sized(s.scratch, len(s.sightings))
	sorted, start := packed.RadixSort(s.sightings, s.scratch, dayBits), 0
	for i := 1; i < len(sorted) && s.Unordered; i++ { // only a few of one user's are ever out of order
		for j := i; j > 0 && sorted[j] < sorted[j-1]; j-- {
			sorted[j], sorted[j-1] = sorted[j-1], sorted[j]
		}
	}
	for i, sku := range s.skus {
		own := sorted[start:s.ends[i]]
		start = s.ends[i]
		if err := s.report(sku, s.count(own)); err != nil {
			return err
		}
		if s.Keep != nil {
			if err := s.Keep(sku, s.lastSightings(own)); err != nil {
				return err
			}
		}
	}
	s.sightings, s.skus, s.ends = s.sightings[:0], s.skus[:0], s.ends[:0]
	return nil
}

func dayOf(sighting uint64) model.Day { return model.Day(sighting & (1<<dayBits - 1)) }

// count fills in the tallies, and returns the first place that it used.
func (s *audienceSweep) count(sightings []uint64) (first int) {
	if len(sightings) == 0 {
		return len(s.tallies)
	}
	placeOf := func(sighting uint64) int { return int(max(dayOf(sighting)-s.origin, 0)) }
	tallies, all := s.tallies, uint8(len(s.Windows.lengths))
	previous := sightings[0]
	previousPlace := placeOf(previous)
	first = previousPlace
	tallies[first].arrivals[all]++
	for _, sighting := range sightings[1:] {
		between := s.Windows.outside[min(sighting-previous, oldAge)]
		if sighting>>dayBits != previous>>dayBits {
			between = all
		}
		place := placeOf(sighting)
		tallies[place].arrivals[between]++
		tallies[previousPlace].departures[between]++
		previous, previousPlace, first = sighting, place, min(first, place)
	}
	tallies[previousPlace].departures[all]++
	return first
}

// report adds the tallies up day by day, and empties them.
func (s *audienceSweep) report(sku uint32, first int) error {
	lengths, tallies := s.Windows.lengths, s.tallies
	defer clear(tallies[first:])
	var uv, entered windowCounts
	for place := first; place < len(tallies); place++ {
		t := &tallies[place]
		// A sighting that is further than one window from its neighbour is further than every shorter one.
		for i := len(lengths) - 1; i >= 0; i-- {
			entered[i] = t.arrivals[i+1]
			t.arrivals[i] += t.arrivals[i+1]
			t.departures[i] += t.departures[i+1]
			uv[i] += entered[i]
			if left := place - int(lengths[i]); left >= first {
				uv[i] -= tallies[left].departures[i+1]
			}
		}
		if day := s.origin + model.Day(place); day >= s.Days.First && uv[len(lengths)-1] > 0 {
			if err := s.Report(sku, day, &uv, &entered); err != nil {
				return err
			}
		}
	}
	return nil
}

// lastSightings returns the audience on the last day.
func (s *audienceSweep) lastSightings(sightings []uint64) codec.PairGroup {
	users, ages := packed.Sized(s.kept.Users, len(sightings)), packed.Sized(s.kept.Values, len(sightings))
	userMask, expiry, n := uint32(uint64(1)<<s.userBits()-1), s.Windows.expiry(), 0
	for i, sighting := range sightings {
		age := uint32(s.Days.Last - dayOf(sighting))
		users[n], ages[n] = uint32(sighting>>dayBits)&userMask, age
		if i+1 == len(sightings) || sightings[i+1]>>dayBits != sighting>>dayBits {
			n += int((age - expiry) >> 31)
		}
	}
	s.kept = codec.PairGroup{Users: users[:n], Values: ages[:n]}
	return s.kept
}
