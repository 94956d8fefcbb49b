// Package pairs writes and scans partitions: (sku, user) pairs in order, each with one value.
// It knows nothing of days or names, nor whether a value is a visit count or an age.
package pairs

import (
	"context"
	"slices"

	"rolltop/db"
	"rolltop/rollup/internal/packed"
)

// blockPairs makes a block about 40 KB, which unpacks within the processor's cache.
const blockPairs = 16 << 10

// Run is the pairs of one sku.
type Run struct {
	// Source is the position, among those scanned, of the partition that it came from.
	Source int
	// Users ascend, without repeats.
	Users  []uint32
	Values []uint32
	// Hours is for raw alone: Values[i] hours for each user in turn, one for each visit.
	Hours []uint32
}

// Columns says how much of a block to unpack.
type Columns int

// Each choice includes those before it.
const (
	UsersOnly Columns = iota
	WithValues
	WithHours
)

// block is a stretch of a partition, column by column.
type block struct {
	skus, lengths []uint32
	Run
	starts []uint8
}

// encode writes a block whose users are already differences within each run.
func (b *block) encode(out []byte) []byte {
	out = packed.AppendCount(packed.AppendCount(out, len(b.skus)), len(b.Users))
	out = packed.AppendAscending(out, b.skus)
	for _, column := range [][]uint32{b.lengths, b.Users, b.Values, b.Hours} {
		out = packed.Append(out, column)
	}
	return out
}

func (b *block) decode(data []byte, columns Columns) error {
	in := packed.Reader{Rest: data}
	skus, pairs := in.Count(), in.Count()
	b.skus = in.Ascending(b.skus, skus)
	b.lengths = in.Column(b.lengths, skus)
	b.Users = in.Column(b.Users, pairs)
	if columns >= WithValues {
		b.Values = in.Column(b.Values, pairs)
	}
	if columns >= WithHours {
		b.Hours = in.Column(b.Hours, int(packed.Sum(b.Values)))
	}
	if in.Err != nil || skus == 0 || packed.Sum(b.lengths) != int64(pairs) {
		return packed.ErrMalformed
	}
	// Most runs are too short for a loop of their own, so one loop sums them all and starts afresh at each mark.
	b.starts = slices.Grow(b.starts[:0], pairs+1)[:pairs+1]
	clear(b.starts)
	at := 0
	for _, length := range b.lengths {
		b.starts[at] = 1
		at += int(length)
	}
	var user uint32
	users, starts := b.Users, b.starts[:len(b.Users)]
	for i, step := range users {
		user = user&(uint32(starts[i])-1) + step
		users[i] = user
	}
	return nil
}

// Writer adds runs, in ascending order of sku, to an object. Several may share one, each with its own range of skus.
type Writer struct {
	to      *db.Builder
	block   block
	scratch []byte
}

// NewWriter returns a Writer that must be flushed.
func NewWriter(to *db.Builder) *Writer { return &Writer{to: to} }

// Add appends a sku's pairs, splitting a long run over as many blocks as it takes.
func (w *Writer) Add(ctx context.Context, sku uint32, run Run) error {
	b := &w.block
	for len(run.Users) > 0 {
		at := len(b.Users)
		n := min(len(run.Users), blockPairs-at)
		b.skus, b.lengths = append(b.skus, sku), append(b.lengths, uint32(n))
		b.Users = slices.Grow(b.Users, n)[:at+n]
		differences := b.Users[at:][:n]
		var previous uint32
		for i, user := range run.Users[:n] {
			differences[i], previous = user-previous, user
		}
		b.Values = append(b.Values, run.Values[:n]...)
		if len(run.Hours) > 0 {
			visits := int64(len(run.Hours))
			if n < len(run.Users) {
				visits = packed.Sum(run.Values[:n])
			}
			b.Hours, run.Hours = append(b.Hours, run.Hours[:visits]...), run.Hours[visits:]
		}
		run.Users, run.Values = run.Users[n:], run.Values[n:]
		if len(b.Users) == blockPairs {
			if err := w.Flush(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// Flush ends the block in hand.
func (w *Writer) Flush(ctx context.Context) error {
	b := &w.block
	if len(b.skus) == 0 {
		return nil
	}
	keys := db.Keys{First: b.skus[0], Last: b.skus[len(b.skus)-1]}
	w.scratch = b.encode(w.scratch[:0])
	b.skus, b.lengths, b.Users, b.Values, b.Hours = b.skus[:0], b.lengths[:0], b.Users[:0], b.Values[:0], b.Hours[:0]
	return w.to.Add(ctx, keys, slices.Clone(w.scratch))
}
