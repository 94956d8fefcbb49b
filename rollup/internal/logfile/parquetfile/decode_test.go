package parquetfile

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// Runs decode to what the library encoded, and any bytes decode without a panic.
func FuzzRuns(f *testing.F) {
	f.Add([]byte("aaaaaaaaaaaaaaaaabcdefghijklmnopqq"), uint8(6))
	f.Add([]byte("\xfe\xff\xff\xff\x0f\x01"), uint8(20))
	f.Fuzz(func(t *testing.T, data []byte, width uint8) {
		width = width%30 + 1
		var want []uint32
		var values []int32
		for _, b := range data {
			value := uint32(b) * 0x01010101 & (1<<width - 1)
			want, values = append(want, value), append(values, int32(value))
		}
		got := make([]uint32, len(want))
		_ = decodeRuns(got, data, int(width))
		encoded, err := (&rle.Encoding{BitWidth: int(width)}).EncodeInt32(nil, values)
		if err != nil {
			t.Fatal(err)
		}
		if err := decodeRuns(got, encoded, int(width)); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
	})
}

func TestLegacyLZ4IsReadFramedOrBare(t *testing.T) {
	want := bytes.Repeat([]byte("visit "), 50)
	bare := make([]byte, lz4.CompressBlockBound(len(want)))
	size, err := lz4.CompressBlock(want, bare, nil)
	if err != nil {
		t.Fatal(err)
	}
	bare = bare[:size]
	framed := append(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(len(want))), uint32(size)), bare...)
	p := Pages{chunk: &format.ColumnMetaData{Codec: format.Lz4}}
	for _, stored := range [][]byte{bare, framed} {
		if got, err := p.inflate(stored, len(want)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("got %q, %v", got, err)
		}
		if _, err := p.inflate(stored[:len(stored)-3], len(want)); err == nil {
			t.Error("a cut page was accepted")
		}
	}
}

func TestAFooterCannotClaimAHugeList(t *testing.T) {
	const footer = "\x15\x02\x19\xfc\xff\xff\xff\xff\x07" // version 1, then a schema of 2^31-1 elements
	content := append(binary.LittleEndian.AppendUint32([]byte(Magic+footer), uint32(len(footer))), Magic...)
	if _, err := Open(bytes.NewReader(content), int64(len(content))); err == nil {
		t.Error("the footer was accepted")
	}
}
