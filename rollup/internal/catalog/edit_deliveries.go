package catalog

import (
	"cmp"

	"rolltop/db"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

// AddDelivery gives a delivery the id [Catalog.NextDelivery].
type AddDelivery struct {
	Delivery *Delivery
	Reading  Reading
}

func (e AddDelivery) applyTo(c *Catalog) {
	id := c.NextDelivery()
	e.Delivery.Reading, c.Deliveries = c.readingID(e.Reading), append(c.Deliveries, e.Delivery)
	for _, piece := range e.Delivery.Pieces {
		c.noteChange(Added, id, piece, e.Delivery.At)
	}
}

// noteChange records why a piece's day is about to be stale.
func (c *Catalog) noteChange(kind ChangeKind, id model.DeliveryID, piece *Piece, at Time) {
	if piece.Rows > 0 || piece.LinksPrint != 0 || kind == Replaced {
		c.day(piece.Day).Change = Change{Seq: c.Seq, At: at, Kind: kind, Delivery: id, Rows: piece.Rows}
	}
}

// SetChunks gives a delivery its rows of one day, whether for the first time or to heal damage.
type SetChunks struct {
	Delivery      model.DeliveryID
	Day           model.Day
	Chunks, Links []db.Object
	// Rows is fewer than the piece had if people were forgotten while it was damaged.
	Rows int64
}

func (e SetChunks) applyTo(c *Catalog) {
	piece := c.Delivery(e.Delivery).Piece(e.Day)
	piece.Links, piece.Pruned = e.Links, false
	piece.Chunks, piece.Damaged, piece.Rows, piece.Erased = e.Chunks, false, e.Rows, piece.Erased+piece.Rows-e.Rows
}

// Supersede takes some days of a delivery out of the counts, in favour of another.
type Supersede struct {
	Earlier, By model.DeliveryID
	Days        []model.Day
	At          Time
	// Grew means that By has all of Earlier's rows.
	Grew bool
}

func (e Supersede) applyTo(c *Catalog) {
	c.Delivery(e.Earlier).Outgrown = e.Grew
	for _, day := range e.Days {
		c.Delivery(e.Earlier).Piece(day).SupersededBy = e.By
		if piece := cmp.Or(c.Delivery(e.By).Piece(day), &Piece{Day: day}); !e.Grew {
			c.noteChange(Replaced, e.By, piece, e.At)
		} else {
			c.noteChange(Added, e.By, &Piece{Day: day, Rows: piece.Rows - c.Delivery(e.Earlier).Piece(day).Rows}, e.At)
		}
	}
}

// CountBeside records that a delivery was rewritten, and that an operator chose to count both versions.
type CountBeside struct{ Earlier model.DeliveryID }

func (e CountBeside) applyTo(c *Catalog) {
	delivery := c.Delivery(e.Earlier)
	delivery.Appended, delivery.LostPart = true, false
}

// Retract takes a delivery out of the counts.
type Retract struct {
	Delivery model.DeliveryID
	At       Time
}

func (e Retract) applyTo(c *Catalog) {
	delivery := c.Delivery(e.Delivery)
	for _, piece := range lists.Filter(delivery.Pieces, delivery.Counts) {
		c.noteChange(Retracted, e.Delivery, piece, e.At)
	}
	delivery.Retracted = true
}

// Restore undoes a delivery's retraction, and its replacement on some days.
type Restore struct {
	Delivery model.DeliveryID
	// Days are all those that come back into the counts.
	Days []model.Day
	At   Time
}

func (e Restore) applyTo(c *Catalog) {
	delivery := c.Delivery(e.Delivery)
	delivery.Retracted, delivery.Outgrown = false, false
	for _, day := range e.Days {
		delivery.Piece(day).SupersededBy = 0
		c.noteChange(Restored, e.Delivery, delivery.Piece(day), e.At)
	}
}

// LosePart sets [Delivery.LostPart].
type LosePart struct{ Delivery model.DeliveryID }

func (e LosePart) applyTo(c *Catalog) { c.Delivery(e.Delivery).LostPart = true }

// Follow records that a delivery's file has another path now.
type Follow struct {
	Delivery model.DeliveryID
	Path     string
}

func (e Follow) applyTo(c *Catalog) { c.Delivery(e.Delivery).Path = e.Path }
