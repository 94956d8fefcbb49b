package parquetfile

import (
	"errors"
	"runtime"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// metadata is the part of a footer that is used. The library's own type insists on fields that sound files leave out.
type metadata struct {
	Schema     thrift.Slice[format.SchemaElement] `thrift:"2,required"`
	NumRows    int64                              `thrift:"3,required"`
	RowGroups  []rowGroup                         `thrift:"4,required"`
	Encryption format.EncryptionAlgorithm         `thrift:"8,optional"`
}

type rowGroup struct {
	Columns []struct {
		MetaData chunkMetadata `thrift:"3,optional"`
	} `thrift:"1,required"`
	NumRows int64 `thrift:"3,required"`
}

type chunkMetadata struct {
	Codec                 format.CompressionCodec `thrift:"4,required"`
	NumValues             int64                   `thrift:"5,required"`
	TotalUncompressedSize int64                   `thrift:"6,optional"`
	TotalCompressedSize   int64                   `thrift:"7,required"`
	DataPageOffset        int64                   `thrift:"9,required"`
	DictionaryPageOffset  int64                   `thrift:"11,optional"`
}

// decodeThrift decodes the start of data, and returns how much of it that took.
func decodeThrift[T metadata | format.PageHeader](data []byte, into *T) (size int, err error) {
	compact := new(thrift.CompactProtocol).NewReaderFromBytes(data).(bytesReader)
	reader := &boundedReader{bytesReader: compact, size: len(data)}
	err = thrift.NewDecoder(reader).Decode(into)
	return reader.BytesRead(), err
}

// bytesReader needs its Discard, without which the library loses its place in a field that it skips.
type bytesReader interface {
	thrift.Reader
	Discard(int) (int, error)
}

// boundedReader stops the library before it makes room for an absurd list, or follows nesting until the stack is full.
type boundedReader struct {
	bytesReader
	size, fields int
}

func (r *boundedReader) ReadList() (thrift.List, error) {
	const longest = 1 << 20
	list, err := r.bytesReader.ReadList()
	if err == nil && (int(list.Size) > min(r.size-r.BytesRead(), longest) || isCollection(list.Type)) {
		err = errors.New("a list is longer or deeper than it can be")
	}
	return list, err
}

func (r *boundedReader) ReadField() (thrift.Field, error) {
	const deepestStack, checkEvery = 1000, 256
	field, err := r.bytesReader.ReadField()
	r.fields++
	if field.Type != thrift.LIST && isCollection(field.Type) ||
		r.fields%checkEvery == 0 && runtime.Callers(deepestStack, make([]uintptr, 1)) > 0 {
		err = errors.New("its fields are not nested as Parquet's are")
	}
	return field, err
}

func isCollection(t thrift.Type) bool { return t == thrift.LIST || t == thrift.SET || t == thrift.MAP }
