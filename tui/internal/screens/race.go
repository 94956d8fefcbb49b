package screens

import (
	"rolltop/rollup"
	"rolltop/rollup/civil"
	"rolltop/tui/internal/chart"
	"rolltop/tui/internal/fetch"
	"rolltop/tui/internal/keys"
	"rolltop/tui/internal/look"
	"rolltop/tui/internal/table"
)

// race computes one day's UV in every way. It reads the whole window, so it starts only on its key.
type race struct {
	fetch.Query[civil.Day, rollup.Verification]
	day civil.Day
	at  fetch.Revision
}

func (r *race) start(b base, day civil.Day) {
	r.Reset()
	r.day, r.at = day, b.Figures
	r.Want(b.reads, day, r.at, b.Pipeline.Verify)
}

func (r *race) section(e *Env, selected civil.Day, width int) look.Section {
	t := e.Theme
	title := t.Title("The three ways")
	switch {
	case r.Loading():
		return look.Text(title, t.Muted("Counting "+r.day.String()+" from raw, 1d and nd…"))
	case r.Err != nil:
		return look.Text(title, look.AtMost(look.Wrap(r.Err.Error(), width, t.Bad), 3, width)...)
	case !r.Ready():
		return look.Text(title, t.Hint(keys.Verify.Label(), "counts "+look.Date(selected)+" from raw, 1d and nd, and compares each with a recount"))
	}
	section := look.Text(title+"  "+t.Muted(r.day.String()), r.ways(t, width)...)
	switch {
	case r.at != e.Figures:
		section.Note = t.Muted("before the last change")
	case r.Answer.Agree:
		section.Note = t.Good("● all agree")
	default:
		section.Note = t.Bad("✕ they differ")
	}
	return section
}

func (r *race) ways(t *look.Theme, width int) []string {
	var slowest int64
	for _, way := range r.Answer.Ways {
		slowest = max(slowest, int64(way.Took))
	}
	inks := map[rollup.Layer]look.Ink{rollup.Raw: t.Raw, rollup.Daily: t.Daily, rollup.Rolling: t.Rolling}
	lines := table.Layout[rollup.Way]{Columns: []table.Column[rollup.Way]{
		{Cell: func(w rollup.Way) string { return t.Strong(w.Name) }},
		{Title: "ROWS READ", Right: true, Cell: func(w rollup.Way) string { return look.Count(w.RowsRead) }},
		{Title: "TIME", Right: true, Cell: func(w rollup.Way) string { return look.Took(w.Took) }},
		{Min: 4, Fill: func(w rollup.Way, width int) string {
			ink, ok := inks[rollup.Layer(w.Name)]
			if !ok {
				ink = t.Faint
			}
			return ink(chart.Bar(int64(w.Took), slowest, width))
		}},
		{Title: "SKUS", Right: true, Cell: func(w rollup.Way) string { return look.Count(w.Skus) }},
		{Title: "RESULT", Cell: func(w rollup.Way) string {
			switch _, isLayer := inks[rollup.Layer(w.Name)]; {
			case w.Mismatches > 0:
				return t.Bad("✕ " + look.Count(w.Mismatches) + " differ")
			case w.Problem != "":
				return t.Warn("○ not read")
			case !isLayer:
				return t.Muted("reference")
			}
			return t.Good("● agrees")
		}},
	}}.Plain(t, width, r.Answer.Ways)
	for _, way := range r.Answer.Ways {
		if way.Problem != "" {
			return append(lines, look.AtMost(look.Wrap(way.Name+": "+way.Problem, width, t.Muted), 3, width)...)
		}
	}
	return lines
}
