package audit

import (
	"cmp"
	"slices"
	"sort"
	"strings"
)

// Row is one sku's UV in the other system and in ours.
type Row struct {
	Sku          string
	Theirs, Ours int64
}

// Differs reports whether the two disagree.
func (r Row) Differs() bool { return r.Theirs != r.Ours }

func (r Row) gap() int64 { return max(r.Theirs-r.Ours, r.Ours-r.Theirs) }

// Sort puts the widest gap first, and then the greatest UV. It returns how many rows differ.
func Sort(rows []Row) (differing int) {
	slices.SortFunc(rows, func(a, b Row) int {
		if order := cmp.Or(cmp.Compare(b.gap(), a.gap()), cmp.Compare(b.Ours, a.Ours)); order != 0 {
			return order
		}
		return strings.Compare(a.Sku, b.Sku)
	})
	return sort.Search(len(rows), func(i int) bool { return !rows[i].Differs() })
}

// Sample is the rows that a diagnosis examines. It bounds the work and the memory, however many skus there are.
type Sample struct {
	Rows []Row
	// agreeingWeight is how many differing rows of the sample one agreeing row stands for.
	agreeingWeight float64
}

// SampleOf takes rows at even steps from those that differ, of which there must be some, and from those that agree.
func SampleOf(differing, agreeing []Row) Sample {
	const mostDiffering, mostAgreeing = 3000, 1000
	some, others := evenly(differing, mostDiffering), evenly(agreeing, mostAgreeing)
	weight := float64(len(agreeing)) / float64(max(1, len(others))) * float64(len(some)) / float64(len(differing))
	return Sample{append(some, others...), weight}
}

func evenly(rows []Row, most int) []Row {
	taken := make([]Row, min(len(rows), most))
	for i := range taken {
		taken[i] = rows[i*len(rows)/len(taken)]
	}
	return taken
}
