// Package operate has the jobs by which an operator settles an incident. They edit the catalog, and build nothing.
package operate

import (
	"cmp"
	"context"
	"slices"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/require"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// Retract takes deliveries out of the counts, all or none.
func Retract(ctx context.Context, p *txn.Pipeline, ids []catalog.DeliveryID, note string) error {
	before := p.View()
	if err := eachDelivery(p, ids, note, retract); err != nil {
		return err
	}
	after := p.View()
	emptied := before.Select(p.Tx.Journal.Days, func(day model.Day) bool { return before.Raw(day).Arrived() && !after.Raw(day).Arrived() })
	if len(emptied) > 0 {
		p.Tx.Journal.Note(wording.LeftWithoutData(emptied))
	}
	return noteOtherPipelines(ctx, p, ids)
}

// noteOtherPipelines names those that still count the files of some deliveries.
func noteOtherPipelines(ctx context.Context, p *txn.Pipeline, ids []catalog.DeliveryID) error {
	names, err := p.Tx.Store.Pipelines(ctx)
	if err != nil {
		return err
	}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == p.Name }) {
		other, err := p.Tx.Store.Catalog(ctx, name)
		if err != nil {
			return err
		}
		for theirs, d := range other.EachDelivery() {
			same := slices.ContainsFunc(ids, func(id catalog.DeliveryID) bool { return p.Catalog().Delivery(id).SameFile(d) })
			if same && slices.ContainsFunc(d.Pieces, func(piece *catalog.Piece) bool { return d.Counts(piece) && piece.Rows > 0 }) {
				p.Tx.Journal.Note(wording.AlsoCounts(p.Shell.For(name), theirs))
			}
		}
	}
	return nil
}

// Restore puts deliveries back in the counts, all or none.
func Restore(p *txn.Pipeline, ids []catalog.DeliveryID, note string) error {
	return eachDelivery(p, ids, note, restore)
}

func eachDelivery(p *txn.Pipeline, ids []catalog.DeliveryID, note string, change func(*txn.Pipeline, catalog.DeliveryID, *catalog.Delivery) error) error {
	for _, id := range ids {
		delivery, err := require.Delivery(p.State(), id)
		if err != nil {
			return err
		}
		if err := change(p, id, delivery); err != nil {
			return err
		}
	}
	p.Tx.Journal.SummariseByNotes()
	if note != "" {
		p.Tx.Journal.Note(wording.OperatorsNote(note))
	}
	return nil
}

// move applies an edit that takes pieces out of the counts or puts them in, unless a day could not be rolled up again afterwards.
func move(p *txn.Pipeline, id catalog.DeliveryID, how catalog.ChangeKind, pieces []*catalog.Piece, edit catalog.Edit) error {
	for _, piece := range pieces {
		if piece.Rows > 0 && (piece.Pruned || p.View().Raw(piece.Day).Pruned) {
			return wording.CannotMove(id, how, piece.Day)
		}
	}
	p.Apply(edit)
	p.Tx.Journal.Touch(catalog.DaysOf(pieces)...)
	p.Tx.Journal.Note(wording.Moved(id, p.Catalog().Delivery(id), how, pieces))
	return nil
}

func retract(p *txn.Pipeline, id catalog.DeliveryID, delivery *catalog.Delivery) error {
	if delivery.Retracted {
		p.Tx.Journal.Note(wording.AlreadyRetracted(id))
		return nil
	}
	if err := move(p, id, catalog.Retracted, lists.Filter(delivery.Pieces, delivery.Counts), catalog.Retract{Delivery: id, At: p.Tx.Now()}); err != nil {
		return err
	}
	for other, replaced := range p.Catalog().EachDelivery() {
		if slices.ContainsFunc(replaced.Pieces, func(piece *catalog.Piece) bool { return piece.SupersededBy == id }) {
			p.Tx.Journal.Note(wording.ReplacedStayOut(p.Shell, other))
		}
	}
	return nil
}

// restore undoes a retraction. It undoes a replacement where the replacing delivery was itself retracted,
// or where that is all there is to undo.
func restore(p *txn.Pipeline, id catalog.DeliveryID, delivery *catalog.Delivery) error {
	c := p.Catalog()
	byRetracted := func(piece *catalog.Piece) bool {
		return piece.SupersededBy != 0 && c.Delivery(piece.SupersededBy).Retracted
	}
	onlyReplaced := delivery.Superseded() || !delivery.Retracted && !slices.ContainsFunc(delivery.Pieces, byRetracted)
	var returning []*catalog.Piece
	var beside []catalog.DeliveryID
	for _, piece := range delivery.Pieces {
		switch by := c.Delivery(piece.SupersededBy); {
		case by == nil && delivery.Retracted, by != nil && by.Retracted:
			returning = append(returning, piece)
		case by != nil && onlyReplaced:
			returning, beside = append(returning, piece), append(beside, piece.SupersededBy)
		}
	}
	if len(returning) == 0 && !delivery.Retracted {
		p.Tx.Journal.Note(wording.AlreadyActive(id))
		return nil
	}
	if err := move(p, id, catalog.Restored, returning, catalog.Restore{Delivery: id, Days: catalog.DaysOf(returning), At: p.Tx.Now()}); err != nil {
		return err
	}
	beside = append(beside, otherVersions(c, id, returning)...)
	slices.Sort(beside)
	for _, other := range slices.Compact(beside) {
		p.Tx.Journal.Note(wording.CountsBeside(p.Shell, other))
	}
	return nil
}

// otherVersions returns the deliveries that the same file has been, and that count on any of the pieces' days.
func otherVersions(c *catalog.Catalog, id catalog.DeliveryID, pieces []*catalog.Piece) []catalog.DeliveryID {
	file := cmp.Or(c.Files[c.Delivery(id).Path], &catalog.File{})
	return lists.Filter(file.Versions, func(other catalog.DeliveryID) bool {
		version := c.Delivery(other)
		return other != id && slices.ContainsFunc(pieces, func(p *catalog.Piece) bool { return version.Counts(version.Piece(p.Day)) })
	})
}
