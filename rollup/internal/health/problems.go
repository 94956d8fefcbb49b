package health

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

// Problems lists what an operator should act on, the most urgent first: every open refusal, and all that is wrong from
// the start of the latest window that has ended, or on some other days that are asked for.
func (r *Report) Problems(asked model.Range) []model.Finding {
	v := r.view
	refusals := lists.Filter(r.absent(model.AllTime.Ending(math.MaxInt32)), func(f finding) bool {
		return f.Kind == model.ProblemRefused && !f.silenced
	})
	if v.Calendar.Len() == 0 {
		empty := model.Finding{Kind: model.ProblemNoData, Message: "the pipeline " + r.feed.noData, Fix: r.feed.begin}
		return public(append(refusals, on(nil, empty)))
	}
	latest := v.Settings.Longest().Ending(min(v.Calendar.Last, v.Today-1)).First
	days := model.Range{First: min(latest, cmp.Or(asked.First, latest)), Last: v.Calendar.Last}
	isWanted := func(f finding) bool {
		return slices.ContainsFunc(f.days, func(day model.Day) bool { return day >= latest || asked.Contains(day) })
	}
	doubts := r.doubts(model.Range{First: days.First, Last: max(days.Last, v.LateStrays.Days.Last)})
	return public(slices.Concat(lists.Filter(r.builder.problems(days.Intersect(v.Calendar)), isWanted), refusals,
		r.silence(), lists.Filter(doubts, func(f finding) bool { return isWanted(f) && r.isPressing(f) })))
}

// WithFailingJobs puts first among some problems that jobs cannot do their work, unless one of them says so already.
// failed is the pipeline's last run, if that failed outright.
func (r *Report) WithFailingJobs(problems []model.Finding, storeIsDamaged bool, failed *model.Run) []model.Finding {
	failing := model.Finding{Fix: r.repair}
	switch {
	case storeIsDamaged:
		failing.Kind, failing.Brief = model.ProblemDamaged, "the store is damaged"
		failing.Message = "damage was found in the store, and no job has mended it"
		failing.Advice = "`" + r.shell.For("").Command("fsck") +
			"` says what is affected, and whether it needs a backup"
	case failed == nil || slices.ContainsFunc(problems, model.Finding.StopsJobs):
		return problems
	default:
		failing = r.shell.FailedRun(failed.Error)
	}
	return slices.Insert(problems, 0, failing)
}

// usualDue is the time by which yesterday is expected in a pipeline that names none.
const usualDue = "02:00"

func isYesterdayDue(v *catalog.View) bool {
	return v.Now.Format("15:04") >= cmp.Or(v.Settings.DueTime(), usualDue)
}

// isPressing leaves out what is listed another way, and what is bound to be so while a day is young.
func (r *Report) isPressing(f finding) bool {
	v, first := r.view, f.Days.First
	// So that an hourly feed does not page at midnight, yesterday has until it is due to be read again.
	isYoung := first >= v.Today || first == v.Today-1 && v.ReadEarly(first) && !isYesterdayDue(v)
	switch f.Kind {
	case model.ProblemRefused, model.WarnOldReading, model.WarnDoubted:
		return false
	case model.ProblemReadEarly, model.ProblemUnfinished:
		return !isYoung && !f.silenced
	case model.ProblemMissing: // the gap after stray rows is part of their problem
		return f.Days.Last > v.EarlyStrays.Nearest || v.Accepted(v.EarlyStrays.Days.First)
	}
	return !f.isShortage || first < v.Today-1 || isYesterdayDue(v) // yesterday's last files may be on their way
}

// doubts lists the problems that lower the trust of some days, cut down to those days.
func (r *Report) doubts(window model.Range) []finding {
	v, inCalendar := r.view, window.Intersect(r.view.Calendar)
	all := slices.Concat([]finding{r.lagging(window, "", false)}, r.absent(window), r.missing(inCalendar))
	for _, dimension := range v.Settings.Input.Dimensions {
		all = append(all, r.lagging(window, dimension, false), r.lagging(window, dimension, true))
	}
	for day := range inCalendar.All() {
		all = append(all, r.unfinishedOn(day)...)
	}
	early := v.Select(window, v.ReadEarly)
	readEarly := on(early, model.Finding{
		Kind: model.ProblemReadEarly, Lowers: model.TrustPartial,
		Message: model.DayList(early) + " was last read before it ended", Fix: r.feed.supply,
	})
	return ofSomeDays(slices.Concat(all, []finding{readEarly, r.wrongDailies(window)},
		r.openWarnings(window), r.doubted(window))...)
}

// Acceptable lists those of some days that have something which an ack would accept.
func (r *Report) Acceptable(days model.Range) []model.Day {
	return r.view.Select(days, func(day model.Day) bool { return len(r.warningsOf(day))+len(r.unfinishedOn(day)) > 0 })
}

