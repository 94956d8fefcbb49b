package wording

import (
	"cmp"
	"strconv"
	"strings"

	"rolltop/rollup/internal/catalog"
)

// setting is a flag of `rolltop config` with its value. A toggle has no value of its own on a command line.
type setting struct {
	flag, value string
	toggle      bool
}

// settingsOf lists every setting, with or without a value, so that one that was cleared can be told like any other change.
func settingsOf(s catalog.Settings) []setting {
	text := func(flag, value string) setting { return setting{flag: flag, value: value} }
	number := func(flag string, value int) setting { return text(flag, strconv.Itoa(value)) }
	toggle := func(flag string, on bool) setting { return setting{flag, strconv.FormatBool(on), true} }
	in, w := s.Input, cmp.Or(s.Warehouse, &catalog.Warehouse{})
	return []setting{
		text("--windows", Windows(s.Windows)), text("--window", s.Window.String()), text("--tz", s.Zone), text("--due", s.Due), text("--closed", Weekdays(s.Closed)),
		text("--source", s.Source), text("--where", s.Where), text("--first-day", s.FirstDay.String()), text("--day-from", string(in.DayFrom)),
		text("--sku-col", in.SkuColumn), text("--user-col", in.UserColumn), text("--time-col", in.TimeColumn), toggle("--no-header", in.NoHeader),
		text("--delimiter", in.Delimiter), text("--time-format", in.TimeFormat), text("--input-tz", in.Zone),
		text("--encoding", in.Encoding), text("--null", strings.Join(in.Nulls, ",")),
		number("--max-bad", s.MaxBad), toggle("--append", s.OnRewrite == catalog.Append), toggle("--replace", s.OnRewrite == catalog.Replace),
		number("--keep-raw", s.Keep.Raw), number("--keep-1d", s.Keep.Daily), number("--keep-figures", s.Keep.Figures), number("--keep-runs", s.Keep.Runs),
		text("--warehouse", w.URL), text("--auth", w.Auth), text("--password-file", w.PasswordFile), toggle("--tls", w.TLS), text("--tls-ca", w.CAFile),
		toggle("--plaintext", w.Plaintext),
		text("--raw-table", w.RawTable), text("--1d-table", w.DailyTable), text("--nd-table", w.RollingTable),
		text("--partition-col", w.PartitionColumn), text("--partition-format", w.PartitionFormat),
		number("--keep-nd", w.KeepRolling), toggle("--watch", w.Watch), text("--1d-cols", w.DailyColumns), text("--nd-cols", w.RollingColumns),
	}
}

// ChangedFlags returns the flags that turn some settings into others.
func ChangedFlags(before, after catalog.Settings) (flags Flags) {
	old := settingsOf(before)
	for i, s := range settingsOf(after) {
		switch {
		case s == old[i]:
		case s.flag == "--windows" && s.value == "":
			flags = append(flags, s.flag, after.Window.String())
		case s.toggle && s.value == "true":
			flags = append(flags, s.flag)
		case s.toggle:
			flags = append(flags, s.flag+"=false")
		default:
			for value := range strings.SplitSeq(s.value, "\n") { // a filter has a line for each --where
				flags = append(flags, s.flag, value)
			}
		}
		if s.flag == "--warehouse" && after.Warehouse == nil { // taking it away takes its other settings along
			break
		}
	}
	return flags
}

// Configured sums up a change of settings for the run log.
func Configured(isNew bool, changed Flags) string {
	switch {
	case isNew:
		return "made the pipeline"
	case len(changed) == 0:
		return "changed nothing"
	}
	return "set " + quoted(changed)
}
