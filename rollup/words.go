package rollup

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/catalog"
)

// counted writes a number with its noun: "1 row", "18,220 rows".
func counted[N int | int64](n N, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(int(min(n, 2)), noun, "")
}

// listDays names ascending days, as ranges where it can, and stops before the list gets long.
func listDays(days []civil.Day) string {
	const most = 6
	var names []string
	left := len(days)
	for _, run := range civil.Ranges(days) {
		if len(names) == most {
			return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), left)
		}
		names, left = append(names, run.String()), left-run.Len()
	}
	return strings.Join(names, ", ")
}

func spanOf(days []civil.Day) civil.Range {
	return civil.Range{First: days[0], Last: days[len(days)-1]}
}

func windowWords(window civil.Window) string {
	if window == civil.AllTime {
		return "all time"
	}
	return counted(int(window), "day")
}

func (s *state) when(at catalog.Time) string { return at.In(s.Zone).Format("2006-01-02 15:04") }
