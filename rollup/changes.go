package rollup

import (
	"context"
	"slices"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/figures"
	"rolltop/rollup/internal/rank"
)

const mostChanges = 20

func (s *state) skuNames(ctx context.Context, ids []uint32) ([]string, error) {
	return s.Skus.Names(ctx, s.source, ids)
}

// storedUVs returns the figures of a day's nd, or none if it has none.
func (s *state) storedUVs(ctx context.Context, day civil.Day) (figures.Table, error) {
	if s.Rolling(day) == nil {
		return nil, nil
	}
	return figures.Read(ctx, s.source, s.Rolling(day).Figures)
}

// watchChanges reads the UVs that some merges are about to move, and returns what compares them afterwards.
// It tells of the last day, as a plan does, and of the last that had UVs before. Merely adding days moves nothing.
func (j *session) watchChanges(ctx context.Context, merges []civil.Day) (moved func() ([]Change, error), err error) {
	var days []civil.Day
	for _, day := range merges {
		if j.Rolling(day) != nil && !j.Current(day) {
			days = slices.Compact([]civil.Day{merges[len(merges)-1], day})
		}
	}
	before := make([]figures.Table, len(days))
	for i := 0; i < len(days) && err == nil; i++ {
		before[i], err = j.storedUVs(ctx, days[i])
	}
	return func() (all []Change, _ error) {
		for i, day := range days {
			after, err := j.storedUVs(ctx, day)
			if err != nil {
				return nil, err
			}
			changes, err := biggestChanges(ctx, day, before[i], after, j.skuNames)
			if err != nil {
				return nil, err
			}
			all = append(all, changes...)
		}
		return all, nil
	}, err
}

// previewChanges counts the day's window from 1d, which gives what its merge will, without building an nd.
func (j *session) previewChanges(ctx context.Context, day civil.Day) error {
	before, err := j.storedUVs(ctx, day)
	if err != nil {
		return err
	}
	after, err := j.engine().CountDaily(ctx, j.Window(day, j.Settings.Window))
	if err != nil {
		return err
	}
	j.result.Changes, err = biggestChanges(ctx, day, before, after.Table, after.Names)
	return err
}

func biggestChanges(ctx context.Context, day civil.Day, before, after figures.Table, names rank.Namer) ([]Change, error) {
	var skus []uint32
	var moved []Change
	figures.Join(before, after, func(sku uint32, before, after figures.Row) {
		if before.UV != after.UV {
			skus, moved = append(skus, sku), append(moved, Change{Day: day, Before: int64(before.UV), After: int64(after.UV)})
		}
	})
	page, err := rank.List{
		Len:   len(moved),
		Score: func(i int) uint64 { return uint64(max(moved[i].After-moved[i].Before, moved[i].Before-moved[i].After)) },
		ID:    func(i int) uint32 { return skus[i] },
		Names: names,
	}.Page(ctx, 0, mostChanges)
	return convert(page, func(item rank.Item) Change {
		change := moved[item.Index]
		change.Sku = item.Name
		return change
	}), err
}
