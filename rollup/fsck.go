package rollup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"rolltop/db"
	"rolltop/rollup/civil"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/dict"
)

// Fault is one damaged thing in a store.
type Fault struct {
	// Pipeline is empty for a fault of the file as a whole.
	Pipeline string `json:"pipeline"`
	What     string `json:"what"`
	Fix      string `json:"fix"`
	// Delivery is the one to send again, if any.
	Delivery DeliveryID `json:"delivery,omitzero"`
}

// Checkup is the outcome of reading a whole store.
type Checkup struct {
	Whole  bool    `json:"whole"`
	Bytes  int64   `json:"bytes_checked"`
	Faults []Fault `json:"faults"`
}

// Check reads every checksum in the store and changes nothing in it. If it finds damage, the next job mends what it can.
func (s *Store) Check(ctx context.Context) (Checkup, error) {
	return consistently(ctx, s, "", func(snapshot db.Snapshot) (Checkup, error) {
		found, err := s.inspect(ctx, s.db.Draft())
		if err != nil {
			return Checkup{}, err
		}
		if found.fresh {
			if latest, err := s.db.Read(ctx, ""); err != nil || latest.Generation != snapshot.Generation {
				return Checkup{}, errors.Join(db.ErrDamaged, err) // a job may only have replaced it
			}
			s.db.NoteDamage()
		}
		return Checkup{Whole: len(found.faults) == 0, Bytes: found.bytes, Faults: orEmpty(found.faults)}, nil
	})
}

// salvage replaces the file with what is whole in it, and marks what is not for rebuilding or sending again.
func (s *Store) salvage(ctx context.Context, w *db.Writer) (faults []Fault, err error) {
	nothingToDo := errors.New("whole")
	err = w.Salvage(ctx, func(draft *db.Writer) ([]db.Record, error) {
		found, err := s.inspect(ctx, draft)
		switch {
		case err != nil:
			return nil, err
		case found.beyondRepair != nil:
			return nil, errorf(ErrDamaged, "%s is damaged: %s; %s", s.Path(), found.beyondRepair.What, found.beyondRepair.Fix)
		case !found.fresh:
			return nil, nothingToDo
		}
		faults = found.faults
		return found.records, nil
	})
	if errors.Is(err, nothingToDo) {
		w.ForgetDamage()
		return nil, nil
	}
	return faults, err
}

// findings is what an inspection of the whole store found.
type findings struct {
	faults []Fault
	bytes  int64
	// fresh means that the file still holds damage, rather than only marks of what was lost to it.
	fresh bool
	// records are the pipelines without their damaged objects.
	records      []db.Record
	beyondRepair *Fault
}

const restoreAdvice = "restore the store from a backup, or move it away and ingest the logs again"

func (s *Store) inspect(ctx context.Context, draft *db.Writer) (*findings, error) {
	frame, err := s.db.CheckFrame(ctx)
	if err != nil {
		return nil, err
	}
	found := &findings{fresh: len(frame) > 0}
	for _, fault := range frame {
		found.faults = append(found.faults, Fault{What: fault, Fix: s.command("run")})
	}
	names, err := s.Pipelines(ctx)
	for i := 0; i < len(names) && err == nil; i++ {
		err = (&inspection{findings: found, pipeline: s.Pipeline(names[i])}).run(ctx, draft)
	}
	return found, err
}

// inspection takes the damaged objects out of one pipeline's catalog.
type inspection struct {
	*findings
	pipeline *Pipeline
	catalog  *catalog.Catalog
	damaged  map[uint64]error
}

func (in *inspection) run(ctx context.Context, draft *db.Writer) error {
	store := in.pipeline.store.db
	snapshot, err := store.Read(ctx, in.pipeline.name)
	if err == nil {
		in.catalog, err = in.pipeline.decode(snapshot)
	}
	if errors.Is(err, db.ErrDamaged) {
		in.hopeless("both copies of the catalog of " + in.pipeline.name)
		return nil
	}
	if err != nil {
		return err
	}
	c := in.catalog
	for _, object := range c.Objects() {
		in.bytes += object.Bytes
	}
	if in.damaged, err = store.CheckObjects(ctx, c.Objects()); err != nil {
		return err
	}
	if err := errors.Join(in.mendDictionary(ctx, draft, "sku", &c.Skus), in.mendDictionary(ctx, draft, "user", &c.Users)); err != nil {
		return err
	}
	for i, delivery := range c.Deliveries {
		in.markDelivery(DeliveryID(i+1), delivery)
	}
	for _, day := range slices.Sorted(maps.Keys(c.Days)) {
		in.markDay(day, c.Days[day])
	}
	if len(in.damaged) == 0 {
		return nil
	}
	c.Tick()
	record, err := c.Encode(in.pipeline.name)
	in.fresh, in.records = true, append(in.records, record)
	return err
}

