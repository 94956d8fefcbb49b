package widget

import (
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"
	"pgregory.net/rapid"
)

func TestClipEndsOnAWholeWord(t *testing.T) {
	for _, c := range []struct {
		line  string
		width int
		want  string
	}{
		{"delivery 41 added 18,220 rows", 29, "delivery 41 added 18,220 rows"},
		{"delivery 41 added 18,220 rows", 22, "delivery 41 added…"},
		{"stale: delivery", 12, "stale…"},
		{"SKU-0123456789", 8, "SKU-012…"},
		{"商品商品商品", 6, "商品…"},
		{"anything", 0, ""},
	} {
		if got := Clip(c.line, c.width); got != c.want {
			t.Errorf("Clip(%q, %d) = %q, want %q", c.line, c.width, got, c.want)
		}
	}
}

func TestClipPathKeepsTheEnd(t *testing.T) {
	if got, want := ClipPath("/var/log/shop/ds=20260301/part-0.csv", 26), "…/ds=20260301/part-0.csv"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWrapKeepsDaysAndFlagsWhole(t *testing.T) {
	got := Wrap("use --max-bad on 2026-03-10\nthen run", 14, NewTheme(termenv.Ascii, true).Plain)
	if want := []string{"use --max-bad", "on 2026-03-10", "then run"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnyTextFitsItsCellExactly(t *testing.T) {
	theme := NewTheme(termenv.TrueColor, true)
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("ab -,商品\x1b[\n\t\u009b\u202eé🙂"))).Draw(t, "text")
		width := rapid.IntRange(2, 30).Draw(t, "width")
		styled := theme.Selected(theme.Warn(Safe(text)))
		for _, cell := range []string{Left(styled, width), Right(styled, width), Spread(styled, styled, width)} {
			if Width(cell) != width || strings.ContainsAny(ansi.Strip(cell), "\x1b\n\t\u009b") {
				t.Fatalf("%q is not %d harmless cells", cell, width)
			}
		}
		for _, line := range Wrap(text, width, theme.Plain) {
			if Width(line) > width {
				t.Fatalf("%q is wider than %d", line, width)
			}
		}
	})
}

func TestWithoutColourOnlyWeightAndReverseRemain(t *testing.T) {
	theme := NewTheme(termenv.Ascii, true)
	if got := theme.Bad("x") + theme.Muted("y"); got != "xy" {
		t.Errorf("coloured text is %q", got)
	}
	if got := theme.Selected("row"); got != "\x1b[1mrow\x1b[0m" {
		t.Errorf("the selected row is %q, want it bold", got)
	}
}

func TestCompact(t *testing.T) {
	for value, want := range map[float64]string{0: "0", 1.25: "1.25", 160: "160", 1200: "1.2k", 24000: "24k", 999_900: "1M"} {
		if got := Compact(value); got != want {
			t.Errorf("Compact(%v) = %q, want %q", value, got, want)
		}
	}
}
