// Package wording turns facts into the sentences and command lines that people read. It decides nothing.
package wording

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

// Count writes a number with its noun: "1 row", "18,220 rows".
func Count[N int | int64](n N, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(int(min(n, 2)), noun, "")
}

// Days names ascending days, as ranges where it can, and stops before the list gets long.
func Days(days []model.Day) string {
	const most = 6
	var names []string
	left := len(days)
	for _, run := range model.Ranges(days) {
		if len(names) == most {
			return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), left)
		}
		names, left = append(names, run.String()), left-run.Len()
	}
	return strings.Join(names, ", ")
}

// Span returns the range from the first to the last of some ascending days.
func Span(days []model.Day) model.Range {
	if len(days) == 0 {
		return model.Range{}
	}
	return model.Range{First: days[0], Last: days[len(days)-1]}
}

// Window writes "30 days" or "all time".
func Window(window model.Window) string {
	if window == model.AllTime {
		return "all time"
	}
	return Count(int(window), "day")
}

// Windows writes a list such as 7,30,all.
func Windows(windows []model.Window) string {
	return strings.Join(lists.Map(windows, model.Window.String), ",")
}

func when(at catalog.Time, zone *time.Location) string { return at.In(zone).Format("2006-01-02 15:04") }

func bytesOf(n int64) string { return humanize.Bytes(uint64(n)) }

// Weekdays writes a list such as sat,sun.
func Weekdays(days []time.Weekday) string {
	return strings.Join(lists.Map(days, func(day time.Weekday) string { return strings.ToLower(day.String()[:3]) }), ",")
}
func percent(share float64) string {
	if share < 0.0995 {
		return fmt.Sprintf("%.1f%%", 100*share)
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}
