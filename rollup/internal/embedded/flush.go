package embedded

import (
	"context"
	"math/bits"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"rolltop/db"
	"rolltop/rollup/internal/dict"
	"rolltop/rollup/internal/packed"
	"rolltop/rollup/internal/pairs"
	"rolltop/rollup/internal/radix"
)

// Flush gives the names in memory their ids, and stores each waiting piece's rows as one sorted run.
func (l *Loader) Flush(ctx context.Context) error {
	var skus, users ranking
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return skus.resolve(groupCtx, l.w, &l.catalog.Skus, l.tables(func(w *worker) *column { return &w.skus }))
	})
	group.Go(func() error {
		return users.resolve(groupCtx, l.w, &l.catalog.Users, l.tables(func(w *worker) *column { return &w.users }))
	})
	if err := group.Wait(); err != nil {
		return err
	}

	s := sorter{skus: &skus, users: &users, userBits: uint(bits.Len(uint(len(users.ids))))}
	for _, b := range l.waiting {
		object, err := s.store(ctx, l.w, b)
		if err != nil {
			return err
		}
		if object.ID != 0 {
			b.piece.Runs = append(b.piece.Runs, object)
		}
	}
	l.waiting = nil
	l.bytes.Store(0)
	return nil
}

func (l *Loader) tables(of func(*worker) *column) (tables []*dict.Table) {
	for _, w := range l.workers {
		tables = append(tables, &of(w).table)
	}
	return tables
}

// ranking numbers the names in memory from 0 in order of id. Ranks sort as ids do, in far fewer bits.
type ranking struct {
	ranks [][]uint32 // by worker, then by the number in its table
	ids   []uint32   // by rank
}

// resolve empties the tables.
func (r *ranking) resolve(ctx context.Context, w *db.Writer, d *dict.Dictionary, tables []*dict.Table) error {
	all := tables[0]
	r.ranks = make([][]uint32, len(tables))
	for i, table := range tables[1:] {
		r.ranks[i+1] = all.Absorb(table)
		table.Truncate(0)
	}
	ids, err := d.Resolve(ctx, w, all)
	if err != nil {
		return err
	}
	all.Truncate(0)

	order := make([]uint64, len(ids))
	for number, id := range ids {
		order[number] = uint64(id)<<32 | uint64(number)
	}
	r.ranks[0], r.ids = make([]uint32, len(ids)), ids
	for rank, entry := range radix.Sort(order, nil, 32) {
		r.ranks[0][uint32(entry)], r.ids[rank] = uint32(rank), uint32(entry>>32)
	}
	for _, numbers := range r.ranks[1:] {
		for i, number := range numbers {
			numbers[i] = r.ranks[0][number]
		}
	}
	return nil
}

// sorter sorts rows as keys of sku rank, user rank and hour. It deals them into buckets of whole skus that fit the
// cache, and then sorts and writes the buckets on all cores.
type sorter struct {
	skus, users *ranking
	userBits    uint
	keys        []uint64
}

const bucketRows = 16 << 10

func (s *sorter) store(ctx context.Context, w *db.Writer, b *buffer) (db.Object, error) {
	buckets := s.deal(b)
	out := w.NewObject()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for share := range slices.Chunk(buckets, max(8, len(buckets)/(4*runtime.GOMAXPROCS(0)))) {
		group.Go(func() error { return s.write(ctx, pairs.NewWriter(out), share) })
	}
	if err := group.Wait(); err != nil {
		return db.Object{}, err
	}
	return out.Finish(), nil
}

