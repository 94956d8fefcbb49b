package health

import (
	"cmp"
	"slices"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

func damagedRaw(v *catalog.View, window model.Range) (problems []Problem) {
	for id, delivery := range v.EachDelivery() {
		if !delivery.Damaged() {
			continue
		}
		lost := lists.Filter(delivery.Pieces, func(p *catalog.Piece) bool { return p.Damaged && delivery.Counts(p) && window.Contains(p.Day) })
		if len(lost) > 0 {
			problems = append(problems, Problem{catalog.DaysOf(lost), DamagedRaw{Delivery: id}})
		}
	}
	return problems
}

// Daily says how a day's 1d stands.
func (r *Report) Daily(day model.Day) NotCurrent {
	switch state := r.view.DailyState(day); state {
	case catalog.Failed:
		return NotCurrent{State: state, Failure: r.view.Record(day).DailyFailure}
	case catalog.Stale:
		return NotCurrent{State: state, Staleness: r.DailyStaleness(model.Only(day))}
	default:
		return NotCurrent{State: state}
	}
}

// Rolling says how a day's nd stands.
func (r *Report) Rolling(day model.Day) NotCurrent {
	switch state := r.view.RollingState(day); state {
	case catalog.Failed:
		return NotCurrent{State: state, Failure: r.view.Record(day).RollingFailure}
	case catalog.Stale:
		return NotCurrent{State: state, Staleness: r.RollingStaleness(day)}
	default:
		return NotCurrent{State: state}
	}
}

// urgency orders the states that are problems.
var urgency = []catalog.State{catalog.Failed, catalog.Stale, catalog.None}

// withNotCurrent adds a partition to the problem that has its state and cause, if its state is one.
func withNotCurrent(problems []Problem, day model.Day, fact NotCurrent) []Problem {
	if !slices.Contains(urgency, fact.State) {
		return problems
	}
	i := slices.IndexFunc(problems, func(p Problem) bool { return p.Fact == fact })
	if i < 0 {
		i, problems = len(problems), append(problems, Problem{Fact: fact})
	}
	problems[i].Days = append(problems[i].Days, day)
	return problems
}

func (r *Report) notCurrent(window model.Range) (problems []Problem) {
	for day := range window.All() {
		if raw := r.view.Raw(day); raw.Rows > 0 && raw.Readable() {
			problems = withNotCurrent(problems, day, r.Daily(day))
		}
		if r.view.CanMerge(day) {
			problems = withNotCurrent(problems, day, r.Rolling(day))
		}
	}
	rank := func(p Problem) int { return slices.Index(urgency, p.Fact.(NotCurrent).State) }
	slices.SortStableFunc(problems, func(a, b Problem) int { return cmp.Compare(rank(a), rank(b)) })
	return problems
}

func unbuildable(v *catalog.View, window model.Range) []Problem {
	days := v.Select(window, func(day model.Day) bool { return v.NeedsMerge(day) && !v.CanMerge(day) })
	if len(days) == 0 {
		return nil
	}
	return []Problem{{days, Unbuildable{}}}
}
