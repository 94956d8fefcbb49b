package health

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/model"
	"rolltop/rollup/text"
)

// Warnings returns a day's warnings. They are derived, so they always speak of its data as it is now.
// An operator accepts all of a day's warnings at once, until its data changes.
func (r *Report) Warnings(day model.Day) []model.Finding { return public(r.warningsOf(day)) }

func (r *Report) warningsOf(day model.Day) []finding {
	warnings, known := r.warnings[day]
	if known || !r.view.Raw(day).Arrived() {
		return warnings
	}
	warnings = slices.Concat(r.sizeWarnings(day), r.userWarnings(day), r.replacementWarnings(day),
		r.readingWarnings(day))
	for i := range warnings {
		w := &warnings[i]
		w.Days, w.Lowers, w.Accepted = model.Only(day), cmp.Or(w.Lowers, model.TrustSuspect), r.view.Accepted(day)
		w.Dismiss = r.accept([]model.Day{day})
	}
	r.warnings[day] = warnings
	return warnings
}

// sizeWarnings compares a day with the others. One that was not read to its end is bound to look short.
func (r *Report) sizeWarnings(day model.Day) (warnings []finding) {
	v := r.view
	if r.stray().days.Contains(day) {
		return []finding{{Finding: r.strayWarning()}}
	}
	if !isWhole(v, day) || v.Record(day).MarkedEmpty {
		return nil
	}
	switch tiny := r.tiny(day); {
	case tiny != nil && slices.Contains(v.Settings.Closed, day.Weekday()):
		return nil
	case tiny != nil:
		return []finding{*tiny}
	}
	for _, found := range findAnomalies(r.measuresUpTo(day)) {
		var heavy catalog.NotableUser
		if daily := currentDaily(v, day); found.Kind == heavyUserMeasure && len(daily.Notable) > 0 &&
			daily.Notable[0].Rows == daily.HeaviestRows {
			heavy = daily.Notable[0]
		}
		if !heavy.Placeholder { // that has a warning of its own
			warnings = append(warnings, r.odd(day, found, heavy.Name))
		}
	}
	return warnings
}

// odd words a measure that is far from its own history.
// user is the heavy one, if that is the measure and the name is known.
func (r *Report) odd(day model.Day, a anomaly, user string) finding {
	f := model.Finding{Advice: "take out or replace the bad data, or else accept the day", Fix: r.feed.inspect(day)}
	seen, expected := text.Percent(a.Seen), text.Percent(a.Expected)
	switch a.Kind {
	case volumeMeasure:
		change := strings.Replace(fmt.Sprintf("%+.0f%%", 100*(a.Seen/max(a.Expected, 1)-1)), "-", "−", 1)
		seen = text.Count(int64(math.Round(a.Seen)), "row")
		expected = humanize.Comma(int64(math.Round(max(a.Expected, 0))))
		f.Kind, f.Brief, f.Message = model.WarnVolume, "volume "+change, "volume is "+seen
	case nullShareMeasure:
		f.Kind, f.Brief, f.Message = model.WarnNulls, "nulls "+seen, seen+" of rows have no sku or user"
	case ratioMeasure:
		seen, expected = fmt.Sprintf("%.1f×", a.Seen), fmt.Sprintf("%.1f×", a.Expected)
		f.Kind, f.Brief, f.Message = model.WarnRatio, "ratio "+seen, "raw→1d is "+seen
	case rowsPerUserMeasure:
		seen, expected = fmt.Sprintf("%.1f rows a user", a.Seen), fmt.Sprintf("%.1f", a.Expected)
		f.Kind, f.Brief, f.Message = model.WarnRowsPerUser, seen, "there are "+seen
	case heavyUserMeasure:
		f.Kind, f.Brief, f.Message = model.WarnHeavyUser, "one user "+seen, "one user has "+seen+" of the rows"
	default:
		seen, expected = fmt.Sprintf("%02.0f:00", a.Seen+1), fmt.Sprintf("%02.0f:00", a.Expected+1)
		f.Kind, f.Brief, f.Message = model.WarnCutShort, "ends "+seen, "rows stop by "+seen
	}
	if user != "" {
		f.Message = fmt.Sprintf("one user, %s, has %s of the rows", user, seen)
		f.Advice, f.Fix = "if that is no real visitor, take them out", r.exclude(user, "heavy user on "+day.String())
	}
	f.Message += ", expected about " + expected
	return finding{Finding: f, vague: user == ""}
}

// currentDaily returns a day's 1d if that is built from its rows as they are, and otherwise an empty one.
func currentDaily(v *catalog.View, day model.Day) *catalog.Daily {
	if daily := v.Daily(day); daily != nil && !v.Pending(day) {
		return daily
	}
	return &catalog.Daily{}
}

func isWhole(v *catalog.View, day model.Day) bool {
	return v.Raw(day).Arrived() && day < v.Today && !v.ReadEarly(day)
}

// measuresUpTo returns the measures of a day and of its history.
func (r *Report) measuresUpTo(last model.Day) []dayMeasures {
	v := r.view
	if r.measures == nil {
		r.measures = make([]dayMeasures, v.Calendar.Len())
	}
	needed := v.Window(last, historyDays+1)
	measure := func(days model.Range) {
		for day := range days.All() {
			raw, daily := v.Raw(day), currentDaily(v, day)
			r.measures[day-v.Calendar.First] = measureDay(&dayCounts{
				Whole: isWhole(v, day), Rows: raw.Rows, Nulls: raw.Nulls, Hours: raw.Hours(), Pairs: daily.Rows,
				Users: daily.Users, HeaviestRows: daily.HeaviestRows,
			})
		}
	}
	if r.measured.Len() == 0 {
		measure(needed)
	} else {
		measure(model.Range{First: needed.First, Last: r.measured.First - 1})
		measure(model.Range{First: r.measured.Last + 1, Last: needed.Last})
	}
	r.measured = r.measured.Extend(needed.First).Extend(needed.Last)
	return r.measures[needed.First-v.Calendar.First : last-v.Calendar.First+1]
}
