package query

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"rolltop/rollup/model"
)

// sortByGap puts the widest gap first, and then the greatest UV. It returns how many rows differ.
func sortByGap(rows []model.AuditRow) (differing int) {
	slices.SortFunc(rows, func(a, b model.AuditRow) int {
		if order := cmp.Or(cmp.Compare(gapOf(b), gapOf(a)), cmp.Compare(b.Ours, a.Ours)); order != 0 {
			return order
		}
		return strings.Compare(a.Sku, b.Sku)
	})
	return sort.Search(len(rows), func(i int) bool { return !rows[i].Differs() })
}

// auditSample is the rows that a diagnosis examines. It bounds the work and the memory, however many skus there are.
type auditSample struct {
	Rows []model.AuditRow
	// agreeingWeight is how many differing rows of the sample one agreeing row stands for.
	agreeingWeight float64
}

// sampleOf takes rows at even steps from those that differ, of which there must be some, and from those that agree.
func sampleOf(differing, agreeing []model.AuditRow) auditSample {
	const mostDiffering, mostAgreeing = 3000, 1000
	some, others := evenly(differing, mostDiffering), evenly(agreeing, mostAgreeing)
	weight := float64(len(agreeing)) / float64(max(1, len(others))) * float64(len(some)) / float64(len(differing))
	return auditSample{append(some, others...), weight}
}

func evenly(rows []model.AuditRow, most int) []model.AuditRow {
	taken := make([]model.AuditRow, min(len(rows), most))
	for i := range taken {
		taken[i] = rows[i*len(rows)/len(taken)]
	}
	return taken
}

func gapOf(r model.AuditRow) int64 { return max(r.Theirs-r.Ours, r.Ours-r.Theirs) }
