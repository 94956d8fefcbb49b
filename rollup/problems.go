package rollup

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"rolltop/rollup/civil"
)

// problems lists what is wrong in the window that ends on the calendar's last day.
func (s *state) problems(calendar []DayStatus) []Problem {
	if len(calendar) == 0 && s.Settings.Warehouse != nil {
		return []Problem{{Kind: ProblemNoData, Message: "the pipeline has seen no raw partition", Fix: s.pipeline.command("run")}}
	}
	if len(calendar) == 0 {
		return []Problem{{Kind: ProblemNoData, Message: "the pipeline has no data", Fix: s.pipeline.command("run", "LOGS")}}
	}
	window := s.Window(s.Calendar.Last, s.Settings.Window)
	days := calendar[window.First-s.Calendar.First:]
	return orEmpty(slices.Concat(s.damageProblems(window), s.buildProblems(days), s.prunedProblems(window), s.missingProblems(window), s.warningProblems(days)))
}

func (s *state) damageProblems(window civil.Range) (problems []Problem) {
	for i, delivery := range s.Deliveries {
		var days []civil.Day
		for _, piece := range delivery.Pieces {
			if piece.Damaged && delivery.Counts(piece) && window.Contains(piece.Day) {
				days = append(days, piece.Day)
			}
		}
		if len(days) > 0 {
			message := fmt.Sprintf("raw %s is damaged: delivery %d must be sent again", listDays(days), i+1)
			problems = append(problems, Problem{Kind: ProblemDamaged, Days: spanOf(days), Message: message, Fix: s.pipeline.resendCommand(delivery)})
		}
	}
	return problems
}

// buildProblems makes one problem of all the partitions that are in one state for one cause.
func (s *state) buildProblems(days []DayStatus) []Problem {
	type group struct {
		Partition
		days []civil.Day
	}
	var groups []*group
	add := func(day civil.Day, p Partition) {
		if p.State != Failed && p.State != Stale && p.State != None {
			return
		}
		i := slices.IndexFunc(groups, func(g *group) bool { return g.State == p.State && g.Cause == p.Cause })
		if i < 0 {
			i, groups = len(groups), append(groups, &group{Partition: p})
		}
		groups[i].days = append(groups[i].days, day)
	}
	for _, d := range days {
		if d.Raw.Rows > 0 && s.Raw(d.Day).Readable() {
			add(d.Day, d.Daily.Partition)
		}
		if s.CanMerge(d.Day) {
			add(d.Day, d.Rolling.Partition)
		}
	}
	urgency := []State{Failed, Stale, None}
	slices.SortStableFunc(groups, func(a, b *group) int {
		return cmp.Compare(slices.Index(urgency, a.State), slices.Index(urgency, b.State))
	})
	return convert(groups, func(g *group) Problem {
		problem := Problem{Kind: ProblemKind(g.State), Days: spanOf(g.days), Fix: s.pipeline.command("run")}
		problem.Message = fmt.Sprintf("%s %s: %s", counted(len(g.days), "partition"), g.State, g.Cause)
		if g.State == None {
			problem.Kind = ProblemUnbuilt
			problem.Message = fmt.Sprintf("%s not built: %s", counted(len(g.days), "partition"), listDays(slices.Compact(g.days)))
		}
		return problem
	})
}

func (s *state) prunedProblems(window civil.Range) []Problem {
	days := s.Select(window, func(day civil.Day) bool { return s.NeedsMerge(day) && !s.CanMerge(day) })
	if len(days) == 0 {
		return nil
	}
	return []Problem{{
		Kind: ProblemPruned, Days: spanOf(days),
		Message: fmt.Sprintf("nd %s is out of date and cannot be built, as part of its window is pruned or damaged", listDays(days)),
		Advice:  "unless those rows can be sent again, this lasts until the latest window has moved past it",
	}}
}

func (s *state) missingProblems(window civil.Range) (problems []Problem) {
	missing := s.Select(window, s.Missing)
	shut, shutDays := s.shutWeekdays(window, missing)
	missing = slices.DeleteFunc(missing, func(day civil.Day) bool { return slices.Contains(shut, day.Weekday()) })
	supply := "ingest its log"
	if s.Settings.Warehouse != nil {
		supply = "load its raw partition"
	}
	for _, days := range civil.Ranges(missing) {
		state := "is missing"
		if days.Last == s.Calendar.Last {
			state = "is overdue (due at " + s.Settings.Due + " the next day)"
		}
		problems = append(problems, Problem{
			Kind: ProblemMissing, Days: days, Message: days.String() + " " + state,
			Advice: supply + ", or mark it empty if nothing happened", Fix: s.pipeline.command("mark-empty", days.String()),
		})
	}
	if len(shut) == 0 {
		return problems
	}
	// This comes last, since its span may hold the days above, which must not be marked empty with it.
	closed, names := slices.Concat(shut, s.Settings.Closed), english.WordSeries(convert(shut, time.Weekday.String), "and")
	return append(problems, Problem{
		Kind: ProblemMissing, Days: spanOf(shutDays), Message: fmt.Sprintf("every %s is missing (%s)", names, listDays(shutDays)),
		Advice: "ingest them, or say that the shop is shut then", Fix: s.pipeline.command("config", "--closed", closed.String()), Lasting: true,
	})
}

// shutWeekdays returns the weekdays that are missing week after week, and their days. A long gap is an outage instead.
func (s *state) shutWeekdays(window civil.Range, missing []civil.Day) (shut Weekdays, days []civil.Day) {
	const weeksThatMakeAHabit, longWeekend = 3, 3
	var seen, inShortGaps [7]int
	for day := range window.All() {
		seen[day.Weekday()]++
	}
	for _, gap := range civil.Ranges(missing) {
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

func (s *state) warningProblems(days []DayStatus) (problems []Problem) {
	for _, d := range slices.Backward(days) {
		for _, warning := range d.Warnings {
			if !warning.Accepted {
				problems = append(problems, Problem{
					Kind: ProblemWarning, Days: civil.Only(d.Day), Message: fmt.Sprintf("%s: %s", d.Day, warning.Message),
					Advice: "take out or replace the bad data, or else accept the day", Fix: s.pipeline.command("ack", d.Day.String(), "--note", "REASON"),
				})
			}
		}
	}
	return problems
}
