package main

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"rolltop/rollup"
)

// warehouseFlags say where a pipeline's tables are. Only those that were given change what it remembers.
type warehouseFlags struct {
	set *pflag.FlagSet
	rollup.Warehouse
}

func newWarehouseFlags(cmd *cobra.Command) *warehouseFlags {
	f := &warehouseFlags{set: pflag.NewFlagSet("warehouse", pflag.ContinueOnError)}
	f.set.SortFlags = false
	// A plain string, since a flag that fails to parse is echoed, and a mistaken URL may hold a password.
	f.set.StringVar(&f.URL, "warehouse", "", "run on Spark's Thrift server at this `URL`: hive2://user@host:10000/database")
	f.set.BoolVar(&f.Watch, "watch", false, "only read the 1d and nd tables, which someone else builds")
	f.set.StringVar((*string)(&f.Auth), "auth", "", "the server's `MODE`: none, nosasl or ldap (default none)")
	f.set.StringVar(&f.PasswordFile, "password-file", "", "the `FILE` with the ldap password (default $ROLLTOP_WAREHOUSE_PASSWORD)")
	f.set.BoolVar(&f.TLS, "tls", false, "connect to the warehouse over TLS")
	f.set.StringVar(&f.CAFile, "tls-ca", "", "use TLS, and trust the authorities in this PEM `FILE`")
	f.set.BoolVar(&f.Plaintext, "plaintext", false, "let the password be sent without TLS")
	f.set.StringVar(&f.RawTable, "raw-table", "", "the `TABLE` of visits, which is only read (default dwd_log_vst_di)")
	f.set.StringVar(&f.DailyTable, "1d-table", "", "the `TABLE` to make or watch for 1d (default dwd_sku_user_1d)")
	f.set.StringVar(&f.RollingTable, "nd-table", "", "the `TABLE` to make or watch for nd (default dwd_log_vst_nd)")
	f.set.StringVar(&f.DailyColumns, "1d-cols", "", "the watched 1d's columns, as `SKU,USER[,PV]` (default raw's, and pv if it is there)")
	f.set.StringVar(&f.RollingColumns, "nd-cols", "", "the watched nd's columns, as `SKU,USER` (default raw's)")
	f.set.StringVar(&f.PartitionColumn, "partition-col", "", "the `COLUMN` that holds raw's day (default ds)")
	f.set.StringVar((*string)(&f.PartitionFormat), "partition-format", "", "the day's `FORMAT` there: yyyymmdd or yyyy-mm-dd (default yyyymmdd)")
	f.set.Var(&parsed[int]{&f.KeepRolling, parseAge, "N", ""}, "keep-nd", "keep the last N partitions of the nd table (default all)")
	f.set.BoolVar(&f.Adopt, "adopt", false, "take over 1d and nd tables that this pipeline did not make")
	cmd.Flags().AddFlagSet(f.set)
	complete(cmd, "auth", offer("none", "nosasl", "ldap"))
	complete(cmd, "partition-format", offer("yyyymmdd", "yyyy-mm-dd"))
	return f
}

func (f *warehouseFlags) apply(warehouse **rollup.Warehouse) {
	anyGiven := false
	f.set.VisitAll(func(flag *pflag.Flag) { anyGiven = anyGiven || flag.Changed })
	switch {
	case !anyGiven:
		return
	case f.set.Changed("warehouse") && f.URL == "":
		*warehouse = nil
		return
	case *warehouse == nil:
		*warehouse = &rollup.Warehouse{}
	}
	to := *warehouse
	if f.set.Changed("tls") && !f.TLS {
		to.CAFile = ""
	}
	if f.set.Changed("auth") && f.Auth != to.Auth {
		to.PasswordFile = ""
	}
	// Columns that were found in one table say nothing of another.
	if f.set.Changed("1d-table") && f.DailyTable != to.DailyTable || f.set.Changed("watch") && !f.Watch {
		to.DailyColumns = ""
	}
	if f.set.Changed("nd-table") && f.RollingTable != to.RollingTable || f.set.Changed("watch") && !f.Watch {
		to.RollingColumns = ""
	}
	given(f.set, "watch", &to.Watch, f.Watch)
	given(f.set, "1d-cols", &to.DailyColumns, f.DailyColumns)
	given(f.set, "nd-cols", &to.RollingColumns, f.RollingColumns)
	given(f.set, "warehouse", &to.URL, f.URL)
	given(f.set, "auth", &to.Auth, f.Auth)
	given(f.set, "password-file", &to.PasswordFile, f.PasswordFile)
	given(f.set, "tls", &to.TLS, f.TLS)
	given(f.set, "tls-ca", &to.CAFile, f.CAFile)
	given(f.set, "plaintext", &to.Plaintext, f.Plaintext)
	given(f.set, "raw-table", &to.RawTable, f.RawTable)
	given(f.set, "1d-table", &to.DailyTable, f.DailyTable)
	given(f.set, "nd-table", &to.RollingTable, f.RollingTable)
	given(f.set, "partition-col", &to.PartitionColumn, f.PartitionColumn)
	given(f.set, "partition-format", &to.PartitionFormat, f.PartitionFormat)
	given(f.set, "keep-nd", &to.KeepRolling, f.KeepRolling)
	given(f.set, "adopt", &to.Adopt, f.Adopt)
}

func warehouseSettings(w *rollup.Warehouse) []setting {
	if w == nil {
		return nil
	}
	return []setting{
		{"warehouse", w.URL}, {"watch", unlessZero(w.Watch, strconv.FormatBool)}, {"auth", string(w.Auth)}, {"password-file", w.PasswordFile}, {"tls", unlessZero(w.TLS, strconv.FormatBool)}, {"tls-ca", w.CAFile},
		{"plaintext", unlessZero(w.Plaintext, strconv.FormatBool)},
		{"raw-table", w.RawTable}, {"1d-table", w.DailyTable}, {"nd-table", w.RollingTable}, {"1d-cols", w.DailyColumns}, {"nd-cols", w.RollingColumns},
		{"partition-col", w.PartitionColumn}, {"partition-format", string(w.PartitionFormat)},
		{"keep-nd", unlessZero(w.KeepRolling, strconv.Itoa)},
	}
}

func refreshCommand(a *app) *cobra.Command {
	var job rollup.Job
	cmd := &cobra.Command{
		Use:   "refresh",
		Short: "Look for new, rewritten and dropped partitions in the warehouse",
		Long: `Brings the status up to date, and builds nothing; run does both.
It lists each raw partition's files, and scans only the days whose files have changed.
A watched pipeline does the same for 1d and nd, and brings in their figures.`,
		Example: examples("rolltop refresh && rolltop status --check", "rolltop refresh --full"),
		Args:    takes(0, 0, ""),
	}
	cmd.Flags().BoolVar(&job.Full, "full", false, "scan every day, whatever its files say")
	return jobCommand(a, cmd, func(context.Context, []string) (rollup.Job, error) { return job, nil })
}
