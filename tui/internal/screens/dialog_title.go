package screens

import (
	"path/filepath"
	"strings"

	"rolltop/rollup"
	"rolltop/tui/internal/widget"
)

// JobTitle names a job in a few words.
func JobTitle(job rollup.Job) string {
	switch job.Op {
	case rollup.OpRun:
		if len(job.Paths) > 0 {
			return "Read " + nameOf(job.Paths)
		}
		return "Repair"
	case rollup.OpSkip:
		return "Skip " + nameOf(job.Paths)
	case rollup.OpExclude:
		return exclusionTitle(job)
	case rollup.OpConfig:
		return "Change a setting"
	case rollup.OpRollup:
		return "Roll up " + job.Days.String()
	case rollup.OpMerge:
		return "Merge " + job.Days.String()
	case rollup.OpMarkEmpty:
		return "Mark " + job.Days.String() + " empty"
	case rollup.OpAck:
		return "Accept the warnings of " + job.Days.String()
	case rollup.OpRetract:
		return "Retract delivery " + widget.Count(int(job.Deliveries[0]))
	case rollup.OpRestore:
		return "Restore delivery " + widget.Count(int(job.Deliveries[0]))
	case rollup.OpRefresh:
		return "List the warehouse's partitions"
	default:
		return "Ingest"
	}
}

func nameOf(paths []string) string {
	if len(paths) > 1 {
		return widget.Plural(len(paths), "file")
	}
	return widget.Clip(widget.Safe(filepath.Base(paths[0])), 32)
}

func exclusionTitle(job rollup.Job) string {
	switch {
	case job.Exclusion != 0:
		return "Undo exclusion " + widget.Count(int(job.Exclusion))
	case job.Spike.Sku != "":
		return "Exclude the spike on " + widget.Clip(widget.Safe(job.Spike.Sku), 24) + " of " + job.Spike.Day.String()
	}
	return "Exclude " + widget.Clip(widget.Safe(strings.Join(job.Users, ", ")), 32)
}
