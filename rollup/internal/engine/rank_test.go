package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/seeded"
)

func TestAnyPageIsAStretchOfTheFullSort(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		scores := rapid.SliceOfN(rapid.Uint64Max(6), 0, 60).Draw(t, "scores")
		offset, limit := rapid.IntRange(0, 20).Draw(t, "offset"), rapid.IntRange(0, 20).Draw(t, "limit")
		var want []RankItem
		for i, score := range scores {
			want = append(want, RankItem{i, fmt.Sprint(i), score})
		}
		slices.SortFunc(want, func(a, b RankItem) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.Name, b.Name)) })
		if want = want[min(offset, len(want)):]; limit > 0 {
			want = want[:min(limit, len(want))]
		}
		got, err := RankList{
			Len: len(scores), Score: func(i int) uint64 { return scores[i] }, ID: func(i int) uint32 { return uint32(i) },
			Names: func(_ context.Context, ids []uint32) (names []string, _ error) {
				for _, id := range ids {
					names = append(names, fmt.Sprint(id))
				}
				return names, nil
			},
		}.Page(t.Context(), offset, limit)
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %v (%v), want %v", got, err, want)
		}
	})
}

func TestTiesBeyondOneBatchAreStillInOrderOfName(t *testing.T) {
	const count = 2*namesPerCall + 7
	got, err := RankList{
		Len: count, Score: func(i int) uint64 { return uint64(1 / (i + 1)) }, ID: func(i int) uint32 { return uint32(i) },
		Names: func(_ context.Context, ids []uint32) ([]string, error) {
			return lists.Map(ids, func(id uint32) string { return fmt.Sprintf("%06d", count-id) }), nil
		},
	}.Page(t.Context(), 2, 2)
	if names := lists.Map(got, func(item RankItem) string { return item.Name }); err != nil || fmt.Sprint(names) != "[000002 000003]" {
		t.Fatalf("got %v (%v)", names, err)
	}
}
