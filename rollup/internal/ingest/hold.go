package ingest

import (
	"context"
	"errors"
	"io/fs"
	"reflect"
	"slices"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/logfile"
	"rolltop/rollup/internal/source"
	"rolltop/rollup/internal/store"
	"rolltop/rollup/model"
	"rolltop/rollup/text"
)

// This file keeps the readable rows of refused files, so that they can still count once the files have gone.

// keepRefused remembers a refusal, and holds the file's rows. It returns the delivery that has them, if any.
// It passes over a pipe, a file that has gone, and one whose rows already count and that only these flags fail on.
func (in *intake) keepRefused(ctx context.Context, f *readFile, links []link) (id model.DeliveryID, err error) {
	p, c := in.pipeline, in.pipeline.Catalog()
	known := c.Files[f.Path]
	if f.Stream || errors.Is(f.refusal, fs.ErrNotExist) ||
		known != nil && !known.Gone && known.SizeAndTime == sizeAndTime(f.File) {
		return 0, nil
	}
	refusal := catalog.Refusal{Error: in.forgotten.Message(f.days(), f.refusal.Error()), Rewrite: f.rewrite}
	refusal.Error = text.Shorten(refusal.Error, longestError)
	hold := holdOf(c, f, refusal, links)
	switch before, d := c.Refusals[f.Path], c.Delivery(f.heldAs); {
	case !f.hasRows && before != nil && before.SizeAndTime == sizeAndTime(f.File):
		id = before.Held
	case d != nil:
		id, hold.Refusal.Silenced, hold.Overtaken = f.heldAs, d.Held.Refusal.Silenced, d.Held.Overtaken
		isCopy := d.Path != f.Path && in.files.stateOfDelivery(ctx, id, nil) == kept
		if !isCopy && !reflect.DeepEqual(hold, *d.Held) {
			edited := p.Edit().Delivery(id)
			edited.Path, edited.Held = f.Path, &hold
		}
	case f.hasRows && f.twin == 0 && slices.ContainsFunc(f.pieces, (*catalog.Piece).HasContent):
		id, err = in.addDelivery(ctx, f, links, &hold)
	}
	refusal.Days, refusal.SizeAndTime, refusal.Held = f.days(), sizeAndTime(f.File), id
	remember(p, f.Path, refusal)
	return id, err
}

func holdOf(c *catalog.Catalog, f *readFile, refusal catalog.Refusal, links []link) catalog.Hold {
	hold, arriving := catalog.Hold{Refusal: refusal}, map[model.Day]bool{}
	hold.IsCut = f.hasRows && f.load.LastLine == model.CutLine || errors.Is(f.refusal, logfile.ErrCutOff)
	var rewritten int64
	sharesRows := false
	for _, l := range links {
		switch ref := l.earlier.PieceRef; {
		case l.relation == grew && !l.earlier.held:
			hold.GrewFrom = append(hold.GrewFrom, ref)
		case l.relation != grew && !l.earlier.held:
			hold.Rewrites, sharesRows = append(hold.Rewrites, ref), sharesRows || l.sharesRows
			rewritten, arriving[ref.Day] = rewritten+c.Piece(ref).Rows, true
		}
	}
	rows := catalog.RowsOf(lists.Filter(f.pieces, func(p *catalog.Piece) bool { return arriving[p.Day] }))
	hold.AddsTo = !sharesRows && 2*rows < rewritten && f.Partition() == ""
	return hold
}

// heldWithin returns a held delivery that a file has all the rows of, or zero.
func heldWithin(c *catalog.Catalog, links []link) model.DeliveryID {
	days := map[model.DeliveryID]int{}
	for _, l := range links {
		if id := l.earlier.Delivery; l.earlier.held && l.relation == grew {
			if days[id]++; days[id] == len(c.Delivery(id).Pieces) {
				return id
			}
		}
	}
	return 0
}

// Replace puts a delivery in the place of other versions of it. It needs none of their files.
func Replace(ctx context.Context, p *store.Pipeline, id model.DeliveryID, others []model.DeliveryID) {
	in := newIntake(p, Request{}, source.List(ctx, nil, nil, nil))
	in.replace(id, others)
	in.noteSuccessions()
}

// Settle follows the release of a held delivery: it does what would have been done if its file had been taken.
func Settle(
	ctx context.Context, p *store.Pipeline, id model.DeliveryID, hold catalog.Hold, policy model.Rewrite,
) error {
	c := p.Catalog()
	in := newIntake(p, Request{Job: model.Job{OnRewrite: policy}}, source.List(ctx, nil, nil, nil))
	for _, ref := range hold.GrewFrom {
		in.settle(link{earlier: earlier{PieceRef: ref}, relation: grew}, id, "")
	}
	for _, ref := range hold.Rewrites {
		in.settle(link{earlier: earlier{PieceRef: ref}, relation: rewrites}, id, in.policy())
	}
	if later := c.Files[c.Delivery(id).Path].Latest(); hold.Overtaken && later != id && later != 0 {
		p.Edit().NoteRepeat(id, later)
	}
	for _, piece := range c.Delivery(id).Pieces {
		in.news[catalog.PieceRef{Delivery: id, Day: piece.Day}] = arrived
	}
	if len(lists.Filter(c.Deliveries, (*catalog.Delivery).HasRows)) == 1 {
		settleReading(p, c.ReadingOf(c.Delivery(id)))
	}
	defer in.noteSuccessions()
	return in.findResends(ctx)
}
