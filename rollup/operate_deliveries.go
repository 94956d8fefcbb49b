package rollup

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/health"
	"rolltop/rollup/internal/ingest"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/source"
	"rolltop/rollup/internal/store"
	"rolltop/rollup/model"
	"rolltop/rollup/text"
)

// retract takes deliveries out of the counts, all or none.
func retract(ctx context.Context, p *store.Pipeline, op model.Retract) error {
	before := p.View()
	if err := eachDelivery(p, op.Deliveries, op.Note, retractOne); err != nil {
		return err
	}
	after := p.View()
	emptied := before.Select(p.Tx.Journal.Days, func(day model.Day) bool {
		return before.Raw(day).Arrived() && !after.Raw(day).Arrived()
	})
	if len(emptied) > 0 {
		p.Tx.Journal.Note("that leaves " + model.DayList(emptied) + " with no data")
	}
	return noteOtherPipelines(ctx, p, op.Deliveries)
}

// noteOtherPipelines names those that still count the files of some deliveries.
func noteOtherPipelines(ctx context.Context, p *store.Pipeline, ids []model.DeliveryID) error {
	all, err := p.Tx.EveryPipeline(ctx)
	if err != nil {
		return err
	}
	for _, other := range slices.DeleteFunc(all, func(other *store.Pipeline) bool { return other == p }) {
		for theirs, d := range other.Catalog().EachDelivery() {
			same := slices.ContainsFunc(ids, func(id model.DeliveryID) bool {
				return p.Catalog().Delivery(id).SameFile(d)
			})
			if same && slices.ContainsFunc(d.Pieces, func(piece *catalog.Piece) bool {
				return d.Counts(piece) && piece.Rows > 0
			}) {
				p.Tx.Journal.Notef("pipeline %s still counts the same file; `%s` takes it out there",
					other.Name, other.Shell.Command("retract", fmt.Sprint(theirs)))
			}
		}
	}
	return nil
}

func eachDelivery(p *store.Pipeline, ids []model.DeliveryID, note string,
	change func(*store.Pipeline, model.DeliveryID, *catalog.Delivery) error) error {
	for _, id := range ids {
		delivery, err := health.Of(p.View(), p.Shell).RequireDelivery(id)
		if err != nil {
			return err
		}
		if err := change(p, id, delivery); err != nil {
			return err
		}
	}
	p.Tx.Journal.SummariseByNotes()
	p.Tx.Journal.NoteReason(note)
	return nil
}

// noteMove tells of pieces that are about to leave the counts or enter them. It refuses if a day could not be rolled up
// again afterwards.
func noteMove(p *store.Pipeline, id model.DeliveryID, verb string, pieces []*catalog.Piece) error {
	neverCounted := verb == "retracted" && p.Catalog().Delivery(id).Held != nil
	for _, piece := range pieces {
		if piece.Rows > 0 && !neverCounted && (piece.Pruned || p.View().Raw(piece.Day).Pruned) {
			return model.Errorf(model.ErrPruned,
				"delivery %d cannot be %s: the raw of %s is pruned, so that day could not be counted again", id, verb,
				piece.Day)
		}
	}
	p.Tx.Journal.Touch(catalog.DaysOf(pieces)...)
	p.Tx.Journal.Note(ingest.MoveNote(id, p.Catalog().Delivery(id), verb, pieces))
	return nil
}

func retractOne(p *store.Pipeline, id model.DeliveryID, delivery *catalog.Delivery) error {
	if delivery.Retracted {
		p.Tx.Journal.Notef("delivery %d is already retracted", id)
		return nil
	}
	if err := noteMove(p, id, "retracted", lists.Filter(delivery.Pieces, delivery.Stands)); err != nil {
		return err
	}
	p.Edit().Retract(id, p.Tx.Now())
	for other, replaced := range p.Catalog().EachDelivery() {
		if replaced.Held == nil &&
			slices.ContainsFunc(replaced.Pieces, func(piece *catalog.Piece) bool { return piece.SupersededBy == id }) {
			p.Tx.Journal.Notef("the rows that it replaced stay out; `%s` puts them back",
				p.Shell.Command("restore", fmt.Sprint(other)))
		}
	}
	return nil
}

// restoreOne undoes a retraction. It undoes a replacement where the replacing delivery was itself retracted,
// or where that is all there is to undo. It returns the other versions that the delivery then counts beside.
func restoreOne(p *store.Pipeline, id model.DeliveryID, delivery *catalog.Delivery) ([]model.DeliveryID, error) {
	c := p.Catalog()
	byRetracted := func(piece *catalog.Piece) bool {
		return piece.SupersededBy != 0 && c.Delivery(piece.SupersededBy).Retracted
	}
	onlyReplaced := delivery.Superseded() || !delivery.Retracted && !slices.ContainsFunc(delivery.Pieces, byRetracted)
	var returning []*catalog.Piece
	var beside []model.DeliveryID
	for _, piece := range delivery.Pieces {
		switch by := c.Delivery(piece.SupersededBy); {
		case by == nil && delivery.Retracted, by != nil && by.Retracted:
			returning = append(returning, piece)
		case by != nil && onlyReplaced:
			returning, beside = append(returning, piece), append(beside, piece.SupersededBy)
		}
	}
	if len(returning) == 0 && !delivery.Retracted {
		p.Tx.Journal.Notef("delivery %d is already active", id)
		return nil, nil
	}
	if err := noteMove(p, id, "restored", returning); err != nil {
		return nil, err
	}
	versions := cmp.Or(c.Files[delivery.Path], &catalog.File{}).Versions
	beside = lists.SortedSet(append(beside, countingOn(c, versions, returning)...))
	p.Edit().Restore(id, catalog.DaysOf(returning), p.Tx.Now())
	return beside, nil
}

