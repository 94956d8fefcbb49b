// Package engine says what it takes to build and read partitions. The catalog, the planner and the run log are
// the same for every engine, so an engine knows nothing of staleness, trust or jobs.
package engine

import (
	"context"

	"rolltop/db"
	"rolltop/rollup/civil"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/figures"
	"rolltop/rollup/internal/rank"
)

// Engine builds and reads one pipeline's partitions, as a [catalog.View] describes them.
// Its callers have checked that what it is asked to read is there.
type Engine interface {
	// Rollup builds a day's 1d, and fills in what only the pairs can tell.
	Rollup(ctx context.Context, w *db.Writer, day civil.Day) (catalog.Daily, error)
	// Merge builds the nd of each day of the span, starting from the nd before it or else from 1d alone.
	Merge(ctx context.Context, w *db.Writer, span catalog.Span, fromPrevious bool) ([]catalog.Rolling, error)

	// CountRaw and CountDaily count each sku's distinct users over the days.
	CountRaw(ctx context.Context, days civil.Range) (Tally, error)
	CountDaily(ctx context.Context, days civil.Range) (Tally, error)
	// CountRolling counts the pairs of the last day's nd that were seen within the days.
	CountRolling(ctx context.Context, days civil.Range) (Tally, error)
	// Recount is CountRaw by code that shares nothing with the rest.
	Recount(ctx context.Context, days civil.Range) (Tally, error)

	// History gives a sku's UV, and those who entered, on each of the days for any window.
	History(ctx context.Context, sku string, days civil.Range, window civil.Window) ([]figures.Row, error)
	// Visitors lists a sku's users, and UserSkus a user's skus.
	Visitors(ctx context.Context, sku string, q ListQuery) (Listing, error)
	UserSkus(ctx context.Context, user string, q ListQuery) (Listing, error)
	// Sightings lists the days of one pair.
	Sightings(ctx context.Context, sku, user string, days civil.Range) ([]Sighting, error)
	// Heaviest lists the users with the most rows on a day.
	Heaviest(ctx context.Context, day civil.Day, limit int) ([]Heavy, error)
}

// Tally is a UV for each sku, under the ids that the pipeline's figures use.
type Tally struct {
	Table    figures.Table
	Names    rank.Namer
	RowsRead int64
}

// ListQuery picks from the pairs that 1d has over some days.
type ListQuery struct {
	Days civil.Range
	// OnlyOn, when given, keeps the pairs that were seen on that day and no other.
	OnlyOn civil.Day
	// Match keeps the names that contain it, in any case.
	Match         string
	Offset, Limit int
}

// Listing is a page of pairs: the latest seen first, then by PV descending, then bytewise.
type Listing struct {
	// Total counts all that OnlyOn and Match keep.
	Total int
	Rows  []Seen
	// Recency counts all the pairs, kept or not, by how many days before the last they were last seen.
	Recency []int64
}

// Seen is the other half of a pair, with its activity.
type Seen struct {
	Name       string
	LastSeen   civil.Day
	ActiveDays int
	PV         int64
}

// Sighting is one day of one pair.
type Sighting struct {
	Day        civil.Day
	PV         int64
	Hours      []int
	Deliveries []catalog.DeliveryID
}

// Heavy is a user's part in one day.
type Heavy struct {
	User       string
	Rows, Skus int64
}
