package rollup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/health"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/runlog"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// Status returns the state of every day of the calendar. It reads the catalog and nothing else.
func (p *Pipeline) Status(ctx context.Context) (Status, error) {
	return read(ctx, p, func(s *txn.State) (Status, error) {
		v := s.View
		status := Status{
			Pipeline: p.name, Window: v.Settings.Window, Settings: publicSettings(v.Settings), Today: v.Today, Latest: v.Latest(),
			Job: publicHolder(p.store.txn.Holder()), ObservedAt: v.ObservedAt.In(v.Zone), Days: make([]DayStatus, 0, v.Calendar.Len()),
			Problems: lists.Map(s.Health.Problems(), func(problem health.Problem) Problem { return publicProblem(s, problem) }),
		}
		ofJobs, err := p.problemsOfJobs(ctx, s, status.Problems)
		if err != nil {
			return status, err
		}
		status.Problems = slices.Insert(status.Problems, 0, ofJobs...)
		status.Healthy = len(status.Problems) == 0
		if status.Latest != 0 {
			status.AgeDays = int(v.Today - status.Latest)
			if count := v.Rolling(status.Latest).Count(status.Window); count != nil {
				status.ShopUV = count.ShopUV
			}
		}
		for day := range v.Calendar.All() {
			status.Days = append(status.Days, dayStatus(s, day))
			status.Days[len(status.Days)-1].showRunning(p, status.Job)
		}
		return status, nil
	})
}

func publicProblem(s *txn.State, problem health.Problem) Problem {
	words := wording.OfProblem(s.Shell, s.View, problem)
	var path string
	switch fact := problem.Fact.(type) {
	case health.Refused:
		path = fact.Paths[0]
	case health.Unfinished:
		path = fact.Path
	}
	return Problem{
		Kind: ProblemKind(words.Kind), Days: wording.Span(problem.Days), Message: words.Message, Brief: cmp.Or(words.Brief, words.Message),
		Advice: words.Advice, Fix: words.Fix, Lasting: words.Lasting, Dismiss: words.Dismiss, Path: path,
		Remedy: remedyOfProblem(s.View, problem),
	}
}

// showRunning goes by the job's lock and not by the catalog, so nothing stays running once its process is dead.
func (d *DayStatus) showRunning(p *Pipeline, job *Holder) {
	if job == nil || job.Pipeline != p.name || !job.Progress.Days.Contains(d.Day) {
		return
	}
	if job.Progress.Op == OpRollup {
		d.Daily.State, d.Daily.Cause = Running, ""
	} else {
		d.Rolling.State, d.Rolling.Cause = Running, ""
	}
}

func ratio(rows, reducedTo int64) *float64 {
	if rows == 0 || reducedTo == 0 {
		return nil
	}
	return new(float64(rows) / float64(reducedTo))
}

func dayStatus(s *txn.State, day model.Day) DayStatus {
	v := s.View
	status := DayStatus{Day: day, Raw: rawStatus(s, day), Daily: dailyStatus(s, day), Rolling: rollingStatus(s, day)}
	status.Shop = shopFigures(s, day)
	status.Warnings = lists.Map(s.Health.Warnings(day), func(w health.Warning) Warning {
		words := wording.OfDoubt(s.Shell, v, day, w.Doubt)
		spike, _ := w.Doubt.(health.Spike)
		return Warning{
			Kind: WarningKind(words.Kind), Brief: words.Brief, Message: words.Message, Accepted: w.Accepted, Fix: words.Fix,
			Sku: spike.Sku, Remedy: remedyOfDoubt(v, day, w.Doubt),
		}
	})
	if v.Accepted(day) || v.Empty(day) {
		status.Note = v.Record(day).Note
	}
	// A stale partition's ratios are to the rows that it was built from, as others would look right and be wrong.
	if daily := v.Daily(day); daily != nil {
		status.Ratios.RawToDaily = ratio(daily.RawRows, daily.Rows)
	}
	if rolling := v.Rolling(day); rolling != nil {
		rawRows := rolling.RawRows
		if v.InputsUnchanged(day) { // late rows may have come that needed no merge
			rawRows = v.Totals(rolling.Window.Ending(day)).RawRows
		}
		status.Ratios.DailyToRolling, status.Ratios.RawToRolling = ratio(rolling.DailyRows, rolling.Rows), ratio(rawRows, rolling.Rows)
	}
	return status
}

