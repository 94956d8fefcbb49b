package query

import (
	"context"
	"math"
	"slices"

	"rolltop/rollup/internal/codec"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/products"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// TopQuery asks for skus, or groups of them, by UV.
type TopQuery struct {
	Scope
	// Limit is the most rows to return; zero is all.
	Offset, Limit int
	// From is the layer to read, if not the cheapest.
	From Layer
	// By names the group column whose groups are ranked in place of skus.
	By string
	In Group
	// Match keeps the rows whose sku, name or group contains it, in any case.
	Match string
	Sort  Order
	// Detail also fills in each row's [SkuDetail], and Windows its UV in each of several standing windows.
	Detail, Windows bool
	// Shop has the whole shop's UV counted where it is not stored.
	Shop bool
}

// Group is the skus that have a value in a column of the product list. The zero Group is no choice of skus.
type Group struct{ Column, Value string }

// Order says what a ranking is sorted by. Its values are those of the public type of that name.
type Order string

// The orders. The zero Order is ByUV.
const (
	ByUV    Order = "uv"
	Risers  Order = "risers"
	Fallers Order = "fallers"
)

// IsByChange reports whether the order needs the day before.
func (o Order) IsByChange() bool { return o == Risers || o == Fallers }

// Ranking lists rows in the order that was asked for, then bytewise.
type Ranking struct {
	Coverage
	Source   Layer
	RowsRead int64
	Total    int
	Rows     []Ranked
	// Compared says that each row's Change is known.
	Compared bool
	// By is the group column's own title.
	By     string
	ShopUV *int64
	// Windows describes the entries of each row's Windows.
	Windows []Coverage
}

// Ranked is a row of a [Ranking].
type Ranked struct {
	// Key is the sku or the group, and Name a sku's in the product list.
	Key, Name string
	UV        int64
	// Skus counts those of a group's skus that have a visitor.
	Skus    int64
	Windows []int64
	SkuDetail

	id uint32
}

// SkuDetail is a change in UV from the day before, and a sku's figures for the day alone.
type SkuDetail struct{ Change, DailyUV, PV int64 }

// Top ranks skus or groups.
func Top(ctx context.Context, s *txn.State, q TopQuery) (Ranking, error) {
	of, err := subjectOf(ctx, s, q)
	if err != nil {
		return Ranking{}, err
	}
	r, err := chooseRoute(s, q.Scope, q.From)
	if err != nil {
		return Ranking{}, err
	}
	shopUV, err := headlineUV(ctx, s, r, q.Shop)
	if err == nil && q.By != "" {
		r, err = toPairs(s, r)
	}
	if err != nil {
		return Ranking{}, err
	}
	tally, err := of.count(ctx, r)
	if err != nil {
		return Ranking{}, err
	}
	ranking := Ranking{Coverage: r.coverage(s), Source: r.layer, RowsRead: tally.RowsRead, By: of.title, ShopUV: shopUV}
	earlier, canCompare := routeBefore(s, r)
	if q.Sort.IsByChange() && !canCompare {
		return Ranking{}, wording.NoChange(s.Shell, r.Day)
	}
	ranking.Compared = canCompare && (q.Detail || q.Sort.IsByChange())
	var before engine.Tally
	if q.Sort.IsByChange() || ranking.Compared && q.By != "" {
		if before, err = of.count(ctx, earlier); err != nil {
			return Ranking{}, err
		}
	}
	if err := ranking.fill(ctx, q, tally, before.Table); err != nil {
		return Ranking{}, err
	}
	if ranking.Compared && q.By == "" && !q.Sort.IsByChange() { // only the page's own skus are needed
		if before.Table, err = countSome(ctx, s, earlier, ranking.ascendingIDs()); err != nil {
			return Ranking{}, err
		}
	}
	for i := 0; i < len(ranking.Rows) && ranking.Compared; i++ {
		ranking.Rows[i].Change = ranking.Rows[i].UV - int64(before.Table.Find(ranking.Rows[i].id).UV)
	}
	if q.By != "" {
		return ranking, nil
	}
	return ranking, ranking.describeSkus(ctx, s, q)
}

func (r *Ranking) ascendingIDs() []uint32 {
	ids := lists.Map(r.Rows, func(row Ranked) uint32 { return row.id })
	slices.Sort(ids)
	return ids
}

// fill picks the page that was asked for. The table of the day before is needed only for an order by change.
func (r *Ranking) fill(ctx context.Context, q TopQuery, tally engine.Tally, before codec.Figures) error {
	table := tally.Table
	score := func(i int) uint64 { return uint64(table[i].UV) }
	if q.Sort.IsByChange() {
		// A sku that lost its last visitor has fallen too.
		// Few skus leave in a day, so this is nearly always room for all.
		most := max(len(table), len(before)) + len(before)/8
		scores := make([]uint64, 0, most)
		table = make(codec.Figures, 0, most)
		codec.JoinFigures(tally.Table, before, func(id uint32, now, was codec.Figure) {
			rise := int64(now.UV) - int64(was.UV)
			if q.Sort == Fallers {
				rise = -rise
			}
			now.Sku = id
			table, scores = append(table, now), append(scores, uint64(math.MaxUint32+rise))
		})
		score = func(i int) uint64 { return scores[i] }
	}
	page, err := engine.RankList{Len: len(table), Score: score, ID: func(i int) uint32 { return table[i].Sku }, Names: tally.Names}.Page(ctx, q.Offset, q.Limit)
	r.Total = len(table)
	r.Rows = lists.Map(page, func(item engine.RankItem) Ranked {
		found := table[item.Index]
		row := Ranked{Key: item.Name, UV: int64(found.UV), id: found.Sku}
		if q.By != "" {
			row.Skus = int64(found.Detail)
		}
		return row
	})
	return err
}

// describeSkus adds what only skus have: names, the day's own figures and the other windows.
func (r *Ranking) describeSkus(ctx context.Context, s *txn.State, q TopQuery) error {
	names, err := Names(ctx, s, lists.Map(r.Rows, func(row Ranked) string { return row.Key })...)
	if err != nil {
		return err
	}
	ids, today := r.ascendingIDs(), make([]codec.Figures, 1)
	if q.Detail {
		if today, err = dailyTables(ctx, s, ids, model.Only(r.Day)); err != nil {
			return err
		}
	}
	for i := range r.Rows {
		row := &r.Rows[i]
		ofDay := today[0].Find(row.id)
		row.Name, row.DailyUV, row.PV = names[i], int64(ofDay.UV), int64(ofDay.Detail)
	}
	for _, window := range s.View.Settings.Windows {
		if err == nil && q.Windows {
			err = r.addWindow(ctx, s, window, ids)
		}
	}
	return err
}

// addWindow leaves out a window that is neither stored nor countable.
func (r *Ranking) addWindow(ctx context.Context, s *txn.State, window model.Window, skus []uint32) error {
	covered, uvOf := r.Coverage, func(row *Ranked) int64 { return row.UV }
	if window != r.Window {
		other, err := chooseRoute(s, Scope{r.Day, window}, "")
		if model.IsUnavailable(err) {
			return nil
		}
		if err != nil {
			return err
		}
		table, err := countSome(ctx, s, other, skus)
		if err != nil {
			return err
		}
		covered, uvOf = other.coverage(s), func(row *Ranked) int64 { return int64(table.Find(row.id).UV) }
	}
	r.addColumn(covered, uvOf)
	return nil
}

func (r *Ranking) addColumn(covered Coverage, uvOf func(*Ranked) int64) {
	r.Windows = append(r.Windows, covered)
	for i := range r.Rows {
		r.Rows[i].Windows = append(r.Rows[i].Windows, uvOf(&r.Rows[i]))
	}
}

// Names returns the names that the product list has for some skus.
func Names(ctx context.Context, s *txn.State, skus ...string) ([]string, error) {
	list, err := products.Of(s)
	if err != nil {
		return nil, err
	}
	return list.Names(ctx, skus...)
}

// Versus gives the UV that another pipeline, whose state is s, has for each row of a ranking.
func Versus(ctx context.Context, s *txn.State, q TopQuery, ranking Ranking) ([]int64, Coverage, error) {
	r, err := chooseRoute(s, ranking.Scope, "")
	if err == nil && q.By != "" {
		r, err = toPairs(s, r)
	}
	if err != nil {
		return nil, Coverage{}, err
	}
	// A group has the same id in every pipeline, and a sku does not.
	ids := lists.Map(ranking.Rows, func(row Ranked) uint32 { return row.id })
	var tally engine.Tally
	if q.By != "" {
		var of subject
		if of, err = subjectOf(ctx, s, q); err == nil {
			tally, err = of.count(ctx, r)
		}
	} else if ids, err = s.View.Skus.IDs(ctx, s.Source, lists.Map(ranking.Rows, func(row Ranked) string { return row.Key })...); err == nil {
		tally.Table, err = countSome(ctx, s, r, lists.SortedSet(ids))
	}
	return lists.Map(ids, func(id uint32) int64 { return int64(tally.Table.Find(id).UV) }), r.coverage(s), err
}
