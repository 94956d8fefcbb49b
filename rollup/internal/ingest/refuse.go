package ingest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/source"
	"rolltop/rollup/model"
	"rolltop/rollup/text"
)

// refuse gives a refusal to each file that cannot be taken as things stand.
func (in *intake) refuse(ctx context.Context, b batch, read []*readFile, links []link) {
	failed := slices.IndexFunc(read, func(f *readFile) bool { return f.refusal != nil })
	rewriting := slices.ContainsFunc(links, func(l link) bool { return !l.earlier.held })
	// Half of a rerun would be a wrong number, so a partition folder or an overwrite is taken whole or not at all.
	together := b.partition != "" || in.request.Overwrite
	refuseAll := func(refusal error, rewrite bool) {
		for _, f := range read {
			if f.refusal == nil {
				f.refusal, f.rewrite = refusal, rewrite
			}
		}
	}
	isKnownAndFailed := func(f *readFile) bool { return f.refusal != nil && len(in.files.formerly(f.File)) > 0 }
	if failed >= 0 && together && (rewriting || in.request.Overwrite || slices.ContainsFunc(read, isKnownAndFailed)) {
		refuseAll(keepsItsRowsError(b.partition, read[failed].Path), false)
	}
	for _, l := range links {
		switch f := read[l.arrival]; {
		case f.refusal != nil:
		case l.rewritesCounted() && failedRotation(read, f) != nil:
			f.refusal = keepsItsRowsError(f.Path, failedRotation(read, f).Path)
		case !l.settled && together:
			refuseAll(in.unsettled(l, f, read, links), true)
		case !l.settled:
			f.refusal, f.rewrite = in.unsettled(l, f, []*readFile{f}, linksFrom(l.arrival, links)), true
		}
	}
	for i, f := range read {
		if f.hasRows && f.twin == 0 {
			f.refusal = cmp.Or(f.refusal, in.leaveOutPrunedDays(ctx, f, linksFrom(i, links)))
		}
		if f.refusal != nil && together && rewriting {
			refuseAll(keepsItsRowsError(b.partition, f.Path), false)
		}
	}
}

