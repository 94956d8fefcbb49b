package ingest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

// This file puts deliveries in the place of earlier ones.

// succession is one delivery's taking the place of another, on one day or more.
type succession struct {
	by, earlier model.DeliveryID
	grew        bool
}

// settle does with an earlier piece what its link to a delivery calls for.
func (in *intake) settle(l link, by model.DeliveryID, policy model.Rewrite) {
	p, c, ref := in.pipeline, in.pipeline.Catalog(), l.earlier.PieceRef
	earlier, newer, hasGrown := c.Delivery(ref.Delivery), c.Delivery(by), l.relation == grew || l.relation == bringsBack
	switch {
	case ref.Delivery == by || !earlier.Stands(c.Piece(ref)), newer.Held != nil && earlier.Held == nil:
	case hasGrown || newer.Held == nil && (policy == model.Replace || in.request.Overwrite):
		if hasGrown {
			in.dropOutgrown(ref)
		}
		p.Edit().Supersede(ref, by, p.Tx.Now(), hasGrown)
		p.Tx.Journal.Touch(ref.Day)
		key := succession{by, ref.Delivery, hasGrown}
		in.successions[key] = append(in.successions[key], ref.Day)
	case earlier.Held != nil:
		if l.sharesRows && !earlier.Held.Overtaken {
			p.Edit().Delivery(ref.Delivery).Held.Overtaken = true
		}
	case policy == model.Append:
		beside := p.Edit().Delivery(ref.Delivery)
		beside.Appended, beside.LostPart = true, false
	case !earlier.Appended:
		p.Edit().NoteRepeat(by, ref.Delivery)
	}
}

// replace puts a delivery in the place of some others, on the days that it counts on.
func (in *intake) replace(id model.DeliveryID, others []model.DeliveryID) {
	d := in.pipeline.Catalog().Delivery(id)
	for _, day := range lists.Filter(catalog.DaysOf(lists.Filter(d.Pieces, d.Counts)), in.canCount) {
		for _, other := range others {
			replaced := earlier{PieceRef: catalog.PieceRef{Delivery: other, Day: day}}
			in.settle(link{earlier: replaced, relation: rewrites}, id, model.Replace)
		}
	}
}

// dropOutgrown is for a piece that is about to be outgrown. A growing log keeps its last two versions, so it drops the
// third.
func (in *intake) dropOutgrown(ref catalog.PieceRef) {
	for _, id := range in.files.byDay[ref.Day] {
		if older := in.pipeline.Catalog().Delivery(id).Piece(ref.Day); older.Outgrown &&
			older.SupersededBy == ref.Delivery && len(older.Chunks) > 0 {
			in.pipeline.Edit().Drop(catalog.Slot{Role: catalog.RawChunk, Day: ref.Day, Delivery: id}, "")
		}
	}
}

// noteSuccessions says what took the place of what, and where --replace found nothing to replace.
func (in *intake) noteSuccessions() {
	c, journal := in.pipeline.Catalog(), in.pipeline.Tx.Journal
	successors := map[model.DeliveryID]bool{}
	for _, s := range slices.SortedFunc(maps.Keys(in.successions), func(a, b succession) int {
		return cmp.Or(cmp.Compare(a.by, b.by), cmp.Compare(a.earlier, b.earlier),
			cmp.Compare(in.successions[a][0], in.successions[b][0]))
	}) {
		earlier := c.Delivery(s.earlier)
		note := fmt.Sprintf("delivery %d replaces delivery %d on %s", s.by, s.earlier, model.DayList(in.successions[s]))
		if staying := lists.Filter(earlier.Pieces, earlier.Counts); s.grew {
			note = fmt.Sprintf("delivery %d has grown from delivery %d, and takes its place", s.by, s.earlier)
		} else if len(staying) > 0 {
			note += "; its rows on " + model.DayList(catalog.DaysOf(staying)) + " stay"
		}
		journal.Note(note)
		successors[s.by] = true
	}
	for _, file := range journal.Files {
		if in.request.OnRewrite != model.Replace || file.Outcome != model.FileStored || successors[file.Delivery] ||
			in.files.listing.Walked(file.Path) || len(in.request.Paths) == 0 {
			continue
		}
		occupied := lists.Filter(catalog.DaysOf(c.Delivery(file.Delivery).Pieces), func(day model.Day) bool {
			return in.before.Raw(day).Rows > 0
		})
		if file.Path == model.StdinPath {
			file.Path = "standard input"
		}
		if len(occupied) > 0 {
			journal.Notef("%s has no earlier version to replace, so it is added to the rows of %s; "+
				"--overwrite makes it the whole of its days", file.Path, model.DayList(occupied))
		}
	}
}
