package rollup

import (
	"context"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/logfile"
)

// listing checks that a list can be read from 1d, and describes it.
func (s *state) listing(scope Scope, page Page) (engine.ListQuery, Coverage, error) {
	if page.Offset < 0 || page.Limit < 0 {
		return engine.ListQuery{}, Coverage{}, errorf(ErrInvalid, "a limit or an offset cannot be negative")
	}
	scope, err := s.resolve(scope)
	if err != nil {
		return engine.ListQuery{}, Coverage{}, err
	}
	days := s.Window(scope.Day, scope.Window)
	q := engine.ListQuery{Days: days, Match: page.Match, Offset: page.Offset, Limit: page.Limit}
	return q, s.coverage(scope, s.dailyStaleness(days)), s.requireDaily(days)
}

func activityOf(seen engine.Seen) Activity { return Activity{seen.LastSeen, seen.ActiveDays, seen.PV} }

// Users lists a sku's visitors within a window, from 1d.
func (p *Pipeline) Users(ctx context.Context, q UsersQuery) (Visitors, error) {
	q.Sku = logfile.AsID(q.Sku)
	return query(ctx, p, func(s *state) (Visitors, error) {
		list, coverage, err := s.listing(q.Scope, q.Page)
		if err != nil {
			return Visitors{}, err
		}
		var found engine.Listing
		switch q.Only {
		case "":
			found, err = s.engine().Visitors(ctx, q.Sku, list)
		case Entered:
			list.OnlyOn = coverage.Day
			found, err = s.engine().Visitors(ctx, q.Sku, list)
		case Expired:
			found, err = s.expired(ctx, q.Sku, list, &coverage)
		default:
			err = errorf(ErrInvalid, "%q is not a movement: use entered or expired", q.Only)
		}
		return Visitors{
			Sku: q.Sku, Coverage: coverage, Total: found.Total, Recency: found.Recency,
			Rows: convert(found.Rows, func(seen engine.Seen) Visitor { return Visitor{seen.Name, activityOf(seen)} }),
		}, err
	})
}

// expired lists those whose only day in yesterday's window was its first.
func (s *state) expired(ctx context.Context, sku string, list engine.ListQuery, coverage *Coverage) (engine.Listing, error) {
	today, err := s.engine().Visitors(ctx, sku, engine.ListQuery{Days: list.Days, Limit: 1})
	yesterday := coverage.Window.Ending(coverage.Day - 1)
	if err != nil || coverage.Window == civil.AllTime || !s.Calendar.Contains(yesterday.First) {
		return engine.Listing{Recency: today.Recency}, err
	}
	if err := s.requireDaily(yesterday); err != nil {
		return engine.Listing{}, err
	}
	if staleness := s.dailyStaleness(yesterday); staleness != "" {
		coverage.Trust, coverage.Reason = TrustStale, staleness
	}
	list.Days, list.OnlyOn = yesterday, yesterday.First
	found, err := s.engine().Visitors(ctx, sku, list)
	found.Recency = today.Recency
	return found, err
}

// User lists a user's skus within a window, from 1d.
func (p *Pipeline) User(ctx context.Context, q UserQuery) (UserSkus, error) {
	q.User = logfile.AsID(q.User)
	return query(ctx, p, func(s *state) (UserSkus, error) {
		list, coverage, err := s.listing(q.Scope, q.Page)
		if err != nil {
			return UserSkus{}, err
		}
		found, err := s.engine().UserSkus(ctx, q.User, list)
		return UserSkus{
			User: q.User, Coverage: coverage, Total: found.Total,
			Rows: convert(found.Rows, func(seen engine.Seen) UserSku { return UserSku{seen.Name, activityOf(seen)} }),
		}, err
	})
}

// Sightings lists a user's days on a sku within a window, oldest first.
func (p *Pipeline) Sightings(ctx context.Context, scope Scope, sku, user string) ([]Sighting, error) {
	return query(ctx, p, func(s *state) ([]Sighting, error) {
		list, _, err := s.listing(scope, Page{})
		if err != nil {
			return nil, err
		}
		found, err := s.engine().Sightings(ctx, sku, user, list.Days)
		return convert(found, func(s engine.Sighting) Sighting {
			return Sighting{s.Day, s.PV, orEmpty(s.Hours), convert(s.Deliveries, func(id catalog.DeliveryID) DeliveryID { return DeliveryID(id) })}
		}), err
	})
}
