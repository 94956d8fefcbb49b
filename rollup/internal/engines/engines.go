// Package engines picks a pipeline's engine, and tells it what it needs from the catalog.
package engines

import (
	"cmp"
	"context"
	"fmt"

	"rolltop/db"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/embedded"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/warehouse"
	"rolltop/rollup/internal/warehouse/spark"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// Setup is what an engine needs besides the catalog.
type Setup struct {
	Source db.Source
	Shell  wording.Shell
	// Shared returns the record that all pipelines share.
	Shared func() (*catalog.Shared, error)
	// Dry keeps a warehouse from being written to.
	Dry bool
	// Reread returns the catalog as it is stored now. It is nil in a job, since nothing else can change it then.
	Reread func(context.Context) (*catalog.Catalog, error)
}

// For returns a pipeline's engine.
func For(c *catalog.Catalog, setup Setup) engine.Engine {
	if c.Settings.Warehouse != nil {
		return Warehouse(c, setup)
	}
	return &embedded.Engine{Source: setup.Source, Skus: c.Skus, Users: c.Users, Excluded: c.ExcludedUsers.Set}
}

// Warehouse returns the engine of a warehouse pipeline.
func Warehouse(c *catalog.Catalog, setup Setup) *warehouse.Engine {
	e := &warehouse.Engine{Target: Target(c.Settings, c.Owner), Source: setup.Source, Skus: c.Skus, Dry: setup.Dry, Command: setup.Shell.Command}
	e.InJob = setup.Reread == nil && !setup.Dry
	e.Exclusions = func() (warehouse.Exclusions, error) {
		shared, err := setup.Shared()
		if err != nil {
			return warehouse.Exclusions{}, err
		}
		return Exclusions(shared)
	}
	if setup.Reread != nil {
		e.AfterRead = func(ctx context.Context, read []engine.Partition) error {
			now, err := setup.Reread(ctx)
			if err != nil {
				return err
			}
			return checkNotRewritten(c, now, read)
		}
	}
	return e
}

// Exclusions describes the store's exclusions to a warehouse.
func Exclusions(shared *catalog.Shared) (x warehouse.Exclusions, err error) {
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

// Target describes a pipeline's tables. One on the embedded engine gets the default tables.
func Target(s catalog.Settings, owner string) warehouse.Target {
	w := cmp.Or(s.Warehouse, &catalog.Warehouse{})
	t := warehouse.Target{
		Dialect: spark.Dialect{},
		URL:     w.URL, Auth: w.Auth, PasswordFile: w.PasswordFile, TLS: w.TLS, CAFile: w.CAFile, Plaintext: w.Plaintext,
		RawTable: w.RawTable, DailyTable: w.DailyTable, RollingTable: w.RollingTable,
		PartitionColumn: w.PartitionColumn, PartitionFormat: w.PartitionFormat, KeepRolling: w.KeepRolling,
		Where: s.Where, Zone: s.Zone, Nulls: s.Input.Nulls, Owner: owner,
		Watch: w.Watch, DailyColumns: w.DailyColumns, RollingColumns: w.RollingColumns,
	}
	if !s.Input.NoHeader { // otherwise its columns are positions
		t.SkuColumn, t.UserColumn, t.TimeColumn = s.Input.SkuColumn, s.Input.UserColumn, s.Input.TimeColumn
	}
	return t.WithDefaults()
}
