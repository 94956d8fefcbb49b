package warehouse

import (
	"cmp"
	"context"
	"fmt"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/warehouse/spark"
	"rolltop/rollup/internal/warehouse/statement"
)

// counting is [Engine.reading] for a count, which leaves out the excluded users wherever it reads raw.
func (e *Engine) counting(ctx context.Context, from engine.From, work func(link) error) error {
	return e.reading(ctx, from.Dailies, from.Rolling, func(l link) error {
		if len(from.Raw)+len(pairsOf(from.Dailies...).Unwritten) == 0 {
			return work(l)
		}
		return e.excluding(ctx, l, work)
	})
}

// count runs a query that gives sku, UV and rows read. A row without a sku has the whole shop's UV.
func (e *Engine) count(ctx context.Context, from engine.From, query func(statement.Schema) string) (found engine.Recounted, err error) {
	found.Names = e.skuNames
	var skus namedRows
	err = e.counting(ctx, from, func(l link) error {
		return l.Query(ctx, query(l.sql), func(row *spark.Row) {
			if sku := row.Text(0); sku == "" {
				found.ShopUV = row.Int(1)
			} else {
				skus.add(sku, row.Int(1), 0)
				found.RowsRead += row.Int(2)
			}
		})
	})
	if err == nil {
		found.Table, err = e.numbered(ctx, skus)
	}
	return found, err
}

// Recount implements [engine.Reader].
func (e *Engine) Recount(ctx context.Context, days []engine.Raw) (engine.Recounted, error) {
	return e.count(ctx, engine.From{Raw: days}, func(s statement.Schema) string { return s.Recount(rawDays(days)) })
}

// CountSkus implements [engine.Reader].
func (e *Engine) CountSkus(ctx context.Context, from engine.From) (engine.Tally, error) {
	if from.IsEmpty() { // there may be no table yet
		return engine.Tally{Names: e.skuNames}, nil
	}
	found, err := e.count(ctx, from, func(s statement.Schema) string {
		switch {
		case from.Rolling != nil:
			return s.CountRolling(civil.Range{First: from.Since, Last: from.Rolling.Day})
		case len(from.Raw) > 0:
			return s.CountRaw(rawDays(from.Raw))
		}
		return s.CountDaily(pairsOf(from.Dailies...))
	})
	return found.Tally, cmp.Or(err, e.checkNotShrunk(from.Raw, found.RowsRead))
}

// checkNotShrunk lets raw have grown since it was observed. If it has shrunk, a day may be missing that the caller takes to be there.
func (e *Engine) checkNotShrunk(days []engine.Raw, rowsRead int64) error {
	var observed int64
	var span civil.Range
	for _, day := range days {
		observed, span = observed+day.Rows, span.Extend(day.Day)
	}
	if rowsRead >= observed {
		return nil
	}
	return &engine.AlteredError{
		Finding: fmt.Sprintf("raw %s has %d rows, and had %d when it was last looked at", span, rowsRead, observed),
		Fix:     "`" + e.Command("refresh", "--full") + "` looks again",
	}
}

// CountGroups implements [engine.Reader].
func (e *Engine) CountGroups(ctx context.Context, from engine.From, grouping engine.Grouping) (engine.GroupTally, error) {
	tally := engine.GroupTally{Groups: make([]engine.GroupCount, grouping.Count+1)}
	var listed statement.NumberedIDs
	err := e.Skus.Each(ctx, e.Source, 0, func(sku uint32, name []byte) {
		if group := grouping.Of(sku); group != grouping.Others {
			listed.Add(name, uint32(group))
		}
	})
	if err != nil || from.IsEmpty() {
		return tally, err
	}
	err = e.counting(ctx, from, func(l link) error {
		visits := l.sql.DailyVisits(pairsOf(from.Dailies...))
		if from.Rolling != nil {
			visits = l.sql.RollingVisits(civil.Range{First: from.Since, Last: from.Rolling.Day})
		} else if len(from.Raw) > 0 {
			visits = l.sql.RawVisits(rawDays(from.Raw))
		}
		return l.sending(ctx, &listed, func(groups statement.IDs) error {
			return l.Query(ctx, statement.CountGroups(visits, groups, uint32(grouping.Others)), func(row *spark.Row) {
				tally.Groups[row.Int(0)] = engine.GroupCount{UV: row.Int(1), Skus: row.Int(2)}
				tally.RowsRead += row.Int(3)
			})
		})
	})
	return tally, err
}
