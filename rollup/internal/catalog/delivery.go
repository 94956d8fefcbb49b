package catalog

import (
	"cmp"
	"encoding/binary"
	"slices"

	"rolltop/db"
	"rolltop/rollup/civil"
)

// DeliveryID is a position in [Catalog.Deliveries], from 1.
type DeliveryID int

// Identity is equal for files with the same content that yield the same rows on the same days.
type Identity [16]byte

// Delivery is one ingested file.
type Delivery struct {
	Path      string   `cbor:"1,keyasint"`
	Identity  Identity `cbor:"2,keyasint"`
	At        Time     `cbor:"3,keyasint"`
	Format    string   `cbor:"4,keyasint"`
	Retracted bool     `cbor:"5,keyasint,omitempty"`
	// Pieces are in ascending order of day.
	Pieces []*Piece `cbor:"6,keyasint"`
	// Undated counts the bad rows that have no day, and so cast doubt on all of its days.
	Undated int64 `cbor:"7,keyasint,omitempty"`
	// BadRows holds a list of [BadRow] in each block.
	BadRows db.Object `cbor:"8,keyasint"`
	// Size and Reading let the same file be known again after the pipeline's flags have changed.
	Size    int64   `cbor:"9,keyasint"`
	Reading Reading `cbor:"10,keyasint"`
	// Appended means that it was rewritten, and an operator chose to count both.
	Appended bool `cbor:"11,keyasint,omitempty"`
}

// Reading is the flags that a file was read with.
type Reading struct {
	_      struct{} `cbor:",toarray"`
	Input  Input
	Day    civil.Day
	MaxBad int
}

// Piece is one day of a delivery.
type Piece struct {
	Day   civil.Day `cbor:"1,keyasint"`
	Rows  int64     `cbor:"2,keyasint"`
	Nulls int64     `cbor:"3,keyasint,omitempty"`
	Bad   int64     `cbor:"4,keyasint,omitempty"`
	Hours Hours     `cbor:"5,keyasint,omitempty"`
	// Runs are partitions of raw, each sorted. A big file has several.
	Runs []db.Object `cbor:"6,keyasint,omitempty"`
	// SupersededBy is the delivery that replaced it.
	SupersededBy DeliveryID `cbor:"7,keyasint,omitempty"`
	// A damaged or pruned piece has lost its Runs.
	Damaged bool `cbor:"8,keyasint,omitempty"`
	Pruned  bool `cbor:"9,keyasint,omitempty"`
}

// BadRow is a row that was kept for inspection.
type BadRow struct {
	_     struct{} `cbor:",toarray"`
	Line  int64
	Cause string
	Text  string
}

// File is what a path held.
type File struct {
	_ struct{} `cbor:",toarray"`
	// Stamp covers its size and its time.
	Stamp Print
	// Partition is the ds= folder that it is in.
	Partition string
	// Held lists the deliveries that it has been, the latest last.
	Held []DeliveryID
}

// Hours counts the rows of each hour, nulls included, as varints. It is empty when no row has a time.
type Hours []byte

// PackHours encodes the counts.
func PackHours(counts [24]int64) (hours Hours) {
	if counts != [24]int64{} {
		for _, count := range counts {
			hours = binary.AppendUvarint(hours, uint64(count))
		}
	}
	return hours
}

// AddTo adds the counts to sums.
func (h Hours) AddTo(sums *[24]int64) {
	for hour := range sums {
		count, size := binary.Uvarint(h)
		if size <= 0 {
			return
		}
		sums[hour], h = sums[hour]+int64(count), h[size:]
	}
}

// Delivery returns nil for an id that was never issued.
func (c *Catalog) Delivery(id DeliveryID) *Delivery {
	if id < 1 || int(id) > len(c.Deliveries) {
		return nil
	}
	return c.Deliveries[id-1]
}

// Piece returns nil for a day that the delivery does not have.
func (d *Delivery) Piece(day civil.Day) *Piece {
	if i, ok := slices.BinarySearchFunc(d.Pieces, day, func(p *Piece, day civil.Day) int { return cmp.Compare(p.Day, day) }); ok {
		return d.Pieces[i]
	}
	return nil
}

// Counts reports whether the rows of one of the delivery's pieces are in the counts.
func (d *Delivery) Counts(piece *Piece) bool {
	return piece != nil && !d.Retracted && piece.SupersededBy == 0
}

// Superseded reports whether later deliveries replaced all of it.
func (d *Delivery) Superseded() bool {
	return len(d.Pieces) > 0 && !slices.ContainsFunc(d.Pieces, func(p *Piece) bool { return p.SupersededBy == 0 })
}

// Damaged reports whether it must be sent again.
func (d *Delivery) Damaged() bool {
	return slices.ContainsFunc(d.Pieces, func(p *Piece) bool { return p.Damaged })
}

// Objects lists what the delivery is stored in.
func (d *Delivery) Objects() []db.Object {
	objects := []db.Object{d.BadRows}
	for _, piece := range d.Pieces {
		objects = append(objects, piece.Runs...)
	}
	return objects
}

// NoteChange records why a piece's day is about to be stale.
func (c *Catalog) NoteChange(kind ChangeKind, id DeliveryID, piece *Piece, at Time) {
	if seq := c.Tick(); piece.Rows > 0 || kind == Replaced {
		c.Day(piece.Day).Change = Change{Seq: seq, At: at, Kind: kind, Delivery: id, Rows: piece.Rows}
	}
}
