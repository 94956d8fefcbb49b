package warehouse

import (
	"context"

	"rolltop/db"
	"rolltop/rollup/internal/codec/fingerprint"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/warehouse/spark"
	"rolltop/rollup/internal/warehouse/statement"
)

// Rollup implements [engine.Builder]. Raw may have moved since it was observed, and may even move back before
// the next look, so the result says what the rollup really read.
func (e *Engine) Rollup(ctx context.Context, w *db.Writer, raw engine.Raw) (engine.RolledUp, error) {
	built := engine.RolledUp{Daily: engine.Daily{Day: raw.Day, Unwritten: e.Dry}, Read: &engine.RawContent{}}
	var skus namedRows
	build := func(l link) error {
		if !e.Dry {
			if err := l.write(ctx, l.dailyTable(), l.sql.Writer().Rollup(raw.Day)); err != nil {
				return err
			}
		}
		err := l.Query(ctx, l.sql.DailyUsers(pairsOf(built.Daily), engine.MostHeaviest), func(row *spark.Row) {
			if user := row.Text(0); user == "" {
				built.Users = row.Int(1)
			} else {
				built.Heaviest = append(built.Heaviest, engine.Heavy{User: user, Rows: row.Int(1), Skus: row.Int(2)})
				built.HeaviestRows = max(built.HeaviestRows, row.Int(1))
			}
		})
		if err != nil {
			return err
		}
		return l.Query(ctx, l.sql.DailyFigures(pairsOf(built.Daily)), func(row *spark.Row) {
			sku, uv, pv := row.Text(0), row.Int(1), row.Int(2)
			skus.add(sku, uv, pv)
			built.Rows, built.Fingerprint = built.Rows+uv, addFingerprint(built.Fingerprint, row.Int(3))
			built.Read.Rows, built.Read.Fingerprint = built.Read.Rows+pv, addFingerprint(built.Read.Fingerprint, row.Int(4))
		})
	}
	err := e.connected(ctx, func(l link) error { return e.excluding(ctx, l, build) })
	if err != nil {
		return built, err
	}
	built.Figures, err = e.store(ctx, w, skus)
	built.Skus = e.Skus
	return built, err
}

func pairsOf(dailies ...engine.Daily) (pairs statement.Pairs) {
	for _, daily := range dailies {
		if daily.Unwritten {
			pairs.Unwritten = append(pairs.Unwritten, daily.Day)
		} else {
			pairs.Built = append(pairs.Built, daily.Day)
		}
	}
	return pairs
}

func addFingerprint(sum fingerprint.Sum, term int64) fingerprint.Sum {
	return (sum + fingerprint.Sum(term)) % statement.FingerprintModulus
}

// Merge implements [engine.Builder], for a span of one day: each nd is a partition that others may read.
func (e *Engine) Merge(ctx context.Context, w *db.Writer, spec engine.Merge) (engine.Merged, error) {
	day, dailies := spec.Days.First, daysOf(spec.Dailies)
	rolling := engine.MergedDay{Windows: make([]engine.MergedWindow, len(spec.Windows))}
	skus := make([]namedRows, len(spec.Windows))
	err := e.reading(ctx, spec.Dailies, spec.Previous, func(l link) error {
		statements := []string{l.sql.Writer().FullMerge(day, dailies)}
		if spec.Previous != nil {
			statements = l.sql.Writer().Merge(day, spec.Longest(), len(dailies) > 0)
		}
		if len(dailies) == 0 { // the statement names the 1d table even so
			if err := l.write(ctx, l.dailyTable()); err != nil {
				return err
			}
		}
		if err := l.write(ctx, l.rollingTable(), statements...); err != nil {
			return err
		}
		return l.Query(ctx, l.sql.RollingFigures(day, spec.Windows, spec.Previous != nil, dailies), func(row *spark.Row) {
			sku := row.Text(0)
			for i := range spec.Windows {
				if sku == "" {
					rolling.Windows[i].ShopUV = row.Int(1 + 2*i)
				} else {
					skus[i].add(sku, row.Int(1+2*i), row.Int(2+2*i))
				}
			}
		})
	})
	for _, row := range skus[len(skus)-1].rows {
		rolling.Rows += int64(row.UV)
	}
	// The longest window goes first, as it has all the others' skus.
	for i := len(skus) - 1; i >= 0 && err == nil; i-- {
		rolling.Windows[i].Figures, err = e.store(ctx, w, skus[i])
	}
	return engine.Merged{Days: []engine.MergedDay{rolling}, HasPairs: true, Skus: e.Skus}, err
}
