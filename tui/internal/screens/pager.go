package screens

import (
	"context"
	"slices"

	"rolltop/rollup/model"
	"rolltop/tui/internal/keys"
	"rolltop/tui/internal/widget"
)

// A pager holds the cursor's stretch of rows and one on each side.
const stretch = 200

// page is a part of a long list, with what is known of the whole.
type page[Row, Whole any] struct {
	whole Whole
	total int
	rows  []Row
}

// pageQuestion asks for a page of the list that its key names.
type pageQuestion[Key comparable] struct {
	model.Page
	key Key
}

// pager is a cursor over a list that is too long to hold.
// Where reading is expensive, it reads only on [pager.fetchHere].
type pager[Key comparable, Row, Whole any] struct {
	widget.Cursor
	widget.Query[pageQuestion[Key], page[Row, Whole]]
	read   func(context.Context, pageQuestion[Key]) (page[Row, Whole], error)
	key    Key
	filter string
	// asked is the page that may be read, if its Limit is set.
	asked pageQuestion[Key]
	// jumped means that the cursor was put on a row of a list that has yet to come.
	jumped bool
}

func newPager[Key comparable, Row, Whole any](
	key Key, id func(Row) string, read func(context.Context, pageQuestion[Key]) (page[Row, Whole], error),
) *pager[Key, Row, Whole] {
	p := &pager[Key, Row, Whole]{key: key, read: read}
	var before []Row
	var beforeOffset int
	p.Then = func() {
		at, offset := p.Index()-beforeOffset, p.Question().Offset
		p.SetLen(p.Answer.total)
		if !p.jumped && at >= 0 && at < len(before) { // stay on the row
			if moved := slices.IndexFunc(p.Answer.rows, func(r Row) bool {
				return id(r) == id(before[at])
			}); moved >= 0 {
				p.Follow(offset + moved)
			}
		}
		before, beforeOffset, p.jumped = p.Answer.rows, offset, false
	}
	return p
}

// restart puts the cursor at the top of the next list that comes.
func (p *pager[Key, Row, Whole]) restart() {
	p.jumped = true
	p.Select(0)
}

func (p *pager[Key, Row, Whole]) fetchHere() {
	p.asked = pageQuestion[Key]{
		model.Page{Offset: max(0, p.Index()/stretch-1) * stretch, Limit: 3 * stretch, Match: p.filter}, p.key,
	}
}

// sync follows the cursor and the store's revision if the list is cheap to read.
func (p *pager[Key, Row, Whole]) sync(reads *widget.Runner, cheap bool, revision widget.Revision) {
	if cheap {
		p.fetchHere()
	} else {
		revision = never
	}
	if p.asked.Limit > 0 {
		p.Want(reads, p.asked, revision, p.read)
	}
}

// cancelActions give up a list that is slow to come, and keep the one in view.
func (p *pager[Key, Row, Whole]) cancelActions() []keys.Action {
	if !p.Loading() || !p.Ready() || p.current() {
		return nil
	}
	return []keys.Action{keys.On(keys.Cancel, "", func() {
		p.Abandon()
		p.asked = p.Question()
		p.key, p.filter = p.asked.key, p.asked.Match
	})}
}

// unasked reports whether the rows wanted are of a list that nobody has asked the warehouse for.
func (p *pager[Key, Row, Whole]) unasked() bool {
	return p.asked.Limit == 0 || p.asked.key != p.key || p.asked.Match != p.filter
}

// current reports whether the rows in view are of the list that is wanted.
func (p *pager[Key, Row, Whole]) current() bool {
	return p.Ready() && p.Question().key == p.key && p.Question().Match == p.filter
}

func (p *pager[Key, Row, Whole]) at(index int) (row Row, ok bool) {
	if index -= p.Question().Offset; !p.Ready() || index < 0 || index >= len(p.Answer.rows) {
		return row, false
	}
	return p.Answer.rows[index], true
}

func (p *pager[Key, Row, Whole]) selected() (Row, bool) {
	row, ok := p.at(p.Index())
	return row, ok && p.current()
}

// all reads every row of the list that is shown.
func (p *pager[Key, Row, Whole]) all() func(context.Context) (page[Row, Whole], error) {
	read, question := p.read, pageQuestion[Key]{model.Page{Match: p.filter}, p.key}
	return func(ctx context.Context) (page[Row, Whole], error) { return read(ctx, question) }
}

func (p *pager[Key, Row, Whole]) Filter() string { return p.filter }

func (p *pager[Key, Row, Whole]) SetFilter(filter string) {
	if filter != p.filter {
		p.filter = filter
		p.restart()
		p.fetchHere()
	}
}

// section draws the list. The rows of the one before stay until the next come, rather than blink.
func (p *pager[Key, Row, Whole]) section(e *Env, title string, layout widget.Table[Row]) widget.Section {
	position := p.Position()
	if p.Loading() && !p.current() {
		position = "loading…"
	}
	return e.listed(title, p.filter, position, func(r widget.Rect) []string {
		switch {
		case p.unasked():
			return e.unasked(r, "this list")
		case !p.Ready():
			return e.pending(r, p.Err)
		}
		return layout.Draw(e.Theme, r, &p.Cursor, p.at)
	})
}
