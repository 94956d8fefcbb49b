package health

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/logfile"
	"rolltop/rollup/model"
	"rolltop/rollup/text"
)

// readingWarnings are those that the reading of a day's files gave.
func (r *Report) readingWarnings(day model.Day) (warnings []finding) {
	raw := r.view.Raw(day)
	switch warnings = append(r.oldReading(day), r.rivalWarnings(raw)...); {
	case len(warnings) > 0:
	case raw.Rows+raw.Excluded == 0 && raw.Nulls > 0 && !r.isQuiet(raw):
		warnings = append(warnings, r.noIDs(raw))
	case raw.Rows == 0 && r.unmatched() != nil:
		warnings = append(warnings, *r.unmatched())
	}
	if raw.Bad > 0 {
		rows := text.Count(raw.Bad, "bad row")
		f := model.Finding{
			Kind: model.WarnBadRows, Lowers: model.TrustPartial, Brief: rows,
			Message: rows + " left out, so UV is a lower bound",
			Advice:  "mend them in raw", Fix: r.repair,
		}
		hasBad := func(p catalog.DeliveredPiece) bool { return p.Bad+r.view.Delivery(p.Delivery).Undated > 0 }
		if i := slices.IndexFunc(raw.Pieces, hasBad); i >= 0 {
			f.Advice = "mend them and send the file again"
			f.Fix = r.shell.Show("deliveries", raw.Pieces[i].Delivery.String())
		}
		warnings = append(warnings, finding{Finding: f, habit: f.Message + f.Fix.Line})
	}
	return warnings
}

func (r *Report) noIDs(raw *catalog.Raw) finding {
	f := model.Finding{
		Kind: model.WarnNoRows, Brief: "no ids",
		Message: "none of its " + text.Count(raw.Nulls, "row") + " has both a sku and a user",
		Advice:  "check --sku-col and --user-col", Fix: r.shell.Hint("config"),
	}
	if len(raw.Pieces) > 0 {
		if d := r.view.Delivery(raw.Pieces[0].Delivery); d.Size > 0 {
			again := model.Job{Op: model.OpIngest, Paths: []string{d.Path}, OnRewrite: model.Replace}
			f.Fix = r.shell.SuggestPlan(again)
		}
	}
	return finding{Finding: f, habit: "no ids"}
}

