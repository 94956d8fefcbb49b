// Package parquetfile reads the flat columns of a Parquet file page by page, in bounded memory.
//
// It is built on parquet-go's metadata and encodings rather than its reader, which trusts the sizes in a
// damaged file (its LZ4 decoder doubles a buffer until memory runs out) and links packages that slow start-up.
package parquetfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// Magic starts and ends a Parquet file.
const Magic = "PAR1"

const (
	maxFooter = 256 << 20
	maxDepth  = 64
)

var (
	errCutOff    = errors.New("the Parquet file is cut off, or still being written: it has no footer")
	errEncrypted = errors.New("the Parquet file is encrypted")
	errShort     = errors.New("data ends early")
)

// File is an open Parquet file.
type File struct {
	Columns   []Column
	GroupRows []int64 // the rows in each row group

	from   io.ReaderAt
	size   int64
	groups []format.RowGroup
}

// Open reads a file's footer.
func Open(from io.ReaderAt, size int64) (*File, error) {
	var tail [8]byte
	if size < int64(len(Magic)+len(tail)) {
		return nil, errCutOff
	}
	if _, err := from.ReadAt(tail[:], size-int64(len(tail))); err != nil {
		return nil, err
	}
	footerSize := int64(binary.LittleEndian.Uint32(tail[:]))
	if string(tail[4:]) != Magic || footerSize > min(size-int64(len(tail)), maxFooter) {
		return nil, errCutOff
	}
	footer := make([]byte, footerSize)
	if _, err := from.ReadAt(footer, size-int64(len(tail))-footerSize); err != nil {
		return nil, err
	}
	var meta format.FileMetaData
	if _, err := decodeThrift(footer, &meta); err != nil {
		return nil, damaged("footer", err)
	}
	if meta.EncryptionAlgorithm.Value != nil {
		return nil, errEncrypted
	}
	f := &File{from: from, size: size, groups: meta.RowGroups}
	if err := f.describe(&meta); err != nil {
		return nil, damaged("footer", err)
	}
	return f, nil
}

func (f *File) describe(meta *format.FileMetaData) (err error) {
	if len(meta.Schema) == 0 {
		return errShort
	}
	if _, err := f.addColumns(meta.Schema[1:], meta.Schema[0].NumChildren.V, Column{}, 0); err != nil {
		return err
	}
	var rows int64
	for _, group := range f.groups {
		if len(group.Columns) != len(f.Columns) || group.NumRows < 0 {
			return errors.New("a row group does not fit the schema")
		}
		f.GroupRows = append(f.GroupRows, group.NumRows)
		rows += group.NumRows
	}
	if rows != meta.NumRows {
		return fmt.Errorf("the row groups hold %d rows of %d", rows, meta.NumRows)
	}
	return nil
}

// addColumns adds the leaves under a group's children, which the schema lists depth first, and returns what follows them.
func (f *File) addColumns(schema []format.SchemaElement, children int32, parent Column, depth int) (rest []format.SchemaElement, err error) {
	for range children {
		if len(schema) == 0 || depth > maxDepth {
			return nil, errShort
		}
		element, column := &schema[0], parent
		if schema = schema[1:]; depth > 0 {
			column.Name += "."
		}
		column.Name += element.Name
		column.Repeated = column.Repeated || element.RepetitionType.V == format.Repeated
		if element.RepetitionType.V != format.Required {
			column.presentLevel++
		}
		if element.NumChildren.V == 0 && element.Type.Valid {
			column.setType(element)
			f.Columns = append(f.Columns, column)
		} else if schema, err = f.addColumns(schema, element.NumChildren.V, column, depth+1); err != nil {
			return nil, err
		}
	}
	return schema, nil
}

func damaged(part string, cause error) error {
	return fmt.Errorf("the Parquet file's %s is damaged: %v", part, cause)
}

// decodeThrift decodes the start of data, and returns how much of it that took.
func decodeThrift[T format.FileMetaData | format.PageHeader](data []byte, into *T) (size int, err error) {
	reader := boundedReader{new(thrift.CompactProtocol).NewReaderFromBytes(data), len(data)}
	err = thrift.NewDecoder(reader).Decode(into)
	return reader.BytesRead(), err
}

// thriftReader is the name to embed thrift.Reader under, as it has a method called Reader.
type thriftReader = thrift.Reader

// boundedReader refuses a list that is longer than the data, before room is made for it.
type boundedReader struct {
	thriftReader
	size int
}

func (r boundedReader) ReadList() (thrift.List, error) {
	list, err := r.thriftReader.ReadList()
	if err == nil && int(list.Size) > r.size-r.BytesRead() {
		err = errShort
	}
	return list, err
}
