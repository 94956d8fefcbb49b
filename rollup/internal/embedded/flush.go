package embedded

import (
	"context"
	"math/bits"

	"golang.org/x/sync/errgroup"

	"rolltop/db"
	"rolltop/rollup/internal/codec"
	"rolltop/rollup/internal/codec/packed"
)

// Flush gives the names in memory their ids, and stores each waiting day's rows as one sorted chunk.
func (l *Loader) Flush(ctx context.Context) error {
	s := &l.sorter
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.skus.resolve(groupCtx, l.w, &l.Skus, l.skus.Alone()) })
	group.Go(func() error { return s.users.resolve(groupCtx, l.w, &l.Users, l.users.Alone()) })
	s.makeRoom(l.waiting)
	if err := group.Wait(); err != nil {
		return err
	}

	s.userBits = uint(bits.Len(uint(len(s.users.ids))))
	for _, b := range l.waiting {
		object, err := s.store(ctx, l.w, b)
		if err != nil {
			return err
		}
		if object.ID != 0 {
			b.day.Chunks = append(b.day.Chunks, object)
		}
		var links []uint64
		idOf := func(number uint64) uint64 { return uint64(s.users.ids[s.users.ranks[uint32(number)]]) }
		for i := range b.shares {
			for link := range b.shares[i].links {
				links = append(links, idOf(link>>32)<<32|idOf(link))
			}
			b.shares[i].links = nil
		}
		written, err := writeLinks(ctx, l.w, links)
		if b.day.Links = append(b.day.Links, written...); err != nil {
			return err
		}
	}
	l.waiting = nil
	l.bytes.Store(0)
	return nil
}

// ranking numbers the names in memory from 0 in order of id. Ranks sort as ids do, in far fewer bits.
type ranking struct {
	ranks []uint32 // by the number in the table
	ids   []uint32 // by rank

	order, scratch []uint64
}

// resolve empties the table.
func (r *ranking) resolve(ctx context.Context, w *db.Writer, d *codec.Dictionary, table *codec.NameTable) error {
	ids, err := d.Resolve(ctx, w, table)
	if err != nil {
		return err
	}
	table.Truncate(0)
	r.order, r.scratch = packed.Sized(r.order, len(ids)), packed.Sized(r.scratch, len(ids))
	for number, id := range ids {
		r.order[number] = uint64(id)<<32 | uint64(number)
	}
	r.ranks, r.ids = packed.Sized(r.ranks, len(ids)), ids
	for rank, entry := range packed.RadixSort(r.order, r.scratch, 32) {
		r.ranks[uint32(entry)], r.ids[rank] = uint32(rank), uint32(entry>>32)
	}
	return nil
}
