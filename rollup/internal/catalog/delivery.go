package catalog

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"iter"
	"path/filepath"
	"slices"

	"rolltop/db"
	"rolltop/rollup/internal/codec"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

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
	// Size is zero for a pipe.
	Size int64 `cbor:"9,keyasint"`
	// Reading is how it was read. Day is its --day, and MaxBad the bad rows that were let through.
	Reading ReadingID `cbor:"20,keyasint,omitempty"`
	Day     model.Day `cbor:"21,keyasint,omitempty"`
	MaxBad  int       `cbor:"22,keyasint,omitempty"`
	// Stuck means that the pipeline's reading has changed, and that it cannot be read again.
	Stuck bool `cbor:"23,keyasint,omitempty"`
	// Appended means that it was rewritten, and an operator chose to count both.
	Appended bool `cbor:"11,keyasint,omitempty"`
	// Length and ContentHash are those of its decompressed bytes, by which a file that grew from it is known.
	Length      int64  `cbor:"12,keyasint,omitempty"`
	ContentHash uint64 `cbor:"13,keyasint,omitempty"`
	// Held is set while it is refused.
	Held     *Hold          `cbor:"24,keyasint,omitempty"`
	LastLine model.LastLine `cbor:"25,keyasint,omitempty"`
	// Marker says whether its folder had a _SUCCESS file when that was last listed.
	Marker Marker `cbor:"26,keyasint,omitempty"`
	// FilteredValues holds a few COLUMN=VALUE that failed the filter, if no row passed it.
	FilteredValues []string `cbor:"17,keyasint,omitempty"`
	// Repeats lists the deliveries that it seems to be another version of, and that count beside it.
	Repeats []model.DeliveryID `cbor:"18,keyasint,omitempty"`
	// LostPart means that its file left a partition folder, while an earlier part stayed and no new one came.
	LostPart bool `cbor:"19,keyasint,omitempty"`
}

// Marker says whether a folder had a _SUCCESS file. Zero means that no such folder was listed.
type Marker uint8

// The markers. Their numbers are stored.
const (
	Unmarked Marker = iota + 1
	Marked
)

// Piece is one day of a delivery.
type Piece struct {
	Day   model.Day `cbor:"1,keyasint"`
	Rows  int64     `cbor:"2,keyasint"`
	Nulls int64     `cbor:"3,keyasint,omitempty"`
	Bad   int64     `cbor:"4,keyasint,omitempty"`
	Hours Hours     `cbor:"5,keyasint,omitempty"`
	// Chunks hold its rows, each in sorted order. A big file has several.
	Chunks []db.Object `cbor:"6,keyasint,omitempty"`
	// SupersededBy is the delivery that replaced it.
	SupersededBy model.DeliveryID `cbor:"7,keyasint,omitempty"`
	// Outgrown means that the delivery which superseded it has all of its rows.
	Outgrown bool `cbor:"24,keyasint,omitempty"`
	// CopiedBy is a later delivery that has all of its rows, although it still counts because its file stayed.
	CopiedBy model.DeliveryID `cbor:"26,keyasint,omitempty"`
	// Early means that it was read before its day had ended, and that its file has not been looked at since.
	Early bool `cbor:"25,keyasint,omitempty"`
	// A damaged or pruned piece has lost its Chunks.
	Damaged bool `cbor:"8,keyasint,omitempty"`
	Pruned  bool `cbor:"9,keyasint,omitempty"`
	// Filtered counts the rows that are no visits, and Bots those among them that a bot made.
	Filtered int64 `cbor:"10,keyasint,omitempty"`
	Bots     int64 `cbor:"17,keyasint,omitempty"`
	// Disputes counts the rows that each rival of a guessed setting would change.
	Disputes []model.Dispute `cbor:"18,keyasint,omitempty"`
	// Links hold the pairs of an anonymous id and a user that its rows have, and LinksPrint covers them.
	// They outlive its rows.
	Links      []db.Object       `cbor:"21,keyasint,omitempty"`
	LinksPrint codec.Fingerprint `cbor:"22,keyasint,omitempty"`
	// Rereads counts the times that its delivery had been read in a new way when the piece was made.
	// Revisions counts those that changed more than its dimensions.
	Rereads   int `cbor:"20,keyasint,omitempty"`
	Revisions int `cbor:"23,keyasint,omitempty"`
	// Kept is set if the piece was pruned before its delivery was read in a new way.
	Kept *ReadingID `cbor:"19,keyasint,omitempty"`
	// Its rows lie from the minute FromMinute of the day until just before UntilMinute.
	// Both are zero if no row has a time.
	FromMinute  uint16 `cbor:"13,keyasint,omitempty"`
	UntilMinute uint16 `cbor:"14,keyasint,omitempty"`
	// Excluded is the part of Rows that excluded users have.
	Excluded Share `cbor:"15,keyasint,omitzero"`
	// Erased counts the rows of forgotten people, which are no longer in Rows.
	Erased int64 `cbor:"16,keyasint,omitempty"`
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

// Counts decodes the counts.
func (h Hours) Counts() (counts [24]int64) {
	h.AddTo(&counts)
	return counts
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
func (c *Catalog) Delivery(id model.DeliveryID) *Delivery {
	if id < 1 || int(id) > len(c.Deliveries) {
		return nil
	}
	return c.Deliveries[id-1]
}

// Piece returns nil for a day that the delivery does not have.
func (d *Delivery) Piece(day model.Day) *Piece { return PieceOn(d.Pieces, day) }

// PieceOn finds a day among some ascending pieces, or returns nil.
func PieceOn(pieces []*Piece, day model.Day) *Piece {
	byDay := func(p *Piece, day model.Day) int { return cmp.Compare(p.Day, day) }
	if i, ok := slices.BinarySearchFunc(pieces, day, byDay); ok {
		return pieces[i]
	}
	return nil
}

// Piece returns nil for a day that the delivery does not have.
func (c *Catalog) Piece(ref PieceRef) *Piece { return c.Delivery(ref.Delivery).Piece(ref.Day) }

// Counts reports whether the rows of one of the delivery's pieces are in the counts.
func (d *Delivery) Counts(piece *Piece) bool { return d.Held == nil && d.Stands(piece) }

// Stands reports whether a piece counts or is held, so that nobody has retracted or replaced it.
func (d *Delivery) Stands(piece *Piece) bool {
	return piece != nil && !d.Retracted && piece.SupersededBy == 0
}

// IsCopied reports whether a later delivery that counts has all of a piece's rows.
func (c *Catalog) IsCopied(piece DeliveredPiece) bool {
	by := c.Delivery(piece.CopiedBy)
	return by != nil && by.Counts(by.Piece(piece.Day))
}

// CopiedDays has the days that ever had a piece whose rows a later delivery had too.
func (c *Catalog) CopiedDays() map[model.Day]bool {
	days := map[model.Day]bool{}
	for _, piece := range c.EachPiece() {
		days[piece.Day] = days[piece.Day] || piece.CopiedBy != 0
	}
	return days
}

// HasRows reports whether it has rows, and is neither held nor retracted.
func (d *Delivery) HasRows() bool { return d.Held == nil && !d.Retracted && d.Rows() > 0 }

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
		objects = append(objects, piece.Chunks...)
	}
	return objects
}

