package codec

import (
	"context"
	"slices"

	"rolltop/db"
	"rolltop/rollup/internal/codec/packed"
)

// blockPairs makes a block about 40 KB, which unpacks within the processor's cache.
const blockPairs = 16 << 10

// PairGroup is the pairs of one sku.
type PairGroup struct {
	// Source is the position, among those scanned, of the partition that it came from.
	Source int
	// Users ascend, without repeats.
	Users  []uint32
	Values []uint32
	// Hours is for raw alone: Values[i] hours for each user in turn, one for each visit.
	Hours []uint32
}

// PairColumns says how much of a block to unpack.
type PairColumns int

// Each choice includes those before it.
const (
	UsersOnly PairColumns = iota
	WithValues
	WithHours
)

// pairBlock is a stretch of a partition, column by column.
type pairBlock struct {
	skus, lengths []uint32
	PairGroup
	starts []int8
}

// encode writes a block whose users are already differences within each group.
func (b *pairBlock) encode(out []byte) []byte {
	out = packed.AppendCount(packed.AppendCount(out, len(b.skus)), len(b.Users))
	out = packed.AppendAscending(out, b.skus)
	for _, column := range [][]uint32{b.lengths, b.Users, b.Values, b.Hours} {
		out = packed.Append(out, column)
	}
	return out
}

// makeRoom grows the columns in fewer steps than append would take.
func (b *pairBlock) makeRoom(pairs int) {
	b.Users, b.Values = slices.Grow(b.Users, pairs-len(b.Users)), slices.Grow(b.Values, pairs-len(b.Values))
}

func (b *pairBlock) decode(data []byte, columns PairColumns) error {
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
	// Most groups are too short for a loop of their own, so one loop sums them all and starts afresh at each mark.
	b.starts = packed.Sized(b.starts, pairs+1)
	clear(b.starts)
	at := 0
	for _, length := range b.lengths {
		b.starts[at] = -1
		at += int(length)
	}
	packed.RunningSums(b.Users, b.starts)
	return nil
}

// PairWriter adds groups, in ascending order of sku, to an object.
// Several may share one, each with its own range of skus.
type PairWriter struct {
	to      *db.Builder
	block   pairBlock
	scratch []byte
}

// NewPairWriter returns a Writer that must be flushed.
func NewPairWriter(to *db.Builder) *PairWriter { return &PairWriter{to: to} }

// Add appends a sku's pairs, splitting a long group over as many blocks as it takes.
func (w *PairWriter) Add(ctx context.Context, sku uint32, group PairGroup) error {
	b := &w.block
	for len(group.Users) > 0 {
		at := len(b.Users)
		n := min(len(group.Users), blockPairs-at)
		if at+n > cap(b.Users) {
			b.makeRoom(min(4*(at+n), blockPairs))
		}
		b.skus, b.lengths = append(b.skus, sku), append(b.lengths, uint32(n))
		b.Users = b.Users[:at+n]
		differences := b.Users[at:][:n]
		var previous uint32
		for i, user := range group.Users[:n] {
			differences[i], previous = user-previous, user
		}
		b.Values = append(b.Values, group.Values[:n]...)
		if len(group.Hours) > 0 {
			visits := int64(len(group.Hours))
			if n < len(group.Users) {
				visits = packed.Sum(group.Values[:n])
			}
			b.Hours, group.Hours = append(b.Hours, group.Hours[:visits]...), group.Hours[visits:]
		}
		group.Users, group.Values = group.Users[n:], group.Values[n:]
		if len(b.Users) == blockPairs {
			if err := w.Flush(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// Flush ends the block in hand.
func (w *PairWriter) Flush(ctx context.Context) error {
	b := &w.block
	if len(b.skus) == 0 {
		return nil
	}
	keys := db.Keys{First: b.skus[0], Last: b.skus[len(b.skus)-1]}
	w.scratch = b.encode(w.scratch[:0])
	b.skus, b.lengths, b.Users, b.Values, b.Hours = b.skus[:0], b.lengths[:0], b.Users[:0], b.Values[:0], b.Hours[:0]
	return w.to.Add(ctx, keys, slices.Clone(w.scratch))
}
