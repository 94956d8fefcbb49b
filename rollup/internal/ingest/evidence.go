package ingest

import (
	"context"
	"maps"
	"slices"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/embedded"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

// linksOf links a batch to the earlier rows that could refuse it, before it is stored, and decides what its files are.
// Rows and bytes are compared only where the answer could matter.
func (in *intake) linksOf(ctx context.Context, b batch, read []*readFile) (decided []link, err error) {
	var all []link
	olds := in.earlierTo(ctx, b, read)
	for i, f := range read {
		all = append(all, in.compareBytesAndTimes(ctx, i, f, olds)...)
	}
	byEarlier := lists.GroupBy(all, func(l link) earlier { return l.earlier })
	open := lists.Filter(byEarlier, func(links []link) bool { return slices.ContainsFunc(links, link.needsRows) })
	for _, ofDay := range lists.GroupBy(open, func(links []link) model.Day { return links[0].earlier.Day }) {
		if err := in.compareRows(ctx, read, ofDay); err != nil {
			return nil, err
		}
	}
	for _, l := range lists.Filter(slices.Concat(byEarlier...), link.hasGrown) {
		read[l.arrival].moved = read[l.arrival].moved || !l.atItsPath && !l.earlier.takenOut && !l.earlier.inPartition
	}
	for _, links := range byEarlier {
		latest := slices.Max(lists.Map(links, func(l link) timing { return l.timing }))
		for i, l := range links {
			links[i].moved = read[l.arrival].moved
			if p := read[l.arrival].piece(l.earlier.Day); p != nil && p.Rows+p.Nulls == 0 { // as a quiet host sends
				links[i].timing = latest
			}
		}
		decided = append(decided, decide(links, in.request.Job, in.policy())...)
	}
	return decided, nil
}

// earlierTo finds the deliveries that a batch may bear on: those of its paths and its partition folder,
// and the latest of those on its days whose files are not as they were.
func (in *intake) earlierTo(ctx context.Context, b batch, read []*readFile) (found []earlier) {
	const mostRecent = 64
	inPartition, overwrites := in.files.ofPartition(b.partition), in.request.Overwrite
	atTheirPaths, candidates := map[model.DeliveryID]bool{}, slices.Collect(maps.Keys(inPartition))
	twins, overwritten := map[model.DeliveryID]bool{}, map[string]bool{}
	mayHaveGone := func(id model.DeliveryID) bool { return id < in.firstNew } // unlike a file that this job has read
	for _, f := range read {
		for _, id := range in.files.everAt(f.File) {
			atTheirPaths[id], candidates = true, append(candidates, id)
		}
		if !f.hasRows {
			continue
		}
		twins[f.twin], twins[f.heldAs], overwritten[f.Path], overwritten[f.RealPath] = true, true, true, true
		for _, day := range lists.Filter(catalog.DaysOf(f.pieces), in.canCount) {
			if ids := in.files.byDay[day]; overwrites && !f.rereads {
				candidates = append(candidates, ids...)
			} else if !f.Stream && !f.rereads {
				candidates = append(candidates, lists.Filter(lists.Last(ids, mostRecent), mayHaveGone)...)
			}
		}
	}
	for _, id := range lists.SortedSet(candidates) {
		d := in.pipeline.Catalog().Delivery(id)
		if d.Held != nil && (twins[id] || !d.IsHeld()) {
			continue
		}
		// A file that has changed may have failed to be read, or may not be among those given.
		whereItIs := in.files.stateOfDelivery(ctx, id, overwritten)
		stays := whereItIs == kept || twins[id] || whereItIs == changed && (atTheirPaths[id] || inPartition[id])
		isStillSent := d.Held == nil && (!in.files.wasAway(id) || d.Retracted && len(in.files.holders(id)) > 0)
		for _, piece := range d.Pieces {
			e := in.earlierOf(catalog.PieceRef{Delivery: id, Day: piece.Day})
			e.stays, e.inPartition, e.sentAgain = stays, inPartition[id], twins[id]
			if (!e.takenOut || isStillSent && !piece.Outgrown) && in.canCount(piece.Day) &&
				(atTheirPaths[id] || !stays || overwrites) {
				found = append(found, e)
			}
		}
	}
	return found
}

func (in *intake) earlierOf(ref catalog.PieceRef) earlier {
	d, p := in.pipeline.Catalog().Delivery(ref.Delivery), in.pipeline.Catalog().Piece(ref)
	lasts := p.UntilMinute > p.FromMinute+1
	return earlier{PieceRef: ref, appended: d.Appended, takenOut: !d.Stands(p), held: d.Held != nil, lasts: lasts}
}

// compareBytesAndTimes links an arrival to the earlier days that it has, or that it may have had under other flags.
func (in *intake) compareBytesAndTimes(ctx context.Context, arrival int, f *readFile, olds []earlier) (links []link) {
	if !f.hasRows || f.rereads {
		return nil
	}
	c, former, known := in.pipeline.Catalog(), in.files.everAt(f.File), in.pipeline.Catalog().Files[f.Path]
	f.moved = f.twin != 0 && known.Latest() != f.twin && in.files.hasJustLeft(ctx, f.twin)
	var lengths []int64
	for _, e := range olds {
		d, old, piece := c.Delivery(e.Delivery), c.Piece(e.PieceRef), f.piece(e.Day)
		l := link{arrival: arrival, earlier: e, twin: f.twin, pathWasFree: known != nil && known.Gone}
		l.atItsPath = slices.Contains(former, e.Delivery)
		if piece == nil && (in.request.Overwrite || !l.atItsPath && !in.outdated[e.Delivery]) {
			continue
		}
		if piece != nil && !in.outdated[e.Delivery] { // an outdated one's times may be in another zone
			l.timing = timingOf(piece, old)
		}
		l.mayShareRows = piece != nil && (l.timing < mostlyLater || piece.FromMinute < old.UntilMinute)
		if l.atItsPath && d.ContentHash == shortHash(f.load.Content) {
			then, now := c.ReadingOf(d).Whole(), f.reading.Whole()
			l.startsWithItsBytes, l.redated = e.held, e.held || then.DayFrom != now.DayFrom || then.Zone != now.Zone
		}
		l.isSibling = e.inPartition && !e.stays && in.files.areSiblings(ctx, f.Path, d.Path, e.Day)
		if (f.twin == 0 || e.held) && l.timing < mostlyLater && !f.Stream && d.Length > 0 && d.Length < f.load.Length {
			lengths = append(lengths, d.Length)
		}
		links = append(links, l)
	}
	startsWith := startsOf(ctx, f.File, lengths)
	for i, l := range links {
		links[i].startsWithItsBytes = l.startsWithItsBytes || startsWith(c.Delivery(l.earlier.Delivery))
		links[i].redated = l.redated || links[i].startsWithItsBytes && in.outdated[l.earlier.Delivery]
	}
	return lists.Filter(links, func(l link) bool { return l.redated || f.piece(l.earlier.Day) != nil })
}

// compareRows finishes the links to each of some deliveries of one day.
func (in *intake) compareRows(ctx context.Context, read []*readFile, byEarlier [][]link) error {
	in.reader.keep(read[len(read)-1], in.canCount)
	if err := in.flush(ctx); err != nil {
		return err
	}
	c, day := in.pipeline.Catalog(), byEarlier[0][0].earlier.Day
	files := lists.Map(byEarlier, func(to []link) embedded.Compared {
		return compared(c.Piece(to[0].earlier.PieceRef), false, false)
	})
	for _, f := range read {
		file := embedded.Compared{IsNew: true, Covers: true}
		switch twin := c.Delivery(f.twin); {
		case !f.hasRows || f.rereads || f.piece(day) == nil:
		case twin == nil:
			file.Chunks, file.Links = f.loaded(day).Chunks, f.loaded(day).Links
		case twin.Piece(day) != nil:
			file = compared(twin.Piece(day), true, twin.Counts(twin.Piece(day)))
		}
		files = append(files, file)
	}
	overlaps, err := embedded.Compare(ctx, in.pipeline.Tx.Writer, files)
	for i, links := range byEarlier {
		for j, l := range links {
			links[j].weigh(overlaps[i], len(byEarlier)+l.arrival, l.earlier.inPartition)
		}
	}
	return err
}

// timingOf compares a new piece with an older one of its day.
func timingOf(piece, older *catalog.Piece) timing {
	had, total, late := older.Hours.Counts(), int64(0), int64(0)
	for hour, rows := range piece.Hours.Counts() {
		if total += rows; had[hour] > 0 {
			late = total
		}
	}
	switch {
	case total == 0 || len(older.Hours) == 0:
		return untimed
	case older.UntilMinute > 0 && piece.FromMinute+1 >= older.UntilMinute && piece.FromMinute > older.FromMinute:
		return later
	case 10*late <= total && 2*late <= older.Rows:
		return mostlyLater
	}
	return overlapping
}
