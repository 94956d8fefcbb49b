package model

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"rolltop/rollup/internal/lists"
	"rolltop/rollup/text"
)

// Window is the number of days that a UV looks back over, or [AllTime].
// The zero Window means "not given".
type Window int32

const (
	// AllTime is the cumulative window, which nobody ever leaves.
	AllTime Window = -1
	// MaxWindow is the longest window other than AllTime.
	MaxWindow Window = 366
)

// ParseWindow reads a number of days or "all".
func ParseWindow(text string) (Window, error) {
	if strings.EqualFold(text, "all") {
		return AllTime, nil
	}
	days, err := strconv.ParseInt(text, 10, 32)
	if err != nil || days < 1 || Window(days) > MaxWindow {
		return 0, fmt.Errorf("%q is not a window: give 1 to %d days, or all", text, MaxWindow)
	}
	return Window(days), nil
}

// Ending returns the window's days when its last day is last.
func (w Window) Ending(last Day) Range {
	if w == AllTime {
		return Range{1, last}
	}
	return Range{max(1, last-Day(w)+1), last}
}

// String writes the window as [ParseWindow] reads it.
func (w Window) String() string {
	if w == AllTime {
		return "all"
	}
	return strconv.Itoa(int(w))
}

// MarshalJSON writes a number, or the string "all".
func (w Window) MarshalJSON() ([]byte, error) {
	if w == AllTime {
		return []byte(`"all"`), nil
	}
	return []byte(w.String()), nil
}

// UnmarshalJSON reads what [Window.MarshalJSON] wrote.
func (w *Window) UnmarshalJSON(data []byte) (err error) {
	if *w = 0; string(data) != "0" && string(data) != "null" {
		*w, err = ParseWindow(strings.Trim(string(data), `"`))
	}
	return err
}

// UsualWindows are offered as completions.
var UsualWindows = []string{"1", "7", "14", "30", "90", "all"}

// SortedWindows returns windows in ascending order of length, without repeats.
func SortedWindows(windows []Window) []Window {
	byLength := func(a, b Window) int { return cmp.Compare(uint32(a), uint32(b)) } // AllTime is then the longest
	return slices.Compact(slices.SortedFunc(slices.Values(windows), byLength))
}

func parseWindows(list string) (windows []Window, err error) {
	for word := range strings.SplitSeq(list, ",") {
		window, err := ParseWindow(strings.TrimSpace(word))
		if err != nil {
			return nil, err
		}
		windows = append(windows, window)
	}
	if len(SortedWindows(windows)) > MostWindows {
		return nil, fmt.Errorf(
			"a pipeline has at most %d standing windows; `top --window N` counts any other when it is asked for",
			MostWindows)
	}
	return windows, nil
}

// MarshalText lets a window be the key of a JSON object.
func (w Window) MarshalText() ([]byte, error) { return []byte(w.String()), nil }

// UnmarshalText reads what [Window.MarshalText] wrote.
func (w *Window) UnmarshalText(data []byte) error { return w.UnmarshalJSON(data) }

// WindowWords writes "30 days" or "all time".
func WindowWords(window Window) string {
	if window == AllTime {
		return "all time"
	}
	return text.Count(int(window), "day")
}

// WindowList writes a list such as 7,30,all.
func WindowList(windows []Window) string {
	return strings.Join(lists.Map(windows, Window.String), ",")
}
