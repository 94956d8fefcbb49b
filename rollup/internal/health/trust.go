package health

import (
	"slices"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/model"
)

// Trust says whether a UV can be relied on.
type Trust = catalog.Trust

// The levels of trust, from the best to the worst.
const (
	Exact   Trust = "exact"
	Suspect Trust = "suspect"
	Partial Trust = "partial"
	Stale   Trust = "stale"
)

// Verdict is the trust of one window, with all that speaks against it.
type Verdict struct {
	Trust     Trust
	Staleness Staleness
	// Problems are cut down to the window's days.
	Problems []Problem
	Missing  []model.Day
	// Unended is the window's last day, if that has not ended.
	Unended model.Day
	// AsBuilt means that only the Trust is known, which is the one that earlier figures were built with.
	AsBuilt bool
}

// Judge gives the verdict on a count over the window that ends on a day.
func (r *Report) Judge(day model.Day, window model.Window, staleness Staleness) Verdict {
	return r.judge(day, window, staleness, ofAudit(r.view, day, window))
}

// JudgeBelowRolling is [Report.Judge] for a count that reads no nd, and so needs no audit of one.
func (r *Report) JudgeBelowRolling(day model.Day, window model.Window, staleness Staleness) Verdict {
	return r.judge(day, window, staleness, nil)
}

func (r *Report) judge(day model.Day, window model.Window, staleness Staleness, problems []Problem) Verdict {
	days := window.Ending(day)
	verdict := Verdict{Staleness: staleness, Problems: append(problems, r.doubts(days)...), Missing: r.view.Select(days, r.view.Missing)}
	if day >= r.view.Today {
		verdict.Unended = day
	}
	anyLowersTo := func(level Trust) bool {
		return slices.ContainsFunc(verdict.Problems, func(p Problem) bool { return p.Fact.Lowers() == level })
	}
	verdict.Trust = worst(staleness.IsStale(), verdict.Unended != 0 || anyLowersTo(Partial), anyLowersTo(Suspect))
	return verdict
}

func worst(stale, partial, suspect bool) Trust {
	switch {
	case stale:
		return Stale
	case partial:
		return Partial
	case suspect:
		return Suspect
	}
	return Exact
}

// lowered holds, for each level, the days from one on that have a problem which lowers trust to it, in ascending order.
type lowered struct {
	from model.Day
	days map[Trust][]model.Day
}

func (r *Report) loweredFrom(from model.Day) map[Trust][]model.Day {
	if r.lowered.days != nil && r.lowered.from <= from {
		return r.lowered.days
	}
	days := map[Trust][]model.Day{}
	for _, problem := range r.doubts(model.Range{First: from, Last: r.view.Calendar.Last}) {
		days[problem.Fact.Lowers()] = append(days[problem.Fact.Lowers()], problem.Days...)
	}
	for _, list := range days {
		slices.Sort(list)
	}
	r.lowered = lowered{from, days}
	return days
}

// Trust is the trust that [Report.Judge] gives, for a caller that asks about many days, the earliest first.
func (r *Report) Trust(day model.Day, window model.Window, stale bool) Trust {
	anyLowersTo := func(level Trust) bool {
		days := r.loweredFrom(window.Ending(day).First)[level]
		i, _ := slices.BinarySearch(days, window.Ending(day).First)
		return i < len(days) && days[i] <= day
	}
	return worst(stale, day >= r.view.Today || anyLowersTo(Partial), anyLowersTo(Suspect) || ofAudit(r.view, day, window) != nil)
}
