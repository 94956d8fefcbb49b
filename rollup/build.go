package rollup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"rolltop/db"
	"rolltop/rollup/civil"
	"rolltop/rollup/internal/catalog"
)

// repair does the fewest steps that make everything current. Merges are chosen after the rollups,
// since one that yields the same pairs makes its nd current again.
func (j *session) repair(ctx context.Context) error {
	j.review()
	rollups := j.Rollups()
	if err := j.rollup(ctx, rollups, len(rollups)+len(j.Merges())); err != nil {
		return err
	}
	if err := j.merge(ctx, j.Merges(), false); err != nil {
		return err
	}
	blocked := j.Select(j.Calendar, func(day civil.Day) bool { return j.Raw(day).Damaged && !j.HasPairs(day) })
	if len(blocked) > 0 {
		return errors.Join(j.commit(ctx), j.rawIsGone(blocked[0]))
	}
	return nil
}

func (j *session) rollupDays(ctx context.Context, job Job) error {
	return j.despiteDamage(ctx, func() error {
		if err := j.requireInCalendar(job.Days); err != nil {
			return err
		}
		if err := j.requireRaw(job.Days); err != nil {
			return err
		}
		days := j.Select(job.Days, func(day civil.Day) bool { return j.Raw(day).Rows > 0 })
		if len(days) == 0 {
			j.note("%s has no rows, so it needs no rollup", job.Days)
		}
		return j.rollup(ctx, days, len(days))
	})
}

func (j *session) mergeDays(ctx context.Context, job Job) error {
	return j.despiteDamage(ctx, func() error {
		if err := j.requireInCalendar(job.Days); err != nil {
			return err
		}
		days := job.Days.Intersect(j.Calendar)
		reads := civil.Range{First: j.Settings.Window.Ending(days.First).First, Last: days.Last}
		lacking := j.Select(reads, func(day civil.Day) bool { return j.Raw(day).Rows > 0 && !j.HasPairs(day) })
		for _, day := range lacking {
			if !j.Raw(day).Readable() {
				return j.rawIsGone(day)
			}
		}
		if len(lacking) > 0 {
			return errorf(ErrNotBuilt, "the merge of %s needs a current 1d for %s; first do `%s`, or let `%s` do both",
				days, listDays(lacking), j.pipeline.command("rollup", spanOf(lacking).String()), j.pipeline.command("run"))
		}
		return j.merge(ctx, slices.Collect(days.All()), job.Full)
	})
}

func (j *session) rollup(ctx context.Context, days []civil.Day, allSteps int) error {
	if len(days) == 0 {
		return nil
	}
	defer j.review()
	done := len(j.result.Steps)
	for i, day := range days {
		j.report(Progress{Op: OpRollup, Days: civil.Only(day), Done: int64(done + i), Total: int64(done + allSteps)})
		built, err := j.engine().Rollup(ctx, j.w, day)
		if err != nil {
			return j.markFailed(ctx, Step{Op: OpRollup, Day: day}, err)
		}
		record, raw := j.Day(day), j.Raw(day)
		built.Source, built.RawRows, built.BuiltAt, built.PrintSeq = raw.Print, raw.Rows, j.now(), j.Tick()
		if record.Daily != nil && record.Daily.Print == built.Print {
			built.PrintSeq = record.Daily.PrintSeq
		}
		record.Daily, record.DailyFailure = &built, ""
		j.result.Steps = append(j.result.Steps, Step{OpRollup, day, raw.Rows, built.Rows})
		j.touch(day)
		if err := j.commitIfDue(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (j *session) merge(ctx context.Context, days []civil.Day, full bool) error {
	if len(days) == 0 {
		return nil
	}
	if j.dry {
		j.result.Steps, j.planned = append(j.result.Steps, stepsFor(OpMerge, days)...), days
		return j.previewChanges(ctx, days[len(days)-1])
	}
	moved, err := j.watchChanges(ctx, days)
	if err != nil {
		return err
	}
	total := int64(len(j.result.Steps) + len(days))
	for _, span := range j.Spans(days, full) {
		j.report(Progress{Op: OpMerge, Days: span.Days, Done: int64(len(j.result.Steps)), Total: total})
		if err := j.mergeSpan(ctx, span, !full && j.CanExtend(span.Days.First)); err != nil {
			return err
		}
		if err := j.commitIfDue(ctx); err != nil {
			return err
		}
	}
	j.dropSparePairs(0)
	j.result.Changes, err = moved()
	return err
}

func (j *session) mergeSpan(ctx context.Context, span catalog.Span, fromPrevious bool) error {
	built, err := j.engine().Merge(ctx, j.w, span, fromPrevious)
	if err != nil {
		return j.markFailed(ctx, Step{Op: OpMerge, Day: span.Days.First}, err)
	}
	window, seq := j.Settings.Window, j.Tick()
	for i := range built {
		day, rolling := span.Days.First+civil.Day(i), &built[i]
		totals := j.Totals(window.Ending(day))
		rolling.Window, rolling.Source, rolling.Seq, rolling.BuiltAt = window, totals.Print, seq, j.now()
		rolling.Follows, rolling.RawRows, rolling.DailyRows = j.Totals(window.Ending(day-1)).Print, totals.RawRows, totals.DailyRows
		rowsIn := totals.DailyRows
		if fromPrevious || i > 0 {
			rowsIn = j.Rolling(day-1).Rows + j.Totals(civil.Only(day)).DailyRows
		}
		record := j.Day(day)
		record.Rolling, record.RollingFailure = rolling, ""
		j.result.Steps = append(j.result.Steps, Step{OpMerge, day, rowsIn, rolling.Rows})
		j.touch(day)
	}
	j.dropSparePairs(span.Days.Last)
	return nil
}

func (j *session) dropSparePairs(inUse civil.Day) {
	for _, day := range j.SparePairs(inUse) {
		rolling := j.Days[day].Rolling
		rolling.HasPairs, rolling.Pairs = false, db.Object{}
		j.Tick()
	}
}

// markFailed keeps the steps before a failed one where it can, and records the failure on the partition.
// A cancellation, damage and a full disk are no fault of the partition's.
func (j *session) markFailed(ctx context.Context, step Step, failure error) error {
	if j.dry || ctx.Err() != nil || errors.Is(failure, db.ErrDamaged) || errors.Is(failure, db.ErrBusy) || isFull(failure) {
		return failure
	}
	if j.commit(ctx) != nil && j.reload(ctx, j.pipeline) != nil {
		return failure
	}
	cause, _, _ := strings.Cut(failure.Error(), "\n")
	if record := j.Day(step.Day); step.Op == OpRollup {
		record.DailyFailure = cause
	} else {
		record.RollingFailure = cause
	}
	j.Tick()
	j.touch(step.Day)
	_ = j.commit(ctx)
	return fmt.Errorf("%s %s: %w", step.Op, step.Day, failure)
}
