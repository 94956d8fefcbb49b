package health

import (
	"cmp"
	"math"
	"slices"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/codec"
	"rolltop/rollup/model"
)

// This file gives each day its verdict. That depends on the verdicts before it, since a day that is odd stays out of
// the baseline until it is accepted. So jobs store them, and a report works out only those that no longer hold.

func isWhole(v *catalog.View, day model.Day) bool {
	return v.Raw(day).Arrived() && day < v.Today && !v.ReadEarly(day) && !v.Record(day).MarkedEmpty &&
		!v.EarlyStrays.Days.Contains(day)
}

func (r *Report) verdict(day model.Day) *catalog.Verdict {
	v := r.view
	for next := v.Calendar.First + model.Day(len(r.verdicts)); next <= day; next++ {
		isJudged := isWhole(v, next) && r.tiny(next) == 0
		verdict, basis := v.Record(next).Verdict, r.basis(next, isJudged)
		if verdict == nil || verdict.Basis != basis {
			if verdict = (&catalog.Verdict{Basis: basis}); isJudged {
				r.judge(next, verdict)
			}
		}
		r.verdicts = append(r.verdicts, verdict)
	}
	return r.verdicts[day-v.Calendar.First]
}

// basis covers all that a day's verdict is made from, but the paths of its files. Later days go by whether it is closed
// and has arrived, even if it is not judged.
func (r *Report) basis(day model.Day, isJudged bool) (sum codec.Fingerprint) {
	v, raw, daily := r.view, r.view.Raw(day), currentDaily(r.view, day)
	add := func(parts ...codec.Fingerprint) {
		for _, part := range parts {
			sum = codec.FingerprintOf(uint64(sum + part))
		}
	}
	if add(codec.Fingerprint(day), raw.Version); len(r.verdicts) > 0 {
		add(r.verdicts[len(r.verdicts)-1].Basis)
	}
	if v.IsClosed(day) {
		add(1)
	}
	if isJudged {
		add(raw.Fingerprint, daily.Fingerprint, daily.SurveyBasis, v.Record(day).Accepted)
		add(codec.Fingerprint(len(daily.Spikes)))
		for _, piece := range raw.Pieces {
			add(codec.Fingerprint(v.Delivery(piece.Delivery).Marker), codec.Fingerprint(piece.CopiedBy))
		}
	}
	return sum
}

// compare needs the verdicts of the days before.
func (r *Report) compare(day model.Day) comparison {
	c, first := comparison{today: r.profile(day)}, r.view.Calendar.First
	for earlier := day - 1; earlier >= first && len(c.past) < historyDays; earlier-- {
		if r.verdicts[earlier-first].IsBaseline {
			c.past = append(c.past, r.profile(earlier))
		}
	}
	slices.Reverse(c.past)
	return c
}

func (r *Report) judge(day model.Day, verdict *catalog.Verdict) {
	c := r.compare(day)
	verdict.Oddities = c.oddities(r.view.Zone)
	isNewWeekday := len(c.history(wholeDay, volume).onWeekdayOf(day)) == 0
	verdict.IsBaseline = c.today.accepted || !slices.ContainsFunc(verdict.Oddities, func(o catalog.Oddity) bool {
		return !isNewWeekday || !isShortage(o) || o.Slice != wholeDay || o.Seen == 0
	})
	if usual := c.usualVisitors(wholeDay); usual != nil {
		verdict.Fewest, verdict.Most = usual.Low, usual.High
	}
}

// usualVisitors returns nil if there is too little history.
func (c comparison) usualVisitors(s model.Slice) *model.Interval {
	h := c.history(s, visitors)
	if len(h) < leastHistory {
		return nil
	}
	f := h.forecast(c.today.day)
	low, high := visitors.invert(f.low-2*f.usualError), visitors.invert(f.high+2*f.usualError)
	return &model.Interval{Low: int64(low), High: int64(math.Ceil(high - 1e-6))}
}

// followsUsualWeek is false if rows were absent on the days before, so that some regulars pass for newcomers.
func (r *Report) followsUsualWeek(day model.Day) bool {
	v := r.view
	return len(v.Select(model.Range{First: day - catalog.RegularDays, Last: day - 1}, func(earlier model.Day) bool {
		isAlwaysShut := v.IsClosed(earlier) || !v.Arrived(earlier) && !v.Arrived(earlier-7)
		return !isAlwaysShut && (!isWhole(v, earlier) || r.tiny(earlier) > 0 ||
			slices.ContainsFunc(r.verdicts[earlier-v.Calendar.First].Oddities, isShortage))
	})) == 0
}

// StoreVerdicts puts the verdicts that have changed in the catalog.
func (r *Report) StoreVerdicts() {
	for day := range r.view.Calendar.All() {
		if verdict := r.verdict(day); verdict != r.view.Record(day).Verdict && isWhole(r.view, day) {
			r.view.Edit().Day(day).Verdict = verdict
		}
	}
}

// Slices returns the visitors of a day's largest values, and the rows that its hours usually have.
func (r *Report) Slices(day model.Day) (figures []model.SliceFigure, usualHours [24]int64) {
	r.verdict(day)
	c, figures := r.compare(day), []model.SliceFigure{}
	for hour := 0; hour < len(usualHours) && len(c.past) >= leastHistory; hour++ {
		usualHours[hour] = int64(math.Round(c.usual(hourSlice("", hour), volume)))
	}
	for _, s := range c.recent(model.SliceValue) {
		if own, isKnown := c.today.of(s); isKnown && own.rows == c.today.slices[s].rows {
			figure := model.SliceFigure{Slice: s, Visitors: int64(own.visitors), Usual: c.usualVisitors(s)}
			figures = append(figures, figure)
		}
	}
	slices.SortStableFunc(figures, func(a, b model.SliceFigure) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(b.Visitors, a.Visitors))
	})
	return figures, usualHours
}
