package rollup

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/catalog"
)

// trust judges a count over a window, given whether what it was read from is stale.
func (s *state) trust(scope Scope, stale bool) Trust {
	totals := s.Totals(scope.Window.Ending(scope.Day))
	switch {
	case stale:
		return TrustStale
	case totals.Missing > 0 || totals.Doubted > 0 || scope.Day >= s.Today:
		return TrustPartial
	}
	return TrustExact
}

// coverage describes a count over a window. staleness is empty unless what it was read from is stale.
func (s *state) coverage(scope Scope, staleness string) Coverage {
	days := s.Window(scope.Day, scope.Window)
	c := Coverage{
		Day: scope.Day, Window: scope.Window, FirstDay: days.First, DaysCovered: days.Len(),
		Trust: s.trust(scope, staleness != ""), Reason: staleness, MissingDays: s.Select(days, s.Missing),
	}
	if c.Trust != TrustPartial {
		return c
	}
	var reasons []string
	if len(c.MissingDays) > 0 {
		reasons = append(reasons, "no data for "+listDays(c.MissingDays))
	}
	if doubted := s.Select(days, s.Doubted); len(doubted) > 0 {
		reasons = append(reasons, "bad rows were left out on "+listDays(doubted))
	}
	if scope.Day >= s.Today {
		reasons = append(reasons, scope.Day.String()+" has not ended")
	}
	c.Reason = strings.Join(reasons, "; ")
	return c
}

// dailyStaleness says why a count from 1d over some days is stale, or nothing.
func (s *state) dailyStaleness(days civil.Range) string {
	if s.Totals(days).Pending == 0 {
		return ""
	}
	return s.latestChange(days, s.Pending)
}

// rollingStaleness says why a day's nd is stale, or nothing.
func (s *state) rollingStaleness(day civil.Day) string {
	rolling := s.Rolling(day)
	switch {
	case rolling.Window != s.Settings.Window:
		return fmt.Sprintf("the window changed from %s to %s on %s", windowWords(rolling.Window), windowWords(s.Settings.Window), s.when(s.WindowSetAt))
	case s.Faithful(day):
		return ""
	}
	return s.latestChange(rolling.Window.Ending(day), func(changed civil.Day) bool {
		// A change whose rollup gave the same pairs is not the cause.
		daily := s.Daily(changed)
		return s.Pending(changed) || daily == nil && s.Days[changed].Change.Seq > rolling.Seq || daily != nil && daily.PrintSeq > rolling.Seq ||
			s.Days[changed].Change.Kind == catalog.Restored && s.Days[changed].Change.Seq > rolling.Seq
	})
}

type dayChange struct {
	day civil.Day
	catalog.Change
}

// latestChange puts into words the latest change to those of the days that matter.
func (s *state) latestChange(days civil.Range, matters func(civil.Day) bool) string {
	if s.changes == nil {
		for day, record := range s.Days {
			if record.Change.Kind != 0 {
				s.changes = append(s.changes, dayChange{day, record.Change})
			}
		}
		slices.SortFunc(s.changes, func(a, b dayChange) int { return cmp.Compare(b.Seq, a.Seq) })
	}
	for _, change := range s.changes {
		if days.Contains(change.day) && matters(change.day) {
			return s.describe(change)
		}
	}
	return "its inputs changed"
}

func (s *state) describe(change dayChange) string {
	delivery := s.Delivery(change.Delivery)
	if delivery == nil {
		return s.describeObserved(change)
	}
	name, rows := filepath.Base(delivery.Path), counted(change.Rows, "row")
	switch at := s.when(change.At); change.Kind {
	case catalog.Replaced:
		return fmt.Sprintf("delivery %d (%s, %s) replaced %s with %s", change.Delivery, name, at, change.day, rows)
	case catalog.Retracted:
		return fmt.Sprintf("retracting delivery %d (%s, %s) took %s from %s", change.Delivery, name, at, rows, change.day)
	case catalog.Restored:
		return fmt.Sprintf("restoring delivery %d (%s, %s) gave %s back to %s", change.Delivery, name, at, rows, change.day)
	default:
		return fmt.Sprintf("delivery %d (%s, %s) added %s to %s", change.Delivery, name, at, rows, change.day)
	}
}
