package logfile

import (
	"bytes"
	"cmp"
	"fmt"

	"rolltop/rollup/internal/logfile/parquetfile"
	"rolltop/rollup/internal/source"
)

// rowsPerPart is large beside a page, since two workers both decode the page that their parts meet in.
const rowsPerPart = 256 << 10

// isParquet also needs a control character, as text may start with the same four letters.
func isParquet(start []byte) bool {
	rest, ok := bytes.CutPrefix(start, []byte(parquetfile.Magic))
	return ok && (len(rest) == 0 || bytes.ContainsFunc(rest, func(c rune) bool { return c == 0 || c == 0x15 }))
}

func (r *reading) readParquet(part *filePart) error {
	if r.headOnly {
		return errEnough
	}
	r.report.Format, r.unit = "Parquet", "row"
	whole, isCopy, err := part.seekable()
	if err != nil {
		return err
	}
	file, err := parquetfile.Open(whole, whole.Size(), part.container.stored.size())
	if err != nil {
		return source.WithoutPath(err)
	}
	h := heading{positional: r.opts.NoHeader, lists: map[string]string{}}
	h.values = func(position int) [][]byte { return firstTexts(file, position) }
	for _, column := range file.Columns {
		h.names, h.lists[column.Name] = append(h.names, column.Name), column.List
	}
	if err := r.chooseLayout(h); err != nil {
		return err
	}
	driver := r.layout.sku.position // the entries of the sku's column that is deeper in lists are the rows
	if second := r.layout.secondSku; second != nil && file.Columns[second.position].Depth > file.Columns[driver].Depth {
		driver = second.position
	}
	if err := r.checkParquetColumns(file.Columns, &file.Columns[driver]); err != nil {
		return err
	}
	parts, ranges, err := r.planParquet(file, driver)
	if err != nil {
		return err
	}
	if !isCopy {
		file.From, err = part.need(whole, append(ranges, byteRange{file.FooterStart, whole.Size()}))
	}
	if err != nil || file.Rows == 0 {
		return err
	}
	return r.parseAll(r.opts.Workers, func(b *batch) parser { return newParquetParser(b, file, driver, &parts) })
}

// firstTexts returns the values of a text column's first page, or its dictionary.
func firstTexts(file *parquetfile.File, column int) (values [][]byte) {
	if file.Rows == 0 || file.Columns[column].Kind != parquetfile.Text {
		return nil
	}
	page, err := file.Pages(column).Load(0, 0)
	for i := 0; err == nil && i < page.Values.Len(); i++ {
		values = append(values, page.Values.At(i))
	}
	return values
}

// checkParquetColumns refuses a needed column that has no one usable value for a row, and leaves out any other.
func (r *reading) checkParquetColumns(all []parquetfile.Column, driver *parquetfile.Column) error {
	flags := [...]string{"--sku-col", "--sku-col", "--user-col", "--time-col", "", "its flag"}
	for slot, chosen := range r.layout.slots() {
		if positionOf(chosen) == absent {
			continue
		}
		column, isNeeded, flag := &all[chosen.position], r.layout.isNeeded(slot), flags[min(slot, firstExtraSlot)]
		switch inOtherList := !isWithin(driver.List, column.List) || column.Depth > driver.Depth; {
		case isNeeded && inOtherList:
			return fmt.Errorf("%w with %s", errOtherList(column.Name), flag)
		case isNeeded && (column.Kind == parquetfile.Other || column.Kind == parquetfile.TimeOfDay):
			return fmt.Errorf("column %q holds neither text, numbers nor dates: choose another with %s",
				column.Name, flag)
		case inOtherList, column.Kind == parquetfile.Other:
			if chosen.position = absent; slot >= firstExtraSlot {
				r.layout.extras[slot-firstExtraSlot].isUnread = inOtherList
			}
		}
	}
	return nil
}

// parquetPart is a range of the driver's entries in one row group, which holds whole records.
type parquetPart struct {
	group                     int
	from, to                  int64
	recordsBefore, lastRecord int64
}

// planParquet lists the file's parts, and the bytes that they need.
// It refuses by the footer what would pass the limits, before any of it is unpacked.
func (r *reading) planParquet(file *parquetfile.File, driver int) (parts []parquetPart, ranges []byteRange, _ error) {
	r.limits.bytes.perByte = zstdRatio
	var records, entries int64
	for group, rows := range file.GroupRows {
		for _, column := range positionsOf(r.layout.slots()) {
			start, end, unpacked := file.Chunk(group, column)
			if err := r.limits.bytes.use(unpacked); err != nil {
				return nil, nil, err
			}
			ranges = append(ranges, byteRange{start, end})
		}
		listed := file.Entries(group, driver)
		if err := cmp.Or(r.limits.rows.check(max(rows, listed)), r.limits.rows.check(entries+listed)); err != nil {
			return nil, nil, err
		}
		if file.Columns[driver].Depth > 0 { // only decoding shows at which entry a record starts
			parts = append(parts, parquetPart{group, 0, listed, records, records + rows})
		}
		for from := int64(0); from < rows && file.Columns[driver].Depth == 0; from += rowsPerPart {
			to := min(from+rowsPerPart, rows)
			parts = append(parts, parquetPart{group, from, to, records + from, records + to})
		}
		records, entries = records+rows, entries+max(listed, 0)
	}
	return parts, ranges, nil
}
