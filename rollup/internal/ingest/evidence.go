package ingest

import (
	"cmp"
	"context"
	"encoding/binary"
	"maps"
	"slices"

	"rolltop/db"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/embedded"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/logfile"
	"rolltop/rollup/model"
)

// This file gathers what [decide] needs to know. Rows and bytes are compared only where the answer could matter.

// situationOf describes a batch. Arrival i is read[i]; a file that failed has no days.
func (in *intake) situationOf(ctx context.Context, b batch, read []*readFile) (situation, error) {
	c := in.pipeline.Catalog()
	s := situation{
		policy: cmp.Or(in.request.OnRewrite, c.Settings.OnRewrite), explicit: in.request.OnRewrite != "",
		overwrite: in.request.Overwrite,
	}
	for _, f := range read {
		a := arrival{twin: f.twin, former: in.files.formerly(f.File), likeness: map[model.DeliveryID]likeness{}}
		if f.refusal == nil && !f.rereads {
			a.days = lists.Filter(catalog.DaysOf(f.pieces), in.canCount)
		}
		a.pathWasFree = c.Files[f.Path] != nil && c.Files[f.Path].Gone
		a.moved = f.twin != 0 && c.Files[f.Path].Latest() != f.twin && in.hasJustLeft(ctx, f.twin)
		s.arrivals = append(s.arrivals, a)
	}
	s.earlier = in.earlierTo(ctx, b, read, s.arrivals)
	for i := 0; i < len(read) && !s.overwrite; i++ {
		if read[i].refusal != nil || read[i].rereads {
			continue
		}
		a := &s.arrivals[i]
		if err := in.compare(ctx, read, read[i], a, s.earlier); err != nil {
			return s, err
		}
		a.moved = a.moved || slices.ContainsFunc(s.earlier, func(e earlier) bool {
			return !a.isAtPathOf(e) && !e.takenOut && a.grewFrom(e)
		})
	}
	return s, nil
}

// hasJustLeft reports whether a delivery that counts was at a path at the last look, and is not there as it was.
func (in *intake) hasJustLeft(ctx context.Context, id model.DeliveryID) bool {
	d := in.pipeline.Catalog().Delivery(id)
	return !d.Retracted && !d.Superseded() && !in.files.wasAway(id) && in.files.fateOfDelivery(ctx, id, nil) != kept
}

// earlierTo finds the deliveries that a batch may bear on: those of its paths and its partition folder,
// and the latest of those on its days whose files are not as they were.
func (in *intake) earlierTo(ctx context.Context, b batch, read []*readFile, arrivals []arrival) (found []earlier) {
	const mostRecent = 64
	c, inPartition := in.pipeline.Catalog(), in.files.ofPartition(b.partition)
	related, onTheirDays := maps.Clone(inPartition), map[model.DeliveryID]bool{}
	twins, overwritten := map[model.DeliveryID]bool{}, map[string]bool{}
	for i, a := range arrivals {
		for _, id := range a.former {
			related[id] = true
		}
		for _, day := range a.days {
			ids := in.files.byDay[day]
			if !in.request.Overwrite {
				ids = lists.Last(ids, mostRecent)
			}
			for _, id := range ids {
				onTheirDays[id] = in.request.Overwrite || !read[i].Stream
			}
		}
		if f := read[i]; f.refusal == nil {
			twins[a.twin], overwritten[f.Path], overwritten[f.RealPath] = true, true, true
		}
	}
	maps.Copy(onTheirDays, related)
	for _, id := range slices.Sorted(maps.Keys(onTheirDays)) {
		d := c.Delivery(id)
		if !onTheirDays[id] || d.Outgrown {
			continue
		}
		whereItIs := in.files.fateOfDelivery(ctx, id, overwritten)
		e := earlier{id: id, held: whereItIs == kept || twins[id], inPartition: inPartition[id], appended: d.Appended}
		e.gone = whereItIs == gone && !twins[id] || related[id] && !e.inPartition && whereItIs != kept
		if whereItIs == changed && related[id] { // its file failed to be read, or was not among those given
			e.held = true
		}
		pieces := lists.Filter(d.Pieces, d.Counts)
		if len(pieces) < len(d.Pieces) && (!in.files.wasAway(id) || d.Retracted && in.files.isLatestSomewhere(id)) {
			pieces, e.takenOut = d.Pieces, d.Retracted || !in.request.Overwrite
		}
		e.days = lists.Filter(catalog.DaysOf(pieces), in.canCount)
		if len(e.days) > 0 && (related[id] || !e.held || in.request.Overwrite) {
			found = append(found, e)
		}
	}
	return found
}

