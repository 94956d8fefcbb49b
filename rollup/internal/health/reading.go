package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
	"rolltop/rollup/text"
)

// tally counts rows of one kind over a day's deliveries.
type tally struct {
	rows  int64
	first model.DeliveryID
}

func (t *tally) add(id model.DeliveryID, rows int64) {
	if rows > 0 {
		t.rows, t.first = t.rows+rows, cmp.Or(t.first, id)
	}
}

// shareOf calls a tenth of a day many, or half of one that has only a handful of rows.
func (t tally) shareOf(raw *catalog.Raw) (share float64, many bool) {
	const handful = 5
	share = float64(t.rows) / float64(max(raw.Rows+raw.Nulls, 1))
	return share, share >= 0.1 && t.rows >= handful || share > 0.5 && t.rows > 1
}

// readingWarnings are those that the reading of a day's files gave.
func (r *Report) readingWarnings(day model.Day) (warnings []finding) {
	v, raw := r.view, r.view.Raw(day)
	var bad, anonymous, misdated tally
	for _, piece := range raw.Pieces {
		d := v.Delivery(piece.Delivery)
		bad.add(piece.Delivery, piece.Bad+d.Undated)
		misdated.add(piece.Delivery, piece.Misdated)
		if d.UserColumn != v.Settings.Input.UserColumn { // naming the column that was guessed settles it
			anonymous.add(piece.Delivery, piece.Anonymous)
		}
	}
	switch share, many := anonymous.shareOf(raw); {
	case many:
		warnings = append(warnings, r.anonymous(anonymous.first, share))
	case raw.Rows+raw.Excluded == 0 && raw.Nulls > 0:
		warnings = append(warnings, r.noIDs(raw))
	case raw.Rows == 0 && r.unmatched() != nil:
		warnings = append(warnings, *r.unmatched())
	}
	if share, many := misdated.shareOf(raw); many {
		warnings = append(warnings, finding{habit: "wrong day", Finding: model.Finding{
			Kind: model.WarnWrongDay, Brief: "wrong day " + text.Percent(share),
			Message: text.Percent(share) + " of rows have a time outside the day that their folder or ds column gives",
			Advice:  "check --tz first", Fix: r.rereadWith(misdated.first, "day-from", string(model.DayFromTime)),
		}})
	}
	if raw.Bad > 0 {
		rows := text.Count(raw.Bad, "bad row")
		f := model.Finding{
			Kind: model.WarnBadRows, Lowers: model.TrustPartial, Brief: rows,
			Message: rows + " left out, so UV is a lower bound",
			Advice:  "mend them in raw", Fix: r.shell.Suggest(model.Repair),
		}
		if bad.first != 0 {
			f.Advice, f.Fix = "mend them and send the file again", r.shell.Hint("deliveries", bad.first.String())
		}
		warnings = append(warnings, finding{Finding: f})
	}
	return warnings
}

// anonymous says that many rows lack the user column that was guessed, and have another.
func (r *Report) anonymous(id model.DeliveryID, share float64) finding {
	d := r.view.Delivery(id)
	return finding{habit: "anonymous", Finding: model.Finding{
		Kind: model.WarnAnonymous, Brief: "anonymous " + text.Percent(share),
		Message: fmt.Sprintf("%s of rows have no %s, yet have %s, and are not counted", text.Percent(share),
			d.UserColumn, d.OtherUserColumn),
		Advice: fmt.Sprintf("to count only those who signed in, say so with `%s`",
			r.configure("user-col", d.UserColumn)),
		Fix: r.rereadWith(id, "user-col", d.OtherUserColumn),
	}}
}

func (r *Report) noIDs(raw *catalog.Raw) finding {
	f := model.Finding{
		Kind: model.WarnNoRows, Brief: "no ids",
		Message: "none of its " + text.Count(raw.Nulls, "row") + " has both a sku and a user",
		Advice:  "check --sku-col and --user-col", Fix: r.shell.Hint("config"),
	}
	if len(raw.Pieces) > 0 {
		if d := r.view.Delivery(raw.Pieces[0].Delivery); d.Size > 0 {
			f.Fix = r.shell.SuggestPlan(model.Job{
				Op: model.OpIngest, Paths: []string{d.Path}, OnRewrite: model.Replace,
			})
		}
	}
	return finding{Finding: f, habit: "no ids"}
}

// findUnmatched warns of a filter that has never matched a row.
func (r *Report) findUnmatched() *finding {
	const mostValues = 12
	v, conditions := r.view, slices.Clone(r.view.Settings.Where)
	if len(conditions) == 0 ||
		slices.ContainsFunc(v.Deliveries, func(d *catalog.Delivery) bool { return d.Rows() > 0 }) {
		return nil
	}
	var seen []string
	for day := range v.Calendar.All() {
		if raw := v.Raw(day); raw.Rows+raw.Nulls > 0 {
			return nil
		}
		seen = append(seen, v.Observed(day).FilteredValues...)
	}
	for _, d := range v.Deliveries {
		if !d.Retracted {
			seen = append(seen, d.FilteredValues...)
		}
	}
	f := model.Finding{
		Kind: model.WarnNoRows, Brief: "no match",
		Message: "--where " + strings.Join(conditions, " --where ") + " has never matched a row",
		Advice:  "mend the filter, and run again", Fix: r.shell.Hint("config", "--where", "COLUMN=VALUE"),
	}
	if seen = lists.SortedSet(seen); len(seen) > 0 {
		f.Message += "; the log has " + strings.Join(seen[:min(len(seen), mostValues)], ", ")
	}
	// A value that differs only in case takes the log's own spelling.
	for at, condition := range conditions {
		if i := slices.IndexFunc(seen, func(value string) bool { return strings.EqualFold(value, condition) }); i >= 0 {
			conditions[at] = seen[i]
			f.Fix = r.configure("where", conditions...)
		}
	}
	return &finding{Finding: f, habit: "no match"}
}
