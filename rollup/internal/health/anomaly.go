package health

import (
	"math"
	"slices"
)

// dayCounts is what one day of the calendar had. Pairs and Users are zero where they are not known.
type dayCounts struct {
	// Whole means that it has arrived, and had ended when it was read.
	Whole                      bool
	Rows, Nulls                int64
	Pairs, Users, HeaviestRows int64
	Hours                      [24]int64
}

// measureKind names a measure.
type measureKind int

// The measures, and the unit of each one's Seen and Expected.
const (
	volumeMeasure      measureKind = iota // rows that count
	nullShareMeasure                      // a fraction of all rows
	ratioMeasure                          // raw rows over 1d rows
	rowsPerUserMeasure                    // rows over distinct users
	heavyUserMeasure                      // a fraction of the rows that count
	cutShortMeasure                       // the last hour that has rows
	kinds
)

// anomaly is one odd measure of one day.
type anomaly struct {
	Kind           measureKind
	Seen, Expected float64
}

const (
	// historyDays is how many days before a day it is compared with.
	historyDays = 6 * 7

	leastHistory = 7  // days; with less, nothing is odd
	leastRows    = 50 // shares and ratios of fewer rows are noise
	levelDays    = 3
)

// measure is compared on a scale on which its noise is about the same at any level.
type measure struct {
	of            func(*dayCounts) (value float64, ok bool)
	scale, invert func(float64) float64
	// up and down are the least differences on that scale that matter.
	up, down float64
	// errors is how many usual errors it must be off by.
	errors float64
}

func arcsine(share float64) float64 { return math.Asin(math.Sqrt(share)) }
func sineSquared(x float64) float64 { return math.Sin(x) * math.Sin(x) }
func same(x float64) float64        { return x }

func quotient(a, b, rows int64) (float64, bool) {
	return float64(a) / float64(b), a > 0 && b > 0 && rows >= leastRows
}

var never = math.Inf(1)

var measures = [kinds]measure{
	volumeMeasure: {
		of: func(d *dayCounts) (float64, bool) { return float64(d.Rows), true },
		// The offset keeps a handful of rows more or less from counting as a large factor.
		scale:  func(rows float64) float64 { return math.Log(rows + leastRows/2) },
		invert: func(x float64) float64 { return math.Exp(x) - leastRows/2 },
		up:     math.Log(1.6), down: math.Log(1.5), errors: 3,
	},
	nullShareMeasure: {
		of: func(d *dayCounts) (float64, bool) {
			return float64(d.Nulls) / float64(d.Rows+d.Nulls), d.Rows+d.Nulls >= leastRows
		},
		scale: arcsine, invert: sineSquared, up: 0.15, down: never, errors: 2.5,
	},
	ratioMeasure: {
		of:    func(d *dayCounts) (float64, bool) { return quotient(d.Rows, d.Pairs, d.Rows) },
		scale: math.Log, invert: math.Exp, up: math.Log(1.25), down: math.Log(1.25), errors: 3,
	},
	rowsPerUserMeasure: {
		of:    func(d *dayCounts) (float64, bool) { return quotient(d.Rows, d.Users, d.Rows) },
		scale: math.Log, invert: math.Exp, up: never, down: math.Log(2), errors: 3,
	},
	heavyUserMeasure: {
		of:    func(d *dayCounts) (float64, bool) { return quotient(d.HeaviestRows, d.Rows, d.Rows) },
		scale: arcsine, invert: sineSquared, up: 0.2, down: never, errors: 2.5,
	},
	cutShortMeasure: {of: lastHour, scale: same, invert: same, up: never, down: 2.5, errors: 2},
}

// lastHour overlooks a few stragglers.
func lastHour(d *dayCounts) (float64, bool) {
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

// dayMeasures is a day's measures on their scales, with NaN for those that it lacks.
type dayMeasures [kinds]float64

// measureDay takes a day's measures.
func measureDay(day *dayCounts) (all dayMeasures) {
	for kind, m := range measures {
		all[kind] = math.NaN()
		if value, ok := m.of(day); ok && day.Whole {
			all[kind] = m.scale(value)
		}
	}
	return all
}

// findAnomalies judges the last of some consecutive days by the [historyDays] before it.
func findAnomalies(days []dayMeasures) (findings []anomaly) {
	for kind, m := range measures {
		value := days[len(days)-1][kind]
		if math.IsNaN(value) {
			continue
		}
		h := history{days: days[max(0, len(days)-1-historyDays) : len(days)-1], kind: measureKind(kind)}
		if expected, odd := h.judge(m, value); odd {
			findings = append(findings, anomaly{measureKind(kind), m.invert(value), m.invert(expected)})
		}
	}
	return findings
}

// history is one measure over the days before the one that is judged, which has the index len(days).
type history struct {
	days []dayMeasures
	kind measureKind
}

// every appends the values of every so many days, starting from one and leaving out another.
func (h history) every(values []float64, step, from, without int) []float64 {
	for i := from; i < len(h.days); i += step {
		if value := h.days[i][h.kind]; i != without && !math.IsNaN(value) {
			values = append(values, value)
		}
	}
	return values
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// usual returns the median of a day's weekday on the other days, and how many those are.
// With none, it goes by all days.
func (h history) usual(day int) (value float64, weekdays int) {
	values := h.every(make([]float64, 0, historyDays/7), 7, day%7, day)
	if len(values) == 0 {
		return median(h.every(nil, 1, 0, -1)), 0
	}
	return median(values), len(values)
}

func (h history) judge(m measure, value float64) (expected float64, odd bool) {
	matters := func(off float64) bool { return off > m.up || -off > m.down }
	if !slices.ContainsFunc(h.days, func(day dayMeasures) bool { return !math.IsNaN(day[h.kind]) }) {
		return 0, false
	}
	usual, weekdays := h.usual(len(h.days))
	if !matters(value - usual) {
		return 0, false
	}
	var offsets []float64
	for i, day := range h.days {
		if !math.IsNaN(day[h.kind]) {
			usualThen, _ := h.usual(i)
			offsets = append(offsets, day[h.kind]-usualThen)
		}
	}
	if len(offsets) < leastHistory {
		return 0, false
	}
	// Of the fair guesses, the one nearest to the value stands: a day is odd only if it is far from them all.
	guesses := []float64{usual, usual + median(slices.Clone(offsets[len(offsets)-levelDays:]))}
	if weekdays < 3 {
		guesses = append(guesses, median(h.every(nil, 1, 0, -1)))
	}
	expected = min(max(value, slices.Min(guesses)), slices.Max(guesses))
	for i := range offsets {
		offsets[i] = math.Abs(offsets[i])
	}
	slices.Sort(offsets)
	usualError := offsets[len(offsets)*3/4]
	return expected, matters(value-expected) && math.Abs(value-expected) > m.errors*usualError
}
