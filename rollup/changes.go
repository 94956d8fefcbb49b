package rollup

import (
	"context"
	"time"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/health"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/logfile"
	"rolltop/rollup/internal/query"
	"rolltop/rollup/internal/restate"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// Moment is the end of a Run, or else a Time.
type Moment struct {
	Run  RunID
	Time time.Time
}

func (m Moment) internal() query.Moment { return query.Moment{Run: catalog.RunID(m.Run), Time: m.Time} }

// ChangesQuery asks what one Run changed, or for the net change Since a moment. With neither, it is the last run that changed a figure.
type ChangesQuery struct {
	Run   RunID
	Since Moment
	// Sku, when given, keeps that sku's figures.
	Sku string
	// Limit is the most rows to return; zero is all.
	Offset, Limit int
}

// Changes lists the published figures that later jobs moved, the largest move first. A figure is published once its nd is built,
// so a new day's first figures are no change.
type Changes struct {
	// Run is the one whose changes these are, or else Since is the run that they come after. Both are zero if nothing has ever changed.
	Run   RunID `json:"run,omitzero"`
	Since RunID `json:"since,omitzero"`
	// Values, Skus and Days are totals, whatever the offset and the limit.
	Values int64         `json:"values"`
	Skus   int           `json:"skus"`
	Days   int           `json:"days"`
	Rows   []MovedFigure `json:"rows"`
	// Shop holds the moves of the whole shop's UV, which are not among the Values.
	Shop []Move `json:"shop"`
	// Runs says why, for each run that changed a figure.
	Runs []RunCauses `json:"runs"`
}

// Move is one UV before and after.
type Move struct {
	Day    model.Day    `json:"day"`
	Window model.Window `json:"window"`
	Before int64        `json:"before"`
	After  int64        `json:"after"`
}

// MovedFigure is a row of [Changes].
type MovedFigure struct {
	Move
	Sku  string `json:"sku"`
	Name string `json:"name"`
}

// RunCauses says in words why a run changed figures.
type RunCauses struct {
	Run    RunID     `json:"run"`
	At     time.Time `json:"at"`
	Causes []string  `json:"causes"`
}

// Restatement is what one run did to one figure, with the causes that lie in that figure's window.
type Restatement struct {
	Move
	RunCauses
}

// Changes reads the record of changes, which is kept for as long as the runs' entries in the run log.
func (p *Pipeline) Changes(ctx context.Context, q ChangesQuery) (Changes, error) {
	return read(ctx, p, func(s *txn.State) (Changes, error) {
		found, err := query.ChangesOf(ctx, p.store.txn.DB, s, query.ChangesQuery{
			Run: catalog.RunID(q.Run), Since: q.Since.internal(), Sku: logfile.AsID(q.Sku), Offset: q.Offset, Limit: q.Limit,
		})
		if err != nil {
			return Changes{}, err
		}
		return Changes{
			Run: RunID(found.Run), Since: RunID(found.Since), Values: found.Values, Skus: found.Skus(), Days: found.Days(),
			Rows: lists.Map(found.Rows, func(m query.NamedMove) MovedFigure { return MovedFigure{publicMove(m.Move), m.Key, m.Name} }),
			Shop: lists.Map(found.Shop, func(m restate.ShopMove) Move { return Move{m.Day, m.Window, m.Before, m.After} }),
			Runs: lists.Map(found.Accounts, func(a restate.Account) RunCauses { return publicCauses(s, a) }),
		}, nil
	})
}

// Restatements lists each change to a sku's figures for one window, by day and then in order of run.
func (p *Pipeline) Restatements(ctx context.Context, q SkuQuery) ([]Restatement, error) {
	return read(ctx, p, func(s *txn.State) ([]Restatement, error) {
		moves, err := query.Restatements(ctx, s, query.Scope(q.Scope), logfile.AsID(q.Sku), q.Days)
		return lists.Map(moves, func(m restate.SkuMove) Restatement {
			return Restatement{publicMove(m.Move), publicCauses(s, m.Account)}
		}), err
	})
}

func publicMove(m restate.Move) Move { return Move{m.Day, m.Window, int64(m.Before), int64(m.After)} }

func publicCauses(s *txn.State, a restate.Account) RunCauses {
	if len(a.Causes) == 0 {
		a.Causes = []health.Staleness{{Kind: health.InputsChanged}}
	}
	return RunCauses{RunID(a.Run), a.At.In(s.View.Zone), lists.Map(a.Causes, func(c health.Staleness) string { return wording.Staleness(s.View, c) })}
}
