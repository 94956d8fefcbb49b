package health

import (
	"slices"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

// A row or two from the wrong side of midnight, or from a broken clock, make a day arrive whose log has not.

// tinyFraction is how many times fewer rows than the others make a day tiny.
const tinyFraction = 20

// sizeOf counts all the rows that a day's log had, whether or not they count.
func sizeOf(v *catalog.View, day model.Day) int64 {
	raw := v.Raw(day)
	return raw.Rows + raw.Nulls + raw.Bad + raw.Filtered
}

func busiestDay(v *catalog.View) (rows int64) {
	for day := range v.Calendar.All() {
		rows = max(rows, sizeOf(v, day))
	}
	return rows
}

// usualSize returns the median size of those of the days that have arrived, and how many they are.
func usualSize(v *catalog.View, days model.Range, wanted func(model.Day) bool) (rows int64, count int) {
	sizes := lists.Map(v.Select(days, func(day model.Day) bool { return v.Raw(day).Arrived() && wanted(day) }), func(day model.Day) int64 { return sizeOf(v, day) })
	if len(sizes) == 0 {
		return 0, 0
	}
	slices.Sort(sizes)
	return sizes[len(sizes)/2], len(sizes)
}

// tiny needs no history: it goes by the days on either side. A weekday that is always quiet is not tiny.
func (r *Report) tiny(day model.Day) *Tiny {
	const reach = 21
	v, size := r.view, max(sizeOf(r.view, day), 1)
	if size*tinyFraction > r.busiest() {
		return nil
	}
	around := model.Range{First: day - reach, Last: day + reach}
	usual, _ := usualSize(v, around, func(other model.Day) bool { return other != day })
	onWeekday, weeks := usualSize(v, around, func(other model.Day) bool { return other != day && (other-day)%7 == 0 })
	if size*tinyFraction > usual || weeks >= 2 && size*tinyFraction > onWeekday {
		return nil
	}
	return &Tiny{Rows: sizeOf(v, day), Usual: usual, IsFirstDay: day == v.Calendar.First}
}

// findStray looks for the last long gap before which there are only a few rows.
func findStray(v *catalog.View, busiest int64) (stray Stray) {
	const longGap = 7
	var before model.Range
	var rows int64
	most := busiest / tinyFraction
	for day := v.Calendar.First; v.Calendar.Contains(day) && rows <= most; day++ {
		if !v.Raw(day).Arrived() {
			continue
		}
		if rows > 0 && v.Totals(model.Range{First: before.Last, Last: day}).Missing >= longGap {
			// The steady days may begin with a straggler of their own.
			usual, _ := usualSize(v, model.Range{First: day, Last: day + longGap}, func(model.Day) bool { return true })
			if rows*tinyFraction <= usual {
				stray = Stray{Days: before, Rows: rows, FirstSteady: day}
			}
		}
		before, rows = before.Extend(day), rows+sizeOf(v, day)
	}
	return stray
}
