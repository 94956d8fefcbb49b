package embedded

import (
	"context"
	"slices"
	"strings"

	"rolltop/db"
	"rolltop/rollup/civil"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/dict"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/logfile"
	"rolltop/rollup/internal/packed"
	"rolltop/rollup/internal/pairs"
	"rolltop/rollup/internal/radix"
	"rolltop/rollup/internal/rank"
)

// scanSku calls visit with a sku's runs, unless it has none. Only the blocks that hold it are read.
func (e *Engine) scanSku(ctx context.Context, sku string, objects []db.Object, columns pairs.Columns, visit func([]pairs.Run) error) error {
	ids, err := e.view.Skus.IDs(ctx, e.source, sku)
	if err != nil || ids[0] == dict.Unknown {
		return err
	}
	keys := db.Keys{First: ids[0], Last: ids[0]}
	reader, err := e.source.Open(ctx, keys, objects...)
	if err != nil {
		return err
	}
	defer func() { _ = reader.Close() }()
	return pairs.NewScanner(reader, objects, columns).Scan(ctx, keys, func(_ uint32, runs []pairs.Run) error { return visit(runs) })
}

// activity is an [engine.Seen] that has no name yet.
type activity struct {
	id       uint32
	lastSeen civil.Day
	days     int32
	pv       int64
}

func (a *activity) add(day civil.Day, pv uint32) {
	a.lastSeen, a.days, a.pv = max(a.lastSeen, day), a.days+1, a.pv+int64(pv)
}

// Visitors implements [engine.Engine].
func (e *Engine) Visitors(ctx context.Context, sku string, q engine.ListQuery) (engine.Listing, error) {
	var visitors []activity
	objects, dayOf := e.dailies(q.Days)
	err := e.scanSku(ctx, sku, objects, pairs.WithValues, func(runs []pairs.Run) error {
		total := 0
		for _, run := range runs {
			total += len(run.Users)
		}
		// Sorted by user, each run's entries still come in the run's own order.
		order, next := make([]uint64, 0, total), make([]int, len(runs))
		for i, run := range runs {
			for _, user := range run.Users {
				order = append(order, uint64(user)<<32|uint64(i))
			}
		}
		visitors = make([]activity, 0, total)
		for _, entry := range radix.Sort(order, nil, 32) {
			user, i := uint32(entry>>32), uint32(entry)
			if len(visitors) == 0 || visitors[len(visitors)-1].id != user {
				visitors = append(visitors, activity{id: user})
			}
			visitors[len(visitors)-1].add(dayOf[runs[i].Source], runs[i].Values[next[i]])
			next[i]++
		}
		return nil
	})
	if err != nil {
		return engine.Listing{}, err
	}
	return list(ctx, visitors, q, e.userNames)
}

// UserSkus implements [engine.Engine]. Partitions are in order of sku, so it reads all of the window's 1d.
func (e *Engine) UserSkus(ctx context.Context, user string, q engine.ListQuery) (engine.Listing, error) {
	ids, err := e.view.Users.IDs(ctx, e.source, user)
	if err != nil || ids[0] == dict.Unknown {
		return engine.Listing{}, err
	}
	objects, dayOf := e.dailies(q.Days)
	parts, err := pairs.InParts(ctx, e.source, objects, pairs.WithValues, func(ctx context.Context, part pairs.Part) (skus []activity, err error) {
		err = part.Scan(ctx, func(sku uint32, runs []pairs.Run) error {
			seen := activity{id: sku}
			for i := range runs {
				if at, found := slices.BinarySearch(runs[i].Users, ids[0]); found {
					seen.add(dayOf[runs[i].Source], runs[i].Values[at])
				}
			}
			if seen.days > 0 {
				skus = append(skus, seen)
			}
			return nil
		})
		return skus, err
	})
	if err != nil {
		return engine.Listing{}, err
	}
	return list(ctx, slices.Concat(parts...), q, e.skuNames)
}

