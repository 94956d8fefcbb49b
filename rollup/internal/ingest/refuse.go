package ingest

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/logfile"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// refuse gives a refusal to each file that cannot be taken as things stand.
func (in *intake) refuse(ctx context.Context, b batch, read []*readFile, s situation, links []link) {
	failed := slices.IndexFunc(read, func(f *readFile) bool { return f.refusal != nil })
	rewriting := slices.ContainsFunc(links, func(l link) bool { return l.relation != repeats })
	// Half of a rerun would be a wrong number, so a partition folder or an overwrite is taken whole or not at all.
	together := b.partition != "" || s.overwrite
	refuseAll := func(refusal error, rewrite bool) {
		for _, f := range read {
			if f.refusal == nil {
				f.refusal, f.rewrite = refusal, rewrite
			}
		}
	}
	if failed >= 0 && together && (rewriting || s.overwrite || in.anyKnownFileFailed(read)) {
		refuseAll(wording.KeepsItsRows(b.partition, read[failed].Path), false)
	}
	for _, l := range links {
		switch f := read[l.arrival]; {
		case f.refusal != nil:
		case l.relation == rewrites && failedRotation(read, f) != nil:
			f.refusal = wording.KeepsItsRows(f.Path, failedRotation(read, f).Path)
		case !l.settled && together:
			refuseAll(in.unsettled(read, links, l, true), true)
		case !l.settled:
			f.refusal, f.rewrite = in.unsettled(read, links, l, false), true
		}
	}
	for i, f := range read {
		if f.refusal == nil && f.twin == 0 {
			f.refusal = in.leaveOutPrunedDays(ctx, f, s, i, links)
		}
		if f.refusal != nil && together && rewriting {
			refuseAll(wording.KeepsItsRows(b.partition, f.Path), false)
		}
	}
}

func (in *intake) anyKnownFileFailed(read []*readFile) bool {
	return slices.ContainsFunc(read, func(f *readFile) bool { return f.refusal != nil && len(in.files.formerly(f.File)) > 0 })
}

// failedRotation returns a file such as visits.log.1.gz that could not be read, and so may hold what visits.log did.
func failedRotation(read []*readFile, f *readFile) *readFile {
	for _, other := range read {
		if other != f && other.refusal != nil && strings.HasPrefix(other.Path, f.Path) {
			return other
		}
	}
	return nil
}

// unsettled refuses a rewrite, and says how many rows each flag would leave on the days that it is about.
func (in *intake) unsettled(read []*readFile, links []link, first link, together bool) error {
	c, f := in.pipeline.Catalog(), read[first.arrival]
	rewrite := wording.Rewrite{Path: f.Path, Earlier: first.earlier.id, Delivery: c.Delivery(first.earlier.id), Days: first.days}
	if first.relation == bringsBack {
		return wording.BringsBack(rewrite)
	}
	for _, day := range first.days {
		for _, id := range in.files.byDay[day] {
			d := c.Delivery(id)
			if !d.Counts(d.Piece(day)) {
				continue
			}
			rewrite.RowsIfAppended += d.Piece(day).Rows
			if !slices.ContainsFunc(links, func(l link) bool { return l.earlier.id == id && (together || l.arrival == first.arrival) }) {
				rewrite.RowsIfReplaced += d.Piece(day).Rows
			}
		}
		for _, other := range read {
			arriving := (&catalog.Delivery{Pieces: other.pieces}).Piece(day)
			twin := c.Delivery(other.twin)
			if arriving != nil && (other == f || together) && (twin == nil || !twin.Retracted && !twin.Counts(twin.Piece(day))) {
				rewrite.RowsIfAppended, rewrite.RowsIfReplaced = rewrite.RowsIfAppended+arriving.Rows, rewrite.RowsIfReplaced+arriving.Rows
			}
		}
	}
	return wording.UnsettledRewrite(rewrite)
}

// leaveOutPrunedDays deals with the days of a new file that can never be counted again. Rows that its earlier versions
// had too are passed over. Others are lost like bad rows, and need --max-bad unless the file is such a later version.
func (in *intake) leaveOutPrunedDays(ctx context.Context, f *readFile, s situation, arrival int, links []link) error {
	if !slices.ContainsFunc(f.pieces, func(p *catalog.Piece) bool { return !in.canCount(p.Day) }) {
		return nil
	}
	versions := in.earlierVersions(ctx, f, s, arrival, links)
	var pieces []*catalog.Piece
	var repeated, tooOld []model.Day
	var refused int64
	for _, piece := range f.pieces {
		if in.canCount(piece.Day) {
			pieces = append(pieces, piece)
			continue
		}
		earlierPieces := lists.Filter(in.before.Raw(piece.Day).Pieces, func(p catalog.DeliveredPiece) bool { return slices.Contains(versions, p.Delivery) })
		lost := piece.Rows + piece.Bad
		for _, earlier := range earlierPieces {
			lost -= earlier.Rows + earlier.Bad
		}
		if len(earlierPieces) > 0 {
			repeated = append(repeated, piece.Day)
		} else if piece.Rows > 0 {
			tooOld, refused = append(tooOld, piece.Day), refused+piece.Rows
		}
		if lost > 0 {
			pieces = append(pieces, &catalog.Piece{Day: piece.Day, Bad: lost})
			f.load.Bad = append(f.load.Bad, logfile.BadRow{Cause: wording.OnPrunedDay(lost, piece.Day)})
		}
	}
	if bad := refused + f.load.BadCount; refused > 0 && bad > int64(in.reader.reading.MaxBad) {
		return wording.TooOld(f.Path, refused, tooOld, bad)
	}
	if len(repeated) > 0 {
		in.pipeline.Tx.Journal.Note(wording.PassedOver(f.Path, repeated))
	}
	f.pieces = pieces
	return nil
}

// earlierVersions lists the deliveries that a file has grown from or replaces, with their own earlier versions.
func (in *intake) earlierVersions(ctx context.Context, f *readFile, s situation, arrival int, links []link) (versions []catalog.DeliveryID) {
	c, replacing := in.pipeline.Catalog(), s.policy == catalog.Replace || s.overwrite
	if replacing {
		versions = slices.Clone(s.arrivals[arrival].former)
	}
	for _, l := range links {
		if l.arrival == arrival && (l.relation == grew || replacing) {
			versions = append(versions, l.earlier.id)
		}
	}
	// A version that has only pruned days has no rows left to compare, so its bytes must tell.
	var onPrunedDays []catalog.DeliveryID
	for _, piece := range f.pieces {
		if !in.canCount(piece.Day) && !f.Stream {
			onPrunedDays = append(onPrunedDays, in.files.byDay[piece.Day]...)
		}
	}
	starts := startsOf(ctx, f, lists.Map(onPrunedDays, func(id catalog.DeliveryID) int64 { return c.Delivery(id).Length }))
	for _, id := range onPrunedDays {
		if d := c.Delivery(id); d.Length > 0 && starts[d.Length] == d.ContentHash {
			versions = append(versions, id)
		}
	}
	for _, id := range slices.Clone(versions) {
		versions = append(versions, cmp.Or(c.Files[c.Delivery(id).Path], &catalog.File{}).Versions...)
	}
	return versions
}