// findUnmatched warns of a filter that has never matched a row.
func (r *Report) findUnmatched() *finding {
	const mostValues = 12
	v, conditions := r.view, slices.Clone(r.view.Settings.Where)
	if len(conditions) == 0 ||
		slices.ContainsFunc(v.Deliveries, func(d *catalog.Delivery) bool { return d.Held == nil && d.Rows() > 0 }) {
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
		f.Message += "; the log has " + strings.Join(lists.Map(seen[:min(len(seen), mostValues)], strconv.Quote), ", ")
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

// isQuiet is true of a day whose events name no product, from a tracker whose other days show that it is read rightly.
func (r *Report) isQuiet(raw *catalog.Raw) bool {
	v := r.view
	return len(raw.Pieces) > 0 && v.Totals(v.Calendar).RawRows > 0 &&
		!slices.ContainsFunc(raw.Pieces, func(p catalog.DeliveredPiece) bool {
			return v.ReadingOf(v.Delivery(p.Delivery)).Found.Event == ""
		})
}

// rivalWarnings has one for each rival of a guessed setting that would change more than 1 of a day's rows in 100.
func (r *Report) rivalWarnings(raw *catalog.Raw) (warnings []finding) {
	var disputes []model.Dispute
	for _, piece := range raw.Pieces {
		for _, d := range piece.Disputes {
			if r.view.IsGuessed(d.Setting, r.view.ReadingOf(r.view.Delivery(piece.Delivery))) {
				disputes = append(disputes, d)
			}
		}
	}
	for _, alike := range lists.GroupBy(disputes, func(d model.Dispute) model.Rival { return d.Rival }) {
		rival, rows := alike[0].Rival, lists.Sum(alike, func(d model.Dispute) int64 { return d.Rows })
		if 100*rows > raw.Rows {
			share := text.Percent(float64(rows) / float64(max(raw.Rows+raw.Nulls, rows)))
			f := finding{Finding: r.rival(rival, share), habit: fmt.Sprint(rival), standing: true}
			warnings = append(warnings, f)
		}
	}
	return warnings
}

// rival words a doubt, with the command for each way out of it.
func (r *Report) rival(rival model.Rival, share string) model.Finding {
	f := model.Finding{
		Kind: model.WarnRival, Brief: rival.Chosen + " or " + rival.Other + "?",
		Message: fmt.Sprintf("%s of rows have no %s, yet have %s, and are not counted", share, rival.Chosen,
			rival.Other),
		Advice: fmt.Sprintf("if %s is right, say so with `%s`", rival.Chosen,
			r.configure(rival.Setting, rival.Chosen)),
		Fix: r.configure(rival.Setting, rival.Other),
	}
	switch rival.Setting {
	case "sku-col": // either column alone could lose rows
		first, second, _ := strings.Cut(rival.Chosen, ",")
		f.Advice += fmt.Sprintf(", and if %s is, with `%s`", rival.Other, f.Fix)
		if f.Fix = r.configure(rival.Setting, first+","+rival.Other); second != "" {
			f.Advice += "; a sku has at most two columns, so the fix gives up " + second
		}
	case "user-col":
		if f.Kind = model.WarnAnonymous; logfile.IsAnonymousName(rival.Other) {
			f.Fix = r.configure("anon-col", rival.Other)
		} else {
			f.Message = fmt.Sprintf("%s of rows have a %s, while their %s is empty, or the same for over %d of those",
				share, rival.Other, rival.Chosen, model.MostSharers)
		}
	case "anon-col":
		f.Brief = rival.Chosen + " is shared"
		f.Message = fmt.Sprintf(
			"%s of rows have a %s that over %d users share, so it may name a till and not a visitor", share,
			rival.Chosen, model.MostSharers)
	case "time-col":
		f.Message = fmt.Sprintf("%s of rows have another day in %s than in %s", share, rival.Other, rival.Chosen)
	case "day-from":
		f.Kind, f.Brief = model.WarnWrongDay, "wrong day "+share
		f.Message = share + " of rows have a time outside the day that their folder or ds column gives"
		f.Advice = "check --tz first; " + f.Advice
	case "tz":
		f.Message = fmt.Sprintf("days are in %s, yet %s of rows have times in %s", rival.Chosen, share, rival.Other)
		f.Advice, f.Fix = "name the shop's zone, such as Europe/London", r.shell.Hint("config", "--tz", "ZONE")
	case "producer":
		f.Brief = "from " + rival.Other
		f.Message = "the log is from " + rival.Other + ", and is read by its columns' names alone"
		f.Advice = fmt.Sprintf("to go on as before, say so with `%s`", r.configure(rival.Setting, rival.Chosen))
		f.Fix = r.configure(rival.Setting, model.AnyProducer)
	}
	return f
}

// lag is how some rows of a day were read otherwise than the settings now ask for.
type lag struct {
	day model.Day
	// dimension is set if they only lack that.
	dimension string
	// stuck means that the next run cannot read them again.
	stuck bool
}

// findOutdated returns the first delivery that has each lag.
func findOutdated(v *catalog.View) map[lag]model.DeliveryID {
	found := map[lag]model.DeliveryID{}
	for _, piece := range slices.Backward(v.Outdated(v.Settings)) {
		d, days, dimensions := v.Delivery(piece.Delivery), model.Only(piece.Day), piece.Lacks
		if !d.Counts(piece.Piece) {
			continue
		}
		if piece.InOtherZone {
			days = model.Range{First: piece.Day - 1, Last: piece.Day + 1}
		}
		if dimensions == nil {
			dimensions = []string{""}
		}
		for day := range days.All() {
			for _, dimension := range dimensions {
				found[lag{day, dimension, d.Stuck || piece.Pruned}] = piece.Delivery
			}
		}
	}
	return found
}

// lagging is the problem of the days that have a lag. Lacking a dimension doubts only the breakdowns by that.
func (r *Report) lagging(window model.Range, dimension string, stuck bool) finding {
	days := r.view.Select(window, func(day model.Day) bool { return r.outdated()[lag{day, dimension, stuck}] != 0 })
	message := "the pipeline's reading has changed since raw " + model.DayList(days) + " was read"
	if dimension != "" {
		message = "raw " + model.DayList(days) + " was read without the dimension " + dimension
	}
	f := on(days, model.Finding{Kind: model.ProblemStale, Lowers: model.TrustStale, Message: message, Fix: r.repair})
	if f.dimension = dimension; stuck {
		f.Kind, f.Lowers = model.WarnOldReading, model.TrustSuspect
	}
	return f
}

func (r *Report) oldReading(day model.Day) []finding {
	id := r.outdated()[lag{day: day, stuck: true}]
	if id == 0 {
		return nil
	}
	return []finding{{habit: "old reading", standing: true, Finding: model.Finding{
		Kind: model.WarnOldReading, Brief: "old reading", Fix: r.feed.supply,
		Message: "it keeps the pipeline's earlier reading, as " + r.named(id) + " cannot be read again",
		Advice:  "send that file again, unless its days are pruned",
	}}}
}
