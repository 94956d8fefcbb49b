package logfile

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/zeebo/xxh3"
)

const (
	gzipMagic = "\x1f\x8b"
	zstdMagic = "\x28\xb5\x2f\xfd"
	// pzstd starts its output with a skippable frame.
	zstdSkippableMagic = "\x50\x2a\x4d\x18"

	magicSize     = 512
	maxZstdWindow = 128 << 20 // the zstd command's own default limit
)

var gzipReaders, zstdReaders sync.Pool

// source reads a file's decompressed bytes and hashes them on the way.
type source struct {
	magic       []byte // the first decompressed bytes, valid until the first Read
	compression string
	regular     *os.File // set when the file allows random access
	hash        xxh3.Hasher

	stored   meter
	content  *bufio.Reader
	cleanups []func()
}

func openSource(ctx context.Context, file File, progress func(int64)) (*source, error) {
	s := &source{stored: meter{ctx: ctx, progress: progress}}
	s.hash.Reset()
	err := s.open(ctx, file)
	if err == nil {
		err = s.startWith(&s.stored)
	}
	if err == nil {
		err = s.decompress()
	}
	if err != nil {
		s.close()
		return nil, s.explain(err)
	}
	return s, nil
}

func (s *source) open(ctx context.Context, file File) error {
	if file.Path == stdinPath {
		if file.Stdin == nil {
			return errors.New("there is nothing to read from")
		}
		s.stored.from = interruptible(ctx, func() (io.ReadCloser, error) { return io.NopCloser(file.Stdin), nil })
		return nil
	}
	info, err := os.Stat(file.Path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		s.stored.from = interruptible(ctx, func() (io.ReadCloser, error) { return os.Open(file.Path) })
		return nil
	}
	if s.regular, err = os.Open(file.Path); err != nil {
		return err
	}
	s.stored.from = s.regular
	s.cleanups = append(s.cleanups, func() { _ = s.regular.Close() })
	return nil
}

// interruptible reads a stream that may block, also while it opens, until ctx ends.
func interruptible(ctx context.Context, open func() (io.ReadCloser, error)) io.Reader {
	out, in := io.Pipe()
	context.AfterFunc(ctx, func() { in.CloseWithError(ctx.Err()) })
	go func() {
		in.CloseWithError(guarded(func() error {
			stream, err := open()
			if err != nil {
				return err
			}
			defer context.AfterFunc(ctx, func() { _ = stream.Close() })()
			_, err = io.Copy(in, stream)
			return errors.Join(err, stream.Close())
		}))
	}()
	return out
}

func (s *source) startWith(content io.Reader) (err error) {
	s.content = bufio.NewReader(content)
	if s.magic, err = s.content.Peek(magicSize); err == io.EOF {
		return nil
	}
	return err
}

func (s *source) decompress() (err error) {
	switch {
	case bytes.HasPrefix(s.magic, []byte(gzipMagic)):
		s.compression = "gzip"
		unzip, ok := gzipReaders.Get().(*gzip.Reader)
		if !ok {
			unzip = new(gzip.Reader)
		}
		if err := unzip.Reset(bufio.NewReaderSize(s.content, 32<<10)); err != nil {
			return err
		}
		s.cleanups = append(s.cleanups, func() { gzipReaders.Put(unzip) })
		return s.startWith(unzip)
	case bytes.HasPrefix(s.magic, []byte(zstdMagic)), bytes.HasPrefix(s.magic, []byte(zstdSkippableMagic)):
		s.compression = "zstd"
		unzip, ok := zstdReaders.Get().(*zstd.Decoder)
		if !ok {
			// With a concurrency of one the decoder starts no goroutines, so it needs no Close.
			unzip, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
			if err != nil {
				return err
			}
		}
		if err := unzip.Reset(s.content); err != nil {
			return err
		}
		s.cleanups = append(s.cleanups, func() { zstdReaders.Put(unzip) })
		return s.startWith(unzip)
	}
	return nil
}

func (s *source) Read(p []byte) (int, error) {
	n, err := s.content.Read(p)
	_, _ = s.hash.Write(p[:n])
	if err != nil && err != io.EOF {
		err = s.explain(err)
	}
	return n, err
}

func (s *source) explain(err error) error {
	switch {
	case s.compression == "" || s.stored.failed:
		return withoutPath(err)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fmt.Errorf("the zstd window is over the limit of %d MiB: compress the file without --long", maxZstdWindow>>20)
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return fmt.Errorf("the %s data is cut off: fetch the file again", s.compression)
	}
	return fmt.Errorf("the %s data is damaged: %w", s.compression, err)
}

func (s *source) close() {
	for _, cleanup := range s.cleanups {
		cleanup()
	}
}

// meter counts the bytes read, and stops reading when its context ends.
type meter struct {
	ctx      context.Context
	from     io.Reader
	progress func(int64)
	count    int64
	failed   bool
}

func (m *meter) Read(p []byte) (n int, err error) {
	if err = m.ctx.Err(); err == nil {
		n, err = m.from.Read(p)
	}
	m.failed = err != nil && err != io.EOF
	if m.count += int64(n); n > 0 && m.progress != nil {
		m.progress(m.count)
	}
	return n, err
}
