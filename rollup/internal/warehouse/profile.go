package warehouse

import (
	"context"
	"slices"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/warehouse/spark"
	"rolltop/rollup/internal/warehouse/statement"
)

// Profiles implements [engine.Reader].
func (e *Engine) Profiles(ctx context.Context, q engine.ProfileQuery) ([]engine.Profile, error) {
	profiles := make([]engine.Profile, len(q.Skus))
	var skus statement.NumberedIDs
	for i, sku := range q.Skus {
		skus.Add([]byte(sku), uint32(i))
	}
	err := e.readDailies(ctx, q.Dailies, func(l link, days []civil.Day) error {
		return l.Query(ctx, l.sql.Profiles(skus.Inline(), pairsOf(q.Dailies...), q.Day, q.Window), func(row *spark.Row) {
			count := func(column int) uint32 { return uint32(row.Int(column)) }
			if i, day := row.Int(0), l.dayOf(row.Text(1)); slices.Contains(days, day) {
				profiles[i] = append(profiles[i], engine.ProfileDay{
					Day: day, Users: count(2), Visits: row.Int(3), Entered: count(4), Leaving: count(5), Last: count(6), Only: count(7),
				})
			}
		})
	})
	return profiles, err
}
