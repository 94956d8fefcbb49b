// Package container takes a file out of its compression or its archive, and hashes what was inside.
package container

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"rolltop/rollup/internal/source"
)

const magicSize = 512

// Content is what a file holds: one [Part], or one for each file in a zip archive.
type Content struct {
	ctx    context.Context
	file   source.File
	opened io.ReadCloser
	stored meter
	Limits *Limits

	hash     xxh3.Hasher
	length   int64
	cleanups []func()
}

// Part reads one log's bytes, decompressed.
type Part struct {
	// Name is its path in an archive, if it is in one.
	Name string
	// Magic is its first bytes, and is valid until the first Read.
	Magic []byte
	// Packing names what it was taken out of, from the inside out, such as "gzip, zip".
	Packing string

	content *Content
	reader  *bufio.Reader
	// layer is the innermost packing, or nil.
	layer *packing
}

// Open opens a file. progress, if it is not nil, hears how many of the file's own bytes have been read.
func Open(ctx context.Context, file source.File, progress func(int64)) (*Content, error) {
	opened, err := file.Open(ctx)
	if err != nil {
		return nil, source.WithoutPath(err)
	}
	c := &Content{ctx: ctx, file: file, opened: opened, stored: meter{ctx: ctx, from: opened, progress: progress}}
	if c.Limits = newLimits(&c.stored); file.Remote {
		c.stored.listed = file.Size
	}
	c.hash.Reset()
	return c, nil
}

// Close frees the file and any temporary copy of it.
func (c *Content) Close() {
	c.cleanUpFrom(0)
	_ = c.opened.Close()
}

func (c *Content) cleanUpFrom(first int) {
	for _, cleanup := range c.cleanups[first:] {
		cleanup()
	}
	c.cleanups = c.cleanups[:first]
}

// Sum returns the hash and the length of all that has been read of the parts.
func (c *Content) Sum() (hash [16]byte, length int64) { return c.hash.Sum128().Bytes(), c.length }

// Each calls read for each part, until it fails. It refuses a part that is of a kind which no log is.
func (c *Content) Each(read func(*Part) error) error {
	p := &Part{content: c}
	if err := p.startWith(&c.stored); err != nil {
		return err
	}
	if isZip(p.Magic) {
		return c.eachInZip(p, read)
	}
	return p.unpack(read)
}

func (p *Part) startWith(from io.Reader) (err error) {
	p.reader = bufio.NewReader(from)
	if p.Magic, err = p.reader.Peek(magicSize); err != nil && err != io.EOF {
		return p.explain(err)
	}
	return nil
}

func (p *Part) enter(layer *packing) {
	if p.layer != nil {
		p.Packing = ", " + p.Packing
	}
	p.layer, p.Packing = layer, layer.name+p.Packing
}

// unpack takes off any compression, and has the part read.
func (p *Part) unpack(read func(*Part) error) error {
	if layer := compressionOf(p.Magic); layer != nil {
		if p.enter(layer); layer == &zstdPacking {
			p.content.Limits.Bytes.Allow(ZstdRatio)
		}
		inner, release, err := layer.open(p.reader)
		if err != nil {
			return p.explain(err)
		}
		defer release()
		if err := p.startWith(inner); err != nil {
			return err
		}
	}
	if err := refuseForeign(p.Magic); err != nil {
		return err
	}
	return read(p)
}

func (p *Part) Read(into []byte) (int, error) {
	c := p.content
	n, err := p.reader.Read(into)
	_, _ = c.hash.Write(into[:n])
	c.length += int64(n)
	if err != nil && err != io.EOF {
		return n, p.explain(err)
	}
	return n, cmp.Or(c.Limits.Bytes.Use(int64(n)), err)
}

func (p *Part) explain(err error) error {
	switch {
	case p.layer == nil || p.content.stored.failed:
		return source.WithoutPath(err)
	case isWindowError(err):
		return errWindow
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return fmt.Errorf("the %s data is cut off: fetch the file again", p.layer.name)
	}
	return fmt.Errorf("the %s data is damaged: %w", p.layer.name, err)
}

// meter counts the bytes read, and stops reading when its context ends.
type meter struct {
	ctx      context.Context
	from     io.Reader
	progress func(int64)
	count    atomic.Int64
	// listed is the size of an object, which is less than the count if the server unpacks it on the way.
	listed int64
	failed bool
}

func (m *meter) size() int64 { return min(m.count.Load(), cmp.Or(m.listed, math.MaxInt64)) }

func (m *meter) Read(p []byte) (n int, err error) {
	if err = m.ctx.Err(); err == nil {
		n, err = m.from.Read(p)
	}
	m.failed = err != nil && err != io.EOF
	if m.count.Add(int64(n)); n > 0 && m.progress != nil {
		m.progress(m.size())
	}
	return n, err
}

// HashStarts returns what [Content.Sum] would give if the content ended at each of some ascending lengths.
// It stops at the first length that the content does not reach.
func HashStarts(ctx context.Context, file source.File, lengths []int64) (hashes [][16]byte, err error) {
	c, err := Open(ctx, file, nil)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	err = c.Each(func(p *Part) error {
		for len(hashes) < len(lengths) {
			if _, err := io.CopyN(io.Discard, p, lengths[len(hashes)]-c.length); err == io.EOF {
				break
			} else if err != nil {
				return err
			}
			hashes = append(hashes, c.hash.Sum128().Bytes())
		}
		return nil
	})
	return hashes, err
}
