package engine

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"rolltop/rollup/internal/lists"
)

// Namer returns the names of some ids, in the same order. It may be called from several goroutines.
type Namer func(ctx context.Context, ids []uint32) ([]string, error)

// RankList is what is ranked: by Score descending, then by the name of ID bytewise.
type RankList struct {
	Len   int
	Score func(i int) uint64
	ID    func(i int) uint32
	Names Namer
}

// RankItem is a position in a List, with its name.
type RankItem struct {
	Index int
	Name  string
	score uint64
}

// Each call of a Namer opens the store, so a batch is as large as a few megabytes allow.
const namesPerCall = 128 << 10

// Page returns up to limit items from the given place in the ranking on. A zero limit is all.
func (l RankList) Page(ctx context.Context, offset, limit int) ([]RankItem, error) {
	if offset >= l.Len {
		return nil, nil
	}
	end := l.Len
	highest, lowest := uint64(math.MaxUint64), uint64(0)
	if limit > 0 && limit < l.Len-offset {
		end = offset + limit
	}
	if offset > 0 || end < l.Len {
		best := l.bestScores(end)
		highest, lowest = best[offset], best[end-1]
	}
	// Only ties with the page's own scores need their names. A long tail can tie by the million, so they are named a
	// batch at a time, on all cores.
	first, above := leaders{count: end}, 0
	var merging sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	var indexes []int32
	for i := range l.Len {
		if score := l.Score(i); score > highest {
			above++
		} else if score >= lowest {
			indexes = append(indexes, int32(i))
		}
		if len(indexes) < max(namesPerCall, end) && i < l.Len-1 {
			continue
		}
		full := indexes
		indexes = make([]int32, 0, min(len(full), l.Len-1-i))
		group.Go(func() error {
			items, err := l.leadersAmong(ctx, full, end)
			merging.Lock()
			defer merging.Unlock()
			for _, item := range items {
				first.offer(item)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return first.sorted()[offset-above : end-above], nil
}

// leadersAmong names some items, and returns a few of them that include the first count.
func (l RankList) leadersAmong(ctx context.Context, indexes []int32, count int) ([]RankItem, error) {
	names, err := l.Names(ctx, lists.Map(indexes, func(i int32) uint32 { return l.ID(int(i)) }))
	first := leaders{count: count}
	for j, name := range names {
		i := int(indexes[j])
		first.offer(RankItem{i, name, l.Score(i)})
	}
	return first.items, err
}

func compare(a, b RankItem) int {
	if a.score != b.score {
		return cmp.Compare(b.score, a.score)
	}
	return strings.Compare(a.Name, b.Name)
}

// leaders keeps the count items that rank first among those offered. It sorts no more than it must.
type leaders struct {
	count int
	items []RankItem
	// bar is what an item must beat, once so many are known.
	bar *RankItem
}

func (l *leaders) offer(item RankItem) {
	if l.bar != nil && compare(item, *l.bar) >= 0 {
		return
	}
	if l.items = append(l.items, item); len(l.items) == 2*l.count {
		l.items = l.sorted()
		l.bar = new(l.items[l.count-1])
	}
}

func (l *leaders) sorted() []RankItem {
	slices.SortFunc(l.items, compare)
	return l.items[:min(l.count, len(l.items))]
}

// bestScores returns the count highest scores, descending.
func (l RankList) bestScores(count int) []uint64 {
	var best []uint64
	var bar uint64
	trim := func() {
		slices.Sort(best)
		best = slices.Delete(best, 0, max(0, len(best)-count))
	}
	for i := range l.Len {
		if score := l.Score(i); score > bar || len(best) < count {
			if best = append(best, score); len(best) == 2*count {
				trim()
				bar = best[0]
			}
		}
	}
	trim()
	slices.Reverse(best)
	return best
}
