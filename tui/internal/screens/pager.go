package screens

import (
	"context"
	"slices"

	"rolltop/rollup"
	"rolltop/tui/internal/fetch"
	"rolltop/tui/internal/table"
)

// A pager holds the cursor's stretch of rows and one on each side.
const stretch = 500

// page is a part of a long list, with what is known of the whole.
type page[Row any] struct {
	rollup.Coverage
	total   int
	rows    []Row
	recency []int64
}

type pageQuestion struct {
	rollup.Page
	only rollup.Movement
}

// pager is a cursor over a list that is too long to hold. In a warehouse it reads only on [pager.fetchHere].
type pager[Row any] struct {
	table.Cursor
	fetch.Query[pageQuestion, page[Row]]
	read   func(context.Context, pageQuestion) (page[Row], error)
	only   rollup.Movement
	filter string
	// asked is the page that may be read, if its Limit is set.
	asked pageQuestion
}

func newPager[Row any](id func(Row) string, read func(context.Context, pageQuestion) (page[Row], error)) *pager[Row] {
	p := &pager[Row]{read: read}
	var before page[Row]
	var beforeAsked pageQuestion
	p.Then = func() {
		at := p.Index() - beforeAsked.Offset
		p.SetLen(p.Answer.total)
		if p.Question() == beforeAsked && at >= 0 && at < len(before.rows) { // read again: stay on the row
			if moved := slices.IndexFunc(p.Answer.rows, func(r Row) bool { return id(r) == id(before.rows[at]) }); moved >= 0 {
				p.Follow(beforeAsked.Offset + moved)
			}
		}
		before, beforeAsked = p.Answer, p.Question()
	}
	return p
}

func (p *pager[Row]) here() pageQuestion {
	return pageQuestion{rollup.Page{Offset: max(0, p.Index()/stretch-1) * stretch, Limit: 3 * stretch, Match: p.filter}, p.only}
}

func (p *pager[Row]) fetchHere() { p.asked = p.here() }

func (p *pager[Row]) sync(b base) {
	if !b.Remote() {
		p.fetchHere()
	}
	if p.asked.Limit > 0 {
		p.Want(b.reads, p.asked, b.expensive(), p.read)
	}
}

// unasked reports whether the rows wanted are of a list that nobody has asked the warehouse for.
func (p *pager[Row]) unasked() bool {
	return p.asked.Limit == 0 || p.asked.only != p.only || p.asked.Match != p.filter
}

func (p *pager[Row]) at(index int) (row Row, ok bool) {
	if index -= p.Question().Offset; !p.Ready() || index < 0 || index >= len(p.Answer.rows) {
		return row, false
	}
	return p.Answer.rows[index], true
}

func (p *pager[Row]) selected() (row Row, ok bool) {
	if shown := p.Question(); shown.only != p.only || shown.Match != p.filter { // the list is about to change
		return row, false
	}
	return p.at(p.Index())
}

// all reads every row of the list that is shown.
func (p *pager[Row]) all() func(context.Context) (page[Row], error) {
	read, question := p.read, pageQuestion{rollup.Page{Match: p.filter}, p.only}
	return func(ctx context.Context) (page[Row], error) { return read(ctx, question) }
}

func (p *pager[Row]) Filter() string { return p.filter }

func (p *pager[Row]) SetFilter(filter string) {
	if filter != p.filter {
		p.filter = filter
		p.Select(0)
		p.fetchHere()
	}
}
