package catalog

import "rolltop/rollup/civil"

// NeedsMerge reports whether a day's nd is unbuilt, stale or failed.
func (v *View) NeedsMerge(day civil.Day) bool {
	if v.Record(day).RollingFailure != "" {
		return true
	}
	rolling := v.Rolling(day)
	return !v.Current(day) && (rolling == nil || !rolling.NoFigures)
}

// CanMerge reports whether every 1d in a day's window is there or can be built.
func (v *View) CanMerge(day civil.Day) bool { return v.Totals(v.Settings.Window.Ending(day)).Lost == 0 }

// Merges returns the days whose nd a run must build. Rollups that yield the same pairs can shorten the list.
func (v *View) Merges() []civil.Day {
	return v.Select(v.Calendar, func(day civil.Day) bool { return v.NeedsMerge(day) && v.CanMerge(day) })
}

// Rollups returns the days whose 1d a run must build: those that are unbuilt, stale or failed,
// and pruned ones that a merge needs again.
func (v *View) Rollups() []civil.Day {
	merges := v.Merges()
	return v.Select(v.Calendar, func(day civil.Day) bool {
		for len(merges) > 0 && merges[0] < day {
			merges = merges[1:]
		}
		if raw := v.Raw(day); raw.Rows == 0 || !raw.Readable() {
			return false
		}
		needed := len(merges) > 0 && v.Settings.Window.Ending(merges[0]).Contains(day)
		return v.Pending(day) || v.Record(day).DailyFailure != "" || needed && !v.HasPairs(day)
	})
}

// keptPairs is how many of the newest nd keep their pairs: the next merge needs the last, and a rerun of that the one before.
const keptPairs = 2

// Span is consecutive days that are merged in one pass and committed together.
type Span struct {
	Days civil.Range
	// KeepPairs asks for the pairs of the last day's nd.
	KeepPairs bool
}

// Spans groups ascending days for merging. A span is cut when it grows long, so that an interrupted
// backfill keeps most of its work, and before the newest day, so that the day before gets its pairs.
func (v *View) Spans(days []civil.Day, oneByOne bool) []Span {
	newest := days[len(days)-1]
	for day, record := range v.Days {
		if record.Rolling != nil && v.Calendar.Contains(day) {
			newest = max(newest, day)
		}
	}
	oneByOne = oneByOne || v.Settings.Warehouse != nil
	var spans []Span
	for _, day := range days {
		keep := day > newest-keptPairs
		if n := len(spans); n > 0 && spans[n-1].Days.Last == day-1 && !oneByOne {
			last := &spans[n-1]
			if !last.KeepPairs && !v.longEnough(last.Days) {
				last.Days.Last, last.KeepPairs = day, keep
				continue
			}
			last.KeepPairs = true
		}
		spans = append(spans, Span{civil.Only(day), keep})
	}
	return spans
}

// longEnough weighs the work that a span holds against the cost of writing its nd and reading it back.
func (v *View) longEnough(span civil.Range) bool {
	const fewestDays, mostDays, mostPairs = 32, 512, 128 << 20
	days := int64(span.Len())
	return days >= mostDays || days >= fewestDays && days*v.Totals(v.Settings.Window.Ending(span.Last)).DailyRows >= mostPairs
}

// CanExtend reports whether a day's nd can be built from the one before.
func (v *View) CanExtend(day civil.Day) bool {
	return v.Current(day-1) && v.Rolling(day-1).HasPairs && v.Record(day-1).RollingFailure == ""
}

// SparePairs returns the days whose nd has pairs that are no longer worth their space, apart from one that is about to be used.
func (v *View) SparePairs(inUse civil.Day) (spare []civil.Day) {
	kept := civil.Day(keptPairs)
	if w := v.Settings.Warehouse; w != nil { // others may read its nd, so they stay unless it says otherwise
		if kept = civil.Day(min(w.KeepRolling, int(lastDay))); kept == 0 {
			return nil
		}
	}
	newest := v.Calendar.Last
	for v.Calendar.Contains(newest) && v.Rolling(newest) == nil {
		newest--
	}
	for day, record := range v.Days {
		if record.Rolling != nil && record.Rolling.HasPairs && day != inUse && (day <= newest-kept || day > newest) {
			spare = append(spare, day)
		}
	}
	return spare
}
