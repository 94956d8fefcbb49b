// Package query answers questions about one state of a pipeline: rankings, histories, lists and verification.
// It picks the cheapest layer that can answer, and knows nothing of which engine holds it.
package query

import (
	"cmp"

	"rolltop/rollup/internal/health"
	"rolltop/rollup/internal/require"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/model"
)

// Scope picks a window. A zero Day is the latest day that has an nd, and a zero Window is the pipeline's.
type Scope struct {
	Day    model.Day
	Window model.Window
}

// Coverage says which days an answer covers, and how far it can be trusted.
type Coverage struct {
	Scope
	// Days are those of the window that are in the calendar.
	Days    model.Range
	Verdict health.Verdict
}

func coverage(s *txn.State, scope Scope, staleness health.Staleness) Coverage {
	return Coverage{scope, s.View.Window(scope.Day, scope.Window), s.Health.Judge(scope.Day, scope.Window, staleness)}
}

// Layer is one of the three ways that a log is held. Its values are those of the public type of that name.
type Layer string

// The layers.
const (
	Raw     Layer = "raw"
	Daily   Layer = "1d"
	Rolling Layer = "nd"
)

// resolve fills in a scope's defaults.
func resolve(s *txn.State, scope Scope) (Scope, error) {
	if _, err := model.ParseWindow(scope.Window.String()); err != nil && scope.Window != 0 {
		return scope, model.Invalidf("%w", err)
	}
	scope = Scope{Day: cmp.Or(scope.Day, s.View.Latest(), s.View.Calendar.Last), Window: cmp.Or(scope.Window, s.View.Settings.Window)}
	return scope, require.InCalendar(s, model.Only(scope.Day))
}
