package health

import (
	"slices"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

// profile is all that a day is judged by.
type profile struct {
	day      model.Day
	accepted bool
	// slices has the whole day, the streams and the largest values.
	slices map[model.Slice]counts
	// unlisted has, for each dimension, the most that a value can have which is not among those.
	unlisted map[string]counts
}

var wholeDay model.Slice

// hourSlice is an hour of one stream or, with none, of the whole day.
func hourSlice(stream string, hour int) model.Slice {
	return model.Slice{Kind: model.SliceHours, Name: stream, FromHour: hour, UntilHour: hour + 1}
}

// counts are those of one slice on one day. They are zero where they are not known.
type counts struct {
	rows, visitors, regulars, newcomers, nulls, pairs, heaviest float64
	// rest counts the day's rows outside the slice.
	rest  float64
	hours [24]int64
	// A stream could show some signs, and shows some of those.
	could, shows [catalog.NoLineEnd + 1]bool
}

func (c *counts) inHours(from, until int) float64 {
	return lists.Sum(c.hours[from:until], func(rows int64) float64 { return float64(rows) })
}

// of returns false if the day is not divided in that way. The visitors of streams and hours are estimates.
func (p *profile) of(s model.Slice) (c counts, isKnown bool) {
	day := p.slices[wholeDay]
	switch c, isKnown = p.slices[s]; s.Kind {
	case model.SliceValue:
		if !isKnown {
			c, isKnown = p.unlisted[s.Name]
		}
		return c, isKnown
	case model.SliceStream:
		c.rest, isKnown = day.rows-c.rows, true
	case model.SliceHours:
		if c = day; s.Name != "" {
			c = p.slices[model.Slice{Kind: model.SliceStream, Name: s.Name}]
		}
		c.rows = c.inHours(s.FromHour, s.UntilHour)
		c.rest, isKnown = day.inHours(0, 24)-c.rows, c.hours != [24]int64{} && day.hours != [24]int64{}
	}
	c.visitors = day.visitors * max(c.rows, 1) / max(day.rows, 1)
	return c, isKnown
}

// profile needs the verdicts of the days before. It leaves out the visitors of spikes, which are a narrower problem.
// Where files usually repeat earlier ones, as rolling exports that are kept do, it has each row once.
func (r *Report) profile(day model.Day) *profile {
	if known := r.profiles[day]; known != nil {
		return known
	}
	v, raw, daily := r.view, r.view.Raw(day), currentDaily(r.view, day)
	p := &profile{day, v.Accepted(day), map[model.Slice]counts{}, map[string]counts{}}
	hadCopies := func(day model.Day) bool { return r.copiedDays()[day] }
	pieces, hours, once := raw.Pieces, raw.Hours(), 1.0
	if len(v.Select(model.Range{First: day - 7, Last: day - 1}, hadCopies)) > 0 {
		pieces = slices.DeleteFunc(slices.Clone(pieces), v.IsCopied)
		for _, piece := range lists.Filter(raw.Pieces, v.IsCopied) {
			hours = piece.Hours.TakenFrom(hours)
			once -= float64(piece.Rows-piece.Excluded.Rows) / float64(max(raw.Rows, 1))
		}
	}
	survey, spike := daily.Survey(), lists.Sum(daily.Spikes, func(s catalog.Spike) int64 { return s.OneOffs })
	knowsRegulars := survey.KnowsRegulars && r.followsUsualWeek(day)
	countsOf := func(rows, people, regulars int64) counts {
		c := counts{rows: once * float64(max(rows, 0)), visitors: float64(people), rest: once * float64(raw.Rows-rows)}
		if knowsRegulars {
			c.regulars, c.newcomers = float64(max(regulars, 1)), float64(max(people-regulars-spike, 0))
		}
		return c
	}
	spikeRows := lists.Sum(daily.Spikes, func(s catalog.Spike) int64 { return max(s.Rows, s.UV) * s.OneOffs / s.UV })
	c := countsOf(raw.Rows-spikeRows, daily.Users, survey.Whole.Regulars)
	c.visitors, c.pairs = float64(max(daily.Users-spike, 0)), float64(max(daily.Rows-spike, 0))
	c.nulls, c.heaviest, c.hours = once*float64(raw.Nulls), once*float64(daily.HeaviestRows), hours
	if c.inHours(1, 24) == 0 || 2*c.inHours(0, 24) < c.rows { // a log whose every time is midnight has only dates
		c.hours = [24]int64{}
	}
	p.slices[wholeDay] = c
	for dimension, values := range survey.ByDimension {
		p.unlisted[dimension] = countsOf(0, 0, 0)
		for i, value := range values {
			c := countsOf(value.Rows, value.People, value.Regulars)
			p.slices[model.Slice{Kind: model.SliceValue, Name: dimension, Value: value.Value}] = c
			if i == catalog.MostSurveyed-1 {
				p.unlisted[dimension] = c
			}
		}
	}
	for _, piece := range pieces {
		d := v.Delivery(piece.Delivery)
		stream := model.Slice{Kind: model.SliceStream, Name: r.streams.Of(d.Path)}
		c := p.slices[stream]
		note := func(sign catalog.Sign, isKnown, shows bool) {
			c.could[sign], c.shows[sign] = c.could[sign] || isKnown, c.shows[sign] || isKnown && shows
		}
		note(catalog.NoMarker, d.Marker != 0, d.Marker == catalog.Unmarked)
		note(catalog.EmptyPart, true, piece.Rows+piece.Nulls+piece.Bad+piece.Filtered+piece.Erased == 0)
		note(catalog.NoLineEnd, d.LastLine != 0 && day == d.Days().Last, d.LastLine == model.OpenLine)
		piece.Hours.AddTo(&c.hours)
		c.rows += float64(piece.Rows - piece.Excluded.Rows)
		p.slices[stream] = c
	}
	delete(r.profiles, day-2*historyDays)
	r.profiles[day] = p
	return p
}
