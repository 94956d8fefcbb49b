package rollup

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"rolltop/rollup/civil"
)

// DefaultPipeline is the pipeline that the first ingest makes when none is named.
const DefaultPipeline = "visits"

// Settings are what a pipeline remembers between jobs.
type Settings struct {
	Window civil.Window `json:"window"`
	// Zone is the IANA time zone that decides which day an instant belongs to.
	Zone string `json:"tz"`
	// Due is the time, as HH:MM, on the next day by which a day should have arrived; empty for never.
	Due string `json:"due"`
	// Closed lists the weekdays on which a day without data is empty rather than missing.
	Closed Weekdays `json:"closed"`
	// Source is the file or folder that a run without paths ingests.
	Source string `json:"source"`
	// Where, as COLUMN=VALUE, keeps only the rows that match.
	Where string `json:"where"`
	Input Input  `json:"input"`
	// MaxBad and OnRewrite apply to every job that does not give its own.
	MaxBad    int     `json:"max_bad"`
	OnRewrite Rewrite `json:"on_rewrite"`
	// Keep is applied after every run.
	Keep Retention `json:"keep"`
	// Warehouse is nil for a pipeline on the embedded engine.
	Warehouse *Warehouse `json:"warehouse"`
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
	Nulls []string `json:"null"`
}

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
func (w Weekdays) String() string {
	names := make([]string, len(w))
	for i, day := range w {
		names[i] = strings.ToLower(day.String()[:3])
	}
	return strings.Join(names, ",")
}

// MarshalText writes the set as [Weekdays.String] does.
func (w Weekdays) MarshalText() ([]byte, error) { return []byte(w.String()), nil }