// compare fills in how one arrival is like each earlier delivery.
func (in *intake) compare(ctx context.Context, read []*readFile, f *readFile, a *arrival, all []earlier) error {
	c := in.pipeline.Catalog()
	var shorter []earlier
	for _, e := range all {
		d := c.Delivery(e.id)
		l := likeness{timing: timingOf(f.pieces, d, e.days)}
		then, now := c.ReadingOf(d).Input.With(c.ReadingOf(d).Own), f.reading.Input.With(f.reading.Own)
		if in.outdated[e.id] { // its times say nothing, as they may be in another zone
			l.timing = untimed
		}
		l.redated = a.isAtPathOf(e) && d.ContentHash == shortHash(f.load.Content) &&
			(then.DayFrom != now.DayFrom || then.Zone != now.Zone)
		a.likeness[e.id] = l
		if a.twin == 0 && l.timing != later && (a.isAtPathOf(e) || !e.held) && d.Length > 0 &&
			d.Length < f.load.Length && !f.Stream {
			shorter = append(shorter, e)
		}
	}
	starts := startsOf(ctx, f, lists.Map(shorter, func(e earlier) int64 { return c.Delivery(e.id).Length }))
	for _, e := range all {
		d, l := c.Delivery(e.id), a.likeness[e.id]
		hash, reached := starts[d.Length]
		l.startsWithItsBytes = reached && hash == d.ContentHash
		if in.outdated[e.id] && l.startsWithItsBytes { // nor can its rows be compared
			a.likeness[e.id] = likeness{startsWithItsBytes: true, redated: true}
			continue
		}
		mayHaveItsRows := a.isAtPathOf(e) || !e.held && !e.inPartition && !f.Stream && mayRepeatMost(f.pieces, d)
		if a.twin == e.id || l.timing == later || !l.startsWithItsBytes && !mayHaveItsRows ||
			a.twin != 0 && !a.isAtPathOf(e) {
			continue
		}
		overlap, whole, err := in.compareRows(ctx, read, f, d, e.days)
		if err != nil {
			return err
		}
		// Other flags can make other rows of the same bytes. One row may differ, if it was read when half written.
		l.startsWithItsBytes = l.startsWithItsBytes && overlap.Lacking <= 1
		l.hasAllItsRows, l.distinct, l.repeated = whole && overlap.Lacking == 0, overlap.Distinct, overlap.Repeated
		a.likeness[e.id] = l
	}
	return nil
}

// startsOf hashes the start of a file at each length. A file that can no longer be read starts with nothing.
func startsOf(ctx context.Context, f *readFile, lengths []int64) map[int64]uint64 {
	starts := map[int64]uint64{}
	if len(lengths) == 0 {
		return starts
	}
	lengths = lists.SortedSet(lengths)
	hashes, _ := logfile.HashStarts(ctx, f.File, lengths)
	for i, hash := range hashes {
		starts[lengths[i]] = shortHash(hash)
	}
	return starts
}

func shortHash(hash [16]byte) uint64 { return binary.LittleEndian.Uint64(hash[:]) }

// compareRows says how much of a delivery's rows a file has.
// whole is false if some could not be read, or the file lacks a day.
func (in *intake) compareRows(
	ctx context.Context, read []*readFile, f *readFile, d *catalog.Delivery, days []model.Day,
) (overlap embedded.Overlap, whole bool, err error) {
	in.reader.keep(read[len(read)-1], in.canCount)
	if err := in.flush(ctx); err != nil {
		return overlap, false, err
	}
	whole = true
	arriving := cmp.Or(in.pipeline.Catalog().Delivery(f.twin), &catalog.Delivery{Pieces: f.pieces})
	for _, day := range days {
		var chunks, links []db.Object
		switch piece := arriving.Piece(day); {
		case piece == nil:
			whole = false
		case f.twin != 0:
			chunks, links = piece.Chunks, piece.Links
		default:
			chunks, links = f.loaded(day).Chunks, f.loaded(day).Links
		}
		hasLinks, err := embedded.HasAllLinks(ctx, in.pipeline.Tx.Writer, links, d.Piece(day).Links)
		whole = whole && hasLinks && !d.Piece(day).Damaged
		if err := cmp.Or(err, overlap.Compare(ctx, in.pipeline.Tx.Writer, d.Piece(day).Chunks, chunks)); err != nil {
			return overlap, false, err
		}
	}
	return overlap, whole, nil
}

// mayRepeatMost tells from the counts by hour alone that most of a delivery's rows could be among some pieces.
func mayRepeatMost(pieces []*catalog.Piece, d *catalog.Delivery) bool {
	var most int64
	for _, piece := range pieces {
		older := d.Piece(piece.Day)
		switch {
		case older == nil:
		case len(older.Hours) == 0 && len(piece.Hours) == 0:
			most += min(older.Rows, piece.Rows)
		default:
			theirs := older.Hours.Counts()
			for hour, rows := range piece.Hours.Counts() {
				most += min(rows, theirs[hour])
			}
		}
	}
	return most >= tooManyForChance && 3*most > d.Rows() // less than half, since distinct rows decide
}

// timingOf compares some pieces with a delivery's on the days that they share.
func timingOf(pieces []*catalog.Piece, d *catalog.Delivery, days []model.Day) timing {
	result := untimed
	for _, piece := range pieces {
		if _, shared := slices.BinarySearch(days, piece.Day); !shared {
			continue
		}
		switch older := d.Piece(piece.Day); {
		case len(piece.Hours) == 0 || len(older.Hours) == 0:
			return untimed
		case !comesAfter(piece, older):
			return overlapping
		}
		result = later
	}
	return result
}

// comesAfter reports whether a piece starts where an older one ends, by the minute or, but for a few late rows, by the
// hour.
func comesAfter(piece, older *catalog.Piece) bool {
	if older.UntilMinute > 0 && piece.FromMinute+1 >= older.UntilMinute && piece.FromMinute > older.FromMinute &&
		piece.UntilMinute > older.UntilMinute {
		return true
	}
	const mostLate = 0.1
	var total, late int64
	lastHour, counts := 23, older.Hours.Counts()
	for lastHour > 0 && counts[lastHour] == 0 {
		lastHour--
	}
	for hour, rows := range piece.Hours.Counts() {
		total += rows
		if hour <= lastHour {
			late += rows
		}
	}
	return float64(late) <= mostLate*float64(total) && late < older.Rows/2+1
}
