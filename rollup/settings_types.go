package rollup

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// DefaultPipeline is the pipeline that the first ingest makes when none is named.
const DefaultPipeline = wording.DefaultPipeline

// Settings are what a pipeline remembers between jobs.
type Settings struct {
	// Window is the one that queries default to. With several standing Windows it must be one of them.
	Window model.Window `json:"window"`
	// Windows are the standing windows, which have stored figures for every day. There are at most eight.
	// A change of Window alone replaces a single one. A new list that lacks Window makes its first the default.
	Windows []model.Window `json:"windows"`
	// Zone is the IANA time zone that decides which day an instant belongs to.
	Zone string `json:"tz"`
	// Due is the time, as HH:MM, on the next day by which a day should have arrived; empty for never.
	Due string `json:"due"`
	// Closed lists the weekdays on which a day without data is empty rather than missing.
	Closed Weekdays `json:"closed"`
	// Source is the file or folder that a run without paths ingests.
	Source string `json:"source"`
	// Where keeps only the rows that match. It has a line for each COLUMN=VALUE or COLUMN!=VALUE:
	// a row must have any of the values of one column, and pass on all of the columns.
	Where string `json:"where"`
	Input Input  `json:"input"`
	// MaxBad and OnRewrite apply to every job that does not give its own.
	MaxBad    int     `json:"max_bad"`
	OnRewrite Rewrite `json:"on_rewrite"`
	// Keep is applied after every run.
	Keep Retention `json:"keep"`
	// Warehouse is nil for a pipeline on the embedded engine.
	Warehouse *Warehouse `json:"warehouse"`
	// FirstDay, when given, is the earliest day whose rows count.
	FirstDay model.Day `json:"first_day"`
}

// Input says how log files are read. A zero field means "find it, or use the default".
type Input struct {
	SkuColumn  string `json:"sku_col"`
	UserColumn string `json:"user_col"`
	TimeColumn string `json:"time_col"`
	NoHeader   bool   `json:"no_header"`
	Delimiter  string `json:"delimiter"`
	TimeFormat string `json:"time_format"`
	Encoding   string `json:"encoding"`
	// Nulls, when not nil, replaces the words that mean "no id".
	Nulls   []string `json:"null"`
	DayFrom DayFrom  `json:"day_from"`
	// Zone is the time zone of the times that have none. If it is empty, they are in the pipeline's.
	Zone string `json:"input_tz"`
}

// DayFrom says what gives a row its day. The zero value lets a ds column or a partition folder beat the time column.
type DayFrom string

// DayFromTime lets the time column win.
const DayFromTime DayFrom = "time"

// Rewrite says what to do with a file that rewrites an earlier delivery. The zero value refuses it.
type Rewrite string

// The ways to settle a rewrite.
const (
	Append  Rewrite = "append"  // count both
	Replace Rewrite = "replace" // supersede the earlier rows on the shared days
)

// Retention gives ages in days, counted back from the last day of steady data, or for Runs from now. Zero keeps everything.
type Retention struct {
	Raw     int `json:"raw"`
	Daily   int `json:"1d"`
	Figures int `json:"figures"`
	Runs    int `json:"runs"`
}

// Weekdays is a set of days of the week.
type Weekdays []time.Weekday

// ParseWeekdays reads a list such as "sat,sun". An empty text, or "none", is the empty set.
func ParseWeekdays(text string) (Weekdays, error) {
	var days Weekdays
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return r == ',' || r == ' ' }) {
		known := word == "none"
		for day := time.Sunday; day <= time.Saturday; day++ {
			if len(word) >= 3 && strings.HasPrefix(strings.ToLower(day.String()), word) {
				days, known = append(days, day), true
			}
		}
		if !known {
			return nil, fmt.Errorf("%q is not a weekday: write a list such as sat,sun", word)
		}
	}
	slices.Sort(days)
	return slices.Compact(days), nil
}

// String writes the set as [ParseWeekdays] reads it.
func (w Weekdays) String() string { return wording.Weekdays(w) }

// MarshalText writes the set as [Weekdays.String] does.
func (w Weekdays) MarshalText() ([]byte, error) { return []byte(w.String()), nil }

// UnmarshalText reads what [Weekdays.MarshalText] wrote.
func (w *Weekdays) UnmarshalText(text []byte) (err error) {
	*w, err = ParseWeekdays(string(text))
	return err
}
