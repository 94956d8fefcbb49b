package health

import (
	"cmp"
	"slices"
	"strings"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

// Warnings returns a day's warnings. They are derived, so they always speak of its data as it is now.
func (r *Report) Warnings(day model.Day) []Warning {
	v := r.view
	warnings, known := r.warnings[day]
	if known || !v.Raw(day).Arrived() {
		return warnings
	}
	for _, d := range slices.Concat(r.sizeDoubts(day), userDoubts(v, day), r.replacementDoubts(day), r.readingDoubts(day)) {
		warnings = append(warnings, Warning{d, v.Accepted(day)})
	}
	r.warnings[day] = warnings
	return warnings
}

// currentDaily returns a day's 1d if that is built from its rows as they are, and otherwise an empty one.
func currentDaily(v *catalog.View, day model.Day) *catalog.Daily {
	if daily := v.Daily(day); daily != nil && !v.Pending(day) {
		return daily
	}
	return &catalog.Daily{}
}

func isWhole(v *catalog.View, day model.Day) bool {
	return v.Raw(day).Arrived() && day < v.Today && !v.ReadEarly(day)
}

// sizeDoubts compares a day with the others. One that was not read to its end is bound to look short.
func (r *Report) sizeDoubts(day model.Day) (doubts []Doubt) {
	v := r.view
	if stray := r.stray(); stray.Days.Contains(day) {
		return []Doubt{stray}
	}
	if !isWhole(v, day) || v.Record(day).MarkedEmpty || slices.Contains(v.Settings.Closed, day.Weekday()) && r.tiny(day) != nil {
		return nil
	}
	if tiny := r.tiny(day); tiny != nil {
		return []Doubt{*tiny}
	}
	for _, finding := range findAnomalies(r.measuresUpTo(day)) {
		odd := Odd{Anomaly: finding}
		if daily := currentDaily(v, day); finding.Kind == HeavyUser && len(daily.Notable) > 0 && daily.Notable[0].Rows == daily.HeaviestRows {
			if daily.Notable[0].Placeholder { // it has a warning of its own
				continue
			}
			odd.User = daily.Notable[0].Name
		}
		doubts = append(doubts, odd)
	}
	return doubts
}

// measuresUpTo returns the measures of a day and of its history.
func (r *Report) measuresUpTo(last model.Day) []dayMeasures {
	v := r.view
	if r.measures == nil {
		r.measures = make([]dayMeasures, v.Calendar.Len())
	}
	needed := v.Window(last, historyDays+1)
	measure := func(days model.Range) {
		for day := range days.All() {
			raw, daily := v.Raw(day), currentDaily(v, day)
			r.measures[day-v.Calendar.First] = measureDay(&dayCounts{
				Whole: isWhole(v, day), Rows: raw.Rows, Nulls: raw.Nulls, Hours: raw.Hours(), Pairs: daily.Rows, Users: daily.Users, HeaviestRows: daily.HeaviestRows,
			})
		}
	}
	if r.measured.Len() == 0 {
		measure(needed)
	} else {
		measure(model.Range{First: needed.First, Last: r.measured.First - 1})
		measure(model.Range{First: r.measured.Last + 1, Last: needed.Last})
	}
	r.measured = r.measured.Extend(needed.First).Extend(needed.Last)
	return r.measures[needed.First-v.Calendar.First : last-v.Calendar.First+1]
}

func userDoubts(v *catalog.View, day model.Day) (doubts []Doubt) {
	daily := currentDaily(v, day)
	for _, user := range daily.Notable {
		if user.Placeholder {
			doubts = append(doubts, Placeholder{User: user.Name, Rows: user.Rows})
		}
	}
	for _, spike := range daily.Spikes {
		doubts = append(doubts, Spike{Spike: spike})
	}
	// The figures are a lower bound only if nobody is in them wrongly, so an undone exclusion is named last.
	if rulings := v.Unapplied(day); len(rulings) > 0 {
		i := slices.IndexFunc(rulings, func(r catalog.Ruling) bool { return r.Kind != catalog.Included })
		doubts = append(doubts, Unapplied{Ruling: rulings[max(i, 0)], AwaitsLook: v.AwaitsLook(day)})
	}
	return doubts
}

// NotableUsers picks, from a day's heaviest users, those that a warning may have to name.
func NotableUsers(heaviest []engine.Heavy, dayRows int64) (notable []catalog.NotableUser) {
	heaviest = slices.SortedFunc(slices.Values(heaviest), func(a, b engine.Heavy) int { return cmp.Or(cmp.Compare(b.Rows, a.Rows), cmp.Compare(a.User, b.User)) })
	for i, user := range heaviest {
		// Numbered ids may well start at 0, so that one must also stand out.
		standsOut := i == 0 && (len(heaviest) == 1 || user.Rows > 3*heaviest[1].Rows)
		placeholder := isPlaceholder(user.User) && (user.User != "0" || standsOut) && user.Rows >= max(engine.FewestHeavyRows, dayRows/1000)
		if placeholder || i == 0 && user.Rows*25 >= dayRows {
			notable = append(notable, catalog.NotableUser{Name: user.User, Rows: user.Rows, Placeholder: placeholder})
		}
	}
	return notable
}

func isPlaceholder(user string) bool {
	return strings.Trim(user, "0-") == "" || slices.Contains([]string{"undefined", "(not set)", "[object object]"}, strings.ToLower(user))
}

// readingDoubts are those that the reading of a day's files gave.
func (r *Report) readingDoubts(day model.Day) (doubts []Doubt) {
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
		doubts = append(doubts, Anonymous{Share: share, Delivery: anonymous.first})
	case raw.Rows+raw.Excluded == 0 && raw.Nulls > 0:
		noIDs := NoIDs{Rows: raw.Nulls}
		if len(raw.Pieces) > 0 {
			noIDs.Delivery = raw.Pieces[0].Delivery
		}
		doubts = append(doubts, noIDs)
	case raw.Rows == 0 && r.unmatched() != nil:
		doubts = append(doubts, r.unmatched())
	}
	if share, many := misdated.shareOf(raw); many {
		doubts = append(doubts, WrongDay{Share: share, Delivery: misdated.first})
	}
	if raw.Bad > 0 {
		doubts = append(doubts, BadRows{Rows: raw.Bad, Delivery: bad.first})
	}
	return doubts
}

// tally counts rows of one kind over a day's deliveries.
type tally struct {
	rows  int64
	first catalog.DeliveryID
}

func (t *tally) add(id catalog.DeliveryID, rows int64) {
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

func findUnmatched(v *catalog.View) *Unmatched {
	if v.Settings.Where == "" {
		return nil
	}
	var values []string
	for day := range v.Calendar.All() {
		if raw := v.Raw(day); raw.Rows+raw.Nulls > 0 {
			return nil
		}
		values = append(values, v.Observed(day).FilteredValues...)
	}
	for _, d := range v.Deliveries {
		if d.Rows() > 0 {
			return nil
		}
		if !d.Retracted {
			values = append(values, d.FilteredValues...)
		}
	}
	return &Unmatched{Values: lists.SortedSet(values)}
}
