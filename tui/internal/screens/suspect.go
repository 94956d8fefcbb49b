package screens

import (
	"context"
	"slices"

	"rolltop/rollup"
	"rolltop/rollup/model"
)

// dayFindings are a day's detail, its refused files and, after a flood by one user, deliveries that have that user's
// rows.
type dayFindings struct {
	model.DayDetail
	refusals []model.Refusal
	suspects []model.DeliveryID
}

func investigate(ctx context.Context, pipeline *rollup.Pipeline, day model.Day) (dayFindings, error) {
	detail, err := pipeline.Day(ctx, day)
	found := dayFindings{DayDetail: detail}
	if err == nil {
		found.refusals, err = pipeline.Refusals(ctx)
		found.refusals = slices.DeleteFunc(found.refusals, func(r model.Refusal) bool { return !r.Days.Contains(day) })
	}
	flooded := slices.ContainsFunc(openWarnings(detail.DayStatus), func(w model.Finding) bool {
		return w.Kind == model.WarnHeavyUser
	})
	if err != nil || !flooded || len(detail.Heaviest) == 0 || len(detail.Raw.Deliveries) < 2 {
		return found, err
	}
	// The sku that they hit most tells. If that cannot be read the day is still worth showing.
	scope, user := model.Scope{Day: day, Window: 1}, detail.Heaviest[0].User
	if skus, err := pipeline.User(ctx,
		model.UserQuery{Scope: scope, Page: model.Page{Limit: 1}, User: user}); err == nil && len(skus.Rows) > 0 {
		if days, err := pipeline.Sightings(ctx, scope, skus.Rows[0].Sku, user); err == nil && len(days) > 0 {
			found.suspects = days[0].Deliveries
		}
	}
	return found, nil
}
