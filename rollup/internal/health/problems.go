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

// Problems lists what an operator should act on, the most urgent first: all that is wrong from the start of the
// latest window that has ended, and every open refusal.
func (r *Report) Problems() []Problem {
	v := r.view
	refusals := refused(v, model.AllTime.Ending(math.MaxInt32), true)
	if v.Calendar.Len() == 0 {
		return append(refusals, Problem{Fact: NoData{}})
	}
	days := model.Range{First: v.Settings.Longest().Ending(min(v.Calendar.Last, v.Today-1)).First, Last: v.Calendar.Last}
	built := days.Intersect(v.Calendar)
	doubts := lists.Filter(r.doubts(days), r.isPressing)
	if v.Settings.IsWatched() {
		return append(r.watchedProblems(built), doubts...)
	}
	return slices.Concat(damagedRaw(v, built), r.notCurrent(built), unbuildable(v, built), refusals, doubts)
}

// usualDue is the time by which yesterday is expected in a pipeline that names none.
const usualDue = "02:00"

func isYesterdayDue(v *catalog.View) bool {
	return v.Now.Format("15:04") >= cmp.Or(v.Settings.Due, usualDue)
}

// isPressing leaves out what is listed another way, and what is bound to be so while a day is young.
func (r *Report) isPressing(p Problem) bool {
	v, first := r.view, p.Days[0]
	// So that an hourly feed does not page at midnight, yesterday has until it is due to be read again.
	isYoung := first >= v.Today || first == v.Today-1 && v.ReadEarly(first) && !isYesterdayDue(v)
	switch p.Fact.(type) {
	case Refused:
		return false
	case ReadEarly, Unfinished:
		return !isYoung
	case Missing:
		stray := r.stray()
		return p.Days[len(p.Days)-1] > stray.FirstSteady || v.Accepted(stray.Days.First)
	}
	return true
}

// doubts lists the problems that lower the trust of some days, cut down to those days.
func (r *Report) doubts(days model.Range) []Problem {
	v := r.view
	var early []Problem
	if read := v.Select(days, v.ReadEarly); len(read) > 0 {
		early = []Problem{{read, ReadEarly{}}}
	}
	return slices.Concat(refused(v, days, false), missingDays(v, days.Intersect(v.Calendar)), unfinished(v, days), early, wrongDailies(v, days), r.openWarnings(days))
}

// DaysOfRefusal returns the days that a refusal shows, or else the latest that has ended and any after it.
func DaysOfRefusal(v *catalog.View, refusal *catalog.Refusal) []model.Day {
	if len(refusal.Days) > 0 {
		return refusal.Days
	}
	return v.Select(model.Range{First: min(v.Calendar.Last, v.Today-1), Last: v.Calendar.Last}, func(model.Day) bool { return true })
}

// OpenRefusals lists, in order, the paths that were refused or are unfinished, and that nobody has accepted.
func OpenRefusals(v *catalog.View) []string {
	return lists.Filter(slices.Sorted(maps.Keys(v.Refusals)), func(path string) bool { return !v.Refusals[path].Accepted })
}

// refused makes one problem of the files that have one error, as the parts of a rerun do.
func refused(v *catalog.View, days model.Range, evenWithoutDays bool) (problems []Problem) {
	byError := map[string]int{}
	for _, path := range OpenRefusals(v) {
		refusal := v.Refusals[path]
		own := lists.Filter(DaysOfRefusal(v, refusal), days.Contains)
		if refusal.IsUnfinished() || len(own) == 0 && !evenWithoutDays {
			continue
		}
		i, known := byError[refusal.Error]
		if !known {
			i, byError[refusal.Error] = len(problems), len(problems)
			problems = append(problems, Problem{Fact: Refused{Refusal: refusal}})
		}
		fact := problems[i].Fact.(Refused)
		fact.Paths = append(fact.Paths, path)
		problems[i] = Problem{lists.SortedSet(append(problems[i].Days, own...)), fact}
	}
	return problems
}

func unfinished(v *catalog.View, days model.Range) (problems []Problem) {
	for _, path := range OpenRefusals(v) {
		if own := lists.Filter(v.Refusals[path].Days, days.Contains); v.Refusals[path].IsUnfinished() && len(own) > 0 {
			problems = append(problems, Problem{own, Unfinished{Path: path}})
		}
	}
	return problems
}

func missingDays(v *catalog.View, window model.Range) (problems []Problem) {
	missing := v.Select(window, v.Missing)
	shut, shutDays := shutWeekdays(window, missing)
	missing = slices.DeleteFunc(missing, func(day model.Day) bool { return slices.Contains(shut, day.Weekday()) })
	for _, gap := range model.Ranges(missing) {
		problems = append(problems, Problem{slices.Collect(gap.All()), Missing{Overdue: gap.Last == v.Calendar.Last}})
	}
	if len(shut) == 0 {
		return problems
	}
	// This comes last. Its span may hold the days above, and those must not be marked empty with it.
	return append(problems, Problem{shutDays, ShutWeekdays{Weekdays: shut}})
}

// shutWeekdays returns the weekdays that are missing week after week, and their days. A long gap is an outage instead.
func shutWeekdays(window model.Range, missing []model.Day) (shut []time.Weekday, days []model.Day) {
	const weeksThatMakeAHabit, longWeekend = 3, 3
	var seen, inShortGaps [7]int
	for day := range window.All() {
		seen[day.Weekday()]++
	}
	for _, gap := range model.Ranges(missing) {
		for day := range gap.All() {
			if gap.Len() <= longWeekend {
				inShortGaps[day.Weekday()]++
			}
		}
	}
	for _, day := range missing {
		if weekday := day.Weekday(); seen[weekday] >= weeksThatMakeAHabit && inShortGaps[weekday] == seen[weekday] {
			if days = append(days, day); !slices.Contains(shut, weekday) {
				shut = append(shut, weekday)
			}
		}
	}
	return shut, days
}

// openWarnings gives a day's odd measures one problem, and each other doubt its own, the latest day first.
// A doubt about how the log is read is one problem for as long as it runs on from day to day.
func (r *Report) openWarnings(days model.Range) (problems []Problem) {
	v, running := r.view, map[Doubt]int{}
	inCalendar := days.Intersect(v.Calendar)
	for day := inCalendar.Last; inCalendar.Contains(day); day-- {
		if !v.Raw(day).Arrived() {
			continue
		}
		var odd []Doubt
		stillRunning := map[Doubt]int{}
		for _, warning := range r.Warnings(day) {
			key := habitOf(warning.Doubt)
			i, runsOn := running[key]
			switch _, isStray := warning.Doubt.(Stray); {
			case warning.Accepted || isStray:
			case isOddMeasure(warning.Doubt):
				odd = append(odd, warning.Doubt)
			case runsOn:
				problems[i].Days, stillRunning[key] = append(problems[i].Days, day), i
			default:
				if key != nil {
					stillRunning[key] = len(problems)
				}
				problems = append(problems, Problem{[]model.Day{day}, Warned{[]Doubt{warning.Doubt}}})
			}
		}
		if len(odd) > 0 {
			problems = append(problems, Problem{[]model.Day{day}, Warned{odd}})
		}
		running = stillRunning
	}
	for _, problem := range problems {
		slices.Reverse(problem.Days)
	}
	stray := r.stray()
	if span := days.Intersect(model.Range{First: stray.Days.First, Last: stray.FirstSteady}); span.Len() > 0 && !v.Accepted(stray.Days.First) {
		problems = append(problems, Problem{slices.Collect(span.All()), Warned{[]Doubt{stray}}})
	}
	return problems
}
