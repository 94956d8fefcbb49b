package health

import (
	"slices"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

// replacedPieces holds each day's pieces that a rewrite took out, and that may therefore have been a loss.
func replacedPieces(v *catalog.View) map[model.Day][]catalog.DeliveredPiece {
	pieces := map[model.Day][]catalog.DeliveredPiece{}
	for id, d := range v.EachDelivery() {
		for _, piece := range d.Pieces {
			by := v.Delivery(piece.SupersededBy)
			// The same bytes, read with other flags, lose nothing.
			if by != nil && !by.Retracted && !d.Retracted && !d.Outgrown && (d.Length == 0 || d.ContentHash != by.ContentHash) {
				pieces[piece.Day] = append(pieces[piece.Day], catalog.DeliveredPiece{Delivery: id, Piece: piece})
			}
		}
	}
	return pieces
}

// replacementDoubts are those that files which came again, or went, gave.
func (r *Report) replacementDoubts(day model.Day) (doubts []Doubt) {
	v := r.view
	lost := r.replaced()[day]
	for len(lost) > 0 {
		by := lost[0].SupersededBy
		byTheSame := func(p catalog.DeliveredPiece) bool { return p.SupersededBy == by }
		if shrunk, is := shrinkage(v.Raw(day), lists.Filter(lost, byTheSame)); is {
			doubts = append(doubts, shrunk)
			break // restoring it changes how the later ones compare
		}
		lost = slices.DeleteFunc(slices.Clone(lost), byTheSame)
	}
	for _, piece := range v.Raw(day).Pieces {
		d := v.Delivery(piece.Delivery)
		if d.LostPart {
			doubts = append(doubts, LostPart{Delivery: piece.Delivery})
		}
		for _, id := range d.Repeats {
			if earlier := v.Delivery(id); earlier.Counts(earlier.Piece(day)) {
				doubts = append(doubts, Twice{Earlier: id, By: piece.Delivery})
			}
		}
	}
	return doubts
}

// shrinkage compares the pieces that one rewrite took out with the deliveries that have come from that rewrite on.
func shrinkage(raw *catalog.Raw, lost []catalog.DeliveredPiece) (shrunk Shrunk, is bool) {
	const fewestLost, stragglersIn = 10, 200
	shrunk = Shrunk{Earlier: lost[0].Delivery, By: lost[0].SupersededBy, Before: raw.Rows, After: raw.Rows}
	var had, has [24]int64
	var lostRows int64
	for _, piece := range lost {
		piece.Hours.AddTo(&had)
		lostRows += piece.Rows
	}
	shrunk.Before += lostRows
	for _, piece := range raw.Pieces {
		if piece.Delivery >= shrunk.By {
			piece.Hours.AddTo(&has)
			shrunk.Before -= piece.Rows
		}
	}
	if first := slices.IndexFunc(has[:], func(rows int64) bool { return rows > 0 }); first >= 0 {
		shrunk.FirstHour, shrunk.LastHour = first, len(has)-1
		for has[shrunk.LastHour] == 0 {
			shrunk.LastHour--
		}
		for hour, rows := range had {
			if hour < shrunk.FirstHour || hour > shrunk.LastHour {
				shrunk.RowsOutside += rows
			}
		}
	}
	lostMost := 2*shrunk.After < shrunk.Before && shrunk.Before-shrunk.After >= fewestLost
	return shrunk, lostMost || shrunk.RowsOutside*stragglersIn > lostRows
}
