package health

import (
	"math"
	"slices"

	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

// This file says whether one figure is far from its own past. It knows nothing of what the figure counts.

// With fewer than enoughHistory days only a gross fault is odd, and with fewer than leastHistory nothing is.
const leastHistory, enoughHistory, historyDays = 3, 7, 6 * 7

// point is a figure of one day, on a scale on which its noise is about the same at any level.
type point struct {
	day   model.Day
	value float64
	// accepted means that the day was odd, and that an operator said it was right.
	accepted bool
}

// history is in ascending order of day. Its methods need at least one point.
type history []point

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func (h history) median() float64 {
	return median(lists.Map(h, func(p point) float64 { return p.value }))
}

func (h history) onWeekdayOf(day model.Day) history {
	return lists.Filter(h, func(p point) bool { return p.day != day && (day-p.day)%7 == 0 })
}

// usual returns the median of a day's weekday on the other days. With none, it goes by all days.
func (h history) usual(day model.Day) float64 {
	if weekday := h.onWeekdayOf(day); len(weekday) > 0 {
		return weekday.median()
	}
	return h.median()
}

// forecast is what a history leads one to expect of a day. Any value from low to high is a fair guess.
type forecast struct {
	low, high float64
	// Earlier days were off by usualError or less three times in four. None fell further short than worstFall,
	// or went further over than worstRise.
	usualError, worstFall, worstRise float64
}

func (h history) forecast(day model.Day) (f forecast) {
	offsets, errors := make([]float64, len(h)), make([]float64, 0, len(h))
	for i, p := range h {
		if offsets[i] = p.value - h.usual(p.day); !p.accepted {
			errors = append(errors, math.Abs(offsets[i]))
			f.worstFall, f.worstRise = max(f.worstFall, -offsets[i]), max(f.worstRise, offsets[i])
		}
	}
	if slices.Sort(errors); len(errors) > 0 {
		f.usualError = errors[len(errors)*3/4]
	}
	usual, last := h.usual(day), len(h)-1
	guesses := []float64{usual}
	if h[last].accepted { // its level is the usual one from now on
		guesses = append(guesses, usual+offsets[last], h[last].value)
	}
	if len(h.onWeekdayOf(day)) < 3 {
		guesses = append(guesses, h.median())
	}
	guesses = append(guesses, usual+median(lists.Last(offsets, leastHistory)))
	f.low, f.high = slices.Min(guesses), slices.Max(guesses)
	return f
}

// tolerance says how far from a forecast a value may be.
type tolerance struct {
	// up and down are the least differences that matter, or zero if none does. gross ones need little history.
	up, down, gross float64
	// It must also be off by so many usual errors. Given steady, those are the worst errors, which must be below it.
	errors, steady float64
	// chance is how many standard deviations it must fall, going by the number of people that it rests on.
	chance float64
}

func (t tolerance) matters(off float64) bool {
	return t.up > 0 && off > t.up || t.down > 0 && -off > t.down
}

// judge returns the fair guess that is nearest to a value, and whether the value is too far even from that.
func (h history) judge(day model.Day, value float64, t tolerance) (expected float64, isOdd bool) {
	if len(h) < leastHistory {
		return 0, false
	}
	f := h.forecast(day)
	expected = min(max(value, f.low), f.high)
	off, least := value-expected, t.errors*f.usualError
	if t.steady > 0 {
		least = t.errors * f.worstFall
	}
	if len(h) < enoughHistory || off < 0 && len(h.onWeekdayOf(day)) == 0 {
		least = max(t.gross, t.errors*max(f.worstFall, f.worstRise))
	}
	return expected, t.matters(off) && math.Abs(off) > least && (t.steady == 0 || f.worstFall < t.steady)
}
