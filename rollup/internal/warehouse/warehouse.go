// Package warehouse is the engine that keeps its partitions in tables of a Spark warehouse, and only their per-sku
// figures in the store. It knows nothing of staleness, trust or jobs.
//
// A table has no transactions with the store, so nothing is read from it on faith: see [Engine.reading].
package warehouse

import (
	"context"
	"fmt"
	"time"

	"rolltop/db"
	"rolltop/rollup/civil"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/warehouse/hive"
	"rolltop/rollup/internal/warehouse/statement"
)

// Engine implements [engine.Engine]. Each call makes a connection of its own, so it needs no closing,
// and no call sees files as the server had cached them for another.
type Engine struct {
	Source db.Source
	View   *catalog.View
	// Dry makes Rollup write nothing to the warehouse.
	Dry bool
	// Latest reads the catalog as it is now. It is nil in a job, as nothing else can change it then.
	Latest func(context.Context) (*catalog.Catalog, error)
	// Command writes the command line that an error suggests.
	Command func(words ...string) string

	strangers strangers
}

// link is an open session, with the statements for it.
type link struct {
	*hive.Session
	sql statement.Schema
}

func (e *Engine) connected(ctx context.Context, work func(link) error) error {
	schema, err := SchemaOf(e.View.Settings, e.View.Owner)
	if err != nil {
		return err
	}
	server, err := serverOf(*e.View.Settings.Warehouse)
	if err != nil {
		return err
	}
	session, err := hive.Open(ctx, server)
	if err != nil {
		return err
	}
	defer session.Close()
	return work(link{session, schema})
}

// dayOf gives zero for a value that is not a day in the pipeline's format.
func (l link) dayOf(value string) civil.Day {
	t, err := time.Parse(l.sql.Layout, value)
	if err != nil || t.Unix() <= 0 {
		return 0
	}
	return civil.DayOf(t)
}

// Partition is one day of the 1d table, or of the nd table.
type Partition struct {
	Day     civil.Day
	Rolling bool
}

// AlteredError means that a table does not hold what the catalog says.
type AlteredError struct {
	// Partitions is empty if the table is raw.
	Partitions []Partition
	// Finding describes the first of them.
	Finding string
	fix     string
}

func (e *AlteredError) Error() string { return e.Finding + "; " + e.fix }

// reading runs work on some partitions of 1d and nd, and fails unless they are the ones that the catalog describes.
// A job takes a partition's pairs out of the catalog before it overwrites them, so a look at the catalog afterwards
// shows any write of rolltop's own, finished or not. Anyone else's shows in the number of rows.
func (e *Engine) reading(ctx context.Context, daily, rolling []civil.Day, work func(link) error) error {
	err := e.connected(ctx, func(l link) error {
		if err := e.checkSizes(ctx, l, daily, rolling); err != nil {
			return err
		}
		return work(l)
	})
	if e.Latest == nil || ctx.Err() != nil {
		return err
	}
	latest, readErr := e.Latest(ctx)
	if readErr != nil {
		return readErr
	}
	const overtaken = "a job was rewriting %s %s while it was read; ask again once that is done"
	for _, day := range daily {
		if now := latest.Day(day).Daily; now == nil || now.NoPairs || now.Figures != e.View.Daily(day).Figures {
			return fmt.Errorf(overtaken, "1d", day)
		}
	}
	for _, day := range rolling {
		if now := latest.Day(day).Rolling; now == nil || !now.HasPairs || now.Seq != e.View.Rolling(day).Seq {
			return fmt.Errorf(overtaken, "nd", day)
		}
	}
	return err
}

func (e *Engine) checkSizes(ctx context.Context, l link, daily, rolling []civil.Day) error {
	if len(daily)+len(rolling) == 0 {
		return nil
	}
	found := map[Partition]int64{}
	err := l.Query(ctx, l.sql.Sizes(daily, rolling), func(row *hive.Row) {
		found[Partition{l.dayOf(row.Text(1)), row.Text(0) == l.sql.Rolling.String()}] += row.Int(2)
	})
	if err != nil {
		return err
	}
	if found[Partition{}] > 0 {
		return fmt.Errorf("%s has a partition that is no day but sorts between two; drop it, as it would be counted", l.sql.Daily)
	}
	var altered AlteredError
	compare := func(table statement.Table, op string, p Partition, written int64) {
		if found[p] == written {
			return
		}
		if altered.Partitions = append(altered.Partitions, p); altered.Finding == "" {
			altered.Finding = fmt.Sprintf("%s of %s had %d rows where rolltop wrote %d", p.Day, table, found[p], written)
			altered.fix = "`" + e.Command(op, p.Day.String()) + "` builds it again"
		}
	}
	for _, day := range daily {
		compare(l.sql.Daily, "rollup", Partition{Day: day}, e.View.Daily(day).Rows)
	}
	for _, day := range rolling {
		compare(l.sql.Rolling, "merge", Partition{day, true}, e.View.Rolling(day).Rows)
	}
	if len(altered.Partitions) > 0 {
		return &altered
	}
	return nil
}

// dailies returns the days that have a 1d. The table may have others, left from rows that have gone since.
func (e *Engine) dailies(days civil.Range) []civil.Day {
	return e.View.Select(days, func(day civil.Day) bool { return e.View.Daily(day) != nil })
}
