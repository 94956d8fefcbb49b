package chart

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"

	"rolltop/tui/internal/look"
)

func TestBarsAndSparksAreToScale(t *testing.T) {
	for _, c := range [][2]string{
		{Bar(50, 100, 10), "━━━━━"}, {Bar(1, 1e6, 10), "╸"}, {Bar(0, 100, 10), ""}, {Bar(7, 5, 3), "━━━"},
		{Spark([]int64{99, 0, 3, 6}, 3), "▁▄▆"}, {Spark([]int64{0, 0}, 5), "▁▁"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestALineSpansItsOwnRangeAndBreaksAtAGap(t *testing.T) {
	theme := look.NewTheme(termenv.Ascii, true)
	plot := Plot{Cursor: NoCursor, Ink: theme.Plain, Points: []Point{{Value: 100}, {Value: 160}, {Value: 140}, {Unknown: true}, {Value: 110}}}
	got := strings.Join(plot.Line(&theme, look.Rect{W: 17, H: 7}), "\n")
	want := strings.Join([]string{
		"  160 ┤  ╭─╮     ",
		"      │  │ │     ",
		"      │  │ ╰─    ",
		"  130 ┤  │       ",
		"      │  │       ",
		"      │  │     ──",
		"  100 ┤──╯       ",
	}, "\n")
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestAnOddPointRunsOffTheTopRatherThanFlattenTheRest(t *testing.T) {
	theme := look.NewTheme(termenv.Ascii, true)
	columns := Plot{Cursor: 3, Ink: theme.Plain, Period: 7, Points: []Point{
		{Value: 2, Label: "a"}, {Value: 900, Label: "b", Odd: true}, {Label: "c"}, {Value: 1, Label: "d"},
	}}
	got := ansi.Strip(strings.Join(columns.Columns(&theme, look.Rect{W: 15, H: 4}), "\n"))
	want := strings.Join([]string{
		"    3 ┤▃▃↑↑    ",
		"      │████  ▅▅",
		"    0 └──◆───▴─",
		"       a",
	}, "\n")
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