func rawStatus(s *txn.State, day model.Day) RawStatus {
	raw := s.View.Raw(day)
	return RawStatus{
		Partition: Partition{State: State(s.View.RawState(day)), Rows: raw.Rows, Bytes: raw.Bytes(), Cause: wording.RawCause(s.Shell, s.View, day)},
		NullRows:  raw.Nulls, BadRows: raw.Bad, ExcludedRows: raw.Excluded,
		Deliveries: lists.Map(raw.Pieces, func(p catalog.DeliveredPiece) DeliveryID { return DeliveryID(p.Delivery) }),
	}
}

func dailyStatus(s *txn.State, day model.Day) DailyStatus {
	standing := s.Health.Daily(day)
	status := DailyStatus{Partition: Partition{State: State(standing.State), Cause: wording.Cause(s.View, standing)}}
	if daily := s.View.Daily(day); daily != nil {
		status.Rows, status.Bytes, status.BuiltAt = daily.Rows, daily.Pairs.Bytes, daily.BuiltAt.In(s.View.Zone)
	}
	return status
}

func rollingStatus(s *txn.State, day model.Day) RollingStatus {
	v, standing := s.View, s.Health.Rolling(day)
	status := RollingStatus{Partition: Partition{State: State(standing.State), Cause: wording.RollingCause(v, day, standing)}}
	if rolling := v.Rolling(day); rolling != nil {
		status.Rows, status.Bytes, status.BuiltAt, status.Window = rolling.Rows, rolling.Base.Bytes+rolling.Recent.Bytes, rolling.BuiltAt.In(v.Zone), rolling.Window
		if status.State != Pruned {
			status.Trust = Trust(s.Health.Trust(day, rolling.Window, !v.Current(day)))
		}
	}
	window := cmp.Or(status.Window, v.Settings.Longest())
	status.DaysCovered = v.Window(day, window).Len()
	status.WarmingUp = status.DaysCovered < int(window)
	return status
}

func shopFigures(s *txn.State, day model.Day) []ShopFigure {
	rolling := s.View.Rolling(day)
	if rolling == nil {
		return []ShopFigure{}
	}
	standing := s.View.Settings.Standing()
	return lists.Map(rolling.Counts, func(count catalog.Count) ShopFigure {
		stale := !s.View.Holds(day, &count) || !slices.Contains(standing, count.Window)
		return ShopFigure{Window: count.Window, UV: count.ShopUV, Trust: Trust(s.Health.Trust(day, count.Window, stale))}
	})
}

// problemsOfJobs says that jobs cannot do their work, unless one of the known problems says so already.
func (p *Pipeline) problemsOfJobs(ctx context.Context, s *txn.State, known []Problem) ([]Problem, error) {
	problem, store := Problem{Fix: s.Shell.Command("run"), Remedy: running()}, p.store.txn.DB
	failed, err := runlog.LastFailure(ctx, store, p.name)
	switch {
	case store.DamageNoted():
		problem.Kind, problem.Brief = ProblemDamaged, "the store is damaged"
		problem.Message = "damage was found in the store, and no job has mended it"
		problem.Advice = "`" + s.Shell.For("").Command("fsck") + "` says what is affected, and whether it needs a backup"
	case failed == nil || slices.ContainsFunc(known, func(p Problem) bool { return p.Kind == ProblemDamaged || p.Kind == ProblemFailed }):
		return nil, err
	default:
		cause, _, _ := strings.Cut(failed.Error, "\n")
		problem.Kind, problem.Brief = ProblemFailed, "the last run failed"
		problem.Message = fmt.Sprintf("the last run, %d, failed: %s", failed.ID, cause)
	}
	return []Problem{problem}, nil
}
