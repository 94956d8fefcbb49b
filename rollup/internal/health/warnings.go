package health

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/source"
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
	// Rows that are known to be absent, or to count twice, explain why a day is short or long.
	resent := r.replacementWarnings(day)
	isTwice := slices.ContainsFunc(resent, func(w finding) bool { return w.Kind == model.WarnTwice })
	lacksRows := slices.ContainsFunc(r.absences(), func(a catalog.Absence) bool { return slices.Contains(a.Days, day) })
	lacksRows = lacksRows || slices.ContainsFunc(r.unfinishedOn(day), func(f finding) bool { return f.Path != "" })
	warnings = slices.DeleteFunc(r.sizeWarnings(day), func(w finding) bool {
		return lacksRows && w.isShortage ||
			isTwice && !w.isShortage && (w.Kind == model.WarnVolume || w.Kind == model.WarnRatio)
	})
	warnings = slices.Concat(warnings, r.userWarnings(day), resent, r.readingWarnings(day))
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
	v, daily := r.view, currentDaily(r.view, day)
	switch usual := r.tiny(day); {
	case v.EarlyStrays.Days.Contains(day):
		return []finding{{Finding: r.strayWarning(v.EarlyStrays)}}
	case !isWhole(v, day), usual > 0 && v.IsClosed(day):
		return nil
	case usual > 0:
		return []finding{r.tinyWarning(day, usual)}
	}
	isPlaceholder := slices.ContainsFunc(daily.Notable, func(u catalog.NotableUser) bool {
		return u.Placeholder && u.Rows == daily.HeaviestRows
	})
	for _, o := range r.verdict(day).Oddities {
		if o.Kind != model.WarnHeavyUser || !isPlaceholder { // that has a warning of its own
			warnings = append(warnings, r.odd(day, o))
		}
	}
	return warnings
}

// odd words an oddity.
func (r *Report) odd(day model.Day, o catalog.Oddity) finding {
	f := model.Finding{
		Kind: o.Kind, Slice: o.Slice, Advice: "take out or replace the bad data, or else accept the day",
		Fix: r.shell.Show(r.feed.inspect(day)...),
	}
	if isShortage(o) {
		f.Advice, f.Fix = "send the rows that it lacks, or accept the day if there were none", r.feed.supply
	} else if o.Kind == model.WarnNewcomers {
		f.Advice = "newcomers were not seen in the week before, as a crawler's or a broken app's cookies are not; " +
			f.Advice
	}
	slice, own := sliceName(o.Slice), watches[o.Slice.Kind]
	subject, in := slice, " in "+slice
	if o.Slice == wholeDay {
		subject, in = string(o.Kind), ""
	}
	i := slices.IndexFunc(own, func(w watch) bool { return w.kind == o.Kind && w.sign == o.Sign })
	switch m := own[max(i, 0)]; { // hours that cut a day short were judged by their volume
	case o.Sign != 0:
		f.Brief, f.Message = m.brief, slice+" has "+m.brief+", unlike its other days, so it may be incomplete"
	case !m.isCount():
		f.Brief = fmt.Sprintf(m.brief, m.write(o.Seen)) + in
		f.Message = fmt.Sprintf(m.message, m.write(o.Seen)) + in + ", against a usual " + m.write(o.Usual)
	default:
		f.Brief = subject + strings.Replace(fmt.Sprintf(" %+.0f%%", 100*(o.Seen/max(o.Usual, 1)-1)), "-", "−", 1)
		f.Message = slice + " had " + text.Count(int64(math.Round(o.Seen)), m.message)
		if filtered := r.view.Raw(day).Filtered; in == "" && o.Seen == 0 && filtered > 0 {
			f.Message += " that count, as " + text.Count(filtered, "row") + " failed --where or are no visits"
		}
		f.Message += ", against a usual " + humanize.Comma(int64(math.Round(o.Usual)))
	}
	if r.blameUsers(&f, day, o); o.Slice.Kind == model.SliceHours { // an outage may run on past midnight
		slice = "hours"
	}
	habit := fmt.Sprint(slice, isShortage(o), o.Sign, f.Subject)
	return finding{Finding: f, habit: habit, isOddity: true, isShortage: isShortage(o)}
}

// sliceName starts a stream's path at the last folder that is the same every day.
func sliceName(s model.Slice) string {
	switch s.Kind {
	case model.SliceHours:
		hours := fmt.Sprintf("%02d:00 to %02d:59", s.FromHour, s.UntilHour-1)
		if s.Name == "" {
			return hours
		}
		return sliceName(model.Slice{Kind: model.SliceStream, Name: s.Name}) + " from " + hours
	case model.SliceValue:
		return s.Name + "=" + cmp.Or(s.Value, "(none)")
	case model.SliceStream:
		folder := source.Parent(s.Name)
		for strings.ContainsAny(source.Base(folder), "*=") {
			folder = source.Parent(folder)
		}
		return strings.TrimLeft(strings.TrimPrefix(s.Name, source.Parent(folder)), `/\`)
	}
	return "the day"
}

// currentDaily returns a day's 1d if that is built from its rows as they are, and otherwise an empty one.
func currentDaily(v *catalog.View, day model.Day) *catalog.Daily {
	if daily := v.Daily(day); daily != nil && !v.Pending(day) {
		return daily
	}
	return &catalog.Daily{}
}