// deal moves a buffer's rows into buckets of keys, in order of sku.
func (s *sorter) deal(b *buffer) (buckets [][]uint64) {
	total := 0
	for i := range b.shares {
		for _, chunk := range b.shares[i].chunks {
			total += len(chunk)
		}
	}
	s.keys = slices.Grow(s.keys[:0], total)[:total]
	if total <= bucketRows {
		keys := s.keys[:0]
		for i := range b.shares {
			for _, chunk := range b.shares[i].chunks {
				for _, r := range chunk {
					keys = append(keys, s.key(i, r))
				}
			}
			b.shares[i].chunks = nil
		}
		return [][]uint64{keys}
	}

	// Each worker's rows have their own place in each bucket, so all can be dealt at once.
	counts := make([][]uint32, len(b.shares))
	eachShare(b, func(worker int, chunks [][]row) {
		count, shift := packed.Zeros[uint32](len(s.skus.ids)), (s.userBits+userShift)&63
		for _, chunk := range chunks {
			for i, r := range chunk {
				chunk[i] = s.key(worker, r)
				count[chunk[i]>>shift]++
			}
		}
		counts[worker] = count
	})
	bucketOf, next := make([]uint32, len(s.skus.ids)), make([][]uint32, len(b.shares))
	sizes, start, size := make([]uint32, len(b.shares)), uint32(0), 0
	for sku := range bucketOf {
		bucketOf[sku] = uint32(len(buckets))
		for worker, count := range counts {
			sizes[worker] += count[sku]
			size += int(count[sku])
		}
		if size >= bucketRows || sku == len(bucketOf)-1 {
			buckets, size = append(buckets, s.keys[start:][:size]), 0
			for worker := range sizes {
				next[worker] = append(next[worker], start)
				start, sizes[worker] = start+sizes[worker], 0
			}
		}
	}
	eachShare(b, func(worker int, chunks [][]row) {
		keys, next, shift := s.keys, next[worker], (s.userBits+userShift)&63
		for _, chunk := range chunks {
			for _, key := range chunk {
				at := &next[bucketOf[key>>shift]]
				keys[*at] = key
				*at++
			}
		}
		b.shares[worker].chunks = nil
	})
	return buckets
}

func eachShare(b *buffer, work func(worker int, chunks [][]row)) {
	var group errgroup.Group
	for i := range b.shares {
		group.Go(func() error {
			work(i, b.shares[i].chunks)
			return nil
		})
	}
	_ = group.Wait()
}

func (s *sorter) key(worker int, r row) uint64 {
	sku, user := s.skus.ranks[worker][r>>skuShift], s.users.ranks[worker][r&(1<<skuShift-1)>>userShift]
	return (uint64(sku)<<(s.userBits&63)|uint64(user))<<userShift | r&(1<<userShift-1)
}

func (s *sorter) write(ctx context.Context, out *pairs.Writer, buckets [][]uint64) error {
	var scratch, distinct []uint64
	var ends, users, visits, hours []uint32
	for _, keys := range buckets {
		scratch = slices.Grow(scratch[:0], len(keys))
		keys = radix.Sort(keys, scratch, userShift)

		// Repeats are too random to branch on: each row overwrites its pair's entry, and a new pair moves on.
		distinct = slices.Grow(distinct[:0], len(keys)+1)[:len(keys)+1]
		ends = slices.Grow(ends[:0], len(keys)+1)[:len(keys)+1]
		hours = slices.Grow(hours[:0], len(keys))[:len(keys)]
		n, previous := 0, ^uint64(0)
		for i, key := range keys {
			pair := key >> userShift
			if pair != previous {
				n++
			}
			distinct[n], ends[n], hours[i], previous = pair, uint32(i+1), uint32(key&(1<<userShift-1)), pair
		}
		users, visits = slices.Grow(users[:0], n)[:n], slices.Grow(visits[:0], n)[:n]

		first, firstRow := 0, uint32(0)
		for i, pair := range distinct[1 : n+1] {
			end := ends[i+1]
			users[i], visits[i] = s.users.ids[pair&(1<<s.userBits-1)], end-ends[i]
			if sku := pair >> s.userBits; i+1 == n || distinct[i+2]>>s.userBits != sku {
				run := pairs.Run{Users: users[first : i+1], Values: visits[first : i+1], Hours: hours[firstRow:end]}
				if err := out.Add(ctx, s.skus.ids[sku], run); err != nil {
					return err
				}
				first, firstRow = i+1, end
			}
		}
	}
	return out.Flush(ctx)
}
