package settings

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/engines"
	"rolltop/rollup/internal/ingest"
	"rolltop/rollup/internal/source"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// Normalise checks the settings, and gives each its one spelling.
func Normalise(s *catalog.Settings) (err error) {
	if err := normaliseWindows(s); err != nil {
		return err
	}
	if s.Due != "" {
		due, err := time.Parse("15:04", s.Due)
		if err != nil {
			return model.Invalidf("%q is not a time of day: write it as 02:30", s.Due)
		}
		s.Due = due.Format("15:04")
	}
	if _, err := model.ParseFilter(s.Where); err != nil {
		return model.Invalidf("%w", err)
	}
	if s.Source == "-" {
		return model.Invalidf("standard input cannot be a source: give a file or a folder")
	}
	if s.Source != "" { // cron runs from another folder
		if s.Source, err = source.Absolute(s.Source); err != nil {
			return err
		}
	}
	return errors.Join(ingest.CheckInput(s.Input), CheckRetention(s.Keep), CheckPolicy(s.MaxBad, s.OnRewrite), normaliseWarehouse(s))
}

func normaliseWindows(s *catalog.Settings) error {
	for _, window := range append(s.Standing(), s.Window) {
		if _, err := model.ParseWindow(window.String()); err != nil {
			return model.Invalidf("%w", err)
		}
	}
	s.Windows = slices.Compact(slices.SortedFunc(slices.Values(s.Standing()), catalog.CompareWindows))
	switch {
	case len(s.Windows) > engine.MostWindows:
		return model.Invalidf("a pipeline has at most %d standing windows; `top --window N` counts any other when it is asked for", engine.MostWindows)
	case !slices.Contains(s.Windows, s.Window):
		return model.Invalidf("--window picks the default among the standing windows, which are %s; --windows changes those", wording.Windows(s.Windows))
	case len(s.Windows) == 1:
		s.Windows = nil
	}
	return nil
}

// CheckPolicy checks what is to be done about bad rows and rewrites.
func CheckPolicy(maxBad int, rewrite catalog.Rewrite) error {
	if maxBad < 0 {
		return model.Invalidf("--max-bad cannot be negative")
	}
	if rewrite != "" && rewrite != catalog.Append && rewrite != catalog.Replace {
		return model.Invalidf("%q does not settle a rewrite: use append or replace", rewrite)
	}
	return nil
}

// CheckRetention refuses a negative age.
func CheckRetention(r catalog.Retention) error {
	if min(r.Raw, r.Daily, r.Figures, r.Runs) < 0 {
		return model.Invalidf("an age to keep cannot be negative")
	}
	return nil
}

func normaliseWarehouse(s *catalog.Settings) (err error) {
	w := s.Warehouse
	if w == nil {
		return nil
	}
	for _, path := range []*string{&w.PasswordFile, &w.CAFile} {
		if *path != "" { // cron runs from another folder
			if *path, err = filepath.Abs(*path); err != nil {
				return err
			}
		}
	}
	t := engines.Target(*s, "")
	w.Auth, w.TLS, w.RawTable, w.DailyTable, w.RollingTable = t.Auth, t.TLS, t.RawTable, t.DailyTable, t.RollingTable
	w.PartitionColumn, w.PartitionFormat = t.PartitionColumn, t.PartitionFormat

	in := s.Input
	in.SkuColumn, in.UserColumn, in.TimeColumn, in.Nulls = "", "", "", nil
	forFiles := wording.InputFlags(in)
	forFiles.Text("--source", s.Source)
	forFiles.Number("--max-bad", s.MaxBad)
	forFiles.Number("--keep-raw", s.Keep.Raw)
	forFiles.Toggle("--"+string(s.OnRewrite), s.OnRewrite != "")
	_, err = t.Schema()
	err = cmp.Or(t.CheckURL(), err)
	switch {
	case err != nil:
		return model.Invalidf("%w", err)
	case len(forFiles) > 0:
		return model.Invalidf("%s makes no sense with --warehouse: rolltop reads no files there, and never changes raw", forFiles[0])
	case !w.Watch && w.DailyColumns+w.RollingColumns != "":
		return model.Invalidf("--1d-cols and --nd-cols are only for --watch, as rolltop names the columns of the tables that it makes")
	case w.Watch && len(s.Windows) > 0:
		return model.Invalidf("a watched nd has one window, so name it with --window; `top --window N` counts any other from 1d")
	case w.Watch && s.Keep.Daily > 0:
		return wording.OnlyWatched("--keep-1d")
	case w.Watch && w.KeepRolling > 0:
		return wording.OnlyWatched("--keep-nd")
	case w.KeepRolling < 0 || w.KeepRolling == 1:
		return model.Invalidf("--keep-nd must be 2 or more, as a merge reads the nd before it; 0 keeps all")
	case w.PasswordFile != "" && !t.NeedsPassword():
		return model.Invalidf("--password-file is only for --auth ldap")
	}
	return nil
}

// CheckZones checks the zones that have changed, so that one which an older release accepted blocks no other setting.
func CheckZones(before, after catalog.Settings) (err error) {
	if after.Zone != before.Zone {
		_, err = model.LoadZone(after.Zone)
	}
	if err == nil && after.Input.Zone != before.Input.Zone && after.Input.Zone != "" {
		_, err = model.LoadZone(after.Input.Zone)
	}
	if err != nil {
		return model.Invalidf("%w", err)
	}
	return nil
}
