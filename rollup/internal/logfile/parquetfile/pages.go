package parquetfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

const (
	maxPageBytes  = 256 << 20
	maxPageValues = 64 << 20
	maxPageHeader = 16 << 20
)

var errHugePage = errors.New("a page is larger than the limit of 256 MiB or 64 million values")

// Page is some consecutive rows of one column.
type Page struct {
	FirstRow int64    // within the row group
	Slots    []uint32 // each row's index in Values, or Values.Len() for null
	Values   *Values
	Fresh    bool // Values differ from the previous page's; pages share their dictionary
}

// Pages reads one column that is not repeated.
type Pages struct {
	file   *File
	column int

	group   int
	chunk   *format.ColumnMetaData
	offset  int64 // of the next page's header
	nextRow int64
	page    Page

	dictionary, plain        Values
	hasDictionary            bool
	stored, inflated, header []byte
	dictionaryBytes          []byte
	levels                   []uint32
}

// Pages returns a reader of a column. Readers of one file may be used at the same time.
func (f *File) Pages(column int) *Pages { return &Pages{file: f, column: column, group: -1} }

// Load returns the page that holds a row, which is valid until the next call. Within a row group, rows must not go back.
func (p *Pages) Load(group int, row int64) (*Page, error) {
	if group != p.group {
		p.group, p.chunk, p.nextRow = group, &p.file.groups[group].Columns[p.column].MetaData, 0
		p.offset, p.hasDictionary, p.page.Values = p.chunk.DataPageOffset, false, nil
		if start := p.chunk.DictionaryPageOffset; start > 0 && start < p.offset {
			p.offset = start
		}
	}
	for p.page.Fresh = false; p.nextRow <= row; {
		if err := p.readPage(row); err != nil {
			name := p.file.Columns[p.column].Name
			if _, ok := errors.AsType[unsupported](err); ok || err == errHugePage {
				return nil, fmt.Errorf("column %q: %w", name, err)
			}
			return nil, damaged(fmt.Sprintf("column %q", name), err)
		}
	}
	return &p.page, nil
}

// unsupported names a feature of a sound file that is not read.
type unsupported string

func (u unsupported) Error() string {
	return string(u) + " is not read: write the file again with snappy, gzip or zstd and the default encodings"
}

// readPage reads the next page, but passes over a data page that ends before row.
func (p *Pages) readPage(row int64) error {
	header, err := p.readHeader()
	if err != nil {
		return err
	}
	start := p.offset
	p.offset += int64(header.CompressedPageSize)
	var count int32
	switch header.Type {
	case format.DictionaryPage:
		count = header.DictionaryPageHeader.V.NumValues
	case format.DataPage:
		count = header.DataPageHeader.V.NumValues
	case format.DataPageV2:
		count = header.DataPageHeaderV2.V.NumValues
	default:
		return nil
	}
	if count < 0 || count > maxPageValues {
		return errHugePage
	}
	if header.Type != format.DictionaryPage {
		p.page.FirstRow = p.nextRow
		if p.nextRow += int64(count); p.nextRow > p.file.GroupRows[p.group] {
			return errors.New("it has more rows than its row group")
		}
		if p.nextRow <= row {
			return nil
		}
	}

	p.stored = resized(p.stored, int(header.CompressedPageSize))
	if _, err := p.file.from.ReadAt(p.stored, start); err != nil {
		return err
	}
	if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(p.stored) {
		return errors.New("a page's checksum does not match")
	}
	switch size := int(header.UncompressedPageSize); header.Type {
	case format.DictionaryPage:
		return p.decodeDictionary(int(count), size)
	case format.DataPage:
		return p.decodeV1(&header.DataPageHeader.V, size)
	default:
		return p.decodeV2(&header.DataPageHeaderV2.V, size)
	}
}

