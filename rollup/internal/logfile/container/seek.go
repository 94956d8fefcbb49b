package container

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"rolltop/rollup/internal/source"
)

// This file serves formats that are not read from start to end.

// Range is some of a part's bytes.
type Range struct{ Start, End int64 }

// RandomAccess is a part that can be read at any place.
type RandomAccess struct {
	source.Seekable
	part *Part
}

// RandomAccess takes the place of Read. A part that is packed or piped goes through a temporary file.
func (p *Part) RandomAccess() (*RandomAccess, error) {
	c := p.content
	c.stored.progress = nil // the reader knows better how far it is
	whole, ok := c.opened.(source.Seekable)
	if ok && p.layer == nil {
		c.stored.listed = whole.Size()
		c.stored.count.Store(whole.Size())
		return &RandomAccess{whole, p}, nil
	}
	whole, err := c.spool(p)
	return &RandomAccess{Seekable: whole}, err
}

// StoredSize is that of the file that the part came from.
func (p *Part) StoredSize() int64 { return p.content.stored.size() }

// Need says which ranges are still to be read, and completes the hash. An object that is mostly of no use is fetched
// by range, and only those ranges are hashed. Any other is hashed whole, so that its copies are known wherever they lie.
func (r *RandomAccess) Need(ranges []Range) (err error) {
	const worthLeaving = 1 << 20
	p := r.part
	if p == nil { // it is already hashed
		return nil
	}
	if !p.content.file.Remote {
		_, err = io.CopyBuffer(struct{ io.Writer }{io.Discard}, p, make([]byte, min(r.Size()+1, copySize)))
		return err
	}
	ranges = joined(ranges, r.Size())
	unused := r.Size()
	for _, wanted := range ranges {
		unused -= wanted.End - wanted.Start
	}
	if unused > max(worthLeaving, r.Size()/2) {
		r.Seekable, err = p.content.fetch(r.Seekable, ranges)
	} else {
		r.Seekable, err = p.content.spool(p)
	}
	return err
}

// joined sorts ranges, keeps them within a size, and joins those whose gap costs less than another request.
func joined(ranges []Range, size int64) (joined []Range) {
	const gap = 16 << 10
	for _, r := range slices.SortedFunc(slices.Values(ranges), func(a, b Range) int { return cmp.Compare(a.Start, b.Start) }) {
		r = Range{max(r.Start, 0), min(r.End, size)}
		switch last := len(joined) - 1; {
		case r.Start >= r.End:
		case last >= 0 && r.Start <= joined[last].End+gap:
			joined[last].End = max(joined[last].End, r.End)
		default:
			joined = append(joined, r)
		}
	}
	return joined
}

// fetch copies some ranges to the same places in a sparse temporary file, and hashes them.
func (c *Content) fetch(from io.ReaderAt, ranges []Range) (source.Seekable, error) {
	const requestSize, requestsAtOnce = 8 << 20, 4
	file, err := c.tempFile()
	if err != nil {
		return nil, err
	}
	requests, ctx := errgroup.WithContext(c.ctx)
	requests.SetLimit(requestsAtOnce)
	for _, r := range ranges {
		for start := r.Start; start < r.End && ctx.Err() == nil; start += requestSize {
			requests.Go(func() error {
				piece := make([]byte, min(requestSize, r.End-start))
				if _, err := from.ReadAt(piece, start); err != nil {
					return err
				}
				_, err := file.WriteAt(piece, start)
				return err
			})
		}
	}
	if err := cmp.Or(requests.Wait(), c.ctx.Err()); err != nil {
		return nil, err
	}
	for _, r := range ranges {
		if _, err := io.Copy(&c.hash, io.NewSectionReader(file, r.Start, r.End-r.Start)); err != nil {
			return nil, err
		}
	}
	return io.NewSectionReader(file, 0, ranges[len(ranges)-1].End), nil
}

const copySize = 256 << 10

// spool copies a stream to a temporary file.
func (c *Content) spool(from io.Reader) (source.Seekable, error) {
	file, err := c.tempFile()
	if err != nil {
		return nil, err
	}
	size, err := io.CopyBuffer(struct{ io.Writer }{file}, from, make([]byte, copySize))
	return io.NewSectionReader(file, 0, size), err
}

func (c *Content) tempFile() (*os.File, error) {
	file, err := os.CreateTemp("", "rolltop-*")
	if err != nil {
		return nil, fmt.Errorf("no temporary file can be made in %s (%v): name another folder with TMPDIR", os.TempDir(), source.WithoutPath(err))
	}
	_ = os.Remove(file.Name()) // where an open file may be removed, not even a kill leaves it behind
	c.cleanups = append(c.cleanups, func() { _, _ = file.Close(), os.Remove(file.Name()) })
	return file, nil
}
