package logfile

import (
	"bufio"
	"cmp"
	"compress/bzip2"
	"io"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const maxZstdWindow = 128 << 20 // the zstd command's own default limit

// decompressor opens what a stream holds. release is called when that has been read.
type decompressor func(from io.Reader) (inner io.Reader, release func(), err error)

// compressionOf returns no name for bytes that are not compressed.
func compressionOf(magic []byte) (name string, open decompressor) {
	const zstdSkippable = "\x50\x2a\x4d\x18" // the frame that pzstd starts with
	const bzip2Block, bzip2End = "1AY&SY", "\x17rE8P\x90"
	switch start := string(magic[:min(len(magic), 10)]); {
	case strings.HasPrefix(start, "\x1f\x8b"):
		return "gzip", openGzip
	case strings.HasPrefix(start, "\x28\xb5\x2f\xfd"), strings.HasPrefix(start, zstdSkippable):
		return "zstd", openZstd
	case strings.HasPrefix(start, "BZh") &&
		(strings.HasSuffix(start, bzip2Block) || strings.HasSuffix(start, bzip2End)):
		return "bzip2", func(from io.Reader) (io.Reader, func(), error) { return bzip2.NewReader(from), func() {}, nil }
	}
	return "", nil
}

var gzipReaders, zstdReaders sync.Pool

func openGzip(from io.Reader) (io.Reader, func(), error) {
	r, ok := gzipReaders.Get().(*gzip.Reader)
	if !ok {
		r = new(gzip.Reader)
	}
	members := gzipMembers{r, bufio.NewReaderSize(from, 32<<10)}
	return members, func() { gzipReaders.Put(r) }, r.Reset(members.packed)
}

// gzipMembers reads joined gzip files. It passes over the zeros that tapes and block devices pad them with.
type gzipMembers struct {
	member *gzip.Reader
	packed *bufio.Reader
}

func (g gzipMembers) Read(into []byte) (n int, err error) {
	for n == 0 && err == nil && len(into) > 0 {
		g.member.Multistream(false)
		if n, err = g.member.Read(into); err == io.EOF {
			err = g.next()
		}
	}
	return n, err
}

func (g gzipMembers) next() error {
	for {
		if c, err := g.packed.ReadByte(); err != nil {
			return err
		} else if c != 0 {
			return cmp.Or(g.packed.UnreadByte(), g.member.Reset(g.packed))
		}
	}
}

func openZstd(from io.Reader) (_ io.Reader, _ func(), err error) {
	r, ok := zstdReaders.Get().(*zstd.Decoder)
	if !ok {
		// With a concurrency of one the decoder starts no goroutines, so it needs no Close.
		r, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return nil, nil, err
		}
	}
	return r, func() { zstdReaders.Put(r) }, r.Reset(from)
}
