// Package warehouse is the engine that keeps its partitions in tables of a Spark warehouse, and only their per-sku
// figures in the store. It knows nothing of catalogs, trust or jobs.
//
// A table has no transactions with the store, so nothing is read from it on faith: see [Engine.reading].
package warehouse

import (
	"cmp"
	"context"
	"fmt"

	"rolltop/db"
	"rolltop/rollup/civil"
	"rolltop/rollup/internal/codec/dict"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/warehouse/spark"
)

// Engine implements [engine.Engine]. Each call makes a connection of its own, so it needs no closing.
type Engine struct {
	Target Target
	// Source holds Skus, the dictionary of the figures. Builds add to that.
	Source db.Source
	Skus   dict.Dictionary
	// Dry makes Rollup write nothing to the warehouse.
	Dry bool
	// InJob means that the caller holds the store and is not Dry, so that the engine may keep its own tables up to date.
	InJob bool
	// Exclusions is asked only when raw is about to be read.
	Exclusions func() (Exclusions, error)
	// AfterRead, if set, is asked whether the partitions that were just read have stayed as they were described.
	AfterRead func(context.Context, []engine.Partition) error
	// Command writes the command line that an error suggests.
	Command func(words ...string) string

	strangers strangers
}

// Traits implements [engine.Builder].
func (e *Engine) Traits() engine.Traits {
	return engine.Traits{InPlace: true, KeptRolling: e.Target.KeepRolling}
}

// reading runs work on some partitions of 1d and nd, and fails unless they are as described.
// Anyone else's write shows in their number of rows, and one of rolltop's own in what AfterRead says.
func (e *Engine) reading(ctx context.Context, dailies []engine.Daily, nd *engine.Rolling, work func(link) error) error {
	var written []writtenPartition
	for _, daily := range dailies {
		if !daily.Unwritten {
			written = append(written, writtenPartition{engine.Partition{Day: daily.Day}, daily.Rows})
		}
	}
	if nd != nil {
		written = append(written, writtenPartition{engine.Partition{Day: nd.Day, Rolling: true}, nd.Rows})
	}
	err := e.connected(ctx, func(l link) error {
		if err := e.checkSizes(ctx, l, written); err != nil {
			return err
		}
		return work(l)
	})
	if e.AfterRead == nil || ctx.Err() != nil {
		return err
	}
	return cmp.Or(e.AfterRead(ctx, lists.Map(written, func(p writtenPartition) engine.Partition { return p.Partition })), err)
}

type writtenPartition struct {
	engine.Partition
	rows int64
}

func (e *Engine) checkSizes(ctx context.Context, l link, written []writtenPartition) error {
	if len(written) == 0 {
		return nil
	}
	var daily, rolling []civil.Day
	for _, p := range written {
		if p.Rolling {
			rolling = append(rolling, p.Day)
		} else {
			daily = append(daily, p.Day)
		}
	}
	found := map[engine.Partition]int64{}
	err := l.Query(ctx, l.sql.Sizes(daily, rolling), func(row *spark.Row) {
		found[engine.Partition{Day: l.dayOf(row.Text(1)), Rolling: row.Text(0) == l.sql.Rolling.String()}] += row.Int(2)
	})
	if err != nil {
		return err
	}
	if found[engine.Partition{}] > 0 {
		return fmt.Errorf("%s has a partition that is no day but sorts between two; drop it, as it would be counted", l.sql.Daily)
	}
	changed := lists.Filter(written, func(p writtenPartition) bool { return found[p.Partition] != p.rows })
	if len(changed) == 0 {
		return nil
	}
	first, table, op := changed[0], l.sql.Daily, "rollup"
	if first.Rolling {
		table, op = l.sql.Rolling, "merge"
	}
	if l.sql.Watched != nil {
		return &engine.AlteredError{
			Finding: fmt.Sprintf("%s of %s has %d rows, and had %d when it was last looked at", first.Day, table, found[first.Partition], first.rows),
			Fix:     "`" + e.Command("refresh") + "` looks again",
		}
	}
	return &engine.AlteredError{
		Partitions: lists.Map(changed, func(p writtenPartition) engine.Partition { return p.Partition }),
		Finding:    fmt.Sprintf("%s of %s had %d rows where rolltop wrote %d", first.Day, table, found[first.Partition], first.rows),
		Fix:        "`" + e.Command(op, first.Day.String()) + "` builds it again",
	}
}

func daysOf(dailies []engine.Daily) []civil.Day {
	return lists.Map(dailies, func(d engine.Daily) civil.Day { return d.Day })
}

func rawDays(days []engine.Raw) []civil.Day {
	return lists.Map(days, func(r engine.Raw) civil.Day { return r.Day })
}
