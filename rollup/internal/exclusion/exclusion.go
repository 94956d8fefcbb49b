package exclusion

import (
	"cmp"
	"context"
	"math"
	"slices"

	"rolltop/db"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/codec"
	"rolltop/rollup/internal/require"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// Request says whom to exclude. Its ways of naming users add up.
type Request struct {
	Users, Globs []string
	// SpikeSku and SpikeDay name the users who were seen on that sku on that day, in the pipeline Within, and nowhere else in any pipeline.
	SpikeSku string
	SpikeDay model.Day
	Within   string
	Note     string
	// Confirmed lets a glob take out most of a pipeline's users.
	Confirmed bool
}

// Add makes an exclusion, and applies it to every pipeline.
func Add(ctx context.Context, tx *txn.Tx, r Request) error {
	pipelines, err := tx.EveryPipeline(ctx)
	if err != nil {
		return err
	}
	e := catalog.Exclusion{Globs: r.Globs, SpikeSku: r.SpikeSku, SpikeDay: r.SpikeDay, Note: r.Note, Made: tx.Signature()}
	if e.Count, err = countMatches(ctx, pipelines, r); err != nil {
		return err
	}
	spike, err := usersOfSpike(ctx, tx, r)
	if err != nil {
		return err
	}
	var names codec.NameTable
	for _, user := range slices.Concat(r.Users, spike) {
		names.Add([]byte(user))
	}
	if _, err := e.Users.Resolve(ctx, tx.Writer, &names); err != nil {
		return err
	}
	e.Count += int64(names.Len())
	id := catalog.ExclusionID(len(tx.Shared.Exclusions) + 1)
	tx.Shared.Apply(catalog.SetExclusion{ID: id, Exclusion: e})
	return applyToAll(ctx, tx, pipelines, id, r.Note)
}

// countMatches returns the most users that the globs match in any one pipeline.
func countMatches(ctx context.Context, pipelines []*txn.Pipeline, r Request) (most int64, err error) {
	if _, err := model.GlobPatterns(r.Globs); err != nil {
		return 0, err
	}
	for _, p := range pipelines {
		matched, all, err := matchesIn(ctx, p, r)
		if err != nil {
			return 0, err
		}
		if most = max(most, matched); 2*matched <= all || r.Confirmed {
			continue
		}
		refusal := wording.GlobTakesMost(p.Name, matched, all)
		if !p.Tx.Dry {
			return 0, refusal
		}
		p.Tx.Journal.Note(refusal.Error())
	}
	return most, nil
}

func matchesIn(ctx context.Context, p *txn.Pipeline, r Request) (matched, all int64, err error) {
	if p.Catalog().Settings.Warehouse != nil {
		return matchesInWarehouse(ctx, p, r)
	}
	users := p.Catalog().Users
	set, err := match(ctx, p.Tx.Writer, users, 0, &catalog.Exclusion{Globs: r.Globs})
	if err != nil {
		return 0, 0, err
	}
	return int64(set.Len()), int64(users.Len()), nil
}

func usersOfSpike(ctx context.Context, tx *txn.Tx, r Request) ([]string, error) {
	if r.SpikeSku == "" {
		return nil, nil
	}
	p, err := tx.Pipeline(ctx, r.Within)
	if err != nil {
		return nil, err
	}
	s := p.State()
	v, day := s.View, model.Only(r.SpikeDay)
	// A day that is not rolled up could hide where else a visitor was seen.
	if pending := v.Select(v.Calendar, v.Pending); len(pending) > 0 {
		return nil, wording.SpikeNeedsRun(p.Shell, pending)
	}
	if err := cmp.Or(require.InCalendar(s, day), require.Daily(s, day)); err != nil {
		return nil, err
	}
	var users []string
	if v.HasPairs(r.SpikeDay) {
		within := v.CurrentDailySpecs(v.Calendar)
		users, err = s.Engine.OneOffs(ctx, r.SpikeSku, r.SpikeDay, within)
	}
	if err == nil {
		users, err = UnseenByOthers(ctx, p, users, r.SpikeSku, r.SpikeDay, model.AllTime.Ending(math.MaxInt32))
	}
	if err == nil && len(users) == 0 {
		err = wording.NoSpike(p.Shell, r.SpikeSku, r.SpikeDay)
	}
	return users, err
}

// Undo puts an exclusion's users back, apart from those whom another covers.
func Undo(ctx context.Context, tx *txn.Tx, id catalog.ExclusionID, note string) error {
	stored := tx.Shared.Exclusion(id)
	if stored == nil {
		return wording.NoExclusion(tx.Store.Shell, id)
	}
	if !stored.IsActive() {
		tx.Journal.Note(wording.AlreadyUndone(id))
		return nil
	}
	pipelines, err := tx.EveryPipeline(ctx)
	if err != nil {
		return err
	}
	undone := *stored
	undone.Users, undone.Undone = codec.Dictionary{}, tx.Signature()
	tx.Shared.Apply(catalog.SetExclusion{ID: id, Exclusion: undone})
	return applyToAll(ctx, tx, pipelines, id, note)
}

func applyToAll(ctx context.Context, tx *txn.Tx, pipelines []*txn.Pipeline, id catalog.ExclusionID, note string) error {
	e, journal := tx.Shared.Exclusion(id), tx.Journal
	journal.Summary = wording.ExclusionMade(id, e)
	journal.Note(journal.Summary)
	moved, uncertain := 0, false
	for i, p := range pipelines {
		tx.Report(txn.Progress{Op: tx.Op(), Done: int64(i), Total: int64(len(pipelines))})
		if p.Catalog().Settings.Warehouse != nil {
			if applyInWarehouse(p, id) {
				moved++
			}
			continue
		}
		done, err := apply(ctx, p, id)
		if err != nil {
			return err
		}
		if len(done.days) > 0 {
			moved++
			journal.Touch(done.days...)
			journal.Note(wording.ExclusionMoves(p.Shell, e, done.rows, done.days))
		}
		if len(done.unapplied) > 0 {
			uncertain = true
			journal.Note(wording.CannotRecount(p.Name, done.unapplied))
		}
	}
	if moved == 0 && !uncertain && e.IsActive() {
		journal.Note(wording.NobodyToExclude)
	}
	if note != "" {
		journal.Note(wording.OperatorsNote(note))
	}
	return nil
}

// FirstUsers returns a few of those whom an exclusion lists.
func FirstUsers(ctx context.Context, source db.Source, e *catalog.Exclusion, most int) (users []string, err error) {
	first := codec.Dictionary{Segments: e.Users.Segments[:min(1, len(e.Users.Segments))]}
	err = first.Each(ctx, source, 0, func(_ uint32, name []byte) {
		if len(users) < most {
			users = append(users, string(name))
		}
	})
	return users, err
}
