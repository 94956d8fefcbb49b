package health

import (
	"slices"

	"rolltop/rollup/internal/audit"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

// suspicion is part of the facts that only cast doubt on a count.
type suspicion struct{}

func (suspicion) Lowers() Trust { return Suspect }

// Unaudited means that a watched nd has not been compared with a recount since either last changed.
type Unaudited struct{ suspicion }

// Differs means that an audit found a watched nd wrong. Where it spans days, the audit is that of the last.
type Differs struct {
	suspicion
	Audit *catalog.Audit
}

// WrongDaily means that a watched 1d is not what its raw gives, although it is not the older.
type WrongDaily struct {
	suspicion
	// Skus counts those that differ on the last of the days.
	Skus int
}

// ofAudit returns what its audit says against a day's nd. Unlike other problems, that is no doubt of the windows after it.
func ofAudit(v *catalog.View, day model.Day, window model.Window) []Problem {
	if !v.Settings.IsWatched() || v.Rolling(day) == nil || v.Rolling(day).Window != window {
		return nil
	}
	switch found := v.Audit(day); {
	case found == nil:
		return []Problem{{[]model.Day{day}, Unaudited{}}}
	case found.Differing > 0:
		return []Problem{{[]model.Day{day}, Differs{Audit: found}}}
	}
	return nil
}

// audits makes one problem of the days that differ for one cause. Only the latest nd has to be audited.
func audits(v *catalog.View, days model.Range) (problems []Problem) {
	byCause, latest := map[audit.Cause]int{}, v.Latest()
	for day := days.Last; days.Contains(day); day-- {
		for _, problem := range ofAudit(v, day, v.Settings.Window) {
			differs, is := problem.Fact.(Differs)
			if !is {
				if day == latest && day < v.Today {
					problems = append(problems, problem)
				}
				continue
			}
			cause := differs.Audit.Diagnosis.Mistake.Cause
			if i, known := byCause[cause]; known {
				problems[i].Days = slices.Insert(problems[i].Days, 0, day)
			} else {
				byCause[cause], problems = len(problems), append(problems, problem)
			}
		}
	}
	return problems
}

// WrongDailies lists the days whose watched 1d is not what their raw gives.
func WrongDailies(v *catalog.View, days model.Range) []model.Day {
	return v.Select(days, func(day model.Day) bool {
		sight := v.Record(day).DailySight
		return sight != nil && sight.Differing > 0
	})
}

// wrongDailies leaves out those that are stale, which is their problem, and today's, whose raw is still growing.
func wrongDailies(v *catalog.View, days model.Range) []Problem {
	wrong := lists.Filter(WrongDailies(v, days), func(day model.Day) bool { return !v.Pending(day) && day < v.Today && v.Raw(day).Arrived() })
	if len(wrong) == 0 {
		return nil
	}
	return []Problem{{wrong, WrongDaily{Skus: v.Record(wrong[len(wrong)-1]).DailySight.Differing}}}
}

// watchedProblems lists what is wrong with partitions that someone else builds. Their job has until a day is due,
// and need not keep old nd, or make one for a day without visits.
func (r *Report) watchedProblems(days model.Range) []Problem {
	v := r.view
	due := v.Today - 1
	if !isYesterdayDue(v) {
		due--
	}
	var firstRolling model.Day
	if built := v.Select(v.Calendar, func(day model.Day) bool { return v.Rolling(day) != nil }); len(built) > 0 {
		firstRolling = built[0]
	}
	var dailies, rollings []Problem
	for day := range days.All() {
		hasRows := v.Raw(day).Rows > 0
		if daily := r.Daily(day); hasRows && v.Raw(day).Readable() && (day <= due || daily.State != catalog.None && day < v.Today) {
			dailies = withNotCurrent(dailies, day, daily)
		}
		rolling := r.Rolling(day)
		rolling.OfRolling = true
		if rolling.State == catalog.None && hasRows && day >= firstRolling && day <= due || rolling.State != catalog.None && day < v.Today {
			rollings = withNotCurrent(rollings, day, rolling)
		}
	}
	return slices.Concat(audits(v, days), dailies, rollings)
}

// watchedStaleness names the partition that keeps some days' 1d, or else the nd over them, from being current.
func watchedStaleness(v *catalog.View, days model.Range) Staleness {
	switch pending := v.Select(days, v.Pending); {
	case len(pending) > 0 && v.Daily(pending[0]) == nil:
		return Staleness{Kind: DailyUnbuilt, Day: pending[0]}
	case len(pending) > 0:
		return Staleness{Kind: DailyOlder, Day: pending[0]}
	case v.Rolling(days.Last) != nil && v.RebuiltAfter(days.Last) != 0:
		return Staleness{Kind: RollingOlder, Day: v.RebuiltAfter(days.Last)}
	}
	return Staleness{Kind: InputsChanged}
}
