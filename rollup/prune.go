package rollup

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"rolltop/db"
	"rolltop/rollup/civil"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/embedded"
)

func (j *session) prune(ctx context.Context, job Job) error {
	keep := cmp.Or(job.Keep, Retention(j.Settings.Keep))
	if keep == (Retention{}) {
		return errorf(ErrInvalid, "say how many days to keep, as in `%s`", j.pipeline.command("prune", "--keep-raw", "45", "--keep-1d", "90"))
	}
	if err := j.despiteDamage(ctx, func() error { return j.dropOld(ctx, keep) }); err != nil {
		return err
	}
	if len(j.result.Notes) == 0 {
		j.note("nothing is old enough to prune")
	}
	j.summary = strings.Join(j.result.Notes, "; ")
	if last, needed := j.pruneBounds(); keep.Raw+keep.Daily > 0 && last-civil.Day(cmp.Or(keep.Raw, keep.Daily)) >= needed {
		j.note("days from %s on stay whatever their age, as the current window or an unfinished build needs them; 1d stays a window longer", max(needed, j.Calendar.First))
	}
	return nil
}

// pruneBounds returns the day that ages count back from, and the first day that must stay. Ages follow the data and
// not the clock, so a dead feed erases nothing; and only data that comes steadily, so nor does a misdated row.
func (s *state) pruneBounds() (last, needed civil.Day) {
	const week, mostMissing = 7, 3
	steady := func(day civil.Day) bool {
		return s.Raw(day).Arrived() && day < s.Today && s.Totals(civil.Window(week).Ending(day)).Missing <= mostMissing
	}
	for last = s.Calendar.Last; s.Calendar.Contains(last) && !steady(last); {
		last--
	}
	oldestWindow := last - 1 // a day's change and its expired visitors are read from the window before
	if merges := s.Merges(); len(merges) > 0 {
		oldestWindow = min(oldestWindow, merges[0])
	}
	return last, s.Settings.Window.Ending(oldestWindow).First
}

// reaper drops one kind of thing from the days that are old enough.
type reaper struct {
	what  string
	upTo  civil.Day
	days  []civil.Day
	bytes int64
}

func (r *reaper) drop(day civil.Day, gone *bool, objects ...*db.Object) {
	if day > r.upTo || *gone {
		return
	}
	*gone, r.days = true, append(r.days, day)
	for _, object := range objects {
		r.bytes, *object = r.bytes+object.Bytes, db.Object{}
	}
}

func (j *session) dropOld(ctx context.Context, keep Retention) error {
	j.review()
	last, needed := j.pruneBounds()
	newReaper := func(what string, age int) *reaper {
		if age == 0 {
			return &reaper{}
		}
		return &reaper{what: what, upTo: min(last-civil.Day(min(age, int(last))), needed-1)}
	}
	raw, daily, figures := newReaper("raw", keep.Raw), newReaper("1d", keep.Daily), newReaper("per-sku figures", keep.Figures)
	// Late data anywhere in the window must stay repairable, and the window's first nd reads a window further back.
	daily.upTo = min(daily.upTo, j.Settings.Window.Ending(j.Settings.Window.Ending(last).First).First-1)

	for _, delivery := range j.Deliveries {
		j.dropOldRaw(raw, delivery)
	}
	for day, record := range j.Days {
		if d := record.Daily; d != nil && record.DailyFailure == "" {
			daily.drop(day, &d.NoPairs, &d.Pairs)
			figures.drop(day, &d.NoFigures, &d.Figures)
		}
		if r := record.Rolling; r != nil {
			figures.drop(day, &r.NoFigures, &r.Figures)
		}
	}

	dropped := false
	for _, r := range []*reaper{raw, daily, figures} {
		if slices.Sort(r.days); len(r.days) > 0 {
			days := slices.Compact(r.days)
			j.note("%s of %s, %s, pruned: %s", r.what, counted(len(days), "day"), spanOf(days), humanize.Bytes(uint64(r.bytes)))
			j.Tick()
			dropped = true
		}
	}
	if dropped && !j.dry {
		forgotten, err := embedded.ForgetUnused(ctx, j.w, j.Catalog)
		if err != nil {
			return err
		}
		if forgotten > 0 {
			j.note("%s that nothing holds any more forgotten", counted(forgotten, "id"))
		}
	}
	if err := j.dropOldRuns(ctx, keep.Runs); err != nil {
		return err
	}
	return j.commit(ctx)
}

func (j *session) dropOldRaw(raw *reaper, delivery *catalog.Delivery) {
	for _, piece := range delivery.Pieces {
		if piece.Rows == 0 || j.Pending(piece.Day) { // unrolled rows are nowhere else
			continue
		}
		runs := make([]*db.Object, len(piece.Runs))
		for i := range runs {
			runs[i] = &piece.Runs[i]
		}
		if raw.drop(piece.Day, &piece.Pruned, runs...); piece.Pruned {
			piece.Runs, piece.Damaged = nil, false
		}
	}
	// Bad rows hold ids too.
	if n := len(delivery.Pieces); n > 0 && delivery.Pieces[n-1].Day <= raw.upTo && delivery.BadRows.ID != 0 {
		delivery.BadRows = db.Object{}
		j.Tick()
	}
}

// dropOldRuns has the job's last commit blank the pipeline's old entries, and cut the log at the oldest that stays.
func (j *session) dropOldRuns(ctx context.Context, age int) error {
	if age == 0 || j.isNew {
		return nil
	}
	cutoff := catalog.TimeOf(j.pipeline.store.Now().AddDate(0, 0, -age))
	var change db.Change
	err := j.pipeline.store.eachEntry(ctx, func(seq uint64, e logEntry) bool {
		if e.Started < cutoff && (e.Pipeline == j.pipeline.name || e.Pipeline == "") {
			change.Entries = append(change.Entries, db.Entry{Seq: seq})
		} else {
			change.TrimLog = seq
		}
		return true
	})
	if err != nil || len(change.Entries) == 0 {
		return err
	}
	j.note("%s pruned from the run log", counted(len(change.Entries), "run"))
	change.Entries = slices.DeleteFunc(change.Entries, func(e db.Entry) bool { return e.Seq < change.TrimLog })
	j.trimLog = change
	return nil
}
