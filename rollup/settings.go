package rollup

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/job"
	"rolltop/rollup/internal/runlog"
	"rolltop/rollup/internal/settings"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/model"
)

// Settings returns the pipeline's settings.
func (p *Pipeline) Settings(ctx context.Context) (Settings, error) {
	return read(ctx, p, func(s *txn.State) (Settings, error) { return publicSettings(s.View.Settings), nil })
}

// Configure changes the pipeline's settings, making it and the store if need be, and returns them.
// A new window makes nd stale. A new zone or filter is refused once a row has counted.
// New settings for a warehouse are tried on its server, and refused if they do not work there.
func (p *Pipeline) Configure(ctx context.Context, change func(*Settings)) (Settings, error) {
	// Trying it on the defaults first keeps a mistyped setting from making a store.
	if _, err := os.Stat(p.store.Path()); errors.Is(err, fs.ErrNotExist) {
		trial, _ := changedSettings(catalog.New().Settings, change)
		if err := errors.Join(txn.CheckName(p.name), settings.CheckZones(catalog.New().Settings, trial), settings.Normalise(&trial)); err != nil {
			return Settings{}, err
		}
	}
	var stored catalog.Settings
	_, err := job.Perform(ctx, p.store.txn, job.Task{
		Intent: txn.Intent{Op: runlog.Config, Pipeline: p.name, Command: p.shell().Command("config"), Creates: true},
		Work: func(ctx context.Context, _ *txn.Tx, p *txn.Pipeline) (err error) {
			wanted, adopt := changedSettings(p.Catalog().Settings, change)
			stored, err = settings.Set(ctx, p, wanted, adopt)
			return err
		},
	})
	return publicSettings(stored), p.store.public(err)
}

func changedSettings(before catalog.Settings, change func(*Settings)) (after catalog.Settings, adopt bool) {
	s := publicSettings(before)
	change(&s)
	after = catalog.Settings{
		Window: s.Window, Zone: s.Zone, Due: s.Due, Closed: s.Closed, Source: s.Source, Where: s.Where, FirstDay: s.FirstDay,
		Input: s.Input.stored(), MaxBad: s.MaxBad, OnRewrite: catalog.Rewrite(s.OnRewrite), Keep: catalog.Retention(s.Keep),
		Warehouse: s.Warehouse.stored(),
	}
	switch {
	case slices.Equal(s.Windows, before.Standing()):
		after.Windows = before.Windows
	case len(s.Windows) > 0:
		if after.Windows = s.Windows; s.Window == before.Window && !slices.Contains(s.Windows, s.Window) {
			after.Window = s.Windows[0]
		}
	}
	if s.Warehouse != nil && s.FirstDay == before.FirstDay {
		after.FirstDay = s.Warehouse.FirstDay
	}
	return after, s.Warehouse != nil && s.Warehouse.Adopt
}

func publicSettings(s catalog.Settings) Settings {
	return Settings{
		Window: s.Window, Windows: s.Standing(), Zone: s.Zone, Due: s.Due, Closed: slices.Clone(s.Closed), Source: s.Source, Where: s.Where, FirstDay: s.FirstDay,
		Input: publicInput(s.Input), MaxBad: s.MaxBad, OnRewrite: Rewrite(s.OnRewrite), Keep: Retention(s.Keep),
		Warehouse: publicWarehouse(s.Warehouse, s.FirstDay),
	}
}

func publicInput(in catalog.Input) Input {
	return Input{
		SkuColumn: in.SkuColumn, UserColumn: in.UserColumn, TimeColumn: in.TimeColumn, NoHeader: in.NoHeader, Delimiter: in.Delimiter,
		TimeFormat: in.TimeFormat, Encoding: in.Encoding, Nulls: slices.Clone(in.Nulls), DayFrom: DayFrom(in.DayFrom), Zone: in.Zone,
	}
}

func (in Input) stored() catalog.Input {
	return catalog.Input{
		SkuColumn: in.SkuColumn, UserColumn: in.UserColumn, TimeColumn: in.TimeColumn, NoHeader: in.NoHeader, Delimiter: in.Delimiter,
		TimeFormat: in.TimeFormat, Encoding: in.Encoding, Nulls: in.Nulls, DayFrom: catalog.DayFrom(in.DayFrom), Zone: in.Zone,
	}
}

func publicWarehouse(w *catalog.Warehouse, firstDay model.Day) *Warehouse {
	if w == nil {
		return nil
	}
	return &Warehouse{
		URL: w.URL, Auth: Auth(w.Auth), PasswordFile: w.PasswordFile, TLS: w.TLS, CAFile: w.CAFile, Plaintext: w.Plaintext,
		RawTable: w.RawTable, DailyTable: w.DailyTable, RollingTable: w.RollingTable,
		PartitionColumn: w.PartitionColumn, PartitionFormat: PartitionFormat(w.PartitionFormat),
		FirstDay: firstDay, KeepRolling: w.KeepRolling, Watch: w.Watch, DailyColumns: w.DailyColumns, RollingColumns: w.RollingColumns,
	}
}

func (w *Warehouse) stored() *catalog.Warehouse {
	if w == nil {
		return nil
	}
	return &catalog.Warehouse{
		URL: w.URL, Auth: string(w.Auth), PasswordFile: w.PasswordFile, TLS: w.TLS, CAFile: w.CAFile, Plaintext: w.Plaintext,
		RawTable: w.RawTable, DailyTable: w.DailyTable, RollingTable: w.RollingTable,
		PartitionColumn: w.PartitionColumn, PartitionFormat: string(w.PartitionFormat),
		KeepRolling: w.KeepRolling, Watch: w.Watch, DailyColumns: w.DailyColumns, RollingColumns: w.RollingColumns,
	}
}
