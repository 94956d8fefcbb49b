package rollup

import (
	"cmp"
	"context"

	"rolltop/rollup/internal/engines"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/model"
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
// A watched pipeline gets the queries that give what its partitions should hold.
func (p *Pipeline) SQL(ctx context.Context, day model.Day) ([]Script, error) {
	return read(ctx, p, func(s *txn.State) ([]Script, error) {
		v := s.View
		if v.Settings.IsWatched() {
			return rightSQL(v, day, []model.Day{day})
		}
		sql, err := engines.Target(v.Settings, v.Owner).Schema()
		if err != nil {
			return nil, model.Invalidf("%w", err)
		}
		shared, err := s.Shared()
		if err != nil {
			return nil, err
		}
		exclusions, err := engines.Exclusions(shared)
		if err != nil {
			return nil, err
		}
		window := v.Settings.Longest()
		days := window.Ending(day)
		days.First = max(days.First, v.Settings.FirstDay)
		if window == model.AllTime {
			days.First = max(days.First, min(day, cmp.Or(v.Calendar.First, days.First)))
		}
		if days.Len() == 0 {
			return nil, model.Invalidf("sql needs a day that is not before the pipeline's --first-day")
		}
		all, err := sql.Scripts(ctx, s.Source, exclusions, days, window)
		if err != nil {
			return nil, err
		}
		over, nd := " over "+days.String(), "the nd of "+day.String()+", from the 1d of "+days.String()
		return []Script{
			{ScriptCreate, "the 1d and nd tables, once", all.Create},
			{ScriptRollup, "the 1d of " + day.String() + ", from its raw", all.Rollup},
			{ScriptFullMerge, nd + ": the first time, and after late data", all.FullMerge},
			{ScriptMerge, "the same nd from two partitions, if that of " + (day - 1).String() + " is built and current", all.Merge},
			{ScriptRawUV, "UV" + over + ", from raw", all.RawUV},
			{ScriptDailyUV, "UV" + over + ", from 1d", all.DailyUV},
			{ScriptRollingUV, "UV" + over + ", from nd", all.RollingUV},
		}, nil
	})
}
