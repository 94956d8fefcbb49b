package model

import (
	"fmt"
	"strings"
	"time"

	"rolltop/rollup/internal/lists"
)

// Weekdays is a set of days of the week.
type Weekdays []time.Weekday

// ParseWeekdays reads a list such as "sat,sun". An empty text, or "none", is the empty set.
func ParseWeekdays(list string) (Weekdays, error) {
	var days Weekdays
	for word := range strings.FieldsFuncSeq(strings.ToLower(list), func(r rune) bool { return r == ',' || r == ' ' }) {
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
	return lists.SortedSet(days), nil
}

// String writes the set as [ParseWeekdays] reads it.
func (w Weekdays) String() string {
	return strings.Join(lists.Map(w, func(day time.Weekday) string { return strings.ToLower(day.String()[:3]) }), ",")
}

// MarshalText writes the set as [Weekdays.String] does.
func (w Weekdays) MarshalText() ([]byte, error) { return []byte(w.String()), nil }

// UnmarshalText reads what [Weekdays.MarshalText] wrote.
func (w *Weekdays) UnmarshalText(list []byte) (err error) {
	*w, err = ParseWeekdays(string(list))
	return err
}