// EachDelivery yields the deliveries in order.
func (c *Catalog) EachDelivery() iter.Seq2[model.DeliveryID, *Delivery] {
	return func(yield func(model.DeliveryID, *Delivery) bool) {
		for i, delivery := range c.Deliveries {
			if !yield(model.DeliveryID(i+1), delivery) {
				return
			}
		}
	}
}

// EachPiece yields the pieces of all deliveries in order, whether or not they count.
func (c *Catalog) EachPiece() iter.Seq2[*Delivery, DeliveredPiece] {
	return func(yield func(*Delivery, DeliveredPiece) bool) {
		for i, d := range c.Deliveries {
			for _, piece := range d.Pieces {
				if !yield(d, DeliveredPiece{model.DeliveryID(i + 1), piece}) {
					return
				}
			}
		}
	}
}

// NextDelivery returns the id that the next delivery will get.
func (c *Catalog) NextDelivery() model.DeliveryID { return model.DeliveryID(len(c.Deliveries) + 1) }

// Days spans the delivery's pieces.
func (d *Delivery) Days() model.Range {
	if len(d.Pieces) == 0 {
		return model.Range{}
	}
	return model.Range{First: d.Pieces[0].Day, Last: d.Pieces[len(d.Pieces)-1].Day}
}

// DaysOf lists the days of some pieces.
func DaysOf(pieces []*Piece) []model.Day {
	return lists.Map(pieces, func(p *Piece) model.Day { return p.Day })
}

// Rows counts the delivery's rows that have a sku and a user.
func (d *Delivery) Rows() int64 { return RowsOf(d.Pieces) }

// RowsOf adds up the rows of some pieces.
func RowsOf(pieces []*Piece) int64 { return lists.Sum(pieces, func(p *Piece) int64 { return p.Rows }) }

// SameFile reports whether two deliveries, of any pipelines, were read from the same content.
// Where format 1 kept no hash, it goes by the path and the size.
func (d *Delivery) SameFile(other *Delivery) bool {
	if d.Length > 0 && other.Length > 0 {
		return d.ContentHash == other.ContentHash
	}
	return d.Size > 0 && d.Size == other.Size && d.Path == other.Path
}

// PieceRef names one day of a delivery.
type PieceRef struct {
	_        struct{} `cbor:",toarray"`
	Delivery model.DeliveryID
	Day      model.Day
}

// HasContent reports whether it has rows or links.
func (p *Piece) HasContent() bool { return p.Rows > 0 || p.LinksPrint != 0 }

// Resend heals a delivery. A file's flags are known by its path, but those of a pipe are not.
func (c *Catalog) Resend(shell model.Shell, delivery *Delivery) model.Suggestion {
	job := model.Job{Op: model.OpRun, Paths: []string{delivery.Path}}
	if delivery.Size > 0 {
		return shell.Suggest(job)
	}
	if job.Day, job.Input = delivery.Day, c.ReadingOf(delivery).Own; delivery.MaxBad > 0 {
		job.MaxBad = &delivery.MaxBad
	}
	return shell.Hint(model.ArgsOf(job)...)
}

// Named writes the delivery as messages do.
func (d *Delivery) Named(id model.DeliveryID) string {
	return fmt.Sprintf("delivery %d (%s)", id, filepath.Base(d.Path))
}

// DatedLinks covers the piece's links with its day.
func (p *Piece) DatedLinks() codec.Fingerprint {
	return codec.FingerprintOf(uint64(p.LinksPrint) + uint64(p.Day))
}
