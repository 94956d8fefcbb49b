package rollup

import (
	"context"
	"errors"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/logfile"
)

func publicSettings(s catalog.Settings) Settings {
	return Settings{
		Window: s.Window, Zone: s.Zone, Due: s.Due, Closed: slices.Clone(s.Closed), Source: s.Source, Where: s.Where,
		Input: Input(s.Input), MaxBad: s.MaxBad, OnRewrite: Rewrite(s.OnRewrite), Keep: Retention(s.Keep),
		Warehouse: publicWarehouse(s.Warehouse),
	}
}

func (s Settings) stored() catalog.Settings {
	return catalog.Settings{
		Window: s.Window, Zone: s.Zone, Due: s.Due, Closed: s.Closed, Source: s.Source, Where: s.Where,
		Input: catalog.Input(s.Input), MaxBad: s.MaxBad, OnRewrite: string(s.OnRewrite), Keep: catalog.Retention(s.Keep),
		Warehouse: s.Warehouse.stored(),
	}
}

// Settings returns the pipeline's settings.
func (p *Pipeline) Settings(ctx context.Context) (Settings, error) {
	return query(ctx, p, func(s *state) (Settings, error) { return publicSettings(s.Settings), nil })
}

// Configure changes the pipeline's settings, making it and the store if need be, and returns them.
// A new window makes nd stale. A new zone or filter is refused once there are deliveries.
// New settings for a warehouse are tried on its server, and refused if they do not work there.
func (p *Pipeline) Configure(ctx context.Context, change func(*Settings)) (settings Settings, err error) {
	// Trying it on the defaults first keeps a mistyped setting from making a store.
	if !exists(p.store.Path()) {
		settings = publicSettings(catalog.New().Settings)
		change(&settings)
		if err := errors.Join(p.checkName(), settings.normalise()); err != nil {
			return Settings{}, err
		}
	}
	_, err = p.perform(ctx, task{op: OpConfig, command: p.command("config"), creates: true, work: func(ctx context.Context, j *session) error {
		before := publicSettings(j.Settings)
		settings = publicSettings(j.Settings)
		change(&settings)
		if err := settings.normalise(); err != nil {
			return err
		}
		if err := j.allowSettings(before, settings); err != nil {
			return err
		}
		if err := j.settleWarehouse(ctx, before, settings); err != nil {
			return err
		}
		if settings.Window != before.Window {
			j.WindowSetAt = j.now()
		}
		changed := settings.changedFrom(before)
		j.entry.Command = p.command(append([]string{"config"}, changed...)...)
		if j.summary = "changed nothing"; j.isNew || !reflect.DeepEqual(before, settings) {
			j.summary = "set " + strings.Join(changed, " ")
			j.Settings = settings.stored()
			j.Tick()
		}
		if settings.Warehouse != nil {
			settings.Warehouse.Adopt = false
		}
		if j.isNew {
			j.summary = "made the pipeline"
		}
		return nil
	}})
	return settings, err
}

func (p *Pipeline) checkName() error {
	const longest = 64
	if len(p.name) > longest || strings.ContainsFunc(p.name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	}) {
		return errorf(ErrInvalid, "%q cannot name a pipeline: use up to %d letters, digits, dots, dashes and underscores", p.name, longest)
	}
	return nil
}

// normalise checks the settings, and gives each its one spelling.
func (s *Settings) normalise() (err error) {
	if _, err := civil.ParseWindow(s.Window.String()); err != nil {
		return errorf(ErrInvalid, "%w", err)
	}
	if _, err := time.LoadLocation(s.Zone); err != nil || s.Zone == "" || s.Zone == "Local" {
		return errorf(ErrInvalid, "%q is not a time zone: give a name such as UTC, Europe/London or Asia/Shanghai", s.Zone)
	}
	if s.Due != "" {
		due, err := time.Parse("15:04", s.Due)
		if err != nil {
			return errorf(ErrInvalid, "%q is not a time of day: write it as 02:30", s.Due)
		}
		s.Due = due.Format("15:04")
	}
	if column, _, ok := strings.Cut(s.Where, "="); s.Where != "" && (!ok || strings.TrimSpace(column) == "" || strings.ContainsAny(column, "!<>")) {
		return errorf(ErrInvalid, "%q is not a filter: write it as COLUMN=VALUE", s.Where)
	}
	if s.Source == "-" {
		return errorf(ErrInvalid, "standard input cannot be a source: give a file or a folder")
	}
	if s.Source != "" { // cron runs from another folder
		if s.Source, err = filepath.Abs(s.Source); err != nil {
			return err
		}
	}
	return errors.Join(s.Input.check(), s.Keep.check(), checkPolicy(s.MaxBad, s.OnRewrite), s.normaliseWarehouse())
}

func checkPolicy(maxBad int, rewrite Rewrite) error {
	if maxBad < 0 {
		return errorf(ErrInvalid, "--max-bad cannot be negative")
	}
	if rewrite != "" && rewrite != Append && rewrite != Replace {
		return errorf(ErrInvalid, "%q does not settle a rewrite: use append or replace", rewrite)
	}
	return nil
}

func (in Input) options() logfile.Options {
	return logfile.Options{
		SkuColumn: in.SkuColumn, UserColumn: in.UserColumn, TimeColumn: in.TimeColumn, NoHeader: in.NoHeader,
		Delimiter: in.Delimiter, TimeFormat: in.TimeFormat, Encoding: in.Encoding, Nulls: in.Nulls,
	}
}

func (in Input) check() error {
	if err := in.options().Check(); err != nil {
		return errorf(ErrInvalid, "%w", err)
	}
	return nil
}

func (r Retention) check() error {
	if min(r.Raw, r.Daily, r.Figures, r.Runs) < 0 {
		return errorf(ErrInvalid, "an age to keep cannot be negative")
	}
	return nil
}

func (j *session) allowSettings(before, after Settings) error {
	if len(j.Deliveries) > 0 && (after.Zone != before.Zone || after.Where != before.Where) {
		return errors.New("pipeline " + j.pipeline.name + " has deliveries that were read with its --tz and --where, so those cannot change; " +
			"make another with `" + j.pipeline.store.command("config", "--pipeline", "NAME") + "` and ingest the logs into it")
	}
	if after.Window != before.Window && j.Totals(after.Window.Ending(j.Calendar.Last)).Lost > 0 {
		return errorf(ErrPruned, "a window of %s would reach days whose rows are pruned or damaged", windowWords(after.Window))
	}
	return nil
}

// changedFrom returns the flags that turn the earlier settings into these.
func (s Settings) changedFrom(before Settings) (flags flagList) {
	changed := func(name, old, value string) {
		if old != value {
			flags = append(flags, name, value)
		}
	}
	changed("--window", before.Window.String(), s.Window.String())
	changed("--tz", before.Zone, s.Zone)
	changed("--due", before.Due, s.Due)
	changed("--closed", before.Closed.String(), s.Closed.String())
	changed("--source", before.Source, s.Source)
	changed("--where", before.Where, s.Where)
	if !reflect.DeepEqual(s.Input, before.Input) {
		flags = append(flags, s.Input.flags()...)
	}
	if s.MaxBad != before.MaxBad {
		flags.number("--max-bad", s.MaxBad)
	}
	flags.toggle("--"+string(s.OnRewrite), s.OnRewrite != before.OnRewrite && s.OnRewrite != "")
	if s.Keep != before.Keep {
		flags = append(flags, s.Keep.flags()...)
	}
	return append(flags, s.Warehouse.changedFrom(before.Warehouse)...)
}
