// Package rank orders a long list by a number and then by name, while looking up as few names as it can.
// It knows nothing of what is ranked.
package rank

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
)

// Namer returns the names of some ids, in the same order.
type Namer func(ctx context.Context, ids []uint32) ([]string, error)

// List is what is ranked: by Score descending, then by the name of ID bytewise.
type List struct {
	Len   int
	Score func(i int) uint64
	ID    func(i int) uint32
	Names Namer
}

// Item is a position in a List, with its name.
type Item struct {
	Index int
	Name  string
	score uint64
}

// Page returns up to limit items from the given place in the ranking on. A zero limit is all.
func (l List) Page(ctx context.Context, offset, limit int) ([]Item, error) {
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
	// Only ties with the page's own scores need their names.
	var items []Item
	var ids []uint32
	above := 0
	for i := range l.Len {
		if score := l.Score(i); score > highest {
			above++
		} else if score >= lowest {
			items, ids = append(items, Item{Index: i, score: score}), append(ids, l.ID(i))
		}
	}
	names, err := l.Names(ctx, ids)
	if err != nil {
		return nil, err
	}
	for i := range items {
		items[i].Name = names[i]
	}
	slices.SortFunc(items, func(a, b Item) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return strings.Compare(a.Name, b.Name)
	})
	return items[offset-above : end-above], nil
}

// bestScores returns the count highest scores, descending.
func (l List) bestScores(count int) []uint64 {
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
