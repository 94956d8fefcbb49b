package screens

import (
	"cmp"
	"fmt"
	"slices"

	"rolltop/rollup"
	"rolltop/rollup/civil"
	"rolltop/tui/internal/chart"
	"rolltop/tui/internal/keys"
	"rolltop/tui/internal/look"
	"rolltop/tui/internal/table"
)

// Reduction shows how much smaller each layer is than the one before, and races the three ways to a UV.
type Reduction struct {
	base
	picked civil.Day // zero follows the latest day
	race   race
}

// NewReduction returns the second screen.
func NewReduction(env *Env) *Reduction { return &Reduction{base: newBase(env)} }

type ratioKind struct {
	name, meaning string
	ink           look.Ink
	value         func(rollup.DayStatus) *float64
}

func ratioKinds(t *look.Theme) [3]ratioKind {
	return [3]ratioKind{
		{"raw→1d", "visits per sku and user on the day", t.Daily, func(d rollup.DayStatus) *float64 { return d.Ratios.RawToDaily }},
		{"1d→nd", "active days per pair in the window", t.Rolling, func(d rollup.DayStatus) *float64 { return d.Ratios.DailyToRolling }},
		{"raw→nd", "visits per pair in the window", t.Raw, func(d rollup.DayStatus) *float64 { return d.Ratios.RawToRolling }},
	}
}

// Title implements [Screen].
func (s *Reduction) Title() string { return "Reduction" }

// Sync implements [Screen]. The status has all that the screen needs.
func (s *Reduction) Sync() {}

func (s *Reduction) selected() civil.Day {
	calendar := s.calendar()
	return max(calendar.First, min(cmp.Or(s.picked, s.Status.Latest, calendar.Last), calendar.Last))
}

// Actions implements [Screen].
func (s *Reduction) Actions() []keys.Action {
	day := s.selected()
	verify := keys.On(keys.Verify, "race the three ways", func() { s.race.start(s.base, day) })
	if s.race.Loading() {
		verify = keys.On(keys.Cancel, "cancel the race", s.race.Reset)
	}
	return []keys.Action{
		verify,
		keys.On(keys.Earlier, "day", func() { s.Move(1) }), keys.On(keys.Later, "day", func() { s.Move(-1) }),
		keys.On(keys.Open, "details", func() { s.Open(newDay(s.Env, day)) }),
	}
}

// Mover implements [Screen].
func (s *Reduction) Mover() table.Mover { return s }

// Move implements [table.Mover]. Down is back in time, as in the table of days.
func (s *Reduction) Move(by int) {
	calendar := s.calendar()
	s.picked = civil.Day(max(int(calendar.First), min(int(s.selected())-by, int(calendar.Last))))
}

// PageSize implements [table.Mover].
func (s *Reduction) PageSize() int { return 7 }

// Click implements [table.Mover].
func (s *Reduction) Click(int, int) bool { return false }

// View implements [Screen].
func (s *Reduction) View(area look.Rect) []string {
	t := s.Theme
	day, _ := s.day(s.selected())
	if !area.Wide() || area.H < 19 {
		const leastForCharts = 8
		sections := []look.Section{s.sizes(day, area.Inner()), s.race.section(s.Env, day.Day, area.Inner())}
		if area.H-look.StackHeight(sections...) >= leastForCharts {
			sections = slices.Insert(sections, 1, s.charts(day, false)...)
		}
		return t.Stack(area, sections...)
	}
	left, right := area.SplitX(area.W / 2)
	sizes, race := s.sizes(day, left.Inner()), s.race.section(s.Env, day.Day, right.Inner())
	top, bottom := area.SplitY(max(look.StackHeight(race), look.StackHeight(sizes)))
	left, right = top.SplitX(left.W)
	return append(look.Beside(t.Stack(left, sizes), t.Stack(right, race)), t.Stack(bottom, s.charts(day, bottom.H >= 24)...)...)
}

// layerSize is what one way has to read for a window's UV.
type layerSize struct {
	layer       rollup.Layer
	ink         look.Ink
	partitions  int
	rows, bytes int64
}

