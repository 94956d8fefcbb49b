// Package query answers questions about one state of a pipeline: rankings, histories, lists and verification.
// It picks the cheapest layer that can answer, and knows nothing of which engine holds it.
package query

import (
	"cmp"

	"rolltop/rollup/internal/store"
	"rolltop/rollup/model"
)

// resolve fills in a scope's defaults.
func resolve(s *store.State, scope model.Scope) (model.Scope, error) {
	if _, err := model.ParseWindow(scope.Window.String()); err != nil && scope.Window != 0 {
		return scope, model.Invalidf("%w", err)
	}
	scope = model.Scope{
		Day:    cmp.Or(scope.Day, s.View.Latest(), s.View.Calendar.Last),
		Window: cmp.Or(scope.Window, s.View.Settings.Window),
	}
	return scope, s.Health.RequireInCalendar(model.Only(scope.Day))
}
