package health

import (
	"fmt"
	"math"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/source"
	"rolltop/rollup/model"
	"rolltop/rollup/text"
)

// measure is a figure that a slice may have.
type measure struct {
	kind model.Kind
	of   func(counts) (value float64, isKnown bool)
	unit
	// brief and message take the figure. A count has no brief, and its message is what it counts.
	brief, message string
}

func (m measure) isCount() bool { return m.write == nil }

// beside puts a slice's count in proportion to the rows outside the slice, since a sale or a weekend moves those too.
func (m measure) beside(rest float64) measure {
	return measure{m.kind, func(c counts) (float64, bool) {
		count, isKnown := m.of(c)
		return count * rest / c.rest, isKnown && c.rest > 0
	}, m.unit, "", ""}
}

// unit puts a figure on a scale where its noise is about the same at any level, takes it off again, and writes it.
type unit struct {
	scale, invert func(float64) float64
	write         func(float64) string
}

// leastRows is the size below which a slice is not judged. As an offset, it keeps a handful from being a large factor.
const leastRows = 25

var (
	inNumber = unit{
		func(x float64) float64 { return math.Log(x + leastRows) },
		func(x float64) float64 { return max(math.Exp(x)-leastRows, 0) }, nil,
	}
	inShare = unit{
		func(x float64) float64 { return math.Asin(math.Sqrt(x)) },
		func(x float64) float64 { return math.Sin(x) * math.Sin(x) }, text.Percent,
	}
	inTimes = unit{math.Log, math.Exp, func(x float64) string { return fmt.Sprintf("%.1f", x) }}
	inHours = unit{math.Abs, math.Abs, func(x float64) string { return fmt.Sprintf("%02.0f:00", x+1) }}
	// inRest is for the regulars' share, which is shown as the newcomers'.
	inRest = unit{math.Log, math.Exp, func(x float64) string { return text.Percent(1 - x) }}

	volume   = measure{model.WarnVolume, func(c counts) (float64, bool) { return c.rows, true }, inNumber, "", "row"}
	visitors = measure{model.WarnVisitors, func(c counts) (float64, bool) {
		return c.visitors, c.visitors > 0 || c.rows == 0
	}, inNumber, "", "visitor"}
	regulars  = measure{of: func(c counts) (float64, bool) { return c.regulars, c.regulars > 0 }, unit: inTimes}
	newcomers = measure{model.WarnNewcomers, func(c counts) (float64, bool) {
		return c.regulars / (c.regulars + c.newcomers), c.regulars > 0 && c.rows >= leastRows
	}, inRest, "newcomers %s", "%s of visitors are newcomers"}
	lastHour = measure{model.WarnCutShort, func(c counts) (float64, bool) {
		hour, timed := 23, c.inHours(0, 24)
		for hour > 0 && 200*c.inHours(hour, 24) <= timed { // a few stragglers are overlooked
			hour--
		}
		return float64(hour), timed > 0 && c.rows+c.nulls >= 2*leastRows
	}, inHours, "ends %s", "rows stop by %s"}
	heaviest = measure{model.WarnHeavyUser, func(c counts) (float64, bool) {
		return min(c.heaviest/c.rows, 1), c.heaviest > 0 && c.rows >= 2*leastRows
	}, inShare, "one user %s", "one user has %s of the rows"}
	nulls = measure{model.WarnNulls, func(c counts) (float64, bool) {
		return c.nulls / (c.rows + c.nulls), c.rows+c.nulls >= 2*leastRows
	}, inShare, "nulls %s", "%s of rows have no sku or user"}
	depth = measure{model.WarnRowsPerUser, func(c counts) (float64, bool) {
		return c.rows / c.visitors, c.visitors > 0 && c.rows >= 2*leastRows
	}, inTimes, "%s rows a user", "a visitor has %s rows"}
	repeats = measure{model.WarnRatio, func(c counts) (float64, bool) {
		return c.rows / c.pairs, c.pairs > 0 && c.rows >= 2*leastRows
	}, inTimes, "ratio %s×", "a visitor has %s rows for each sku that they saw"}
)

// watch is a measure of one kind of slice, with how far it may stray.
type watch struct {
	measure
	tolerance
	sign catalog.Sign
}

func (m measure) within(t tolerance) watch { return watch{measure: m, tolerance: t} }

var halved = tolerance{down: math.Log(1.98), gross: math.Log(3), errors: 2.5, steady: 0.7, chance: 5.5}

// without watches a figure that is 1 on the days when a stream does not show a sign.
func without(sign catalog.Sign, words string, chance float64) watch {
	return watch{measure{model.WarnIncomplete, func(c counts) (float64, bool) {
		if c.shows[sign] {
			return 0, true
		}
		return 1, c.could[sign]
	}, inShare, words, ""}, tolerance{down: 1, steady: halved.steady, chance: chance}, sign}
}

// watches has those of each kind of slice. The last of them speaks only if the others are silent.
var watches = map[model.SliceKind][]watch{
	wholeDay.Kind: {
		newcomers.within(tolerance{down: math.Log(1.11), gross: math.Log(1.5), errors: 3, chance: 4}),
		lastHour.within(tolerance{down: 2.5, gross: 8, errors: 2}),
		heaviest.within(tolerance{up: 0.2, gross: 0.6, errors: 2.5}),
		volume.within(tolerance{up: math.Log(1.6), down: math.Log(1.5), gross: math.Log(5), errors: 3}),
		nulls.within(tolerance{up: 0.15, gross: 0.6, errors: 2.5}),
		depth.within(tolerance{down: math.Log(2), gross: math.Log(3), errors: 3}),
		repeats.within(tolerance{up: math.Log(1.25), down: math.Log(1.25), gross: math.Log(2.5), errors: 3}),
		visitors.within(tolerance{up: math.Log(1.6), down: math.Log(1.5), gross: math.Log(5), errors: 4}),
	},
	model.SliceValue: {
		newcomers.within(tolerance{down: math.Log(1.4), gross: math.Log(2), errors: 4, chance: 4}),
		visitors.within(halved), volume.within(halved),
	},
	model.SliceHours: {volume.within(halved)},
	model.SliceStream: {
		volume.within(halved), without(catalog.NoMarker, "no "+source.SuccessMarker, 0),
		without(catalog.EmptyPart, "an empty part", halved.chance),
		without(catalog.NoLineEnd, "a last line without its end", 0),
	},
}

// isShortage reports whether rows that are still to come could make an oddity good.
func isShortage(o catalog.Oddity) bool {
	isQuotient := o.Kind == model.WarnRatio || o.Kind == model.WarnRowsPerUser || o.Kind == model.WarnNewcomers
	return o.Seen < o.Usual && !isQuotient
}
