package widget

// Mover is whatever the arrow keys and the mouse act on.
type Mover interface {
	Move(by int)
	// PageSize is how far a page key moves.
	PageSize() int
	// Click selects what is at a cell, and reports whether that was selected already.
	Click(x, y int) (again bool)
}

// Cursor is a position in a list, and the part of the list in view.
type Cursor struct {
	// Blurred hides the cursor while another list on the screen has the keys.
	Blurred bool

	index, offset, length int
	body                  Rect // where the rows were last drawn
	widths                map[string]int
}

// Index is the selected row.
func (c *Cursor) Index() int { return c.index }

// Len is the number of rows.
func (c *Cursor) Len() int { return c.length }

// SetLen changes the number of rows and keeps the cursor among them.
func (c *Cursor) SetLen(n int) {
	c.length = n
	c.Select(c.index)
}

// Select puts the cursor on a row, or the nearest one.
func (c *Cursor) Select(index int) { c.index = max(0, min(index, c.length-1)) }

// Follow selects the index that the selected row has moved to. The row keeps its place on the screen,
// unless the top of the list is in view: there new rows should be seen to arrive.
func (c *Cursor) Follow(index int) {
	if c.offset > 0 {
		c.offset = max(0, c.offset+index-c.index)
	}
	c.Select(index)
}

// Move implements [Mover].
func (c *Cursor) Move(by int) { c.Select(c.index + by) }

// PageSize implements [Mover].
func (c *Cursor) PageSize() int { return max(1, c.body.H-1) }

// Click implements [Mover].
func (c *Cursor) Click(x, y int) bool {
	index := c.offset + y - c.body.Y
	if !c.Covers(x, y) || index >= c.length {
		return false
	}
	again := index == c.index
	c.index = index
	return again
}

// Covers reports whether a cell lies where the rows were last drawn.
func (c *Cursor) Covers(x, y int) bool { return c.body.Contains(x, y) }

// Position says where the cursor is, as in "3 of 45".
func (c *Cursor) Position() string {
	if c.length == 0 {
		return ""
	}
	return Count(c.index+1) + " of " + Count(c.length)
}

func (c *Cursor) scrollInto(body Rect) {
	c.body = body
	c.offset = max(0, min(max(c.offset, c.index-body.H+1), c.index, c.length-body.H))
}
