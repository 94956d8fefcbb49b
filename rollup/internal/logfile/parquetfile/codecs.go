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

var sharedZstd = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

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
	decoder, err := sharedZstd()
	if err != nil {
		return err
	}
	out, err := decoder.DecodeAll(stored, page[:0])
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

// inflateHadoopLZ4 reads blocks. Each has its size, and then one or more chunks with their stored sizes.
func inflateHadoopLZ4(page, stored []byte) error {
	const sizeSize = 4
	for blockLeft := 0; len(page) > 0; {
		if len(stored) < sizeSize {
			return errShort
		}
		size := int64(binary.BigEndian.Uint32(stored))
		if stored = stored[sizeSize:]; blockLeft == 0 {
			blockLeft = int(min(size, int64(len(page))))
			continue
		}
		if size > int64(len(stored)) {
			return errShort
		}
		inflated, err := lz4.UncompressBlock(stored[:size], page[:blockLeft])
		if err != nil {
			return err
		}
		page, stored, blockLeft = page[inflated:], stored[size:], blockLeft-inflated
	}
	return nil
}
