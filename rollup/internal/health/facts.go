package health

import (
	"time"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/model"
)

// Problem is one thing that is wrong, or may be.
type Problem struct {
	// Days are in ascending order.
	Days []model.Day
	Fact Fact
}

// Fact is what a problem is about: one of the types in this file.
type Fact interface {
	// Lowers returns the best trust that a count over one of the problem's days can have.
	Lowers() Trust
}

// ofBuilds is part of the facts about building. They lower no trust themselves: a count is stale by what it was read from.
type ofBuilds struct{}

func (ofBuilds) Lowers() Trust { return Exact }

// absence is part of the facts that say that rows are absent.
type absence struct{}

func (absence) Lowers() Trust { return Partial }

// NoData means that the pipeline has no day at all.
type NoData struct{ ofBuilds }

// DamagedRaw means that a delivery must be sent again.
type DamagedRaw struct {
	ofBuilds
	Delivery catalog.DeliveryID
}

// NotCurrent covers all the partitions that are in one state for one cause. A day is listed once for each layer.
type NotCurrent struct {
	ofBuilds
	State     catalog.State
	Failure   string
	Staleness Staleness
	// OfRolling is set in a watched pipeline, whose two layers are built by different commands.
	OfRolling bool
}

// Unbuildable means that nd is out of date, and that part of its window is gone.
type Unbuildable struct{ ofBuilds }

// Missing means that no data has come.
type Missing struct {
	absence
	Overdue bool
}

// ShutWeekdays means that the same weekdays are missing week after week.
type ShutWeekdays struct {
	absence
	Weekdays []time.Weekday
}

// Refused covers the files that were refused with one error.
type Refused struct {
	absence
	Paths   []string
	Refusal *catalog.Refusal
}

// Unfinished means that a file or a partition folder is still being written.
type Unfinished struct {
	absence
	Path string
}

// ReadEarly means that a day was last read before it ended.
type ReadEarly struct{ absence }

// Warned holds open warnings that have one remedy. Where it spans days, they are those of the last.
type Warned struct{ Doubts []Doubt }

// Lowers implements [Fact].
func (w Warned) Lowers() Trust {
	unapplied, _ := w.Doubts[0].(Unapplied)
	if _, leftOut := w.Doubts[0].(BadRows); leftOut || unapplied.Kind == catalog.Included {
		return Partial
	}
	return Suspect
}
