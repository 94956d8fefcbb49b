// Package anomaly finds the days that are far from their own history. It knows nothing of stores, or of who accepted what.
//
// Each measure is compared with its median on the same weekday in recent weeks, allowing for a shift that the
// last few days share. A day is odd when it is off by more than a fixed floor, and by several times the
// usual error, which is a median too, so that earlier incidents do not hide later ones.
package anomaly

import (
	"math"
	"slices"
)

// Day is what one day of the calendar had. A zero Pairs means that it has no current 1d.
type Day struct {
	Arrived, Ended      bool
	Rows, Nulls         int64
	Pairs, HeaviestRows int64
	Hours               [24]int64
}

// Kind names a measure.
type Kind int

// The measures, and the unit of each one's Seen and Expected.
const (
	Volume    Kind = iota // rows that count
	NullShare             // a fraction of all rows
	Ratio                 // raw rows over 1d rows
	HeavyUser             // a fraction of the rows that count
	CutShort              // the last hour that has rows
)

// Finding is one odd measure of one day.
type Finding struct {
	Kind           Kind
	Seen, Expected float64
}

const (
	leastHistory = 7  // days; with less, nothing is odd
	leastRows    = 50 // shares and ratios of fewer rows are noise
	weeksBack    = 6
	levelDays    = 5
	errorDays    = 28
	usualErrors  = 2.5
	madToSigma   = 1.4826
)

// measure is compared on a scale on which its noise is about the same at any level.
type measure struct {
	kind          Kind
	of            func(Day) (value float64, ok bool)
	scale, invert func(float64) float64
	// floor is the least difference on that scale that matters, up and down.
	up, down float64
}

func arcsine(share float64) float64 { return math.Asin(math.Sqrt(share)) }
func sineSquared(x float64) float64 { return math.Sin(x) * math.Sin(x) }
func same(x float64) float64        { return x }

func measures() []measure {
	never := math.Inf(1)
	return []measure{
		{Volume, func(d Day) (float64, bool) { return float64(d.Rows), true },
			// The offset keeps a handful of rows more or less from counting as a large factor.
			func(rows float64) float64 { return math.Log(rows + leastRows/2) }, func(x float64) float64 { return math.Exp(x) - leastRows/2 },
			math.Log(1.6), math.Log(1.5)},
		{NullShare, func(d Day) (float64, bool) {
			return float64(d.Nulls) / float64(d.Rows+d.Nulls), d.Rows+d.Nulls >= leastRows
		}, arcsine, sineSquared, 0.15, 0.3},
		{Ratio, func(d Day) (float64, bool) {
			return float64(d.Rows) / float64(d.Pairs), d.Pairs > 0 && d.Rows >= leastRows
		},
			math.Log, math.Exp, math.Log(1.25), math.Log(1.25)},
		{HeavyUser, func(d Day) (float64, bool) {
			return float64(d.HeaviestRows) / float64(d.Rows), d.Pairs > 0 && d.Rows >= leastRows
		}, arcsine, sineSquared, 0.2, never},
		{CutShort, lastHour, same, same, never, 2.5},
	}
}

// lastHour overlooks a few stragglers.
func lastHour(d Day) (float64, bool) {
	var total, after int64
	for _, rows := range d.Hours {
		total += rows
	}
	hour := len(d.Hours) - 1
	for ; hour > 0; hour-- {
		if after += d.Hours[hour]; after*200 > total {
			break
		}
	}
	// A log whose every time is midnight has dates, not times.
	return float64(hour), total >= leastRows && d.Hours[0] < total
}

// Find returns the findings of each of some consecutive days.
func Find(days []Day) [][]Finding {
	findings := make([][]Finding, len(days))
	for _, m := range measures() {
		s := series{measure: m, values: make([]float64, 0, len(days))}
		for i, day := range days {
			value, ok := m.of(day)
			// A day that has not ended is bound to look short.
			if !ok || !day.Arrived || !day.Ended {
				s.values = append(s.values, math.NaN())
			} else if expected, odd := s.next(m.scale(value)); odd {
				findings[i] = append(findings[i], Finding{m.kind, value, m.invert(expected)})
			}
		}
	}
	return findings
}

// series is one measure's history.
type series struct {
	measure
	values  []float64 // for every day; NaN where there is none
	known   []float64 // the same without those
	offsets []float64 // from the weekday's median
	errors  []float64 // absolute, from what was expected
	scratch []float64
}

func (s *series) median(values []float64, last int) float64 {
	s.scratch = append(s.scratch[:0], values[max(0, len(values)-last):]...)
	slices.Sort(s.scratch)
	n := len(s.scratch)
	if n == 0 {
		return 0
	}
	return (s.scratch[(n-1)/2] + s.scratch[n/2]) / 2
}

func (s *series) next(value float64) (expected float64, odd bool) {
	weekdays := make([]float64, 0, weeksBack)
	for at := len(s.values) - 7; at >= 0 && at >= len(s.values)-7*weeksBack; at -= 7 {
		if !math.IsNaN(s.values[at]) {
			weekdays = append(weekdays, s.values[at])
		}
	}
	history := s.known
	s.values, s.known = append(s.values, value), append(s.known, value)
	if len(history) == 0 {
		return 0, false
	}
	var usual float64
	if len(weekdays) > 0 {
		usual = s.median(weekdays, weeksBack)
	} else {
		usual = s.median(history, errorDays)
	}

	// Of the fair guesses, the one nearest to the value stands: a day is odd only if it is far from them all.
	low, high := usual, usual
	guess := func(g float64) { low, high = min(low, g), max(high, g) }
	if len(s.offsets) >= levelDays {
		guess(usual + s.median(s.offsets, levelDays))
	}
	if len(weekdays) < 3 {
		guess(s.median(history, errorDays))
	}
	expected = min(max(value, low), high)
	off := value - expected
	odd = len(history) >= leastHistory && (off > s.up || -off > s.down) &&
		math.Abs(off) > usualErrors*madToSigma*s.median(s.errors, errorDays)
	if len(weekdays) > 0 {
		s.offsets = append(s.offsets, value-usual)
	}
	s.errors = append(s.errors, math.Abs(value-(low+high)/2))
	return expected, odd
}
