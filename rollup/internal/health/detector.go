package health

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

// comparison is of a day with its baseline, which is in ascending order. It treats all slices and measures alike.
type comparison struct {
	today *profile
	past  []*profile
}

// history has a measure of a slice on each day that knows it. A sign that was accepted is a habit, and no exception.
func (c comparison) history(s model.Slice, m measure) history {
	h := make(history, 0, len(c.past))
	for _, p := range c.past {
		then, isDivided := p.of(s)
		if value, isKnown := m.of(then); isDivided && isKnown {
			h = append(h, point{p.day, m.scale(value), p.accepted && m.kind != model.WarnIncomplete})
		}
	}
	return h
}

func (c comparison) usual(s model.Slice, m measure) float64 {
	if h := c.history(s, m); len(h) > 0 {
		return m.invert(h.usual(c.today.day))
	}
	return 0
}

// judge returns what is odd about a slice that has some counts.
func (c comparison) judge(s model.Slice, own counts) (found []catalog.Oddity) {
	for i, w := range watches[s.Kind] {
		seen, isKnown := w.of(own)
		if !isKnown || len(found) > 0 && i == len(watches[s.Kind])-1 {
			continue
		}
		usual := c.usual(s, w.measure)
		isRush := w.isCount() && seen > usual || w.kind == model.WarnNewcomers
		if w.matters(w.scale(seen)-w.scale(usual)) && c.isOdd(s, own, w, seen) && (!isRush || !c.isSale(s, own)) {
			found = append(found, catalog.Oddity{Kind: w.kind, Slice: s, Seen: seen, Usual: usual, Sign: w.sign})
		}
	}
	return found
}

// isOdd reports whether a figure is further from its forecast than its past errors and chance can explain.
func (c comparison) isOdd(s model.Slice, own counts, w watch, seen float64) bool {
	if w.isCount() && s != wholeDay {
		w.measure = w.beside(own.rest)
	}
	// None at all is gross. It is odd even of an uneven slice, except hours, which are so many that some will be empty.
	if w.isCount() && seen == 0 {
		if w.gross, w.chance = halved.down, min(w.chance, 4); s.Kind != model.SliceHours {
			w.errors, w.steady = 1.2, 1.5
		}
	}
	expected, isFar := c.history(s, w.measure).judge(c.today.day, w.scale(seen), w.tolerance)
	left, people := seen/w.invert(expected), c.usual(s, visitors)
	if w.kind == model.WarnNewcomers {
		people = own.regulars / left
	}
	// The root of a count of people has a standard deviation of a half.
	return isFar && (w.chance == 0 || 2*(math.Sqrt(people)-math.Sqrt(people*left)) >= w.chance)
}

// isSale reports whether more visitors are no fault, as they browse like the usual ones. A campaign brings newcomers
// to one value, but what brings them to the whole shop brings more regulars too.
func (c comparison) isSale(s model.Slice, own counts) bool {
	browsing, usual := own.rows/own.visitors/c.usual(s, depth), c.usual(s, regulars)
	return browsing >= 0.87 && browsing <= 1.5 && (s != wholeDay || usual > 0 && own.regulars >= 1.15*usual)
}

// oddities returns what is odd about the day, the most telling first. One event shows in several slices. A loss is
// named by the family that has lost most, and a flood of newcomers by the value that it has changed most, if that is
// far more than it has changed the day. The whole day is judged last, without what they explain.
func (c comparison) oddities(zone *time.Location) []catalog.Oddity {
	var lacks, floods, signs []catalog.Oddity
	day, lost := c.today.slices[wholeDay], 0.0
	diluted := 0.75 * day.regulars / (day.regulars + day.newcomers) / c.usual(wholeDay, newcomers)
	for _, family := range c.families(zone) {
		var short []catalog.Oddity
		for _, s := range family {
			own, isKnown := c.today.of(s)
			if !isKnown || s.Kind == model.SliceHours && s.Name != "" && own.rows > 0 { // hosts share an hour unevenly
				continue
			}
			for _, o := range c.judge(s, own) {
				switch {
				case o.Sign != 0:
					signs = append(signs, o)
				case isShortage(o):
					short = append(short, o)
				case o.Seen/o.Usual < diluted && 20*(o.Usual-o.Seen)*own.visitors >= day.visitors:
					floods, diluted = []catalog.Oddity{o}, o.Seen/o.Usual
				}
			}
		}
		if rows := c.lost(family, short); rows > 1.1*lost {
			lacks, lost = joined(short), rows
		}
	}
	if more := 1 + lost/day.rows; lost > 0 && day.rows > 0 {
		day = counts{rows: day.rows * more, nulls: day.nulls * more, pairs: day.pairs * more, heaviest: day.heaviest}
	}
	return slices.Concat(lacks, floods, signs, lists.Filter(c.judge(wholeDay, day), func(o catalog.Oddity) bool {
		return floods == nil || o.Kind == model.WarnNulls || o.Kind == model.WarnHeavyUser || isShortage(o)
	}))
}

