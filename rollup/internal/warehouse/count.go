package warehouse

import (
	"context"
	"slices"

	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

// counting is [Engine.reading] for a count, which leaves out the excluded users wherever it reads raw.
func (e *Engine) counting(ctx context.Context, from engine.From, work func(session) error) error {
	return e.reading(ctx, from, func(s session) error {
		if len(from.Raw) > 0 || slices.ContainsFunc(from.Dailies, isUnwritten) {
			return e.excluding(ctx, s, work)
		}
		return work(s)
	})
}

// source has the sku_code and user_id of the rows that a count reads.
func (s Schema) source(from engine.From) Statement {
	switch {
	case from.Rolling != nil && s.watched:
		return s.from(s.theirPairs(s.rollingTable(), from.Rolling.Day))
	case from.Rolling != nil:
		return SQL("%s AND last_seen >= %s", s.scan(s.Rolling, from.Rolling.Day), s.day(from.Since))
	case len(from.Dailies) > 0:
		return s.pairs(from.Dailies...)
	}
	return s.visits("", lists.Map(from.Raw, func(r engine.Raw) model.Day { return r.Day })...)
}

func countSkus(source Statement) Statement {
	return SQL("SELECT sku_code, count(DISTINCT user_id) AS uv, count(*) AS rows_read\n%s\nGROUP BY sku_code", source)
}

// countRolling is countSkus for the nd of the last day. The days may be fewer than its window, unless it is watched.
func (s Schema) countRolling(days model.Range) Statement {
	if s.watched {
		return SQL("SELECT sku_code, count(*) AS uv, sum(copies) AS rows_read\n%s\nGROUP BY sku_code",
			s.from(s.theirPairs(s.rollingTable(), days.Last)))
	}
	return SQL("SELECT sku_code, %s AS uv, count(*) AS rows_read\n%s\nGROUP BY sku_code",
		s.CountIf.Of("last_seen >= "+s.day(days.First)), s.scan(s.Rolling, days.Last))
}

// count runs a query that gives sku, UV and rows read. A row without a sku has the whole shop's UV.
func (e *Engine) count(ctx context.Context, from engine.From, query func(Schema) Statement) (engine.Recounted, error) {
	found := engine.Recounted{Tally: engine.Tally{Names: e.skuNames}}
	var skus namedRows
	err := e.counting(ctx, from, func(s session) error {
		return s.Query(ctx, query(s.Schema), func(row Row) {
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

// Recount implements [engine.Reader]. It uses no distinct count and no grouping by pair: it numbers each pair's rows,
// and counts the firsts.
func (e *Engine) Recount(ctx context.Context, days []engine.Raw) (engine.Recounted, error) {
	from := engine.From{Raw: days}
	return e.count(ctx, from, func(s Schema) Statement {
		numbered := func(by string) Statement {
			return s.from(SQL("SELECT sku_code, row_number() OVER (PARTITION BY %s ORDER BY sku_code) AS nth\n%s",
				by, s.source(from)))
		}
		return SQL("SELECT sku_code, %s, count(*)\n%s\nGROUP BY sku_code\nUNION ALL\nSELECT '', %[1]s, 0\n%[3]s",
			s.CountIf.Of("nth = 1"), numbered("user_id, sku_code"), numbered("user_id"))
	})
}

// CountSkus implements [engine.Reader].
func (e *Engine) CountSkus(ctx context.Context, from engine.From) (engine.Tally, error) {
	if from.IsEmpty() { // there may be no table yet
		return engine.Tally{Names: e.skuNames}, nil
	}
	found, err := e.count(ctx, from, func(s Schema) Statement {
		if from.Rolling != nil {
			return s.countRolling(model.Range{First: from.Since, Last: from.Rolling.Day})
		}
		return countSkus(s.source(from))
	})
	var observed int64
	var span model.Range
	for _, day := range from.Raw {
		observed, span = observed+day.Rows, span.Extend(day.Day)
	}
	// Raw may have grown since it was observed. If it has shrunk, a whole day may be missing.
	if err == nil && found.RowsRead < observed {
		err = e.changedSinceLook("raw "+span.String(), found.RowsRead, observed, "refresh", "--full")
	}
	return found.Tally, err
}

// CountGroups implements [engine.Reader].
func (e *Engine) CountGroups(ctx context.Context, from engine.From, by engine.Grouping) (engine.GroupTally, error) {
	tally := engine.GroupTally{Groups: make([]engine.GroupCount, by.Count+1)}
	var listed numberedIDs
	err := e.Skus.Each(ctx, e.Source, 0, func(sku uint32, name []byte) {
		if group := by.Of(sku); group != by.Others {
			listed.add(name, uint32(group))
		}
	})
	if err != nil || from.IsEmpty() {
		return tally, err
	}
	err = e.counting(ctx, from, func(s session) error {
		return s.sending(ctx, listed, func(groups Statement) error {
			visits := s.from(SQL("SELECT sku_code, user_id\n%s", s.source(from)))
			query := SQL(`SELECT coalesce(number, %d), count(DISTINCT user_id), count(DISTINCT sku_code), count(*)
				%s LEFT JOIN %s listed USING (sku_code)
				WHERE coalesce(number, %[1]d) != 0 GROUP BY 1`, by.Others, visits, s.idsAs("sku_code", groups))
			return s.Query(ctx, query, func(row Row) {
				tally.Groups[row.Int(0)] = engine.GroupCount{UV: row.Int(1), Skus: row.Int(2)}
				tally.RowsRead += row.Int(3)
			})
		})
	})
	return tally, err
}
