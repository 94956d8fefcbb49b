package model

import (
	"fmt"
	"strconv"
	"strings"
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
