package health

import (
	"cmp"
	"slices"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

// Staleness says why something is stale. The zero value means that it is not.
type Staleness struct {
	Kind StalenessKind
	// Day and Change are those of [RowsChanged]. Path is the changing delivery's file, and is empty in a warehouse.
	Day    model.Day
	Change catalog.Change
	Path   string
	// Exclusion is the one that the change made or undid, if any.
	Exclusion catalog.ExclusionID
	// From, To and At are those of [WindowChanged].
	From, To model.Window
	At       catalog.Time
}

// StalenessKind sorts the causes of staleness.
type StalenessKind uint8

// The causes.
const (
	RowsChanged StalenessKind = iota + 1
	WindowChanged
	// InputsChanged is all that can be said when no change is on record.
	InputsChanged
	// These are of watched tables, and concern the 1d of Day: it is not there, it is older than its raw, or the nd is older than it.
	DailyUnbuilt
	DailyOlder
	RollingOlder
)

// IsStale reports whether there is a cause.
func (s Staleness) IsStale() bool { return s.Kind != 0 }

// DailyStaleness says why a count from 1d over some days is stale.
func (r *Report) DailyStaleness(days model.Range) Staleness {
	if r.view.Totals(days).Pending == 0 {
		return Staleness{}
	}
	return r.latestChange(days, r.view.Pending)
}

// RollingStaleness says why a day's nd is stale. The day must have one.
func (r *Report) RollingStaleness(day model.Day) Staleness {
	v, rolling := r.view, r.view.Rolling(day)
	if rolling.Window != v.Settings.Longest() {
		return Staleness{Kind: WindowChanged, From: rolling.Window, To: v.Settings.Longest(), At: v.WindowSetAt}
	}
	return r.CountStaleness(day, rolling.Longest())
}

// CountStaleness says why one window of a day's nd is stale.
func (r *Report) CountStaleness(day model.Day, count *catalog.Count) Staleness {
	if r.view.Holds(day, count) {
		return Staleness{}
	}
	return r.latestChange(count.Window.Ending(day), func(changed model.Day) bool { return r.changedSince(changed, r.view.Rolling(day).Seq) })
}

// changedSince reports whether a day's pairs have changed since the catalog had a Seq.
// A change does not count if its rollup gave the same pairs as before.
func (r *Report) changedSince(day model.Day, seq uint64) bool {
	v := r.view
	daily, change := v.Daily(day), v.Days[day].Change
	return v.Pending(day) || daily != nil && daily.ChangedSeq > seq || change.Seq > seq && (daily == nil || change.Kind == catalog.Restored || change.Kind == catalog.Included)
}

// latestChange finds the latest change to those of the days that matter.
func (r *Report) latestChange(days model.Range, matters func(model.Day) bool) Staleness {
	if r.view.Settings.IsWatched() {
		return watchedStaleness(r.view, days)
	}
	for _, day := range r.changedDays() {
		if !days.Contains(day) || !matters(day) {
			continue
		}
		return ChangeTo(r.view, day, r.view.Days[day].Change, r.view.Days[day].Exclusion)
	}
	return Staleness{Kind: InputsChanged}
}

// ChangeTo describes a change to a day's rows.
func ChangeTo(v *catalog.View, day model.Day, change catalog.Change, exclusion catalog.ExclusionID) Staleness {
	cause := Staleness{Kind: RowsChanged, Day: day, Change: change}
	if delivery := v.Delivery(change.Delivery); delivery != nil {
		cause.Path = delivery.Path
	} else if change.Kind == catalog.Excluded || change.Kind == catalog.Included {
		cause.Exclusion = exclusion
	}
	return cause
}

// ChangedSince lists those of some days whose pairs have changed since the catalog had a Seq.
func (r *Report) ChangedSince(days model.Range, seq uint64) []model.Day {
	return lists.Filter(r.changedDays(), func(day model.Day) bool { return days.Contains(day) && r.changedSince(day, seq) })
}

// daysByLatestChange lists the days whose rows have changed, the latest change first.
func daysByLatestChange(v *catalog.View) (days []model.Day) {
	for day, record := range v.Days {
		if record.Change.Kind != 0 {
			days = append(days, day)
		}
	}
	slices.SortFunc(days, func(a, b model.Day) int {
		return cmp.Or(cmp.Compare(v.Days[b].Change.Seq, v.Days[a].Change.Seq), cmp.Compare(b, a))
	})
	return days
}
