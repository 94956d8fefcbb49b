// Package dict maps the names of skus or users to the integer ids that partitions hold, and back.
// It knows nothing of what the names are, or where the ids are used.
package dict

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"rolltop/db"
	"rolltop/rollup/internal/packed"
	"rolltop/rollup/internal/radix"
)

// Unknown is the id of a name that the dictionary does not have. Real ids start at 1.
const Unknown uint32 = 0

// Dictionary is a value: a changed one shares its older segments with the one that it came from.
// Ids are never reused, so a fingerprint of ids stays true.
type Dictionary struct {
	Issued   uint32    `cbor:"1,keyasint"`
	Segments []Segment `cbor:"2,keyasint"`
}

// Objects lists what the dictionary is stored in.
func (d Dictionary) Objects() []db.Object {
	var objects []db.Object
	for _, s := range d.Segments {
		objects = append(objects, s.Tags, s.Names, s.Spare)
	}
	return objects
}

// Len returns the number of names.
func (d Dictionary) Len() (count int) {
	for _, segment := range d.Segments {
		count += segment.Count
	}
	return count
}

// IDs returns the ids of some names, or Unknown.
func (d Dictionary) IDs(ctx context.Context, source db.Source, names ...string) ([]uint32, error) {
	var table Table
	ids := make([]uint32, len(names))
	for i, name := range names {
		ids[i] = table.Add([]byte(name))
	}
	byNumber, err := d.lookUp(ctx, source, &table)
	if err != nil {
		return nil, err
	}
	for i, number := range ids {
		ids[i] = byNumber[number]
	}
	return ids, nil
}

