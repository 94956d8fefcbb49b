package rollup

import (
	"context"
	"slices"

	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/logfile"
	"rolltop/rollup/internal/query"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

func publicCoverage(s *txn.State, c query.Coverage) Coverage {
	return Coverage{
		Day: c.Day, Window: c.Window, FirstDay: c.Days.First, DaysCovered: c.Days.Len(),
		Trust: Trust(c.Verdict.Trust), Reason: wording.Reason(s.Shell, s.View, c.Verdict), MissingDays: lists.OrEmpty(c.Verdict.Missing),
	}
}

// Sku returns a sku day by day. Without a window, each day has the one that its nd was built with.
func (p *Pipeline) Sku(ctx context.Context, q SkuQuery) (SkuHistory, error) {
	sku := logfile.AsID(q.Sku)
	return read(ctx, p, func(s *txn.State) (SkuHistory, error) {
		days, err := query.Sku(ctx, s, query.Scope(q.Scope), sku, q.Days)
		if err != nil {
			return SkuHistory{Sku: sku}, err
		}
		names, err := query.Names(ctx, s, sku)
		if err != nil {
			return SkuHistory{Sku: sku}, err
		}
		return SkuHistory{Sku: sku, Name: names[0], Days: lists.Map(days, func(d query.SkuDay) SkuDay {
			return SkuDay{
				Day: d.Day, PV: d.PV, DailyUV: d.DailyUV, UV: d.UV, Entered: d.Entered, Expired: d.Expired,
				Window: d.Window, Trust: Trust(d.Trust), Name: names[0],
			}
		})}, nil
	})
}

// Trends returns each sku's daily UV on each of the days, oldest first. A day without a 1d counts as zero.
func (p *Pipeline) Trends(ctx context.Context, skus []string, days model.Range) (map[string][]int64, error) {
	return read(ctx, p, func(s *txn.State) (map[string][]int64, error) {
		found, err := query.Trends(ctx, s, lists.Map(skus, logfile.AsID), days)
		trends := make(map[string][]int64, len(found))
		for i, trend := range found {
			trends[skus[i]] = trend
		}
		return trends, err
	})
}

func activityOf(seen engine.Seen) Activity { return Activity{seen.LastSeen, seen.ActiveDays, seen.PV} }

// Users lists a sku's visitors within a window, from 1d.
func (p *Pipeline) Users(ctx context.Context, q UsersQuery) (Visitors, error) {
	sku := logfile.AsID(q.Sku)
	return read(ctx, p, func(s *txn.State) (Visitors, error) {
		list, err := query.Users(ctx, s, query.Scope(q.Scope), query.Page(q.Page), sku, query.Movement(q.Only))
		return Visitors{
			Sku: sku, Coverage: publicCoverage(s, list.Coverage), Total: list.Total, Recency: list.Recency, NeverSeen: list.NeverSeen,
			Rows: lists.Map(list.Rows, func(seen engine.Seen) Visitor { return Visitor{seen.Name, activityOf(seen)} }),
		}, err
	})
}

// User lists a user's skus within a window, from 1d.
func (p *Pipeline) User(ctx context.Context, q UserQuery) (UserSkus, error) {
	user := logfile.AsID(q.User)
	return read(ctx, p, func(s *txn.State) (UserSkus, error) {
		list, err := query.User(ctx, s, query.Scope(q.Scope), query.Page(q.Page), user)
		if err != nil {
			return UserSkus{User: user}, err
		}
		found := UserSkus{User: user, Coverage: publicCoverage(s, list.Coverage), Total: list.Total, NeverSeen: list.NeverSeen, Rows: []UserSku{}}
		names, err := query.Names(ctx, s, lists.Map(list.Rows, func(seen engine.Seen) string { return seen.Name })...)
		for i, name := range names {
			found.Rows = append(found.Rows, UserSku{Sku: list.Rows[i].Name, Activity: activityOf(list.Rows[i]), Name: name})
		}
		return found, err
	})
}

// Sightings lists a user's days on a sku within a window, oldest first.
func (p *Pipeline) Sightings(ctx context.Context, scope Scope, sku, user string) ([]Sighting, error) {
	return read(ctx, p, func(s *txn.State) ([]Sighting, error) {
		found, err := query.Sightings(ctx, s, query.Scope(scope), logfile.AsID(sku), logfile.AsID(user))
		return lists.Map(found, func(s engine.Sighting) Sighting {
			return Sighting{s.Day, s.PV, lists.OrEmpty(s.Hours), lists.Map(s.Deliveries, func(id int) DeliveryID { return DeliveryID(id) })}
		}), err
	})
}

// Verify recounts a day's UVs from raw, by code that shares nothing with rollup and merge, and compares each layer
// with that. A zero day is the latest. A mismatch is in the result, and is not an error.
func (p *Pipeline) Verify(ctx context.Context, day model.Day) (Verification, error) {
	return read(ctx, p, func(s *txn.State) (Verification, error) { return verify(ctx, s, day) })
}

// VerifyDays is [Pipeline.Verify] for each of some days, all as of one moment. progress may be nil.
func (p *Pipeline) VerifyDays(ctx context.Context, days model.Range, progress func(Progress)) ([]Verification, error) {
	return read(ctx, p, func(s *txn.State) (all []Verification, err error) {
		for day := range days.All() {
			if progress != nil {
				progress(Progress{Op: "verify", Days: model.Only(day), Done: int64(len(all)), Total: int64(days.Len())})
			}
			verification, err := verify(ctx, s, day)
			if err != nil {
				return nil, err
			}
			all = append(all, verification)
		}
		return all, nil
	})
}

func verify(ctx context.Context, s *txn.State, day model.Day) (Verification, error) {
	found, err := query.Verify(ctx, s, day)
	ways := lists.Map(found.Ways, func(w query.Way) Way { return Way(w) })
	agree := err == nil && !slices.ContainsFunc(ways, func(w Way) bool { return w.Problem != "" })
	windows := lists.Map(found.Windows, func(c query.WindowCheck) WindowCheck {
		agree = agree && c.Problem == ""
		return WindowCheck{c.Window, c.Skus, c.Mismatches, c.RowsRead, c.Took, c.ShopUV, c.StoredShopUV, c.Problem}
	})
	return Verification{Day: found.Day, Window: found.Window, Agree: agree, Ways: ways, Windows: windows}, err
}