// doubted has the days that an operator has marked as suspect.
func (r *Report) doubted(window model.Range) []finding {
	noteOf := func(day model.Day) string { return r.view.Record(day).Doubt }
	marked := r.view.Select(window, func(day model.Day) bool { return noteOf(day) != "" })
	return lists.Map(lists.GroupBy(marked, noteOf), func(days []model.Day) finding {
		return on(days, model.Finding{
			Kind: model.WarnDoubted, Lowers: model.TrustSuspect,
			Message: model.DayList(days) + " is doubted: " + noteOf(days[0]),
		})
	})
}

func (r *Report) missing(window model.Range) (problems []finding) {
	v := r.view
	missing := v.Select(window, v.Missing)
	shut := shutWeekdays(window, missing)
	isShut := func(day model.Day) bool { return slices.Contains(shut, day.Weekday()) }
	shutDays := lists.Filter(missing, isShut)
	for _, gap := range model.Ranges(slices.DeleteFunc(missing, isShut)) {
		f := model.Finding{
			Kind: model.ProblemMissing, Lowers: model.TrustPartial, Message: gap.String() + " is missing",
			Advice: r.feed.missingAdvice + ", or mark it empty if nothing happened",
			Fix:    r.feed.supply, Dismiss: r.shell.Suggest(model.MarkEmpty{Days: gap}),
		}
		if gap.Last == v.Calendar.Last {
			f.Brief = gap.String() + " is overdue"
			f.Message = f.Brief + " (due at " + v.Settings.Due + " the next day)"
		}
		problems = append(problems, on(slices.Collect(gap.All()), f))
	}
	if len(shut) == 0 {
		return problems
	}
	// This comes last. Its span may hold the days above, and those must not be marked empty with it.
	brief := "every " + english.WordSeries(lists.Map(shut, time.Weekday.String), "and") + " is missing"
	return append(problems, on(shutDays, model.Finding{
		Kind: model.ProblemMissing, Lowers: model.TrustPartial, Message: brief + " (" + model.DayList(shutDays) + ")",
		Brief: brief, Subject: "weekdays",
		Advice: "ingest them, or say that the shop is shut then",
		Fix:    r.configure("closed", append(shut, v.Settings.Closed...).String()),
	}))
}

// shutWeekdays returns the weekdays that are missing week after week. A long gap is an outage instead.
func shutWeekdays(window model.Range, missing []model.Day) (shut model.Weekdays) {
	const weeksThatMakeAHabit, longWeekend = 3, 3
	var seen, inShortGaps [7]int
	for day := range window.All() {
		seen[day.Weekday()]++
	}
	for _, gap := range model.Ranges(missing) {
		for day := gap.First; day <= gap.Last && gap.Len() <= longWeekend; day++ {
			weekday := day.Weekday()
			if inShortGaps[weekday]++; inShortGaps[weekday] == max(seen[weekday], weeksThatMakeAHabit) {
				shut = append(shut, weekday)
			}
		}
	}
	return shut
}

// openWarnings makes problems of the warnings that nobody has accepted, the latest day first.
func (r *Report) openWarnings(days model.Range) []finding {
	// Each group has the warning of its latest day, and its days in descending order.
	var groups []*finding
	v, running := r.view, map[string]*finding{}
	inCalendar := days.Intersect(v.Calendar)
	for day := inCalendar.Last; inCalendar.Contains(day); day-- {
		if !v.Raw(day).Arrived() {
			continue
		}
		earlier := running
		running = maps.Clone(earlier)
		maps.DeleteFunc(running, func(_ string, g *finding) bool { return !g.standing })
		for _, warning := range r.openOn(day) {
			g := earlier[warning.habit]
			if g == nil || warning.habit == "" {
				g = &warning
				groups = append(groups, g)
			}
			g.days, running[warning.habit] = append(g.days, day), g
		}
	}
	return append(lists.Map(groups, func(g *finding) finding {
		slices.Reverse(g.days)
		opening := model.DayList(g.days) + ": "
		if g.Subject = string(g.Kind); g.isOddity && g.Slice.Kind != model.SliceHours {
			g.Subject = g.Slice.Name + g.Slice.Value
		} else if g.isOddity {
			g.Subject = ""
		}
		g.Kind, g.Days, g.Dismiss = model.ProblemWarning, model.Span(g.days), r.accept(g.days)
		g.Message, g.Brief = opening+g.Message, opening+g.Brief
		return *g
	}), r.strayProblems(days)...)
}

// openOn returns the warnings of a day that bear on the figure in question, with all its oddities as one.
func (r *Report) openOn(day model.Day) (open []finding) {
	for _, w := range r.warningsOf(day) {
		switch {
		case w.Accepted || w.Kind == model.WarnStray || w.Sku != "" && r.holds != nil && !r.holds(w.Sku):
		case w.isOddity && len(open) > 0:
			all := &open[0] // oddities come first
			all.Message, all.Brief = all.Message+"; "+w.Message, all.Brief+", "+w.Brief
			if all.isShortage = all.isShortage && w.isShortage; w.Subject != "" { // it names the users to blame
				all.Fix, all.Advice = w.Fix, w.Advice
			}
		default:
			open = append(open, w)
		}
	}
	return open
}
