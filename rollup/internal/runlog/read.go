package runlog

import (
	"context"
	"iter"
	"slices"

	"rolltop/db"
	"rolltop/rollup/internal/catalog"
)

// Newest yields the log from its end. An error is the last thing that it yields.
func Newest(ctx context.Context, store *db.Store) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		// Most callers want one of the last few entries, so the first page is short.
		for before, atOnce := uint64(0), 8; ; atOnce = 256 {
			_, jobWasRunning := store.Job()
			page, err := store.Log(ctx, before, atOnce)
			if err != nil {
				yield(Entry{}, err)
			}
			if err != nil || len(page) == 0 {
				return
			}
			for _, stored := range page {
				if stored.Body != nil && len(stored.Body) == 0 { // it was pruned
					continue
				}
				entry, err := decode(store, stored, jobWasRunning)
				if !yield(entry, err) || err != nil {
					return
				}
			}
			before = page[len(page)-1].Seq
		}
	}
}

func decode(store *db.Store, stored db.Entry, jobWasRunning bool) (Entry, error) {
	entry := Entry{ID: ID(stored.Seq)}
	if stored.Body == nil {
		store.NoteDamage()
		entry.Outcome, entry.Summary = Failed, "this entry is damaged"
		return entry, nil
	}
	err := catalog.Unmarshal(stored.Body, &entry)
	if entry.Outcome == Running && !jobWasRunning {
		if _, running := store.Job(); !running {
			entry.markDead()
		}
	}
	return entry, err
}

// Find returns the latest entries that wanted accepts, newest first. A zero limit is all.
func Find(ctx context.Context, store *db.Store, limit int, wanted func(Entry) bool) (found []Entry, err error) {
	for entry, err := range Newest(ctx, store) {
		if err != nil {
			return nil, err
		}
		if wanted(entry) {
			found = append(found, entry)
		}
		if limit > 0 && len(found) == limit {
			break
		}
	}
	return found, nil
}

// IsFinishedRun reports whether an entry is of a `rolltop run` on that pipeline that has ended.
func (e Entry) IsFinishedRun(pipeline string) bool {
	return e.Pipeline == pipeline && e.Op == Run && e.Outcome != Running
}

// Unfinished returns the last entry, marked as dead, if its job never ended. The caller must hold the store.
func Unfinished(ctx context.Context, store *db.Store) ([]db.Entry, error) {
	last, err := store.Log(ctx, 0, 1)
	if err != nil || len(last) == 0 {
		return nil, err
	}
	entry := Entry{ID: ID(last[0].Seq)}
	if catalog.Unmarshal(last[0].Body, &entry) != nil || entry.Outcome != Running {
		return nil, nil
	}
	entry.markDead()
	marked, err := entry.Encode()
	return []db.Entry{marked}, err
}

// Prune returns the change that blanks a pipeline's entries from before a time, and cuts the log at the oldest
// entry that stays. The pipeline's last run stays whatever its age, since alerts go by it.
func Prune(ctx context.Context, store *db.Store, pipeline string, before catalog.Time) (change db.Change, pruned int, err error) {
	hasLastRun := false
	for entry, err := range Newest(ctx, store) {
		if err != nil {
			return db.Change{}, 0, err
		}
		isLastRun := !hasLastRun && entry.Pipeline == pipeline && entry.Op == Run
		hasLastRun = hasLastRun || isLastRun
		if entry.Started < before && entry.Concerns(pipeline) && !isLastRun {
			change.Entries = append(change.Entries, db.Entry{Seq: uint64(entry.ID)})
		} else {
			change.TrimLog = uint64(entry.ID)
		}
	}
	pruned = len(change.Entries)
	change.Entries = slices.DeleteFunc(change.Entries, func(e db.Entry) bool { return e.Seq < change.TrimLog })
	return change, pruned, nil
}

// LastFailure returns the pipeline's latest run that has ended, if that failed outright or died.
func LastFailure(ctx context.Context, store *db.Store, pipeline string) (*Entry, error) {
	last, err := Find(ctx, store, 1, func(e Entry) bool { return e.IsFinishedRun(pipeline) && e.Outcome != Cancelled })
	if len(last) == 0 || !last[0].Aborted && last[0].Outcome != Died {
		return nil, err
	}
	return &last[0], nil
}
