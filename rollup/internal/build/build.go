// Package build carries out the rollups and merges that a pipeline needs, on whichever engine it has.
package build

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"rolltop/rollup/internal/exclusion"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/require"
	"rolltop/rollup/internal/runlog"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// All does the fewest steps that make everything current. Merges are chosen after the rollups,
// since a rollup that yields the same pairs makes its nd current again.
func All(ctx context.Context, p *txn.Pipeline) error {
	if err := exclusion.CatchUp(ctx, p); err != nil {
		return err
	}
	rollups := p.View().Rollups()
	if err := rollUp(ctx, p, rollups, len(p.View().Merges())); err != nil {
		return err
	}
	if err := merge(ctx, p, p.View().Merges(), false); err != nil {
		return err
	}
	v := p.View()
	blocked := v.Select(v.Calendar, func(day model.Day) bool { return v.Raw(day).Damaged && !v.HasPairs(day) })
	if len(blocked) > 0 {
		return errors.Join(p.Tx.Commit(ctx), wording.RawIsGone(p.Shell, v, blocked[0]))
	}
	return nil
}

// Rollup builds the 1d of some days, whether or not it is current.
func Rollup(ctx context.Context, p *txn.Pipeline, days model.Range) error {
	if err := exclusion.CatchUp(ctx, p); err != nil {
		return err
	}
	s := p.State()
	if err := cmp.Or(require.InCalendar(s, days), require.Raw(s, days)); err != nil {
		return err
	}
	withRows := s.View.Select(days, func(day model.Day) bool { return s.View.Raw(day).Rows > 0 })
	if len(withRows) == 0 {
		p.Tx.Journal.Note(wording.NeedsNoRollup(days))
	}
	return rollUp(ctx, p, withRows, 0)
}

// Merge builds the nd of some days, whether or not it is current. With full, each is built from its window's 1d alone.
func Merge(ctx context.Context, p *txn.Pipeline, days model.Range, full bool) error {
	if err := require.InCalendar(p.State(), days); err != nil {
		return err
	}
	v := p.View()
	days = days.Intersect(v.Calendar)
	reads := model.Range{First: v.Settings.Longest().Ending(days.First).First, Last: days.Last}
	lacking := v.Select(reads, func(day model.Day) bool { return v.Raw(day).Rows > 0 && !v.HasPairs(day) })
	for _, day := range lacking {
		if !v.Raw(day).Readable() {
			return wording.RawIsGone(p.Shell, v, day)
		}
	}
	if len(lacking) > 0 {
		return wording.RollupFirst(p.Shell, days, lacking)
	}
	if err := findSpikes(ctx, p, nil); err != nil {
		return err
	}
	return merge(ctx, p, slices.Collect(days.All()), full)
}

// Remaining returns the steps that a run would still have to do. A dry job's merges count as done.
func Remaining(p *txn.Pipeline) []runlog.Step {
	if p.Catalog().Settings.IsWatched() {
		return nil
	}
	merges := stepsFor(runlog.Merge, p.View().Merges())
	if p.Tx.Dry {
		planned := map[runlog.Step]bool{}
		for _, step := range p.Tx.Journal.Steps {
			planned[step] = true
		}
		merges = slices.DeleteFunc(merges, func(step runlog.Step) bool { return planned[step] })
	}
	return append(stepsFor(runlog.Rollup, p.View().Rollups()), merges...)
}

func stepsFor(op runlog.Op, days []model.Day) []runlog.Step {
	return lists.Map(days, func(day model.Day) runlog.Step { return runlog.Step{Op: op, Day: day} })
}
