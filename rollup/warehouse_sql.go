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
	Step  ScriptStep `json:"step"`
	About string     `json:"about"`
	// Statements are run in turn, in one session.
	Statements []string `json:"statements"`
}

// ScriptStep names a Script.
type ScriptStep string

// The steps, in the order that [Pipeline.SQL] gives them. A day needs one of the two merges.
const (
	ScriptCreate    ScriptStep = "create"
	ScriptRollup    ScriptStep = "rollup"
	ScriptFullMerge ScriptStep = "merge-full"
	ScriptMerge     ScriptStep = "merge"
	ScriptRawUV     ScriptStep = "uv-raw"
	ScriptDailyUV   ScriptStep = "uv-1d"
	ScriptRollingUV ScriptStep = "uv-nd"
)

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
			{ScriptCreate, "the 1d and nd tables, once", []string{sql.Create(sql.Daily, sql.DailyColumns()), sql.Create(sql.Rolling, sql.RollingColumns())}},
			{ScriptRollup, "the 1d of " + day.String() + ", from its raw", []string{sql.Rollup(day)}},
			{ScriptFullMerge, "the nd of " + day.String() + ", from the 1d of " + days.String() + ": the first time, and after late data", []string{sql.FullMerge(day, each)}},
			{ScriptMerge, "the same nd from two partitions, if that of " + (day - 1).String() + " is built and current", sql.Merge(day, window, true)},
			{ScriptRawUV, "UV" + over + ", from raw", []string{sql.CountRaw(each)}},
			{ScriptDailyUV, "UV" + over + ", from 1d", []string{sql.CountDaily(statement.Pairs{Built: each})}},
			{ScriptRollingUV, "UV" + over + ", from nd", []string{sql.CountRolling(days)}},
		}, nil
	})
}