// restoreTaken is for a delivery that is not held. With replace, it takes the place of its other versions: those that
// it repeats, if both count, and else those that it comes back beside.
func restoreTaken(ctx context.Context, p *store.Pipeline, id model.DeliveryID, replace bool) error {
	d := p.Catalog().Delivery(id)
	if replace && len(countingOn(p.Catalog(), d.Repeats, lists.Filter(d.Pieces, d.Counts))) > 0 {
		ingest.Replace(ctx, p, id, d.Repeats)
		return nil
	}
	beside, err := restoreOne(p, id, d)
	if err != nil {
		return err
	}
	if replace {
		ingest.Replace(ctx, p, id, beside)
		return nil
	}
	for _, other := range beside {
		p.Tx.Journal.Notef("it now counts beside delivery %d, another version of it; `%s` leaves one", other,
			p.Shell.Command("retract", fmt.Sprint(other)))
	}
	return nil
}

// countingOn returns those of some deliveries that count on any of the pieces' days.
func countingOn(c *catalog.Catalog, ids []model.DeliveryID, pieces []*catalog.Piece) []model.DeliveryID {
	return lists.Filter(ids, func(id model.DeliveryID) bool {
		d := c.Delivery(id)
		return slices.ContainsFunc(pieces, func(p *catalog.Piece) bool { return d.Counts(d.Piece(p.Day)) })
	})
}

func restore(ctx context.Context, p *store.Pipeline, op model.Restore) error {
	return eachDelivery(p, op.Deliveries, op.Note,
		func(p *store.Pipeline, id model.DeliveryID, d *catalog.Delivery) error {
			if d.Held == nil {
				return restoreTaken(ctx, p, id, op.OnRewrite == model.Replace)
			}
			hold, waiting := *d.Held, lists.Filter(d.Pieces, func(p *catalog.Piece) bool { return p.SupersededBy == 0 })
			if len(waiting) == 0 {
				waiting = lists.Filter(d.Pieces, func(p *catalog.Piece) bool { return !p.Outgrown })
			}
			if len(waiting) == 0 {
				return fmt.Errorf("delivery %d needs no restoring, as delivery %d has all its rows", id,
					d.Pieces[0].SupersededBy)
			}
			if err := noteMove(p, id, "restored", waiting); err != nil {
				return err
			}
			p.Edit().Release(id, catalog.DaysOf(waiting), p.Tx.Now())
			return ingest.Settle(ctx, p, id, hold, op.OnRewrite)
		})
}

// skip has the pipeline never read some paths or globs, and closes their refusals. With undo, it reads them again.
func skip(p *store.Pipeline, op model.Skip) error {
	c, journal := p.Catalog(), p.Tx.Journal
	var patterns source.Patterns
	for _, typed := range op.Patterns {
		pattern, err := source.NewPattern(typed)
		if err != nil {
			return model.Invalidf("%w", err)
		}
		if op.Undo && !slices.Contains(c.Skips, pattern) {
			return model.Errorf(model.ErrNotFound, "%s is not skipped; `%s` lists what is", pattern,
				p.Shell.Command("skip"))
		}
		patterns = append(patterns, pattern)
	}
	defer journal.SummariseByNotes()
	others := lists.Filter(c.Skips, func(pattern string) bool { return !slices.Contains(patterns, pattern) })
	if op.Undo {
		p.Edit().Skips = others
		for id, d := range c.EachDelivery() {
			if d.Held != nil && d.Retracted && patterns.Match(d.Path) {
				p.Edit().Restore(id, nil, 0) // which leaves it held
			}
		}
		journal.Note("no longer skipping " + model.ShellWords(patterns))
		return nil
	}
	closed := lists.Filter(c.Absences(), func(a catalog.Absence) bool { return patterns.Match(a.Path) })
	for _, a := range closed {
		if journal.Touch(a.Days...); a.Held != 0 {
			p.Edit().Retract(a.Held, p.Tx.Now())
		} else {
			a.Skipped = true
			p.Edit().Refusals[a.Path] = &a.Refusal
		}
	}
	if op.Once && len(closed) == 0 {
		return model.Errorf(model.ErrNotFound, "%s is not refused; `%s` lists what is", model.ShellWords(patterns),
			p.Shell.Command("deliveries"))
	} else if op.Once {
		journal.Notef("leaving out %s as it is now; it is read again if it changes", model.ShellWords(patterns))
		return nil
	}
	p.Edit().Skips = append(others, patterns...)
	for _, path := range lists.Filter(slices.Collect(maps.Keys(c.Refusals)), patterns.Match) {
		delete(p.Edit().Refusals, path)
	}
	note := "never reading " + model.ShellWords(patterns)
	if len(closed) > 0 {
		note += ", which closes " + text.Count(len(closed), "refusal")
	}
	journal.Note(note)
	for id, d := range c.EachDelivery() {
		if patterns.Match(d.Path) && slices.ContainsFunc(d.Pieces, d.Counts) {
			journal.Notef("%s was already read, and still counts; `%s` takes it out", d.Path,
				p.Shell.Command("retract", fmt.Sprint(id)))
			break
		}
	}
	return nil
}
