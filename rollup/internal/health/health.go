// Package health judges a pipeline from its catalog. Everything doubtful is a [Problem] of certain days, and both
// the pipeline's health and each count's trust follow from those. It leaves their sentences to package wording.
package health

import (
	"sync"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/model"
)

// Report answers questions about one view. It works out only what it is asked, and remembers that.
type Report struct {
	view *catalog.View

	changedDays func() []model.Day
	replaced    func() map[model.Day][]catalog.DeliveredPiece
	stray       func() Stray
	unmatched   func() *Unmatched
	busiest     func() int64

	// measures has a place for each day of the calendar. measured is the days that have their measures.
	measures []dayMeasures
	measured model.Range
	warnings map[model.Day][]Warning
	lowered  lowered
}

// Of returns the report on a view. It is not safe for concurrent use.
func Of(v *catalog.View) *Report {
	busiest := sync.OnceValue(func() int64 { return busiestDay(v) })
	return &Report{
		view:        v,
		changedDays: sync.OnceValue(func() []model.Day { return daysByLatestChange(v) }),
		replaced:    sync.OnceValue(func() map[model.Day][]catalog.DeliveredPiece { return replacedPieces(v) }),
		stray:       sync.OnceValue(func() Stray { return findStray(v, busiest()) }),
		unmatched:   sync.OnceValue(func() *Unmatched { return findUnmatched(v) }),
		busiest:     busiest,
		warnings:    map[model.Day][]Warning{},
	}
}
