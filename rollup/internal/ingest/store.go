package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/embedded"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/logfile"
	"rolltop/rollup/internal/store"
	"rolltop/rollup/model"
	"rolltop/rollup/text"
)

// unstoredDay is a day of a delivery whose chunks the loader has yet to write.
type unstoredDay struct {
	delivery model.DeliveryID
	day      *embedded.LoadedDay
}

// flush writes the rows that are in memory, and gives their deliveries the chunks.
func (in *intake) flush(ctx context.Context) error {
	p, loader := in.pipeline, in.reader.loader
	if err := loader.Flush(ctx); err != nil || len(in.unstored) == 0 {
		return err
	}
	p.SetDictionaries(loader.Dictionaries)
	var stored []catalog.PieceRef
	for _, u := range in.unstored {
		// A piece that is healed has fewer rows than it had, if people were forgotten while it was damaged.
		piece := p.Edit().Delivery(u.delivery).Piece(u.day.Day)
		piece.Chunks, piece.Links, piece.Damaged, piece.Pruned = u.day.Chunks, u.day.Links, false, false
		piece.Rows, piece.Erased = u.day.Rows, piece.Erased+piece.Rows-u.day.Rows
		stored = append(stored, catalog.PieceRef{Delivery: u.delivery, Day: u.day.Day})
	}
	in.unstored = nil
	return in.request.Stored(ctx, p, stored...)
}

// store carries out what was decided of a batch.
func (in *intake) store(ctx context.Context, b batch, read []*readFile, links []link) (err error) {
	p, ids := in.pipeline, make([]model.DeliveryID, len(read))
	ofPartition := in.files.ofPartition(b.partition)
	for i, f := range read {
		own, result := linksFrom(i, links), model.FileResult{Path: f.Path}
		if f.hasRows { // an earlier file of the batch may have been the same
			twin, held := in.files.withIdentity(f.load.Identity)
			ids[i], f.heldAs = cmp.Or(f.twin, twin), held
		}
		switch {
		case f.refusal != nil:
			ids[i], err = in.keepRefused(ctx, f, own)
			in.reader.drop(f)
			result.Outcome, result.Error, result.Rewrite = model.FileFailed, f.refusal.Error(), f.rewrite
			result.TooManyBad, result.Held = errors.Is(f.refusal, logfile.ErrTooManyBad), ids[i]
		case ids[i] == 0:
			result.Outcome = model.FileStored
			ids[i], err = in.addDelivery(ctx, f, own, nil)
		case f.rereads && in.outdated[f.twin]:
			result.Outcome, err = model.FileReread, in.reread(ctx, f)
		default: // a replaced delivery returns by a rewrite that goes back to it, or by coming back into its partition
			returns := slices.ContainsFunc(own, link.rewritesCounted) || in.request.Overwrite ||
				ofPartition[f.twin] && in.files.wasAway(f.twin)
			result.Outcome, err = in.takeAgain(ctx, f, ids[i], f.twin != 0 && returns)
		}
		if err != nil {
			return err
		}
		if f.refusal == nil {
			result = f.describe(ids[i], result.Outcome)
		}
		if result.Held == 0 || f.Named || p.Catalog().Delivery(result.Held).IsHeld() {
			p.Tx.Journal.Files = append(p.Tx.Journal.Files, result)
		}
	}
	// The oldest of the arrivals stands for them all, so that those from it on are known as the replacement.
	// Growth goes first, since a day's last change is given as the cause, and growth would not explain a fall.
	slices.SortStableFunc(links, func(a, b link) int {
		return cmp.Or(cmp.Compare(a.relation, b.relation), cmp.Compare(ids[a.arrival], ids[b.arrival]))
	})
	for _, l := range links {
		if ids[l.arrival] != 0 && !slices.Contains(ids, l.earlier.Delivery) || read[l.arrival].refusal == nil &&
			!l.earlier.held {
			in.settle(l, ids[l.arrival], in.policy())
		}
	}
	for i, f := range read {
		if f.refusal == nil {
			in.files.remember(p, f.File, ids[i])
		}
	}
	return nil
}

func (f *readFile) describe(id model.DeliveryID, outcome model.FileOutcome) model.FileResult {
	result := model.FileResult{
		Path: f.Path, Outcome: outcome, Delivery: id, Format: f.load.Format, DaySource: f.load.DaySource,
		SkuColumn: f.load.Reading.Sku, UserColumn: f.load.Reading.User, Sample: f.sample, BadRows: f.load.Days[0].Bad,
	}
	for _, piece := range f.pieces {
		result.Days, result.Rows = result.Days.Extend(piece.Day), result.Rows+piece.Rows
		result.NullRows, result.BadRows = result.NullRows+piece.Nulls, result.BadRows+piece.Bad
	}
	return result
}

// addDelivery stores a file as one that counts or, with a hold, as one that does not.
func (in *intake) addDelivery(
	ctx context.Context, f *readFile, links []link, hold *catalog.Hold,
) (model.DeliveryID, error) {
	p, c := in.pipeline, in.pipeline.Catalog()
	d, err := in.deliveryOf(ctx, f)
	if err != nil {
		return 0, err
	}
	id := cmp.Or(f.heldAs, heldWithin(c, links), c.NextDelivery())
	if id < c.NextDelivery() {
		in.files.dropDelivery(id, c.Delivery(id))
	}
	d.Held = hold
	p.Edit().AddDelivery(id, d, f.reading)
	if in.keepRows(f, id, d); hold != nil {
		return id, nil
	}
	for _, piece := range d.Pieces {
		in.news[catalog.PieceRef{Delivery: id, Day: piece.Day}] = arrived
	}
	for _, warning := range f.load.Warnings {
		p.Tx.Journal.Note(in.forgotten.Message(f.days(), warning))
	}
	if d.LastLine == model.CutLine {
		p.Tx.Journal.Note("the last line of " + f.Path + " is still being written, and is left for the next run")
	} else if !slices.ContainsFunc(d.Pieces, (*catalog.Piece).HasContent) {
		p.Tx.Journal.Note(f.Path + " has no rows that count")
	}
	return id, nil
}