func (s *Reduction) sizes(last rollup.DayStatus, width int) look.Section {
	t := s.Theme
	window := cmp.Or(last.Rolling.Window, s.Status.Window).Ending(last.Day).Intersect(s.calendar())
	sizes := []layerSize{{layer: rollup.Raw, ink: t.Raw}, {layer: rollup.Daily, ink: t.Daily}, {layer: rollup.Rolling, ink: t.Rolling}}
	for date := range window.All() {
		day, _ := s.day(date)
		for i, layer := range s.layers(day) {
			if layer.Rows > 0 && (layer.name != rollup.Rolling || date == last.Day) {
				sizes[i].partitions++
				sizes[i].rows += layer.Rows
				sizes[i].bytes += layer.Bytes
			}
		}
	}
	mostRows, mostBytes := max(sizes[0].rows, sizes[1].rows, sizes[2].rows), max(sizes[0].bytes, sizes[1].bytes, sizes[2].bytes)
	lines := table.Layout[layerSize]{Columns: []table.Column[layerSize]{
		{Cell: func(l layerSize) string { return t.Strong(string(l.layer)) }},
		{Title: "PARTS", Right: true, Cell: func(l layerSize) string { return look.Count(l.partitions) }},
		{Title: "ROWS", Right: true, Cell: func(l layerSize) string { return look.Count(l.rows) }},
		{Min: 4, Fill: func(l layerSize, w int) string { return l.ink(chart.Bar(l.rows, mostRows, w)) }},
		{Title: "OF RAW", Right: true, Cell: func(l layerSize) string { return look.Share(l.rows, sizes[0].rows) }},
		{Title: "BYTES", Right: true, Cell: func(l layerSize) string { return look.Bytes(l.bytes) }},
		{Min: 4, Fill: func(l layerSize, w int) string { return l.ink(chart.Bar(l.bytes, mostBytes, w)) }},
	}}.Plain(t, width, sizes)
	section := look.Text(t.Title("What each way reads")+"  "+t.Muted(window.First.String()+" → "+window.Last.String()), lines...)
	if last.Rolling.State != rollup.OK {
		section.Note = t.Muted("nd ") + t.State(last.Rolling.State).String()
	}
	return section
}

// charts share the last one's axis of days unless there is room for one each.
func (s *Reduction) charts(selected rollup.DayStatus, axisEach bool) []look.Section {
	t := s.Theme
	var sections []look.Section
	for i, kind := range ratioKinds(t) {
		plot := chart.Plot{Cursor: int(selected.Day - s.calendar().First), Ink: kind.ink, Unit: "×"}
		for _, day := range s.Status.Days {
			point := chart.Point{Label: look.Date(day.Day), Unknown: kind.value(day) == nil, Odd: len(openWarnings(day)) > 0}
			if ratio := kind.value(day); ratio != nil {
				point.Value = *ratio
			}
			plot.Points = append(plot.Points, point)
		}
		section := look.Section{
			Title: t.Title(kind.name) + " " + t.Accent(preciseRatio(kind.value(selected))) + "  " + t.Muted(kind.meaning),
			Draw:  func(area look.Rect) []string { return plot.Line(t, area) },
		}
		if axisEach || i == 2 {
			plot.Period, section.Extra = 7, 2
		}
		if state := selected.Rolling.State; i > 0 && kind.value(selected) == nil && state != rollup.OK {
			section.Note = t.Muted("none while nd is " + t.State(state).Word)
		}
		if i == 0 {
			section.Note = t.Dotted(append([]string{t.Accent(look.Date(selected.Day))}, s.warningBriefs(selected)...)...)
		}
		sections = append(sections, section)
	}
	return sections
}

func preciseRatio(ratio *float64) string {
	if ratio == nil {
		return look.Absent
	}
	return fmt.Sprintf("%.2f×", *ratio)
}

func (s *Reduction) warningBriefs(day rollup.DayStatus) []string {
	if warnings := openWarnings(day); len(warnings) > 0 {
		return []string{s.Theme.Warn(look.Safe(warnings[0].Brief))}
	}
	return nil
}

// Sheet implements [Screen].
func (s *Reduction) Sheet() Sheet { return daysSheet("reduction", s.Status.Days) }