func linksFrom(arrival int, links []link) []link {
	return lists.Filter(links, func(l link) bool { return l.arrival == arrival })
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
// read and links are those of the files that go with it.
func (in *intake) unsettled(first link, f *readFile, read []*readFile, links []link) error {
	c := in.pipeline.Catalog()
	var days []model.Day
	for _, l := range links {
		if l.arrival == first.arrival && l.earlier.Delivery == first.earlier.Delivery && !l.settled {
			days = append(days, l.earlier.Day)
		}
	}
	which := c.Delivery(first.earlier.Delivery).Named(first.earlier.Delivery) + " on " + model.DayList(days)
	if first.relation == bringsBack {
		return fmt.Errorf("%s still has the rows of %s, which were taken out of the counts; "+
			"mend the file, or give --replace on the command line to count them again", f.Path, which)
	}
	var arriving, staying, replaced int64
	for _, day := range days {
		for _, id := range in.files.byDay[day] {
			isLinked := func(l link) bool { return l.earlier.Delivery == id && l.earlier.Day == day }
			if d := c.Delivery(id); d.Counts(d.Piece(day)) && slices.ContainsFunc(links, isLinked) {
				replaced += d.Piece(day).Rows
			} else if d.Counts(d.Piece(day)) {
				staying += d.Piece(day).Rows
			}
		}
		for _, other := range read {
			piece, twin := other.piece(day), c.Delivery(other.twin)
			if piece != nil && (twin == nil || !twin.Retracted && !twin.Counts(twin.Piece(day))) {
				arriving += piece.Rows
			}
		}
	}
	return fmt.Errorf("%s rewrites %s; give --replace to supersede those rows, which leaves %s, "+
		"or --append to count both, which leaves %s",
		f.Path, which, text.Count(staying+arriving, "row"), text.Count(staying+replaced+arriving, "row"))
}

// leaveOutPrunedDays deals with the days of a new file that can never be counted again. Rows that its earlier versions
// had too are passed over. Others are lost like bad rows, and need --max-bad unless the file is such a later version.
func (in *intake) leaveOutPrunedDays(ctx context.Context, f *readFile, links []link) error {
	if !slices.ContainsFunc(f.pieces, func(p *catalog.Piece) bool { return !in.canCount(p.Day) }) {
		return nil
	}
	versions := in.earlierVersions(ctx, f, links)
	var pieces []*catalog.Piece
	var repeated, tooOld []model.Day
	var refused int64
	for _, piece := range f.pieces {
		if in.canCount(piece.Day) {
			pieces = append(pieces, piece)
			continue
		}
		earlierPieces := lists.Filter(in.before.Raw(piece.Day).Pieces, func(p catalog.DeliveredPiece) bool {
			return slices.Contains(versions, p.Delivery)
		})
		lost := piece.Rows + piece.Bad
		for _, earlier := range earlierPieces {
			lost -= earlier.Rows + earlier.Bad
		}
		rows := piece.Rows
		if piece.LinksPrint != 0 && rows == 0 && len(earlierPieces) == 0 { // its sign-ins are lost too
			rows, lost = max(piece.Nulls, 1), lost+max(piece.Nulls, 1)
		}
		if len(earlierPieces) > 0 {
			repeated = append(repeated, piece.Day)
		} else if rows > 0 {
			tooOld, refused = append(tooOld, piece.Day), refused+rows
		}
		if lost > 0 {
			pieces = append(pieces, &catalog.Piece{Day: piece.Day, Bad: lost})
			f.load.Bad = append(f.load.Bad,
				model.BadRow{Cause: fmt.Sprintf("%s on %s, which is pruned", text.Count(lost, "row"), piece.Day)})
		}
	}
	f.pieces = pieces
	if bad := refused + f.load.BadCount; refused > 0 && bad > int64(f.way.maxBad) {
		return fmt.Errorf(
			"%s has %s on %s, whose raw is pruned, so they cannot be counted; --max-bad %d ingests the rest", f.Path,
			text.Count(refused, "row"), model.DayList(tooOld), bad)
	}
	if len(repeated) > 0 && f.refusal == nil {
		in.pipeline.Tx.Journal.Notef(
			"the rows of %s on %s are left out: those days are pruned, and keep the counts that they have", f.Path,
			model.DayList(repeated))
	}
	return nil
}

// earlierVersions lists the deliveries that a file has grown from or replaces, with their own earlier versions.
func (in *intake) earlierVersions(ctx context.Context, f *readFile, links []link) (versions []model.DeliveryID) {
	c, replacing := in.pipeline.Catalog(), in.policy() == model.Replace || in.request.Overwrite
	if replacing {
		versions = in.files.everAt(f.File)
	}
	for _, l := range links {
		if l.relation == grew || replacing {
			versions = append(versions, l.earlier.Delivery)
		}
	}
	// A version that has only pruned days has no rows left to compare, so its bytes must tell.
	var onPrunedDays []model.DeliveryID
	for _, piece := range f.pieces {
		if !in.canCount(piece.Day) && !f.Stream {
			onPrunedDays = append(onPrunedDays, in.files.byDay[piece.Day]...)
		}
	}
	lengths := lists.Map(onPrunedDays, func(id model.DeliveryID) int64 { return c.Delivery(id).Length })
	startsWith := startsOf(ctx, f.File, lengths)
	for _, id := range onPrunedDays {
		if startsWith(c.Delivery(id)) {
			versions = append(versions, id)
		}
	}
	for _, id := range slices.Clone(versions) {
		versions = append(versions, cmp.Or(c.Files[c.Delivery(id).Path], &catalog.File{}).Versions...)
	}
	return versions
}

// keepsItsRowsError refuses a file for another's sake.
// what is the folder or file that would have been rewritten, if there is one.
func keepsItsRowsError(what, failed string) error {
	if what == "" {
		return fmt.Errorf("nothing is overwritten, as %s failed", source.Base(failed))
	}
	return fmt.Errorf("%s keeps the rows that it had, as %s failed", what, source.Base(failed))
}

func (l link) rewritesCounted() bool { return l.relation == rewrites && !l.earlier.held }
