package rollup

import (
	"cmp"
	"slices"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/catalog"
)

// These checks refuse what cannot be answered, and name the command that helps.

func (s *state) requireInCalendar(days civil.Range) error {
	switch {
	case s.Calendar.Len() == 0 && s.Settings.Warehouse != nil:
		return errorf(ErrNotFound, "pipeline %s has seen no raw partition yet; `%s` looks for them and builds the rest", s.pipeline.name, s.pipeline.command("run"))
	case s.Calendar.Len() == 0:
		return errorf(ErrNotFound, "pipeline %s has no data yet; ingest some with `%s`", s.pipeline.name, s.pipeline.command("run", "LOGS"))
	case days.Intersect(s.Calendar).Len() == 0:
		return errorf(ErrNotFound, "%s is outside the calendar, which runs from %s to %s", days, s.Calendar.First, s.Calendar.Last)
	}
	return nil
}

// resolve fills in a scope's defaults.
func (s *state) resolve(scope Scope) (Scope, error) {
	if _, err := civil.ParseWindow(scope.Window.String()); err != nil && scope.Window != 0 {
		return scope, errorf(ErrInvalid, "%w", err)
	}
	scope = Scope{Day: cmp.Or(scope.Day, s.Latest(), s.Calendar.Last), Window: cmp.Or(scope.Window, s.Settings.Window)}
	return scope, s.requireInCalendar(civil.Only(scope.Day))
}

func (s *state) requireRaw(days civil.Range) error {
	for day := range days.Intersect(s.Calendar).All() {
		if !s.Raw(day).Readable() {
			return s.rawIsGone(day)
		}
	}
	return nil
}

func (s *state) rawIsGone(day civil.Day) error {
	pieces := s.Raw(day).Pieces
	if i := slices.IndexFunc(pieces, func(p catalog.Held) bool { return p.Damaged }); i >= 0 {
		resend := s.pipeline.resendCommand(s.Delivery(pieces[i].Delivery))
		return errorf(ErrDamaged, "raw %s is damaged: send delivery %d again with `%s`, or retract it", day, pieces[i].Delivery, resend)
	}
	return errorf(ErrPruned, "the raw of %s is pruned, so that can no longer be computed", day)
}

// requireDaily accepts a stale 1d: the answer then says that it is stale.
func (s *state) requireDaily(days civil.Range) error {
	lacking := s.Select(days, func(day civil.Day) bool {
		return s.Raw(day).Rows > 0 && (s.Daily(day) == nil || s.Daily(day).NoPairs)
	})
	if len(lacking) == 0 {
		return nil
	}
	first := lacking[0]
	rollup := s.pipeline.command("rollup", spanOf(lacking).String())
	switch raw := s.Raw(first); {
	case raw.Damaged:
		return s.rawIsGone(first)
	case raw.Pruned:
		return errorf(ErrPruned, "the 1d of %s is pruned, so that can no longer be computed; past UVs for the pipeline's own window stay", listDays(lacking))
	case s.Daily(first) != nil && s.Record(first).DailyFailure == "":
		return errorf(ErrPruned, "the 1d of %s is pruned; `%s` builds it again from raw", listDays(lacking), rollup)
	}
	return errorf(ErrNotBuilt, "1d is not built for %s; `%s` builds it, and `%s` all else too", listDays(lacking), rollup, s.pipeline.command("run"))
}

func (s *state) requireRolling(day civil.Day) error {
	switch rolling := s.Rolling(day); {
	case rolling != nil && !rolling.NoFigures:
		return nil
	case rolling != nil && s.Record(day).RollingFailure == "":
		return errorf(ErrPruned, "the per-sku figures of %s are pruned", day)
	case !s.CanMerge(day):
		return errorf(ErrPruned, "nd is not built for %s, and cannot be: part of its window is pruned or damaged", day)
	}
	return errorf(ErrNotBuilt, "nd is not built for %s; `%s` builds it (a rollup, then `%s`)", day, s.pipeline.command("run"), s.pipeline.command("merge", day.String()))
}
