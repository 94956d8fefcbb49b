package observe

import (
	"cmp"
	"context"
	"fmt"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/store"
	"rolltop/rollup/internal/warehouse"
	"rolltop/rollup/internal/warehouse/spark"
	"rolltop/rollup/model"
)

// Engine returns the engine of a warehouse pipeline.
func Engine(s *store.State) *warehouse.Engine {
	c := s.View.Catalog
	e := &warehouse.Engine{
		Target: Target(c.Settings, c.Owner), Source: s.Source, Skus: c.Skus, Command: s.Shell.Command,
	}
	e.Dry, e.InJob = s.IsDraft, s.Reread == nil && !s.IsDraft
	e.Exclusions = func() (warehouse.Exclusions, error) {
		shared, err := s.Shared()
		if err != nil {
			return warehouse.Exclusions{}, err
		}
		return exclusionsOf(shared)
	}
	if s.Reread != nil {
		e.AfterRead = func(ctx context.Context, read []engine.Partition) error {
			now, err := s.Reread(ctx)
			if err != nil {
				return err
			}
			return checkNotRewritten(c, now, read)
		}
	}
	return e
}

func exclusionsOf(shared *catalog.Shared) (x warehouse.Exclusions, err error) {
	var globs []string
	for _, e := range shared.Exclusions {
		x.EverListed += e.Count
		if e.IsActive() {
			x.Lists, globs = append(x.Lists, e.Users), append(globs, e.Globs...)
		}
	}
	x.Patterns, err = model.GlobPatterns(globs)
	return x, err
}

// checkNotRewritten relies on a job taking a partition's pairs out of the catalog before it overwrites them.
func checkNotRewritten(then, now *catalog.Catalog, read []engine.Partition) error {
	const overtaken = "a job was rewriting %s %s while it was read; ask again once that is done"
	for _, p := range read {
		was, is := then.Days[p.Day], cmp.Or(now.Days[p.Day], &catalog.Day{})
		switch {
		case p.Rolling && (is.Rolling == nil || !is.Rolling.HasPairs || is.Rolling.Seq != was.Rolling.Seq):
			return fmt.Errorf(overtaken, "nd", p.Day)
		case !p.Rolling && (is.Daily == nil || is.Daily.NoPairs || is.Daily.Figures != was.Daily.Figures):
			return fmt.Errorf(overtaken, "1d", p.Day)
		}
	}
	return nil
}

// Target describes a pipeline's tables, in its server's dialect.
func Target(s model.Settings, owner string) warehouse.Target {
	return warehouse.TargetOf(spark.Dialect{}, s, owner)
}