func list(ctx context.Context, all []activity, q engine.ListQuery, names rank.Namer) (engine.Listing, error) {
	listing := engine.Listing{Recency: make([]int64, q.Days.Len())}
	for _, a := range all {
		listing.Recency[q.Days.Last-a.lastSeen]++
	}
	if q.OnlyOn != 0 {
		all = slices.DeleteFunc(all, func(a activity) bool { return a.lastSeen != q.OnlyOn || a.days > 1 })
	}
	all, err := matching(ctx, all, q.Match, names)
	if err != nil {
		return listing, err
	}
	const pvBits = 44
	page, err := rank.List{
		Len:   len(all),
		Score: func(i int) uint64 { return uint64(all[i].lastSeen)<<pvBits | uint64(all[i].pv) },
		ID:    func(i int) uint32 { return all[i].id },
		Names: names,
	}.Page(ctx, q.Offset, q.Limit)
	listing.Total, listing.Rows = len(all), make([]engine.Seen, len(page))
	for i, item := range page {
		a := all[item.Index]
		listing.Rows[i] = engine.Seen{Name: item.Name, LastSeen: a.lastSeen, ActiveDays: int(a.days), PV: a.pv}
	}
	return listing, err
}

func matching(ctx context.Context, all []activity, match string, names rank.Namer) ([]activity, error) {
	if match == "" {
		return all, nil
	}
	ids := make([]uint32, len(all))
	for i, a := range all {
		ids[i] = a.id
	}
	named, err := names(ctx, ids)
	kept, match := all[:0], strings.ToLower(match)
	for i, name := range named {
		if strings.Contains(strings.ToLower(name), match) {
			kept = append(kept, all[i])
		}
	}
	return kept, err
}

// Sightings implements [engine.Engine].
func (e *Engine) Sightings(ctx context.Context, sku, user string, days civil.Range) (sightings []engine.Sighting, err error) {
	ids, err := e.view.Users.IDs(ctx, e.source, user)
	if err != nil {
		return nil, err
	}
	objects, dayOf := e.dailies(days)
	err = e.scanSku(ctx, sku, objects, pairs.WithValues, func(runs []pairs.Run) error {
		for _, run := range runs {
			if at, found := slices.BinarySearch(run.Users, ids[0]); found {
				sightings = append(sightings, engine.Sighting{Day: dayOf[run.Source], PV: int64(run.Values[at])})
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return sightings, e.traceToRaw(ctx, sku, ids[0], sightings)
}

// traceToRaw fills in the hours and the deliveries behind each sighting.
func (e *Engine) traceToRaw(ctx context.Context, sku string, user uint32, sightings []engine.Sighting) error {
	type origin struct {
		sighting *engine.Sighting
		delivery catalog.DeliveryID
	}
	var objects []db.Object
	var origins []origin
	for i := range sightings {
		for _, piece := range e.view.Raw(sightings[i].Day).Pieces {
			for _, run := range piece.Runs {
				objects, origins = append(objects, run), append(origins, origin{&sightings[i], piece.Delivery})
			}
		}
	}
	return e.scanSku(ctx, sku, objects, pairs.WithHours, func(runs []pairs.Run) error {
		for _, run := range runs {
			at, found := slices.BinarySearch(run.Users, user)
			if !found {
				continue
			}
			s := origins[run.Source].sighting
			s.Deliveries = slices.Compact(append(s.Deliveries, origins[run.Source].delivery))
			for _, hour := range run.Hours[packed.Sum(run.Values[:at]):][:run.Values[at]] {
				if logfile.Hour(hour) != logfile.NoHour && !slices.Contains(s.Hours, int(hour)) {
					s.Hours = append(s.Hours, int(hour))
				}
			}
			slices.Sort(s.Hours)
		}
		return nil
	})
}

// Heaviest implements [engine.Engine].
func (e *Engine) Heaviest(ctx context.Context, day civil.Day, limit int) ([]engine.Heavy, error) {
	objects, _ := e.dailies(civil.Only(day))
	parts, err := pairs.InParts(ctx, e.source, objects, pairs.WithValues, func(ctx context.Context, part pairs.Part) (list []visits, err error) {
		err = part.Scan(ctx, func(_ uint32, runs []pairs.Run) error {
			list = appendVisits(list, runs[0])
			return nil
		})
		return list, err
	})
	if err != nil {
		return nil, err
	}
	var ids []uint32
	var all []engine.Heavy
	eachUser(slices.Concat(parts...), func(user uint32, pv, skus int64) {
		ids, all = append(ids, user), append(all, engine.Heavy{Rows: pv, Skus: skus})
	})
	page, err := rank.List{
		Len:   len(all),
		Score: func(i int) uint64 { return uint64(all[i].Rows) },
		ID:    func(i int) uint32 { return ids[i] },
		Names: e.userNames,
	}.Page(ctx, 0, limit)
	heaviest := make([]engine.Heavy, len(page))
	for i, item := range page {
		heaviest[i] = all[item.Index]
		heaviest[i].User = item.Name
	}
	return heaviest, err
}
