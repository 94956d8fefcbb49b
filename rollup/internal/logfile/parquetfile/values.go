package parquetfile

import (
	"encoding/binary"
	"errors"

	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"
)

// Values are the values of a page or a dictionary, as Parquet's plain encoding stores each.
type Values struct {
	Data []byte

	count int
	width int      // 0 if it varies
	ends  []uint32 // where each value of varying width ends, after a first entry of 0
	gap   uint32   // the bytes between one's end and the next one's start

	decoded []byte
	int32s  []int32
	int64s  []int64
}

// Len is the number of values.
func (v *Values) Len() int { return v.count }

// Bounds says where a value lies in Data.
func (v *Values) Bounds(i int) (start, end int) {
	if v.width > 0 {
		return i * v.width, (i + 1) * v.width
	}
	return int(v.ends[i] + v.gap), int(v.ends[i+1])
}

// At returns a value.
func (v *Values) At(i int) []byte {
	start, end := v.Bounds(i)
	return v.Data[start:end]
}

func (v *Values) decode(column *Column, encoding format.Encoding, data []byte, count int) (err error) {
	v.count, v.width, v.gap = count, column.width, 0
	switch isDelta := encoding >= format.DeltaBinaryPacked && encoding <= format.DeltaByteArray; {
	case count == 0:
		return nil
	case isDelta && deltaCount(data) != uint64(count):
		return errShort
	case column.stored == format.Boolean:
		err = v.decodeBools(encoding, data)
	case encoding == format.Plain && v.width == 0:
		return v.findPlainEnds(data)
	case encoding == format.Plain:
		v.Data = data
	default:
		err = v.decodePacked(column.stored, encoding, data)
	}
	if err == nil && (v.width == 0 && len(v.ends) <= count || len(v.Data)/max(v.width, 1) < count && v.width > 0) {
		return errShort
	}
	return err
}

// deltaCount reads the number of values that delta-encoded data claims, which its decoder would make room for.
func deltaCount(data []byte) (count uint64) {
	for range 3 { // after the block size and the miniblocks in a block
		var size int
		if count, size = binary.Uvarint(data); size <= 0 {
			return 0
		}
		data = data[size:]
	}
	return count
}

// findPlainEnds leaves the values where they are, between their lengths.
func (v *Values) findPlainEnds(data []byte) error {
	const lengthSize = 4
	if len(data)/lengthSize < v.count {
		return errShort
	}
	v.Data, v.gap, v.ends = data, lengthSize, resized(v.ends, v.count+1)
	v.ends[0] = 0
	end := 0
	for i := range v.count {
		if end+lengthSize > len(data) {
			return errShort
		}
		end += lengthSize + int(min(binary.LittleEndian.Uint32(data[end:]), maxPageBytes))
		v.ends[i+1] = uint32(end)
	}
	if end > len(data) {
		return errShort
	}
	return nil
}

func (v *Values) decodePacked(stored format.Type, encoding format.Encoding, data []byte) (err error) {
	v.decoded = v.decoded[:0]
	switch {
	case encoding == format.DeltaBinaryPacked && stored == format.Int32:
		v.int32s, err = new(delta.BinaryPackedEncoding).DecodeInt32(v.int32s, data)
		for _, n := range v.int32s {
			v.decoded = binary.LittleEndian.AppendUint32(v.decoded, uint32(n))
		}
	case encoding == format.DeltaBinaryPacked && stored == format.Int64:
		v.int64s, err = new(delta.BinaryPackedEncoding).DecodeInt64(v.int64s, data)
		for _, n := range v.int64s {
			v.decoded = binary.LittleEndian.AppendUint64(v.decoded, uint64(n))
		}
	case encoding == format.DeltaLengthByteArray && v.width == 0:
		v.decoded, v.ends, err = new(delta.LengthByteArrayEncoding).DecodeByteArray(v.decoded, data, v.ends)
	case encoding == format.DeltaByteArray && v.width == 0:
		v.decoded, v.ends, err = new(delta.ByteArrayEncoding).DecodeByteArray(v.decoded, data, v.ends)
	case encoding == format.DeltaByteArray:
		v.decoded, err = new(delta.ByteArrayEncoding).DecodeFixedLenByteArray(v.decoded, data, v.width)
	case encoding == format.ByteStreamSplit && v.width > 0:
		v.decoded, err = new(bytestreamsplit.Encoding).DecodeFixedLenByteArray(v.decoded, data, v.width)
	default:
		err = unsupported("the encoding " + encoding.String())
	}
	v.Data = v.decoded
	return err
}

// decodeBools gives each value a byte.
func (v *Values) decodeBools(encoding format.Encoding, data []byte) (err error) {
	v.ends = resized(v.ends, v.count)
	switch encoding {
	case format.Plain:
		err = unpack(v.ends, data, 1)
	case format.RLE:
		if data, _, err = cutSized(data); err == nil {
			err = decodeRuns(v.ends, data, 1)
		}
	default:
		err = unsupported("the encoding " + encoding.String())
	}
	v.decoded = resized(v.decoded, v.count)
	for i, bit := range v.ends {
		v.decoded[i] = byte(bit)
	}
	v.Data = v.decoded
	return err
}

// decodeRuns fills out from Parquet's mix of repeated and bit-packed runs.
// The library's decoder makes room for whatever length a damaged run claims.
func decodeRuns(out []uint32, data []byte, width int) error {
	if width > 32 {
		return errors.New("a bit width is over 32")
	}
	for len(out) > 0 {
		header, size := binary.Uvarint(data)
		if size <= 0 {
			return errShort
		}
		data = data[size:]
		count := int(min(header>>1, uint64(len(out))))
		if header&1 == 1 { // count groups of eight values
			size, count = count*width, min(8*count, len(out))
			if err := unpack(out[:count], data, width); err != nil {
				return err
			}
		} else {
			size = (width + 7) / 8
			var value [1]uint32
			if err := unpack(value[:], data, 8*size); err != nil {
				return err
			}
			for i := range out[:count] {
				out[i] = value[0]
			}
		}
		out, data = out[count:], data[min(size, len(data)):]
	}
	return nil
}

// unpack reads values of width bits each, lowest bit first.
func unpack(out []uint32, data []byte, width int) error {
	if (int64(len(out))*int64(width)+7)/8 > int64(len(data)) {
		return errShort
	}
	mask, bit := uint64(1)<<width-1, uint(0)
	for i := range out {
		var word uint64
		if rest := data[bit/8:]; len(rest) >= 8 {
			word = binary.LittleEndian.Uint64(rest)
		} else {
			var padded [8]byte
			copy(padded[:], rest)
			word = binary.LittleEndian.Uint64(padded[:])
		}
		out[i] = uint32(word >> (bit % 8) & mask)
		bit += uint(width)
	}
	return nil
}