// takeAgain takes content that is already a delivery.
// That changes no count, unless it heals the delivery, brings it back, or has --replace for those that it repeats.
func (in *intake) takeAgain(
	ctx context.Context, f *readFile, id model.DeliveryID, returning bool,
) (model.FileOutcome, error) {
	p, outcome := in.pipeline, model.FileDuplicate
	d := p.Catalog().Delivery(id)
	in.reader.drop(f)
	for _, piece := range d.Pieces {
		if piece.Damaged {
			outcome, in.unstored = model.FileHealed, append(in.unstored, unstoredDay{id, f.loaded(piece.Day)})
			p.Tx.Journal.Touch(piece.Day)
		}
	}
	// Damage that nobody has met yet is found now, while its cure is at hand.
	if err := store.ReadThrough(ctx, p.Tx.Writer, d.Objects()); err != nil {
		return outcome, err
	}
	if !f.Stream && d.Path != f.Path && d.Size != 0 &&
		(p.Catalog().Files[d.Path].Latest() != id || in.files.stateOf(ctx, d.Path) != kept) {
		p.Edit().Delivery(id).Path = f.Path
	}
	back := lists.Filter(d.Pieces, func(piece *catalog.Piece) bool {
		return !d.Counts(piece) && !piece.Pruned && in.canCount(piece.Day)
	})
	switch {
	case d.Retracted && !in.request.Overwrite:
		p.Tx.Journal.Notef("%s is delivery %d, which stays retracted; `%s` puts it back", f.Path, id,
			p.Shell.Command("restore", fmt.Sprint(id)))
	case returning && len(back) > 0:
		p.Edit().Restore(id, catalog.DaysOf(back), p.Tx.Now())
		p.Tx.Journal.Touch(catalog.DaysOf(back)...)
		p.Tx.Journal.Note(MoveNote(id, d, "restored", back))
	}
	if in.request.OnRewrite == model.Replace {
		in.replace(id, d.Repeats)
	}
	return outcome, nil
}

// MoveNote tells of a delivery that was retracted or restored.
func MoveNote(id model.DeliveryID, delivery *catalog.Delivery, verb string, pieces []*catalog.Piece) string {
	note := fmt.Sprintf("%s %s: %s", delivery.Named(id), verb, text.Count(catalog.RowsOf(pieces), "row"))
	if len(pieces) == 0 {
		return note
	}
	return note + " on " + model.DayList(catalog.DaysOf(pieces))
}

// deliveryOf stores a file's bad rows, and describes it as a delivery.
func (in *intake) deliveryOf(ctx context.Context, f *readFile) (d *catalog.Delivery, err error) {
	d = &catalog.Delivery{
		Path: f.Path, Identity: f.load.Identity, At: in.pipeline.Tx.Now(), Format: f.load.Format, Pieces: f.pieces,
		Size: f.Size, Length: f.load.Length, ContentHash: shortHash(f.load.Content),
		Day: f.way.day, MaxBad: int(f.load.BadCount), Undated: f.load.Days[0].Bad, LastLine: f.load.LastLine,
	}
	if f.Stream {
		d.Size = 0
	}
	bad := lists.OrEmpty(f.load.Bad)
	if in.forgotten.MayBeIn(f.days()) {
		bad = catalog.WithoutExcerpts(bad)
	} else if !slices.ContainsFunc(d.Pieces, func(piece *catalog.Piece) bool { return piece.Rows+piece.Nulls > 0 }) {
		d.FilteredValues = f.load.FilteredValues
	}
	d.BadRows, err = catalog.WriteBadRows(ctx, in.pipeline.Tx.Writer, bad)
	return d, err
}

// keepRows has the next flush store a file's rows, as those of a delivery.
func (in *intake) keepRows(f *readFile, id model.DeliveryID, d *catalog.Delivery) {
	in.reader.keep(f, in.canCount)
	for _, piece := range lists.Filter(d.Pieces, (*catalog.Piece).HasContent) {
		in.unstored = append(in.unstored, unstoredDay{id, f.loaded(piece.Day)})
	}
	for _, day := range f.load.Loaded {
		for _, name := range day.OfForgotten {
			in.request.OfForgotten[name] = min(cmp.Or(in.request.OfForgotten[name], day.Day), day.Day)
		}
	}
	in.files.addDelivery(id, in.pipeline.Catalog().Delivery(id))
	in.pipeline.Tx.Journal.Touch(catalog.DaysOf(d.Pieces)...)
	if d.Held == nil {
		settleReading(in.pipeline, catalog.Reading{Input: f.reading.Input, Zone: in.reader.options.Zone.String()})
	}
}

// settleReading makes the first file's flags and zone the pipeline's.
func settleReading(p *store.Pipeline, first catalog.Reading) {
	if s := p.Catalog().Settings; !s.Input.Equal(first.Input) || s.Zone != first.Zone {
		s.Input, s.Zone = first.Input, first.Zone
		p.Edit().SetSettings(s, 0)
	}
}
