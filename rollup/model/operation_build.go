package model

import (
	"cmp"
	"io"
	"strconv"
)

// Job is the operation that takes log files in. With [OpRun] it then builds all that is not current, and with
// [OpIngest] it stops there.
type Job struct {
	Op Op
	// Paths are files, folders, s3://bucket/prefix, or "-" for Stdin. A run defaults to the pipeline's source.
	Paths []string
	Stdin io.Reader
	// Input changes how files are read. The pipeline remembers the change once a file was read with it.
	Input Flags
	// Day, when given, is the day of every row.
	Day Day
	// MaxBad and OnRewrite, when given, take the place of the pipeline's.
	MaxBad    *int
	OnRewrite Rewrite
	// Overwrite makes the files the whole of each day that they have.
	Overwrite bool
}

// Validate implements [Operation].
func (j Job) Validate() error {
	switch {
	case j.Op != OpRun && j.Op != OpIngest:
		return Invalidf("a job is a run or an ingest, and not %q", j.Op)
	case j.Overwrite && (len(j.Paths) == 0 || j.OnRewrite != ""):
		return Invalidf(
			"--overwrite needs the files that are to be the whole of their days, and neither --append nor --replace")
	case j.OnRewrite != "" && j.OnRewrite != Append && j.OnRewrite != Replace:
		return Invalidf("%q does not settle a rewrite: use append or replace", j.OnRewrite)
	case j.MaxBad != nil && *j.MaxBad < 0:
		return Invalidf("--max-bad cannot be negative")
	}
	return cmp.Or(need(j.Op == OpRun || len(j.Paths) > 0, j.Op, "a file, a folder or -"),
		checkStdin(j.Stdin, j.Paths...), j.Input.Validate())
}

// Args implements [Operation].
func (j Job) Args() Args {
	args := argsOf(j.Op, j.Paths...).Text("--day", j.Day.String()).With(j.Input)
	if j.MaxBad != nil {
		args = args.Text("--max-bad", strconv.Itoa(*j.MaxBad))
	}
	return args.Toggle("--"+string(j.OnRewrite), j.OnRewrite != "").Toggle("--overwrite", j.Overwrite)
}

// IsRepair reports whether the job is a bare run, which brings everything up to date.
func (j Job) IsRepair() bool { return j.Op == OpRun && len(j.Args()) == 1 }

// Title implements [Operation].
func (j Job) Title() string {
	switch {
	case j.Op == OpIngest:
		return "Ingest"
	case len(j.Paths) > 0:
		return "Read " + nameOf(j.Paths)
	}
	return "Repair"
}

// Rollup builds the 1d of some days, whether or not it is current.
type Rollup struct{ Days Range }

// Validate implements [Operation].
func (o Rollup) Validate() error { return needDays(OpRollup, o.Days) }

// Args implements [Operation].
func (o Rollup) Args() Args { return argsOf(OpRollup, o.Days.String()) }

// Title implements [Operation].
func (o Rollup) Title() string { return "Roll up " + o.Days.String() }

// Merge builds the nd of some days, whether or not it is current.
type Merge struct {
	Days Range
	// Full builds each nd from its window's 1d alone.
	Full bool
}

// Validate implements [Operation].
func (o Merge) Validate() error { return needDays(OpMerge, o.Days) }

// Args implements [Operation].
func (o Merge) Args() Args { return argsOf(OpMerge, o.Days.String()).Toggle("--full", o.Full) }

// Title implements [Operation].
func (o Merge) Title() string { return "Merge " + o.Days.String() }

// Refresh looks at a warehouse's tables again, and builds nothing.
type Refresh struct {
	// Full also scans the days whose files seem unchanged.
	Full bool
}

// Validate implements [Operation].
func (Refresh) Validate() error { return nil }

// Args implements [Operation].
func (o Refresh) Args() Args { return argsOf(OpRefresh).Toggle("--full", o.Full) }

// Title implements [Operation].
func (Refresh) Title() string { return "List the warehouse's partitions" }

// AuditTables compares a watched pipeline's nd with a recount on the cluster, which settles the trust of that nd.
type AuditTables struct {
	// Day defaults to the latest.
	Day Day
}

// Validate implements [Operation].
func (AuditTables) Validate() error { return nil }

// Args implements [Operation].
func (o AuditTables) Args() Args { return argsOf(OpAudit).Text("--day", o.Day.String()) }

// Title implements [Operation].
func (o AuditTables) Title() string { return "Audit " + cmp.Or(o.Day.String(), "the latest day") }

// Config changes a pipeline's settings, and makes the pipeline if need be.
type Config struct {
	Flags Flags
	// Adopt takes over 1d and nd tables that the pipeline did not make.
	Adopt bool
	// Confirmed lets a new reading leave some days on the old one. Without it, that gives [ErrUnconfirmed].
	Confirmed bool
}

// Validate implements [Operation].
func (o Config) Validate() error { return o.Flags.Validate() }

// Args implements [Operation].
func (o Config) Args() Args {
	return argsOf(OpConfig).With(o.Flags).Toggle("--adopt", o.Adopt).Toggle("--yes", o.Confirmed)
}

// Title implements [Operation].
func (Config) Title() string { return "Change a setting" }

// Prune drops what is older than some ages.
type Prune struct {
	// Keep defaults to the pipeline's own retention.
	Keep Retention
}

func (o Prune) flags() Flags { return Diff(Settings{}, Settings{Keep: o.Keep}) }

// Validate implements [Operation].
func (o Prune) Validate() error { return o.flags().Validate() }

// Args implements [Operation].
func (o Prune) Args() Args { return argsOf(OpPrune).With(o.flags()).Toggle("--yes", true) }

// Title implements [Operation].
func (Prune) Title() string { return "Prune" }

// Repair is a bare run, which brings everything up to date.
var Repair = Job{Op: OpRun}
