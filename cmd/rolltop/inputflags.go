package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"rolltop/rollup"
)

// inputFlags say how files are read. Only those that were given change what the pipeline remembers.
type inputFlags struct {
	set             *pflag.FlagSet
	input           rollup.Input
	maxBad          int
	append, replace bool
}

// dayFromPartition is how the default is typed.
const dayFromPartition rollup.DayFrom = "partition"

func newInputFlags(cmd *cobra.Command) *inputFlags {
	f := &inputFlags{set: cmd.Flags()}
	f.set.SortFlags = false
	f.set.StringVar(&f.input.SkuColumn, "sku-col", "", "the sku's `COLUMN`: a name, a dotted path, or a position from 1 with --no-header")
	f.set.StringVar(&f.input.UserColumn, "user-col", "", "the user's `COLUMN`")
	f.set.StringVar(&f.input.TimeColumn, "time-col", "", "the time's `COLUMN`")
	f.set.BoolVar(&f.input.NoHeader, "no-header", false, "the first line is a row")
	f.set.StringVar(&f.input.Delimiter, "delimiter", "", "the `CHARACTER` between fields, where it cannot be told")
	f.set.StringVar(&f.input.TimeFormat, "time-format", "", "how times are written, as a strftime `FORMAT` such as %d/%m/%Y")
	f.set.StringVar(&f.input.Zone, "input-tz", "", "the `ZONE` of the times that have none, such as UTC (default the pipeline's)")
	f.set.StringVar(&f.input.Encoding, "encoding", "", "the text's encoding by `NAME`, such as gbk (default UTF-8)")
	f.set.StringArrayVar(&f.input.Nulls, "null", nil, "the `WORDS`, separated by commas, that mean no id, in place of the usual ones")
	choiceFlag(cmd, &f.input.DayFrom, "day-from", "what gives a row its day when its ds folder or column and its time disagree", dayFromPartition, rollup.DayFromTime)
	f.set.Var(&parsed[int]{&f.maxBad, parseCount, "N", ""}, "max-bad", "let up to N bad rows a file through uncounted")
	f.set.BoolVar(&f.append, "append", false, "count a rewritten file beside its earlier delivery")
	f.set.BoolVar(&f.replace, "replace", false, "let a rewritten file supersede its earlier delivery on the days that they share")
	return f
}

// given copies a flag's value if the flag was on the command line.
func given[T any](set *pflag.FlagSet, name string, to *T, value T) {
	if set.Changed(name) {
		*to = value
	}
}

func (f *inputFlags) apply(in *rollup.Input) {
	// Names and positions do not mix, so a change from one to the other forgets the columns.
	names := slices.ContainsFunc([]string{f.input.SkuColumn, f.input.UserColumn, f.input.TimeColumn}, func(column string) bool {
		outer, _, _ := strings.Cut(column, ".")
		return strings.Trim(outer, "0123456789") != ""
	})
	if f.set.Changed("no-header") && in.NoHeader != f.input.NoHeader || in.NoHeader && names {
		in.SkuColumn, in.UserColumn, in.TimeColumn, in.NoHeader = "", "", "", f.input.NoHeader
	}
	given(f.set, "sku-col", &in.SkuColumn, f.input.SkuColumn)
	given(f.set, "user-col", &in.UserColumn, f.input.UserColumn)
	given(f.set, "time-col", &in.TimeColumn, f.input.TimeColumn)
	given(f.set, "delimiter", &in.Delimiter, f.input.Delimiter)
	given(f.set, "time-format", &in.TimeFormat, f.input.TimeFormat)
	given(f.set, "input-tz", &in.Zone, f.input.Zone)
	given(f.set, "encoding", &in.Encoding, f.input.Encoding)
	given(f.set, "null", &in.Nulls, strings.Split(strings.Join(f.input.Nulls, ","), ","))
	given(f.set, "day-from", &in.DayFrom, f.input.DayFrom)
	if in.DayFrom == dayFromPartition {
		in.DayFrom = ""
	}
}

func (f *inputFlags) rewrite() (rollup.Rewrite, error) {
	switch {
	case f.append && f.replace:
		return "", usagef("--append and --replace contradict each other: give one")
	case f.append:
		return rollup.Append, nil
	case f.replace:
		return rollup.Replace, nil
	}
	return "", nil
}

func retentionFlags(cmd *cobra.Command, keep *rollup.Retention) {
	age := func(value *int, name, what string) {
		cmd.Flags().Var(&parsed[int]{value, parseAge, "N", ""}, name, "keep the last N days of "+what)
	}
	age(&keep.Raw, "keep-raw", "raw")
	age(&keep.Daily, "keep-1d", "1d")
	age(&keep.Figures, "keep-figures", "per-sku figures")
	age(&keep.Runs, "keep-runs", "the run log")
}
