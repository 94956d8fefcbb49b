package health

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
	"rolltop/rollup/text"
)

// replacedPieces holds each day's pieces that a rewrite took out, and that may therefore have been a loss.
func replacedPieces(v *catalog.View) map[model.Day][]catalog.DeliveredPiece {
	pieces := map[model.Day][]catalog.DeliveredPiece{}
	for d, piece := range v.EachPiece() {
		// The same bytes, read with other flags, lose nothing.
		if by := v.Delivery(piece.SupersededBy); by != nil && !by.Retracted && !d.Retracted && !piece.Outgrown &&
			d.Held == nil && (d.Length == 0 || d.ContentHash != by.ContentHash) {
			pieces[piece.Day] = append(pieces[piece.Day], piece)
		}
	}
	return pieces
}

// replacementWarnings are those of files that came again, or went.
func (r *Report) replacementWarnings(day model.Day) (warnings []finding) {
	v := r.view
	warn := func(kind model.Kind, brief, message, advice string, fix model.Operation) {
		f := model.Finding{Kind: kind, Brief: brief, Message: message, Advice: advice, Fix: r.shell.Suggest(fix)}
		warnings = append(warnings, finding{Finding: f})
	}
	rewriteOf := func(p catalog.DeliveredPiece) model.DeliveryID { return p.SupersededBy }
	for _, lost := range lists.GroupBy(r.replaced()[day], rewriteOf) {
		if message := r.shrinkage(v.Raw(day), lost); message != "" {
			warn(model.WarnShrunk, "shrunk", message, "if the earlier rows were right, count both",
				model.Restore{Deliveries: []model.DeliveryID{lost[0].Delivery}})
			break // restoring it changes how the later ones compare
		}
	}
	for _, piece := range v.Raw(day).Pieces {
		id, d := piece.Delivery, v.Delivery(piece.Delivery)
		if d.LostPart {
			warn(model.WarnShrunk, "part lost", r.named(id)+" has gone from its partition folder, and still counts",
				"put the file back, or take its rows out if it was meant to go",
				model.Retract{Deliveries: []model.DeliveryID{id}})
		}
		counts := func(other model.DeliveryID) bool { return v.Delivery(other).Counts(v.Delivery(other).Piece(day)) }
		if earlier := lists.Filter(d.Repeats, counts); len(earlier) > 0 {
			warnings = append(warnings, r.twice(day, id, earlier))
		}
	}
	return warnings
}

// twice suggests taking out only such earlier rows as the new file has the days and the hours of.
func (r *Report) twice(day model.Day, id model.DeliveryID, earlier []model.DeliveryID) finding {
	const hour = 60
	d, f := r.view.Delivery(id), finding{Finding: model.Finding{Kind: model.WarnTwice, Brief: "sent twice"}}
	f.Message = fmt.Sprintf("%s looks like another version of %s, and both count", r.named(id), r.named(earlier[0]))
	f.Advice = "if the new file takes its place, take out what it repeats"
	f.habit, f.Fix = fmt.Sprint(id, earlier), r.shell.Suggest(model.Retract{Deliveries: earlier})
	for _, old := range lists.Map(earlier, r.view.Delivery) {
		for _, p := range lists.Filter(old.Pieces, old.Counts) {
			if ours := d.Piece(p.Day); !d.Counts(ours) {
				f.Fix = r.shell.Suggest(model.Restore{Deliveries: []model.DeliveryID{id}, OnRewrite: model.Replace})
			} else if ours.FromMinute > p.FromMinute+hour || ours.UntilMinute+hour < p.UntilMinute {
				f.Advice = "the new file lacks some hours, so send it whole, retract the wrong one, or accept both"
				f.Fix = r.shell.Show(r.feed.inspect(day)...)
				return f
			}
		}
	}
	return f
}

func (r *Report) named(id model.DeliveryID) string { return r.view.Delivery(id).Named(id) }

// shrinkage says if one rewrite lost most of a day, or its first or last hours. It compares the pieces that the rewrite
// took out with the deliveries that have come from the rewrite on.
func (r *Report) shrinkage(raw *catalog.Raw, lost []catalog.DeliveredPiece) string {
	const fewestLost, stragglersIn = 10, 200
	earlier, by := lost[0].Delivery, lost[0].SupersededBy
	var had, has [24]int64
	var lostRows, outside int64
	for _, piece := range lost {
		piece.Hours.AddTo(&had)
		lostRows += piece.Rows
	}
	before := raw.Rows + lostRows
	for _, piece := range raw.Pieces {
		if piece.Delivery >= by {
			piece.Hours.AddTo(&has)
			before -= piece.Rows
		}
	}
	first, last := slices.IndexFunc(has[:], func(rows int64) bool { return rows > 0 }), len(has)-1
	for first >= 0 && has[last] == 0 {
		last--
	}
	for hour, rows := range had {
		if hour < first || hour > last {
			outside += rows
		}
	}
	switch halved := 2*raw.Rows < before; {
	case outside*stragglersIn <= lostRows && (!halved || before-raw.Rows < fewestLost):
		return ""
	case halved:
		return fmt.Sprintf("it has shrunk from %s to %s, as %s replaced %s", text.Count(before, "row"),
			humanize.Comma(raw.Rows), r.named(by), r.named(earlier))
	}
	return fmt.Sprintf("%s has only %02d:00 to %02d:59, and replaced %s, which had %s outside those hours",
		r.named(by), first, last, r.named(earlier), text.Count(outside, "row"))
}
