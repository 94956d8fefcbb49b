package main

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"rolltop/rollup"
)

func (a *app) configCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Create, change or show a pipeline",
		Long: `With no setting, shows the pipeline. With one, makes it if need be.
A new window makes nd stale until the next run. --tz and --where are fixed once the pipeline has deliveries.
With --warehouse, its jobs run as SQL on Spark; the connection, tables and columns are tried before they are stored.
An empty value, or an age of 0, takes a setting away.`,
		Example: examples(
			"rolltop config --window 30 --tz Asia/Shanghai",
			"rolltop config --source /var/log/shop --due 03:00 --closed sat",
			"rolltop config --pipeline buyers --where action=buy",
			"rolltop config --keep-raw 45 --keep-1d 120",
			"rolltop config --pipeline big --warehouse hive2://etl@spark:10000/shop --first-day 2026-01-01"),
		Args: takes(0, 0, ""),
	}
	var s rollup.Settings
	set := cmd.Flags()
	windowFlag(cmd, &s.Window, "the days that UV looks back over")
	set.StringVar(&s.Zone, "tz", "", "the `ZONE` that decides which day an instant belongs to")
	set.StringVar(&s.Due, "due", "", "the time, `HH:MM`, by which yesterday should have arrived")
	set.Var(&parsed[rollup.Weekdays]{&s.Closed, rollup.ParseWeekdays, "WEEKDAYS", ""}, "closed", "weekdays, such as sat,sun, on which no data means empty and not missing")
	set.StringVar(&s.Source, "source", "", "the `PATH` that a bare run ingests")
	set.StringVar(&s.Where, "where", "", "count only the rows with `COL=VALUE`")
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
		// Naming a pipeline that is not there is the way to make one with the defaults.
		absent := errors.Is(err, rollup.ErrNoStore) || errors.Is(err, rollup.ErrNoPipeline)
		if changes || absent && a.pipelineName != "" {
			before := settings.Window
			settings, err = pipeline.Configure(cmd.Context(), func(to *rollup.Settings) {
				given(set, "window", &to.Window, s.Window)
				given(set, "tz", &to.Zone, s.Zone)
				given(set, "due", &to.Due, s.Due)
				given(set, "closed", &to.Closed, s.Closed)
				given(set, "source", &to.Source, s.Source)
				given(set, "where", &to.Where, s.Where)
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
			if err == nil && !absent && settings.Window != before {
				a.warn("any nd that was built with the old window is stale until the next run")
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

func (a *app) showSettings(pipeline string, s rollup.Settings) error {
	var rows []setting
	for _, row := range append([]setting{
		{"pipeline", pipeline}, {"window", s.Window.String()}, {"tz", s.Zone}, {"due", s.Due}, {"closed", s.Closed.String()},
		{"source", s.Source}, {"where", s.Where},
		{"sku-col", s.Input.SkuColumn}, {"user-col", s.Input.UserColumn}, {"time-col", s.Input.TimeColumn},
		{"no-header", unlessZero(s.Input.NoHeader, strconv.FormatBool)}, {"delimiter", s.Input.Delimiter},
		{"time-format", s.Input.TimeFormat}, {"encoding", s.Input.Encoding}, {"null", strings.Join(s.Input.Nulls, ",")},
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
	return showTable(a, result, sheetOf(rows, []column[setting]{
		{"setting", "SETTING", func(s setting) cell { return word(s.name) }},
		{"value", "VALUE", func(s setting) cell { return word(s.value) }},
	}))
}

func unlessZero[T comparable](value T, write func(T) string) string {
	var zero T
	if value == zero {
		return ""
	}
	return write(value)
}
