package rollup

import (
	"cmp"
	"context"
	"slices"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/warehouse"
	"rolltop/rollup/internal/warehouse/statement"
)

// Script is the Spark SQL for one step of a day.
type Script struct {
	// Step is create, rollup, merge-full, merge, uv-raw, uv-1d or uv-nd.
	Step  string `json:"step"`
	About string `json:"about"`
	// Statements are run in turn, in one session.
	Statements []string `json:"statements"`
}

// SQL returns the statements that a warehouse pipeline runs for a day, which need not have arrived. It asks no server,
// and an embedded pipeline gets them for the default tables. A job leaves out the days that it knows to have no rows.
func (p *Pipeline) SQL(ctx context.Context, day civil.Day) ([]Script, error) {
	return query(ctx, p, func(s *state) ([]Script, error) {
		sql, err := warehouse.SchemaOf(s.Settings, s.Owner)
		if err != nil {
			return nil, errorf(ErrInvalid, "%w", err)
		}
		window := s.Settings.Window
		days := window.Ending(day)
		if w := s.Settings.Warehouse; w != nil {
			days.First = max(days.First, w.FirstDay)
		}
		if window == civil.AllTime {
			days.First = max(days.First, min(day, cmp.Or(s.Calendar.First, days.First)))
		}
		if days.Len() == 0 {
			return nil, errorf(ErrInvalid, "sql needs a day that is not before the pipeline's --first-day")
		}
		each, over := slices.Collect(days.All()), " over "+days.String()
		return []Script{
			{"create", "the 1d and nd tables, once", []string{sql.Create(sql.Daily, sql.DailyColumns()), sql.Create(sql.Rolling, sql.RollingColumns())}},
			{"rollup", "the 1d of " + day.String() + ", from its raw", []string{sql.Rollup(day)}},
			{"merge-full", "the nd of " + day.String() + ", from the 1d of " + days.String() + ": the first time, and after late data", []string{sql.FullMerge(day, each)}},
			{"merge", "the same nd from two partitions, if that of " + (day - 1).String() + " is built and current", sql.Merge(day, window, true)},
			{"uv-raw", "UV" + over + ", from raw", []string{sql.CountRaw(each)}},
			{"uv-1d", "UV" + over + ", from 1d", []string{sql.CountDaily(statement.Pairs{Built: each})}},
			{"uv-nd", "UV" + over + ", from nd", []string{sql.CountRolling(days)}},
		}, nil
	})
}