// readHeader tries ever more bytes, as a header's size shows only by decoding it.
func (p *Pages) readHeader() (*format.PageHeader, error) {
	for room := 512; ; room *= 32 {
		p.header = resized(p.header, room)
		n, err := p.file.from.ReadAt(p.header, p.offset)
		if err != nil && err != io.EOF {
			return nil, err
		}
		header := new(format.PageHeader)
		size, err := decodeThrift(p.header[:n], header)
		if err != nil && n == room && room < maxPageHeader {
			continue
		}
		p.offset += int64(size)
		switch {
		case err != nil:
			return nil, err
		case header.CompressedPageSize < 0 || header.UncompressedPageSize < 0 || p.offset+int64(header.CompressedPageSize) > p.file.size:
			return nil, errShort
		case max(header.CompressedPageSize, header.UncompressedPageSize) > maxPageBytes:
			return nil, errHugePage
		}
		return header, nil
	}
}

func (p *Pages) decodeDictionary(count, size int) error {
	data, err := p.inflate(p.stored, size)
	if err != nil {
		return err
	}
	p.dictionaryBytes, p.hasDictionary, p.page.Values = append(p.dictionaryBytes[:0], data...), true, nil
	return p.dictionary.decode(&p.file.Columns[p.column], format.Plain, p.dictionaryBytes, count)
}

func (p *Pages) decodeV1(header *format.DataPageHeader, size int) error {
	data, err := p.inflate(p.stored, size)
	if err != nil {
		return err
	}
	var levels []byte
	if p.file.Columns[p.column].presentLevel > 0 {
		if header.DefinitionLevelEncoding != format.RLE {
			return unsupported("the level encoding " + header.DefinitionLevelEncoding.String())
		}
		if levels, data, err = cutSized(data); err != nil {
			return err
		}
	}
	return p.decodeRows(int(header.NumValues), levels, header.Encoding, data)
}

func (p *Pages) decodeV2(header *format.DataPageHeaderV2, size int) (err error) {
	start := int(header.RepetitionLevelsByteLength)
	end := start + int(header.DefinitionLevelsByteLength)
	if start < 0 || end < start || end > min(len(p.stored), size) {
		return errShort
	}
	data := p.stored[end:]
	if !header.IsCompressed.Valid || header.IsCompressed.V {
		if data, err = p.inflate(data, size-end); err != nil {
			return err
		}
	}
	return p.decodeRows(int(header.NumValues), p.stored[start:end], header.Encoding, data)
}

// decodeRows gives each of a page's rows its slot. The data holds values only for the rows that are not null.
func (p *Pages) decodeRows(rows int, levels []byte, encoding format.Encoding, data []byte) error {
	column, present := &p.file.Columns[p.column], rows
	if column.presentLevel > 0 {
		p.levels = resized(p.levels, rows)
		if err := decodeRuns(p.levels, levels, bits.Len32(column.presentLevel)); err != nil {
			return err
		}
		for _, level := range p.levels {
			if level != column.presentLevel {
				present--
			}
		}
	}
	p.page.Slots = resized(p.page.Slots, rows)
	if err := p.decodeValues(p.page.Slots[:present], encoding, data); err != nil {
		return err
	}
	slots, null := p.page.Slots, uint32(p.page.Values.Len())
	for row := rows - 1; present <= row; row-- {
		if p.levels[row] == column.presentLevel {
			present--
			slots[row] = slots[present]
		} else {
			slots[row] = null
		}
	}
	return nil
}

func (p *Pages) decodeValues(slots []uint32, encoding format.Encoding, data []byte) error {
	if encoding != format.PlainDictionary && encoding != format.RLEDictionary { //nolint:staticcheck // Spark still writes the old name
		for i := range slots {
			slots[i] = uint32(i)
		}
		p.page.Values, p.page.Fresh = &p.plain, true
		return p.plain.decode(&p.file.Columns[p.column], encoding, data, len(slots))
	}
	p.page.Values, p.page.Fresh = &p.dictionary, p.page.Values != &p.dictionary
	if len(slots) == 0 {
		return nil
	}
	if !p.hasDictionary || len(data) == 0 {
		return errShort
	}
	if err := decodeRuns(slots, data[1:], int(data[0])); err != nil {
		return err
	}
	if int(slices.Max(slots)) >= p.dictionary.Len() {
		return errors.New("a value is not in its dictionary")
	}
	return nil
}

// cutSized splits off a part that starts with its length.
func cutSized(data []byte) (part, rest []byte, err error) {
	if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return nil, nil, errShort
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], nil
}

func resized[T any](items []T, size int) []T { return slices.Grow(items[:0], size)[:size] }
