package ingest

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/embedded"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

// news is what has happened to a piece since the rows of its day were last compared.
type news uint8

const departed, arrived news = 1, 2

// findResends links stored files to the earlier ones that no path gives away. On each day that has news, it links each
// piece to the later one that has most of its rows.
func (in *intake) findResends(ctx context.Context) error {
	defer clear(in.news)
	days := lists.Map(slices.Collect(maps.Keys(in.news)), func(ref catalog.PieceRef) model.Day { return ref.Day })
	for _, day := range lists.Filter(lists.SortedSet(days), in.canCount) {
		refs, files := in.worthComparing(day)
		overlaps, err := embedded.Compare(ctx, in.pipeline.Tx.Writer, files)
		if err != nil {
			return err
		}
		for i, o := range overlaps {
			most := slices.MaxFunc(slices.AppendSeq([]int{0}, maps.Keys(o.Repeated)),
				func(a, b int) int { return cmp.Or(cmp.Compare(o.Repeated[a], o.Repeated[b]), a-b) })
			l, by := link{earlier: in.earlierOf(refs[i])}, refs[most]
			l.weigh(o, most, len(in.pipeline.Catalog().Piece(refs[i]).Hours) > 0 && l.earlier.saysEnough(o))
			l.repeatsMost = in.news[by] == arrived && l.earlier.isMostlyIn(o, most)
			l.earlier.stays = l.hasAllItsRows && in.files.stateOfDelivery(ctx, l.earlier.Delivery, nil) != gone
			policy := in.request.OnRewrite // never the standing one
			if policy == model.Replace && by.Delivery < l.earlier.Delivery {
				policy = "" // a held file does not replace one that came after it
			}
			if decided := decide([]link{l}, model.Job{}, ""); len(decided) > 0 {
				in.settle(decided[0], by.Delivery, policy)
			} else if l.hasAllItsRows {
				in.pipeline.Edit().Delivery(l.earlier.Delivery).Piece(day).CopiedBy = by.Delivery
			}
		}
	}
	return nil
}

// worthComparing lists a day's pieces whose rows later ones may have, going by their hours, with those later ones.
// Only a piece that has just left is compared with old ones too, unless it has no times, as its rows prove little.
func (in *intake) worthComparing(day model.Day) (refs []catalog.PieceRef, files []embedded.Compared) {
	c := in.pipeline.Catalog()
	var old, fresh []catalog.PieceRef
	for _, id := range lists.Last(in.files.byDay[day], embedded.MostCompared) {
		switch ref := (catalog.PieceRef{Delivery: id, Day: day}); {
		case !c.Delivery(id).Stands(c.Piece(ref)) || len(c.Piece(ref).Chunks) == 0:
		case in.news[ref] == arrived:
			fresh = append(fresh, ref)
		default:
			old = append(old, ref)
		}
	}
	var ofLater, ofFresh [24]int64
	all, firstNew := append(old, fresh...), len(old)
	mayBeRepeated := make([]bool, len(all))
	for i, ref := range slices.Backward(all) {
		p, withLater, withFresh := c.Piece(ref), int64(0), int64(0)
		for hour, rows := range cmp.Or(p.Hours.Counts(), [24]int64{p.Rows}) {
			withLater, withFresh = withLater+min(rows, ofLater[hour]), withFresh+min(rows, ofFresh[hour])
			if ofLater[hour] += rows; in.news[ref] == arrived {
				ofFresh[hour] += rows
			}
		}
		mayBeRepeated[i] = 3*withFresh > p.Rows // a third is enough, since distinct rows decide
		if in.news[ref] == departed && len(p.Hours) > 0 && 3*withLater > p.Rows {
			mayBeRepeated[i], firstNew = true, i+1
		}
	}
	for i, ref := range all {
		if isNew := refs != nil && i >= firstNew && c.Delivery(ref.Delivery).Held == nil; isNew || mayBeRepeated[i] {
			refs, files = append(refs, ref), append(files, compared(c.Piece(ref), isNew, isNew))
		}
	}
	return refs, files
}

func compared(p *catalog.Piece, isNew, covers bool) embedded.Compared {
	isLost := p.Damaged || p.Pruned
	return embedded.Compared{Chunks: p.Chunks, Links: p.Links, IsNew: isNew, Covers: covers, IsLost: isLost}
}
