package query

import (
	"context"

	"rolltop/rollup/internal/codec"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/require"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/model"
)

// Page picks a stretch of a long list. A zero Limit is all, and Match keeps the ids that contain it in any case.
type Page struct {
	Offset, Limit int
	Match         string
}

// Movement picks visitors by what they did to a sku's UV. Its values are those of the public type of that name.
type Movement string

// The movements.
const (
	Entered Movement = "entered"
	Expired Movement = "expired"
)

// List is the other halves of one id's pairs.
type List struct {
	Coverage
	engine.Listing
	// NeverSeen means that the pipeline does not know the id at all.
	NeverSeen bool
}

// listing checks that a list can be read from 1d, and describes it.
func listing(s *txn.State, scope Scope, page Page) (engine.ListQuery, Coverage, error) {
	if page.Offset < 0 || page.Limit < 0 {
		return engine.ListQuery{}, Coverage{}, model.Invalidf("a limit or an offset cannot be negative")
	}
	scope, err := resolve(s, scope)
	if err != nil {
		return engine.ListQuery{}, Coverage{}, err
	}
	days := s.View.Window(scope.Day, scope.Window)
	q := engine.ListQuery{Days: days, Dailies: s.View.DailySpecs(days), Match: page.Match, Offset: page.Offset, Limit: page.Limit}
	return q, coverage(s, scope, s.Health.DailyStaleness(days)), require.Daily(s, days)
}

// Users lists a sku's visitors within a window, from 1d.
func Users(ctx context.Context, s *txn.State, scope Scope, page Page, sku string, only Movement) (list List, err error) {
	q, covered, err := listing(s, scope, page)
	if err != nil {
		return List{}, err
	}
	list.Coverage = covered
	switch only {
	case "":
		list.Listing, err = s.Engine.Visitors(ctx, sku, q)
	case Entered:
		q.OnlyOn = covered.Day
		list.Listing, err = s.Engine.Visitors(ctx, sku, q)
	case Expired:
		list.Listing, err = expired(ctx, s, sku, q, &list.Coverage)
	default:
		err = model.Invalidf("%q is not a movement: use entered or expired", only)
	}
	if err == nil && list.Total == 0 {
		list.NeverSeen, err = isUnknown(ctx, s, s.View.Skus, sku)
	}
	return list, err
}

func isUnknown(ctx context.Context, s *txn.State, d codec.Dictionary, name string) (bool, error) {
	ids, err := d.IDs(ctx, s.Source, name)
	return err == nil && ids[0] == codec.UnknownID, err
}

// expired lists those whose only day in yesterday's window was its first.
func expired(ctx context.Context, s *txn.State, sku string, q engine.ListQuery, covered *Coverage) (engine.Listing, error) {
	today, err := s.Engine.Visitors(ctx, sku, engine.ListQuery{Days: q.Days, Dailies: q.Dailies, Limit: 1})
	yesterday := covered.Window.Ending(covered.Day - 1)
	if err != nil || covered.Window == model.AllTime || !s.View.Calendar.Contains(yesterday.First) {
		return engine.Listing{Recency: today.Recency}, err
	}
	if err := require.Daily(s, yesterday); err != nil {
		return engine.Listing{}, err
	}
	if staleness := s.Health.DailyStaleness(yesterday); staleness.IsStale() {
		*covered = coverage(s, covered.Scope, staleness)
	}
	q.Days, q.Dailies, q.OnlyOn = yesterday, s.View.DailySpecs(yesterday), yesterday.First
	found, err := s.Engine.Visitors(ctx, sku, q)
	found.Recency = today.Recency
	return found, err
}

// User lists a user's skus within a window, from 1d.
func User(ctx context.Context, s *txn.State, scope Scope, page Page, user string) (list List, err error) {
	q, covered, err := listing(s, scope, page)
	if err != nil {
		return List{}, err
	}
	list.Coverage = covered
	list.Listing, err = s.Engine.UserSkus(ctx, user, q)
	// A warehouse keeps its users to itself, so there is no dictionary to ask.
	if err == nil && list.Total == 0 && s.View.Settings.Warehouse == nil {
		list.NeverSeen, err = isUnknown(ctx, s, s.View.Users, user)
	}
	return list, err
}

// Sightings lists a user's days on a sku within a window, oldest first.
func Sightings(ctx context.Context, s *txn.State, scope Scope, sku, user string) ([]engine.Sighting, error) {
	q, _, err := listing(s, scope, Page{})
	if err != nil {
		return nil, err
	}
	return s.Engine.Sightings(ctx, sku, user, q.Dailies, s.View.RawSpecs(q.Days))
}

// Heaviest lists the users with the most rows on a day, if it has a 1d with pairs.
func Heaviest(ctx context.Context, s *txn.State, day model.Day, limit int) ([]engine.Heavy, error) {
	if daily := s.View.Daily(day); daily == nil || daily.NoPairs {
		return nil, nil
	}
	return s.Engine.Heaviest(ctx, s.View.DailySpecs(model.Only(day))[0], limit)
}
