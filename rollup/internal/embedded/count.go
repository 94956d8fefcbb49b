package embedded

import (
	"context"
	"slices"

	"rolltop/db"
	"rolltop/rollup/internal/codec"
	"rolltop/rollup/internal/codec/packed"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/model"
)

// reading is what a count scans.
type reading struct {
	objects []db.Object
	columns codec.PairColumns
	// filter takes out of a sku's groups the users who do not count.
	// It returns the rows that were read, unless knownRows has them.
	filter    func([]codec.PairGroup) (rows int64)
	knownRows int64
}

func (e *Engine) readingOf(ctx context.Context, from engine.From) (reading, error) {
	if from.Rolling != nil {
		return readingRolling(*from.Rolling, from.Since), nil
	}
	owners, err := e.Owners(ctx)
	day := asOf(from)
	if objects, _ := pairsOf(from.Dailies); len(from.Raw) == 0 || err != nil {
		return reading{objects: objects, columns: codec.UsersOnly, filter: func(groups []codec.PairGroup) int64 {
			rows := countPairs(groups)
			owners.joinAll(groups, day)
			return rows
		}}, err
	}
	excluded, err := codec.ReadIDSet(ctx, e.Source, e.Excluded)
	filter := func(groups []codec.PairGroup) (rows int64) {
		for i := range groups {
			groups[i] = without(groups[i], excluded)
			rows += packed.Sum(groups[i].Values)
		}
		owners.joinAll(groups, day)
		return rows
	}
	return reading{objects: chunksOf(from.Raw...), columns: codec.WithValues, filter: filter}, err
}

func countPairs(groups []codec.PairGroup) (rows int64) {
	for i := range groups {
		rows += int64(len(groups[i].Users))
	}
	return rows
}

// readingRolling leaves a user in both parts of the nd if both have them since that day, as counts are of distinct
// users.
func readingRolling(nd engine.Rolling, since model.Day) reading {
	// A part's pairs count while their age is below its limit.
	limits := [rollingSources]uint32{
		baseSource: uint32(max(0, nd.BaseDay-since+1)), recentSource: uint32(nd.Day - since + 1),
	}
	filter := func(groups []codec.PairGroup) int64 {
		for i := range groups {
			users, limit, n := groups[i].Users, limits[groups[i].Source], 0
			for j, age := range groups[i].Values {
				users[n] = users[j]
				n += int((age - limit) >> 31)
			}
			groups[i].Users = users[:n]
		}
		return 0
	}
	return reading{[]db.Object{nd.Base, nd.Recent}, codec.WithValues, filter, nd.Rows}
}

// CountSkus implements [engine.Reader].
func (e *Engine) CountSkus(ctx context.Context, from engine.From) (engine.Tally, error) {
	r, err := e.readingOf(ctx, from)
	if err != nil {
		return engine.Tally{}, err
	}
	parts, err := codec.InParts(ctx, e.Source, r.objects, r.columns,
		func(ctx context.Context, part codec.Part) (tally engine.Tally, err error) {
			var counter codec.IDCounter
			var users [][]uint32
			tally.Table = make(codec.Figures, 0, min(part.Skus(), e.Skus.Len()))
			err = part.Scan(ctx, func(sku uint32, groups []codec.PairGroup) error {
				tally.RowsRead += r.filter(groups)
				users = users[:0]
				for i := range groups {
					users = append(users, groups[i].Users)
				}
				if uv := counter.Distinct(users); uv > 0 {
					tally.Table = append(tally.Table, codec.Figure{Sku: sku, UV: uint32(uv)})
				}
				return nil
			})
			return tally, err
		})
	whole, tables := engine.Tally{Names: e.skuNames, RowsRead: r.knownRows}, make([]codec.Figures, len(parts))
	for i, part := range parts {
		whole.RowsRead, tables[i] = whole.RowsRead+part.RowsRead, part.Table
	}
	whole.Table = slices.Concat(tables...)
	return whole, err
}

// without takes some users out of a group, in place.
func without(group codec.PairGroup, users *codec.IDSet) codec.PairGroup {
	if users.IsZero() {
		return group
	}
	kept, hours := codec.PairGroup{
		Source: group.Source, Users: group.Users[:0], Values: group.Values[:0], Hours: group.Hours[:0],
	}, group.Hours
	for i, user := range group.Users {
		own := hours[:min(len(hours), int(group.Values[i]))]
		hours = hours[len(own):]
		if !users.Has(user) {
			kept.Users = append(kept.Users, user)
			kept.Values = append(kept.Values, group.Values[i])
			kept.Hours = append(kept.Hours, own...)
		}
	}
	return kept
}
