package parquetfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

var errWrongSize = errors.New("a page does not have its stated size")

var sharedZstd struct {
	once    sync.Once
	decoder *zstd.Decoder
	err     error
}

// inflate decompresses a page into exactly the size that its header states.
func (p *Pages) inflate(stored []byte, size int) (page []byte, err error) {
	if p.chunk.Codec == format.Uncompressed || len(stored) == 0 {
		return stored, nil
	}
	p.inflated = resized(p.inflated, size)
	page = p.inflated[:size:size]
	switch p.chunk.Codec {
	case format.Snappy:
		err = inflateSnappy(page, stored)
	case format.Zstd:
		err = inflateZstd(page, stored)
	case format.Gzip:
		var unzip *gzip.Reader
		if unzip, err = gzip.NewReader(bytes.NewReader(stored)); err == nil {
			err = readExactly(page, unzip)
		}
	case format.Brotli:
		err = readExactly(page, brotli.NewReader(bytes.NewReader(stored)))
	case format.Lz4Raw:
		err = inflateLZ4(page, stored)
	case format.Lz4: // Hadoop frames its blocks, and early Arrow used the same name for bare ones
		if err = inflateHadoopLZ4(page, stored); err != nil {
			err = inflateLZ4(page, stored)
		}
	default:
		err = unsupported("the compression " + p.chunk.Codec.String())
	}
	return page, err
}

func inflateSnappy(page, stored []byte) error {
	if size, err := s2.DecodedLen(stored); err != nil || size != len(page) {
		return errWrongSize
	}
	_, err := s2.Decode(page, stored)
	return err
}

func inflateZstd(page, stored []byte) error {
	sharedZstd.once.Do(func() {
		sharedZstd.decoder, sharedZstd.err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
	})
	if sharedZstd.err != nil {
		return sharedZstd.err
	}
	out, err := sharedZstd.decoder.DecodeAll(stored, page[:0])
	if err == nil && len(out) != len(page) {
		return errWrongSize
	}
	copy(page, out) // the decoder may have moved to a buffer of its own
	return err
}

// readExactly reads on to the end of the stream, where its checksum is.
func readExactly(page []byte, stream io.Reader) error {
	if _, err := io.ReadFull(stream, page); err != nil {
		return err
	}
	if _, err := io.ReadFull(stream, make([]byte, 1)); err != io.EOF {
		return errors.Join(errWrongSize, err)
	}
	return nil
}

func inflateLZ4(page, stored []byte) error {
	size, err := lz4.UncompressBlock(stored, page)
	if err == nil && size != len(page) {
		return errWrongSize
	}
	return err
}

func inflateHadoopLZ4(page, stored []byte) error {
	for len(page) > 0 {
		if len(stored) < 8 {
			return errShort
		}
		size, storedSize := int64(binary.BigEndian.Uint32(stored)), int64(binary.BigEndian.Uint32(stored[4:]))
		if stored = stored[8:]; size > int64(len(page)) || storedSize > int64(len(stored)) {
			return errShort
		}
		if err := inflateLZ4(page[:size], stored[:storedSize]); err != nil {
			return err
		}
		page, stored = page[size:], stored[storedSize:]
	}
	return nil
}
