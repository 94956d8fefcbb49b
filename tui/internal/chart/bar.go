// Package chart draws numbers with block and box characters, which every terminal font has.
// It must not know what the numbers mean.
package chart

import (
	"math"
	"slices"
	"strings"

	"rolltop/tui/internal/look"
)

// rising holds a cell filled from below by 0 to 8 eighths.
var rising = [...]string{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}

// Bar draws value as a share of width. Anything above zero shows.
func Bar(value, most int64, width int) string {
	if value <= 0 || most <= 0 || width <= 0 {
		return ""
	}
	halves := max(1, int(math.Round(float64(min(value, most))/float64(most)*float64(2*width))))
	return strings.Repeat("━", halves/2) + strings.Repeat("╸", halves%2)
}

// Spark draws the last values that fit on one line, from zero to their largest.
func Spark(values []int64, width int) string {
	values = values[max(0, len(values)-max(width, 0)):]
	if len(values) == 0 {
		return ""
	}
	most := max(1, slices.Max(values))
	var line strings.Builder
	for _, value := range values {
		// Stopping short of a full cell keeps the lines of a table apart.
		line.WriteString(rising[1+int(math.Round(5*float64(max(value, 0))/float64(most)))])
	}
	return line.String()
}

// Labels lays labels along a line, each starting at its column. They are spaced by one, or by a multiple of
// period, whichever first leaves them apart.
func Labels(labels []string, column func(int) int, period, width int) string {
	widest := 0
	for _, label := range labels {
		widest = max(widest, look.Width(label))
	}
	every := 1
	for every < len(labels) && column(every)-column(0) < widest+2 {
		every = (every/period + 1) * period
	}
	line := ""
	for i := 0; i < len(labels) && column(i)+look.Width(labels[i]) <= width; i += every {
		line += look.Spaces(column(i)-look.Width(line)) + labels[i]
	}
	return line
}

// Visible picks the stretch of n points to show when only room fit: the last ones, or those around the cursor.
func Visible(n, room, cursor int) (first, end int) {
	first = max(0, n-room)
	if cursor >= 0 {
		first = min(first, max(0, cursor-room/4))
	}
	return first, min(n, first+max(room, 0))
}
