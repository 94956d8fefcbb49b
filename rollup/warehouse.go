package rollup

import (
	"context"
	"errors"

	"rolltop/db"
	"rolltop/rollup/civil"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/warehouse"
)

// warehouse returns the engine for a reader, which a job may overtake.
func (s *state) warehouse() *warehouse.Engine {
	if s.remote == nil {
		p := s.pipeline
		s.remote = &warehouse.Engine{Source: s.source, View: s.View, Command: p.command, Latest: func(ctx context.Context) (*catalog.Catalog, error) {
			snapshot, err := p.store.db.Read(ctx, p.name)
			if err != nil {
				return nil, err
			}
			return p.decode(snapshot)
		}}
	}
	return s.remote
}

func (j *session) engine() engine.Engine {
	switch {
	case j.Settings.Warehouse == nil:
		return j.state.engine()
	case j.dry:
		return j.warehouse()
	}
	return overwriter{j.warehouse(), j}
}

func (j *session) warehouse() *warehouse.Engine {
	e := j.state.warehouse()
	if e.Dry = j.dry; !j.dry {
		e.Latest = nil
	}
	return e
}

// overwriter commits a partition as failed before the warehouse touches it. However the job then ends,
// nothing reads the partition's pairs until a later commit describes them. Its old figures are in the store, and stay.
type overwriter struct {
	*warehouse.Engine
	job *session
}

const unfinished = "its rebuild has not finished"

func (o overwriter) Rollup(ctx context.Context, w *db.Writer, day civil.Day) (catalog.Daily, error) {
	o.job.losePairs(warehouse.Partition{Day: day}, unfinished)
	if err := o.job.commit(ctx); err != nil {
		return catalog.Daily{}, err
	}
	return o.Engine.Rollup(ctx, w, day)
}

func (o overwriter) Merge(ctx context.Context, w *db.Writer, span catalog.Span, fromPrevious bool) ([]catalog.Rolling, error) {
	o.job.losePairs(warehouse.Partition{Day: span.Days.First, Rolling: true}, unfinished)
	if err := o.job.commit(ctx); err != nil {
		return nil, err
	}
	built, err := o.Engine.Merge(ctx, w, span, fromPrevious)
	if found := altered(err); found != nil {
		for _, input := range found.Partitions {
			o.job.losePairs(input, "its rows were changed in the warehouse")
		}
	}
	return built, err
}

// losePairs records that a partition cannot be read. Without a failure it counts as pruned.
func (j *session) losePairs(p warehouse.Partition, failure string) {
	switch record := j.Day(p.Day); {
	case p.Rolling && record.Rolling != nil:
		record.Rolling.HasPairs, record.RollingFailure = false, failure
	case !p.Rolling && record.Daily != nil:
		record.Daily.NoPairs, record.DailyFailure = true, failure
	default:
		return
	}
	j.Tick()
}

func altered(err error) (found *warehouse.AlteredError) {
	errors.As(err, &found)
	return found
}

// withDetail adds, for the run log, the statement and the Java stack behind an error's one line.
func withDetail(err error) string {
	var detailed interface{ Detail() string }
	if errors.As(err, &detailed) {
		return err.Error() + "\n\n" + detailed.Detail()
	}
	return err.Error()
}

// inWarehouse does a job's work for a warehouse pipeline, with what must come before and after it there.
func (j *session) inWarehouse(ctx context.Context, job Job, work func() error) error {
	raw := j.Settings.Warehouse.RawTable
	switch {
	case len(job.Paths) > 0 || job.Op == OpRetract || job.Op == OpRestore:
		return errorf(ErrInvalid, "pipeline %s reads %s in a warehouse, so it takes no files and has no deliveries; load or rewrite that table's partitions, and then do `%s`",
			j.pipeline.name, raw, j.pipeline.command("run"))
	case job.Keep.Raw > 0:
		return errorf(ErrInvalid, "--keep-raw makes no sense here, as rolltop never changes %s; the warehouse's own retention may drop its oldest partitions", raw)
	}
	if job.Op == OpRun || job.Op == OpRollup {
		if err := j.despiteDamage(ctx, func() error { return j.lookAgain(ctx, false) }); err != nil {
			return err
		}
	}
	err := work()
	if job.Op == OpRun && altered(err) != nil { // what was altered is now marked for building
		j.note("%s", altered(err).Finding)
		err = work()
	}
	if err != nil || j.dry || job.Op != OpRun && job.Op != OpRollup && job.Op != OpMerge && job.Op != OpPrune {
		return err
	}
	return j.sweep(ctx)
}

// sweep drops from the tables what the catalog has let go of: pruned partitions, and the 1d of a day that lost its rows.
func (j *session) sweep(ctx context.Context) error {
	j.review()
	j.dropSparePairs(0)
	emptied := j.Select(j.Calendar, func(day civil.Day) bool { return j.Raw(day).Rows == 0 && j.View.Record(day).Daily != nil })
	for _, day := range emptied {
		j.losePairs(warehouse.Partition{Day: day}, "")
	}
	var unwanted []warehouse.Partition
	for day, record := range j.Days {
		if record.Daily != nil && record.Daily.NoPairs && record.DailyFailure == "" {
			unwanted = append(unwanted, warehouse.Partition{Day: day})
		}
		if record.Rolling != nil && !record.Rolling.HasPairs && record.RollingFailure == "" {
			unwanted = append(unwanted, warehouse.Partition{Day: day, Rolling: true})
		}
	}
	if err := j.commit(ctx); err != nil || len(unwanted) == 0 {
		return err
	}
	dropped, err := j.warehouse().Drop(ctx, unwanted)
	if err != nil {
		return err
	}
	if dropped > 0 {
		j.note("%s of 1d and nd dropped from the warehouse", counted(dropped, "partition"))
	}
	for _, day := range emptied {
		j.Days[day].Daily = nil
		j.Tick()
	}
	return nil
}