// recent lists the values, or the streams, that the day or one of the latest had, in a fixed order.
func (c comparison) recent(kind model.SliceKind) []model.Slice {
	all := maps.Clone(c.today.slices)
	for _, p := range lists.Last(c.past, enoughHistory) {
		maps.Copy(all, p.slices)
	}
	return lists.Filter(slices.SortedFunc(maps.Keys(all), func(a, b model.Slice) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Value, b.Value))
	}), func(s model.Slice) bool { return s.Kind == kind })
}

// families lists the ways of dividing the day, or one of several streams. A run of hours without rows is one slice,
// since a small shop's hours are too small to be judged one by one. The hour that the clocks skip is left out.
func (c comparison) families(zone *time.Location) [][]model.Slice {
	streams := c.recent(model.SliceStream)
	all := append(lists.GroupBy(c.recent(model.SliceValue), func(s model.Slice) string { return s.Name }), streams)
	if len(streams) == 1 {
		streams = nil
	}
	for _, stream := range append([]model.Slice{wholeDay}, streams...) {
		var hours []model.Slice
		rows := c.today.slices[stream].hours
		for hour := range rows {
			switch last := len(hours) - 1; {
			case time.Date(1970, time.January, 1+int(c.today.day), hour, 30, 0, 0, zone).Hour() != hour:
			case last >= 0 && hours[last].UntilHour == hour && rows[hour]+rows[hour-1] == 0:
				hours[last].UntilHour++
			default:
				hours = append(hours, hourSlice(stream.Name, hour))
			}
		}
		all = append(all, hours)
	}
	return all
}

// lost returns how many rows some slices of a family lack. It is zero if those have only gone elsewhere, as when a
// folder or a value gets a new name, one host takes over from another, or files are cut at another time.
func (c comparison) lost(family []model.Slice, short []catalog.Oddity) (lost float64) {
	if len(short) == 0 {
		return 0
	}
	var usualTotal, surplus, gained, lackedAtLarge float64
	isOfHours := family[0].Kind == model.SliceHours
	for _, s := range family {
		own, _ := c.today.of(s)
		usual := c.usual(s, volume)
		usualTotal, surplus = usualTotal+usual, surplus+own.rows-usual
		if own.rows >= 1.8*usual && (usual < 1 || !isOfHours) {
			gained += own.rows - usual
		}
		if slices.ContainsFunc(short, func(o catalog.Oddity) bool { return o.Slice == s }) {
			lost, s.Name = lost+max(usual-own.rows, 1), ""
			wider, _ := c.today.of(s)
			lackedAtLarge += c.usual(s, volume.beside(wider.rest)) - wider.rows
		}
	}
	isBusyDay := surplus > gained/2+leastRows && gained > usualTotal/4 // on which every slice gains
	// A large part of the day cannot be lost and leave the total as it was.
	totalStands := !isOfHours && lost >= usualTotal/5 && math.Abs(surplus) <= lost/3
	if 2*gained >= lost && !isBusyDay || totalStands || isOfHours && family[0].Name != "" && 3*lackedAtLarge < lost {
		return 0
	}
	return lost
}

// joined makes one oddity of hours that follow each other. Those that reach midnight cut the day short.
func joined(short []catalog.Oddity) (all []catalog.Oddity) {
	for _, o := range short {
		if last := len(all) - 1; last >= 0 && o.Slice.FromHour > 0 && all[last].Slice.UntilHour == o.Slice.FromHour {
			o.Slice.FromHour, o.Seen, o.Usual = all[last].Slice.FromHour, o.Seen+all[last].Seen, o.Usual+all[last].Usual
			all = all[:last]
		}
		if o.Slice.UntilHour == 24 {
			o.Kind = model.WarnCutShort
		}
		all = append(all, o)
	}
	return all
}
