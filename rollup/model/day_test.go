package model

import (
	"encoding/json"
	"slices"
	"testing"
	"time"
)

func TestDaysAreReadInBothSpellingsAndNoOther(t *testing.T) {
	for _, text := range []string{"2024-02-29", "20240229"} {
		if day, err := ParseDay(text); err != nil || (day+1).String() != "2024-03-01" || day.Weekday() != time.Thursday {
			t.Errorf("%s gave %s, %v", text, day, err)
		}
	}
	for _, text := range []string{"", "2026-02-29", "2026-1-2", "1970-01-01", "01/02/2026"} {
		if day, err := ParseDay(text); err == nil {
			t.Errorf("%q gave %s", text, day)
		}
	}
}

func TestAWindowIncludesBothEnds(t *testing.T) {
	day := Date(2026, time.January, 30)
	if got := Window(30).Ending(day).String(); got != "2026-01-01..2026-01-30" {
		t.Error(got)
	}
	if !AllTime.Ending(day).Contains(Date(1990, time.January, 1)) {
		t.Error("all time has a start")
	}
	for _, text := range []string{"0", "367", "-1", "7d"} {
		if window, err := ParseWindow(text); err == nil {
			t.Errorf("%q gave %s", text, window)
		}
	}
}

func TestJSONComesBack(t *testing.T) {
	type record struct {
		Days        Range
		Finite, All Window
	}
	want := record{Range{Date(2026, 1, 1), Date(2026, 1, 2)}, 7, AllTime}
	data, err := json.Marshal(want)
	var got record
	if err != nil || json.Unmarshal(data, &got) != nil || got != want || string(data) != `{"Days":{"first":"2026-01-01","last":"2026-01-02"},"Finite":7,"All":"all"}` {
		t.Errorf("%s gave %v", data, got)
	}
}

func TestRangesGroupConsecutiveDays(t *testing.T) {
	if got := Ranges([]Day{1, 2, 3, 5, 7, 8}); !slices.Equal(got, []Range{{1, 3}, {5, 5}, {7, 8}}) {
		t.Error(got)
	}
}
