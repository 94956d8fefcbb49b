package query

import (
	"context"
	"time"

	"rolltop/db"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/restate"
	"rolltop/rollup/internal/runlog"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// Moment is the end of a run, or else a time.
type Moment struct {
	Run  catalog.RunID
	Time time.Time
}

// IsZero reports whether neither is given.
func (m Moment) IsZero() bool { return m.Run == 0 && m.Time.IsZero() }

// runAt returns the last run that had ended at a moment, which must lie within the pipeline's record of changes.
func runAt(ctx context.Context, store *db.Store, s *txn.State, m Moment) (runlog.Entry, error) {
	oldest := s.View.RecordedAfter
	for entry, err := range runlog.Newest(ctx, store) {
		switch {
		case err != nil:
			return entry, err
		case entry.ID < m.Run:
			return entry, wording.NoRun(s.Shell, m.Run)
		case entry.ID < s.View.RecordedAfter:
			return entry, wording.BeforeTheRecord(s.Shell, oldest)
		case entry.ID == m.Run, m.Run == 0 && entry.Outcome != runlog.Running && !entry.Ended().After(m.Time):
			return entry, nil
		}
		oldest = entry.ID
	}
	return runlog.Entry{}, wording.BeforeTheRecord(s.Shell, oldest)
}

// ChangesQuery asks what one run changed or, with Since, the net change after a moment. With neither, it is the last run that changed any figure.
type ChangesQuery struct {
	Run           catalog.RunID
	Since         Moment
	Sku           string
	Offset, Limit int
}

// Changes lists published figures that moved: the largest move first, then the latest day and the shortest window.
type Changes struct {
	// Run is the one whose changes these are, or else Since is the one that they come after.
	Run, Since catalog.RunID
	*restate.Net
	Accounts []restate.Account
	Rows     []NamedMove
}

// NamedMove is a row of [Changes].
type NamedMove struct {
	restate.Move
	Key, Name string
}

// ChangesOf reads the record of changes. The store is that of the state.
func ChangesOf(ctx context.Context, store *db.Store, s *txn.State, q ChangesQuery) (found Changes, err error) {
	if q.Limit < 0 || q.Offset < 0 || q.Run != 0 && !q.Since.IsZero() {
		return found, model.Invalidf("changes takes either --run or --since, and no negative limit or offset")
	}
	var sku uint32
	if q.Sku != "" {
		if sku, err = knownSku(ctx, s, q.Sku); err != nil {
			return found, err
		}
	}
	if found.Run, found.Since, err = runsOf(ctx, store, s, q); err != nil {
		return found, err
	}
	after, upTo := found.Since, restate.Present
	if found.Since == 0 {
		after, upTo = max(found.Run, 1)-1, found.Run
	}
	record, err := restate.Read(ctx, s, after, upTo)
	if err != nil {
		return found, err
	}
	wanted := 0
	if q.Limit > 0 {
		wanted = max(0, q.Offset+q.Limit) // a sum that overflows is as good as all
	}
	if found.Net, err = record.Net(ctx, sku, wanted); err != nil {
		return found, err
	}
	found.Accounts = record.Accounts()
	found.Rows, err = largestMoves(ctx, s, found.Moves, q)
	return found, err
}

func runsOf(ctx context.Context, store *db.Store, s *txn.State, q ChangesQuery) (run, since catalog.RunID, err error) {
	if !q.Since.IsZero() {
		entry, err := runAt(ctx, store, s, q.Since)
		return 0, entry.ID, err
	}
	if q.Run == 0 {
		run, err = restate.LastRun(ctx, s)
		return run, 0, err
	}
	switch entry, err := runAt(ctx, store, s, Moment{Run: q.Run}); {
	case err != nil:
		return 0, 0, err
	case !entry.Concerns(s.Shell.Pipeline):
		return 0, 0, wording.RunOfAnother(s.Shell, q.Run, entry.Pipeline)
	case q.Run == s.View.RecordedAfter:
		return 0, 0, wording.BeforeTheRecord(s.Shell, q.Run)
	}
	return q.Run, 0, nil
}

func largestMoves(ctx context.Context, s *txn.State, moves []restate.Move, q ChangesQuery) ([]NamedMove, error) {
	page, err := engine.RankList{
		Len: len(moves),
		Score: func(i int) uint64 {
			m := &moves[i]
			return uint64(max(m.Before, m.After)-min(m.Before, m.After))<<32 | uint64(m.Day)<<9 | uint64(^uint32(m.Window)&511)
		},
		ID:    func(i int) uint32 { return moves[i].Sku },
		Names: s.SkuNames,
	}.Page(ctx, q.Offset, q.Limit)
	if err != nil {
		return nil, err
	}
	names, err := Names(ctx, s, lists.Map(page, func(item engine.RankItem) string { return item.Name })...)
	rows := make([]NamedMove, len(names))
	for i, name := range names {
		rows[i] = NamedMove{moves[page[i].Index], page[i].Name, name}
	}
	return rows, err
}

// Restatements lists each change to a sku's figures for one window, on some days up to the scope's, or with zero on all.
func Restatements(ctx context.Context, s *txn.State, scope Scope, name string, lastDays int) ([]restate.SkuMove, error) {
	scope, err := resolve(s, scope)
	if err != nil {
		return nil, err
	}
	sku, err := knownSku(ctx, s, name)
	if err != nil {
		return nil, err
	}
	days := model.Range{First: s.View.Calendar.First, Last: scope.Day}
	if lastDays > 0 && lastDays < days.Len() {
		days.First = days.Last - model.Day(lastDays-1)
	}
	record, err := restate.Read(ctx, s, 0, restate.Present)
	if err != nil {
		return nil, err
	}
	return record.MovesOf(ctx, sku, scope.Window, days)
}
