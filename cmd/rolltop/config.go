package main

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"rolltop/rollup"
	"rolltop/rollup/model"
	"rolltop/rollup/sheet"
)

func configCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Create, change or show a pipeline",
		Long: `With no setting, shows the pipeline. With one, makes it if need be.
A new window makes nd stale until the next run. --tz and --where are fixed once a row has counted.
With --warehouse, its jobs run as SQL on Spark; the connection, tables and columns are tried before they are stored.
With --watch too, it only reads and audits the 1d and nd tables that someone else builds.
An empty value, or an age of 0, takes a setting away.`,
		Example: examples(
			"rolltop config --window 30 --tz Asia/Shanghai",
			"rolltop config --windows 7,30,60,90",
			"rolltop config --source /var/log/shop --due 03:00 --closed sat",
			"rolltop config --pipeline buyers --where action=buy",
			"rolltop config --keep-raw 45 --keep-1d 120",
			"rolltop config --pipeline big --warehouse hive2://etl@spark:10000/shop --first-day 2026-01-01"),
		Args: takes(0, 0, ""),
	}
	var s rollup.Settings
	set := cmd.Flags()
	windowFlag(cmd, &s.Window, "the days that UV looks back over; with several --windows, the default among them")
	set.Var(&parsed[[]model.Window]{&s.Windows, parseWindows, "N,N,...", ""}, "windows", "up to eight standing windows, such as 7,30,90,all, which have stored figures for every day")
	set.StringVar(&s.Zone, "tz", "", "the `ZONE` that decides which day an instant belongs to")
	set.StringVar(&s.Due, "due", "", "the time, `HH:MM`, by which yesterday should have arrived")
	set.Var(&parsed[rollup.Weekdays]{&s.Closed, rollup.ParseWeekdays, "WEEKDAYS", ""}, "closed", "weekdays, such as sat,sun, on which no data means empty and not missing")
	set.StringVar(&s.Source, "source", "", "the `PATH` that a bare run ingests")
	var where []string
	set.StringArrayVar(&where, "where", nil, "count only the rows with `COL=VALUE`, or COL!=VALUE; repeat it for any value of one column, and all of the columns")
	set.Var(&parsed[model.Day]{&s.FirstDay, parseOptionalDay, "DAY", ""}, "first-day", "the earliest day whose rows count")
	retentionFlags(cmd, &s.Keep)
	input, warehouse := newInputFlags(cmd), newWarehouseFlags(cmd)
	a.formatFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		rewrite, err := input.rewrite()
		if err != nil {
			return err
		}
		changes := false
		cmd.LocalNonPersistentFlags().VisitAll(func(flag *pflag.Flag) { changes = changes || flag.Changed && flag.Name != "format" })
		pipeline := a.pipeline()
		settings, err := pipeline.Settings(cmd.Context())
		absent := errors.Is(err, rollup.ErrNoStore) || errors.Is(err, rollup.ErrNoPipeline)
		if changes {
			before := settings.Windows
			settings, err = pipeline.Configure(cmd.Context(), func(to *rollup.Settings) {
				given(set, "window", &to.Window, s.Window)
				given(set, "windows", &to.Windows, s.Windows)
				given(set, "tz", &to.Zone, s.Zone)
				given(set, "due", &to.Due, s.Due)
				given(set, "closed", &to.Closed, s.Closed)
				given(set, "source", &to.Source, s.Source)
				given(set, "where", &to.Where, strings.Join(where, "\n"))
				given(set, "first-day", &to.FirstDay, s.FirstDay)
				given(set, "keep-raw", &to.Keep.Raw, s.Keep.Raw)
				given(set, "keep-1d", &to.Keep.Daily, s.Keep.Daily)
				given(set, "keep-figures", &to.Keep.Figures, s.Keep.Figures)
				given(set, "keep-runs", &to.Keep.Runs, s.Keep.Runs)
				given(set, "max-bad", &to.MaxBad, input.maxBad)
				given(set, "append", &to.OnRewrite, rewrite)
				given(set, "replace", &to.OnRewrite, rewrite)
				input.apply(&to.Input)
				warehouse.apply(&to.Warehouse)
			})
			if err == nil && !absent && !slices.Equal(settings.Windows, before) {
				a.warn("any nd that was built with other windows is built again by the next run")
			}
		}
		if err != nil {
			return err
		}
		return a.showSettings(pipeline.Name(), settings)
	}
	return cmd
}

type setting struct{ name, value string }

func (p *printer) showSettings(pipeline string, s rollup.Settings) error {
	var rows []setting
	for _, row := range append([]setting{
		{"pipeline", pipeline}, {"window", s.Window.String()}, {"windows", severalWindows(s.Windows)}, {"tz", s.Zone}, {"due", s.Due}, {"closed", s.Closed.String()},
		{"source", s.Source}, {"where", strings.ReplaceAll(s.Where, "\n", ", ")}, {"first-day", s.FirstDay.String()}, {"day-from", string(s.Input.DayFrom)},
		{"sku-col", s.Input.SkuColumn}, {"user-col", s.Input.UserColumn}, {"time-col", s.Input.TimeColumn},
		{"no-header", unlessZero(s.Input.NoHeader, strconv.FormatBool)}, {"delimiter", s.Input.Delimiter},
		{"time-format", s.Input.TimeFormat}, {"input-tz", s.Input.Zone}, {"encoding", s.Input.Encoding}, {"null", strings.Join(s.Input.Nulls, ",")},
		{"max-bad", unlessZero(s.MaxBad, strconv.Itoa)}, {"on-rewrite", string(s.OnRewrite)},
		{"keep-raw", unlessZero(s.Keep.Raw, strconv.Itoa)}, {"keep-1d", unlessZero(s.Keep.Daily, strconv.Itoa)},
		{"keep-figures", unlessZero(s.Keep.Figures, strconv.Itoa)}, {"keep-runs", unlessZero(s.Keep.Runs, strconv.Itoa)},
	}, warehouseSettings(s.Warehouse)...) {
		if row.value != "" {
			rows = append(rows, row)
		}
	}
	result := struct {
		Pipeline string `json:"pipeline"`
		rollup.Settings
	}{pipeline, s}
	return showTable(p, result, sheet.Of(rows,
		sheet.Col("setting", "SETTING", func(s setting) sheet.Cell { return sheet.Word(s.name) }),
		sheet.Col("value", "VALUE", func(s setting) sheet.Cell { return sheet.Word(s.value) }),
	))
}

func unlessZero[T comparable](value T, write func(T) string) string {
	var zero T
	if value == zero {
		return ""
	}
	return write(value)
}

// severalWindows is empty for a single one, which the default window names already.
func severalWindows(windows []model.Window) string {
	if len(windows) < 2 {
		return ""
	}
	names := make([]string, len(windows))
	for i, window := range windows {
		names[i] = window.String()
	}
	return strings.Join(names, ",")
}