// lookUp returns the id of each of the table's names. The dictionary is never loaded: its tags stream past
// the table, so memory follows the day's names and not history's.
func (d Dictionary) lookUp(ctx context.Context, source db.Source, table *Table) ([]uint32, error) {
	ids := make([]uint32, table.Len())
	if table.Len() == 0 || len(d.Segments) == 0 {
		return ids, nil
	}
	var objects []db.Object
	for _, segment := range d.Segments {
		objects = append(objects, segment.Tags, segment.Names)
	}
	reader, err := source.Open(ctx, db.AllKeys, objects...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = reader.Close() }()
	var tags, names []db.Block
	for _, segment := range d.Segments {
		tags, names = append(tags, reader.Blocks(segment.Tags)...), append(names, reader.Blocks(segment.Names)...)
	}
	if len(tags) != len(names) {
		return nil, packed.ErrMalformed
	}

	filter := newFilter(table)
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range min(runtime.GOMAXPROCS(0), len(tags)) {
		group.Go(func() error {
			s := search{reader: reader, table: table, filter: filter, ids: ids}
			for i := int(taken.Add(1)) - 1; i < len(tags); i = int(taken.Add(1)) - 1 {
				if err := errors.Join(s.in(tags[i], names[i]), ctx.Err()); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return ids, group.Wait()
}

// filter has a bit for each tag in a table. It turns most other tags away from within the cache.
type filter []uint32

func newFilter(table *Table) filter {
	f := filter(packed.Zeros[uint32](1 << bits.Len(uint(table.Len()))))
	for _, slot := range table.slots {
		if tag := tagOf(slot); slot != 0 {
			f[tag&uint32(len(f)-1)] |= 1 << (tag >> 27)
		}
	}
	return f
}

type search struct {
	reader *db.Reader
	table  *Table
	filter filter
	ids    []uint32

	tags []byte
	page page
}

func (s *search) in(tags, names db.Block) (err error) {
	if s.tags, err = s.reader.Read(tags, s.tags); err != nil {
		return err
	}
	count := len(s.tags) / 4
	if count > pageEntries {
		return packed.ErrMalformed
	}
	var candidates [pageEntries + 1]uint16
	n, mask := uint32(0), uint32(len(s.filter)-1)
	for i := range count {
		tag := binary.LittleEndian.Uint32(s.tags[4*i:])
		candidates[n] = uint16(i)
		n += s.filter[tag&mask] >> (tag >> 27) & 1
	}
	loaded := false
	for _, i := range candidates[:n] {
		tag := binary.LittleEndian.Uint32(s.tags[4*int(i):])
		if !loaded {
			if loaded = s.table.hasTag(tag); !loaded {
				continue
			}
			if err := s.page.read(s.reader, names); err != nil {
				return err
			}
			if len(s.page.ids) != count {
				return packed.ErrMalformed
			}
		}
		if number, _, found := s.table.find(s.page.name(int(i)), tag); found {
			s.ids[number] = s.page.ids[i]
		}
	}
	return nil
}

// Resolve returns the id of each of the table's names, and adds those that are new.
func (d *Dictionary) Resolve(ctx context.Context, w *db.Writer, table *Table) ([]uint32, error) {
	ids, err := d.lookUp(ctx, w, table)
	if err != nil || !slices.Contains(ids, Unknown) {
		return ids, err
	}
	out, kept, issued := newSegmentWriter(w), d.Segments, d.Issued
	if n := len(kept); n > 0 && kept[n-1].Count < settledEntries {
		if err := out.copyFrom(ctx, w, kept[n-1], nil); err != nil {
			return nil, err
		}
		kept = kept[:n-1]
	}
	for number, id := range ids {
		if id != Unknown {
			continue
		}
		if issued++; issued == math.MaxUint32 {
			return nil, errors.New("the pipeline has used up its 4,294,967,294 ids: start a new pipeline")
		}
		ids[number] = issued
		if err := out.add(ctx, issued, table.Name(uint32(number))); err != nil {
			return nil, err
		}
	}
	added, err := out.finish(ctx)
	if err != nil {
		return nil, err
	}
	*d = Dictionary{issued, slices.Concat(kept, added)}
	return ids, nil
}

// Names returns the names of some ids, in the same order.
func (d Dictionary) Names(ctx context.Context, source db.Source, ids []uint32) ([]string, error) {
	names := make([]string, len(ids))
	if len(ids) == 0 {
		return names, nil
	}
	wanted := make([]uint64, len(ids))
	for i, id := range ids {
		wanted[i] = uint64(id)<<32 | uint64(i)
	}
	wanted = radix.Sort(wanted, nil, 32)
	idAt := func(i int) uint32 { return uint32(wanted[i] >> 32) }

	var objects []db.Object
	for _, segment := range d.Segments {
		if i, _ := slices.BinarySearch(wanted, uint64(segment.First)<<32); i < len(wanted) && idAt(i) <= segment.Last {
			objects = append(objects, segment.Names)
		}
	}
	reader, err := source.Open(ctx, db.Keys{First: idAt(0), Last: idAt(len(wanted) - 1)}, objects...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = reader.Close() }()

	var p page
	var text []byte
	var ends []int
	next := 0
	for _, object := range objects {
		for _, block := range reader.Blocks(object) {
			if next == len(wanted) || idAt(next) > block.Last {
				continue
			}
			if err := p.read(reader, block); err != nil {
				return nil, err
			}
			// One string for all that a page gives spares an allocation for each name.
			text, ends = text[:0], ends[:0]
			for i, id := range p.ids {
				for next+len(ends) < len(wanted) && idAt(next+len(ends)) == id {
					text = append(text, p.name(i)...)
					ends = append(ends, len(text))
				}
			}
			shared, start := string(text), 0
			for _, end := range ends {
				names[uint32(wanted[next])] = shared[start:end]
				next, start = next+1, end
			}
		}
	}
	if next < len(wanted) {
		return nil, fmt.Errorf("%w: the dictionary has no id %d", db.ErrDamaged, idAt(next))
	}
	return names, nil
}

// Retain drops the names whose ids keep rejects.
func (d *Dictionary) Retain(ctx context.Context, w *db.Writer, keep func(id uint32) bool) error {
	out := newSegmentWriter(w)
	for _, segment := range d.Segments {
		if err := out.copyFrom(ctx, w, segment, keep); err != nil {
			return err
		}
	}
	segments, err := out.finish(ctx)
	if err == nil {
		d.Segments = segments
	}
	return err
}

// Mend rewrites, from what is whole in them, the segments that have a damaged object.
// It fails when both copies of a page are damaged.
func (d *Dictionary) Mend(ctx context.Context, w *db.Writer, damaged func(db.Object) bool) error {
	segments := slices.Clone(d.Segments)
	for i, segment := range segments {
		if !damaged(segment.Tags) && !damaged(segment.Names) && !damaged(segment.Spare) {
			continue
		}
		part := Dictionary{Segments: []Segment{segment}}
		if err := part.Retain(ctx, w, nil); err != nil {
			return err
		}
		segments[i] = part.Segments[0]
	}
	d.Segments = segments
	return nil
}
