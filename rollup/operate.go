package rollup

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/catalog"
)

// eachDelivery changes the job's deliveries, all or none.
func (j *session) eachDelivery(job Job, change func(catalog.DeliveryID, *catalog.Delivery) error) error {
	for _, id := range job.Deliveries {
		delivery, err := j.delivery(id)
		if err == nil {
			err = change(catalog.DeliveryID(id), delivery)
		}
		if err != nil {
			return err
		}
	}
	j.summary = strings.Join(j.result.Notes, "; ")
	if job.Note != "" {
		j.note("note: %s", job.Note)
	}
	return nil
}

func (s *state) delivery(id DeliveryID) (*catalog.Delivery, error) {
	if delivery := s.Delivery(catalog.DeliveryID(id)); delivery != nil {
		return delivery, nil
	}
	return nil, errorf(ErrNotFound, "there is no delivery %d; `%s` lists them", id, s.pipeline.command("deliveries"))
}

// move takes pieces out of the counts or puts them in, unless a day could not be rolled up again afterwards.
func (j *session) move(kind catalog.ChangeKind, verb string, id catalog.DeliveryID, pieces []*catalog.Piece) error {
	var days []civil.Day
	var rows int64
	for _, piece := range pieces {
		if piece.Rows > 0 && (piece.Pruned || j.Raw(piece.Day).Pruned) {
			return errorf(ErrPruned, "delivery %d cannot be %s: the raw of %s is pruned, so that day could not be counted again", id, verb, piece.Day)
		}
		j.NoteChange(kind, id, piece, j.now())
		days, rows = append(days, piece.Day), rows+piece.Rows
	}
	j.Tick()
	j.touch(days...)
	on := ""
	if len(days) > 0 {
		on = " on " + listDays(days)
	}
	j.note("delivery %d (%s) %s: %s%s", id, filepath.Base(j.Delivery(id).Path), verb, counted(rows, "row"), on)
	return nil
}

func (j *session) retract(_ context.Context, job Job) error {
	return j.eachDelivery(job, func(id catalog.DeliveryID, delivery *catalog.Delivery) error {
		if delivery.Retracted {
			j.note("delivery %d is already retracted", id)
			return nil
		}
		counting := slices.DeleteFunc(slices.Clone(delivery.Pieces), func(p *catalog.Piece) bool { return !delivery.Counts(p) })
		delivery.Retracted = true
		if err := j.move(catalog.Retracted, "retracted", id, counting); err != nil {
			return err
		}
		for i, other := range j.Deliveries {
			if slices.ContainsFunc(other.Pieces, func(p *catalog.Piece) bool { return p.SupersededBy == id }) {
				j.note("the rows that it replaced stay out; `%s` puts them back", j.pipeline.command("restore", fmt.Sprint(i+1)))
			}
		}
		return nil
	})
}

// restore undoes a retraction. It undoes a replacement where the replacing delivery was itself retracted,
// or where that is all there is to undo.
func (j *session) restore(_ context.Context, job Job) error {
	return j.eachDelivery(job, func(id catalog.DeliveryID, delivery *catalog.Delivery) error {
		wholly := delivery.Superseded()
		var returning []*catalog.Piece
		var beside []catalog.DeliveryID
		for _, piece := range delivery.Pieces {
			by := j.Delivery(piece.SupersededBy)
			if by != nil && (wholly || by.Retracted) || by == nil && delivery.Retracted {
				if by != nil && !by.Retracted {
					beside = append(beside, piece.SupersededBy)
				}
				piece.SupersededBy, returning = 0, append(returning, piece)
			}
		}
		if len(returning) == 0 && !delivery.Retracted {
			j.note("delivery %d is already active", id)
			return nil
		}
		delivery.Retracted = false
		if err := j.move(catalog.Restored, "restored", id, returning); err != nil {
			return err
		}
		place := catalog.Place{Path: delivery.Path}
		if file := j.Files[delivery.Path]; file != nil {
			place.Partition = file.Partition
		}
		for _, overlap := range j.NewAdmission(exists).Overlaps(place, returning, id) {
			if len(overlap.Shared) > 0 {
				beside = append(beside, overlap.Delivery)
			}
		}
		slices.Sort(beside)
		for _, other := range slices.Compact(beside) {
			j.note("it now counts beside delivery %d, another version of it; `%s` leaves one", other, j.pipeline.command("retract", fmt.Sprint(other)))
		}
		return nil
	})
}

func (j *session) markEmpty(_ context.Context, job Job) error {
	if job.Undo {
		return j.unmark(job.Days)
	}
	if job.Days.First < civil.Date(1990, time.January, 1) || job.Days.Last > j.Today {
		return fmt.Errorf("%s cannot be marked empty: only days from 1990 to today, %s, can", job.Days, j.Today)
	}
	var marked, arrived []civil.Day
	for day := range job.Days.All() {
		if j.Raw(day).Arrived() {
			arrived = append(arrived, day)
			continue
		}
		record := j.Day(day)
		record.MarkedEmpty, record.Note = true, job.Note
		marked = append(marked, day)
	}
	if len(marked) == 0 && j.Settings.Warehouse != nil {
		return fmt.Errorf("%s has a raw partition, so it is not missing", job.Days)
	}
	if len(marked) == 0 {
		return fmt.Errorf("%s has data, so it is not empty; `%s` takes a delivery out of the counts", job.Days, j.pipeline.command("retract", "ID"))
	}
	j.Tick()
	j.touch(marked...)
	j.summary = "marked " + listDays(marked) + " empty"
	j.note("%s", j.summary)
	if len(arrived) > 0 {
		j.note("left %s alone for having data", listDays(arrived))
	}
	return nil
}

func (j *session) unmark(days civil.Range) error {
	marked := j.Select(days, func(day civil.Day) bool { return j.Record(day).MarkedEmpty })
	if len(marked) == 0 {
		return errorf(ErrNotFound, "%s is not marked empty", days)
	}
	for _, day := range marked {
		j.Day(day).MarkedEmpty = false
	}
	j.Tick()
	j.touch(marked...)
	j.summary = listDays(marked) + " is no longer marked empty"
	j.note("%s", j.summary)
	return nil
}

func (j *session) ack(_ context.Context, job Job) error {
	if err := j.requireInCalendar(job.Days); err != nil {
		return err
	}
	warnings := j.warnings()
	days := j.Select(job.Days, func(day civil.Day) bool { return len(warnings[day]) > 0 })
	if len(days) == 0 {
		j.note("%s has no warning to accept", job.Days)
		return nil
	}
	for _, day := range days {
		record := j.Day(day)
		record.Accepted, record.Note = j.Raw(day).Whole, job.Note
		for _, warning := range warnings[day] {
			j.note("accepted on %s: %s", day, warning.Message)
		}
	}
	j.Tick()
	j.touch(days...)
	j.summary = "accepted " + listDays(days) + ": " + job.Note
	return nil
}
