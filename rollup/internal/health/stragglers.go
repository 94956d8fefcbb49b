package health

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
	"rolltop/rollup/text"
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
	sizes := lists.Map(v.Select(days, func(day model.Day) bool {
		return v.Raw(day).Arrived() && wanted(day)
	}), func(day model.Day) int64 { return sizeOf(v, day) })
	if len(sizes) == 0 {
		return 0, 0
	}
	slices.Sort(sizes)
	return sizes[len(sizes)/2], len(sizes)
}

// tiny needs no history: it goes by the days on either side. A weekday that is always quiet is not tiny.
func (r *Report) tiny(day model.Day) *finding {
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
	rows := text.Count(sizeOf(v, day), "row")
	f := model.Finding{
		Kind: model.WarnVolume, Brief: "only " + rows,
		Message: "volume is " + rows + ", where other days have about " + humanize.Comma(usual),
		Advice:  "its log seems to be missing, so send that", Fix: r.feed.supply,
	}
	if day == v.Calendar.First {
		f.Advice, f.Fix = "send its log, or start the pipeline a day later", r.configure("first-day", (day+1).String())
	}
	return &finding{Finding: f}
}

// stray is a few rows that lie long before all the others. The zero value means that none do.
type stray struct {
	days        model.Range
	rows        int64
	firstSteady model.Day
}

// findStray looks for the last long gap before which there are only a few rows.
func findStray(v *catalog.View, busiest int64) (found stray) {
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
				found = stray{before, rows, day}
			}
		}
		before, rows = before.Extend(day), rows+sizeOf(v, day)
	}
	return found
}

func (r *Report) strayWarning() model.Finding {
	s := r.stray()
	return model.Finding{
		Kind: model.WarnStray, Brief: "stray rows on " + s.days.String(),
		Fix: r.configure("first-day", s.firstSteady.String()),
		Message: fmt.Sprintf("%s on %s, long before the steady data starts on %s", text.Count(s.rows, "stray row"),
			s.days, s.firstSteady),
	}
}

// strayProblem spans the stray rows and the gap after them.
func (r *Report) strayProblem(window model.Range) []finding {
	s := r.stray()
	span := window.Intersect(model.Range{First: s.days.First, Last: s.firstSteady})
	if span.Len() == 0 || r.view.Accepted(s.days.First) {
		return nil
	}
	f := r.strayWarning()
	f.Kind, f.Lowers, f.Dismiss = model.ProblemWarning, model.TrustSuspect, r.shell.Suggest(model.Ack{Days: s.days})
	return []finding{on(slices.Collect(span.All()), f)}
}