func (in *inspection) isDamaged(object db.Object) bool { return in.damaged[object.ID] != nil }

func (in *inspection) mendable(what string) {
	in.faults = append(in.faults, Fault{Pipeline: in.pipeline.name, What: what, Fix: in.pipeline.command("run")})
}

func (in *inspection) hopeless(what string) {
	in.beyondRepair = &Fault{Pipeline: in.pipeline.name, What: what, Fix: restoreAdvice}
	in.faults, in.fresh = append(in.faults, *in.beyondRepair), true
}

func (in *inspection) mendDictionary(ctx context.Context, draft *db.Writer, kind string, d *dict.Dictionary) error {
	if !slices.ContainsFunc(d.Objects(), in.isDamaged) {
		return nil
	}
	switch err := d.Mend(ctx, draft, in.isDamaged); {
	case errors.Is(err, db.ErrDamaged):
		in.hopeless("both copies of the " + kind + " dictionary of " + in.pipeline.name)
	case err != nil:
		return err
	default:
		in.mendable("one copy of the " + kind + " dictionary")
	}
	return nil
}

func (in *inspection) markDelivery(id DeliveryID, delivery *catalog.Delivery) {
	var days []civil.Day
	for _, piece := range delivery.Pieces {
		fresh := slices.ContainsFunc(piece.Runs, in.isDamaged)
		if fresh {
			piece.Runs, piece.Damaged = nil, true
		}
		if fresh || piece.Damaged && delivery.Counts(piece) {
			days = append(days, piece.Day)
		}
	}
	if len(days) > 0 {
		in.faults = append(in.faults, Fault{
			Pipeline: in.pipeline.name, Delivery: id,
			What: fmt.Sprintf("raw %s of delivery %d (%s), which must be sent again", listDays(days), id, delivery.Path),
			Fix:  in.pipeline.resendCommand(delivery),
		})
	}
	if in.isDamaged(delivery.BadRows) {
		delivery.BadRows = db.Object{}
		in.mendable(fmt.Sprintf("the bad rows that were kept from delivery %d", id))
	}
}

const foundDamaged = "it was found damaged"

func (in *inspection) markDay(day civil.Day, record *catalog.Day) {
	lose := func(object *db.Object, gone *bool) bool {
		if !in.isDamaged(*object) {
			return false
		}
		*object, *gone = db.Object{}, true
		return true
	}
	if d := record.Daily; d != nil {
		if pairs, figures := lose(&d.Pairs, &d.NoPairs), lose(&d.Figures, &d.NoFigures); pairs || figures {
			record.DailyFailure = foundDamaged
			in.mendable("1d " + day.String())
		}
	}
	if r := record.Rolling; r != nil {
		var noPairs bool
		if pairs, figures := lose(&r.Pairs, &noPairs), lose(&r.Figures, &r.NoFigures); pairs || figures {
			r.HasPairs, record.RollingFailure = r.HasPairs && !noPairs, foundDamaged
			in.mendable("nd " + day.String())
		}
	}
}

// patrol has a run with nothing else to do check what the latest window rests on.
func (j *session) patrol(ctx context.Context) error {
	const mostDays = 31
	objects := append(j.Skus.Objects(), j.Users.Objects()...)
	for day := range j.Window(j.Calendar.Last, mostDays).All() {
		record := j.Record(day)
		objects = append(append(objects, record.Objects()...), j.Raw(day).Runs()...)
	}
	return readThrough(ctx, j.w, objects)
}

// readThrough fails if any block of the objects is damaged.
func readThrough(ctx context.Context, source db.Source, objects []db.Object) error {
	reader, err := source.Open(ctx, db.AllKeys, objects...)
	if err != nil {
		return err
	}
	defer func() { _ = reader.Close() }()
	var buffer []byte
	for _, object := range objects {
		for _, block := range reader.Blocks(object) {
			if buffer, err = reader.Read(block, buffer); err != nil {
				return err
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}
