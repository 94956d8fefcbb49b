package screens

import (
	"context"

	"rolltop/rollup/model"
	"rolltop/tui/internal/keys"
	"rolltop/tui/internal/widget"
)

// race computes one day's UV in every way. It reads the whole window, so it starts only on its key.
type race struct {
	widget.Query[model.Day, model.Verification]
	day model.Day
	at  widget.Revision
}

func (r *race) start(b base, day model.Day) {
	r.Reset()
	r.day, r.at = day, b.Figures
	pipeline := b.Pipeline
	r.Want(b.reads, day, r.at, func(ctx context.Context, day model.Day) (model.Verification, error) {
		all, err := pipeline.Verify(ctx, model.Range{First: day, Last: day}, nil)
		if err != nil {
			return model.Verification{}, err
		}
		return all[0], nil
	})
}

func (r *race) section(e *Env, selected model.Day, width int) widget.Section {
	t := e.Theme
	title := t.Title("The three ways")
	switch {
	case r.Loading():
		return widget.Text(title, t.Muted("Counting "+r.day.String()+" from raw, 1d and nd…"))
	case r.Err != nil:
		return widget.Text(title, widget.AtMost(widget.Wrap(r.Err.Error(), width, t.Bad), 3, width)...)
	case !r.Ready():
		return widget.Text(title, t.Hint(keys.Verify.Label(),
			"counts "+widget.Date(selected)+" from raw, 1d and nd, and compares each with a recount"))
	}
	section := widget.Text(title+"  "+t.Muted(r.day.String()), r.ways(t, width)...)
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

func (r *race) ways(t *widget.Theme, width int) []string {
	var slowest int64
	for _, way := range r.Answer.Ways {
		slowest = max(slowest, int64(way.Took))
	}
	inks := map[model.Layer]widget.Ink{model.Raw: t.Raw, model.Daily: t.Daily, model.Rolling: t.Rolling}
	lines := widget.Table[model.Way]{Columns: []widget.Column[model.Way]{
		{Cell: func(w model.Way) string { return t.Strong(w.Name) }},
		{Title: "ROWS READ", Right: true, Cell: func(w model.Way) string { return widget.Count(w.RowsRead) }},
		{Title: "TIME", Right: true, Cell: func(w model.Way) string { return widget.Took(w.Took) }},
		{Min: 4, Fill: func(w model.Way, width int) string {
			ink, ok := inks[model.Layer(w.Name)]
			if !ok {
				ink = t.Faint
			}
			return ink(widget.Bar(int64(w.Took), slowest, width))
		}},
		{Title: "SKUS", Right: true, Cell: func(w model.Way) string { return widget.Count(w.Skus) }},
		{Title: "RESULT", Cell: func(w model.Way) string {
			switch _, isLayer := inks[model.Layer(w.Name)]; {
			case w.Mismatches > 0:
				return t.Bad("✕ " + widget.Count(w.Mismatches) + " differ")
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
			return append(lines, widget.AtMost(widget.Wrap(way.Name+": "+way.Problem, width, t.Muted), 3, width)...)
		}
	}
	return lines
}
