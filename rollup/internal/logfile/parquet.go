package logfile

import (
	"bytes"
	"fmt"
	"io"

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
	r.report.Format, r.faults.unit = "Parquet", "row"
	whole, err := part.randomAccess()
	if err != nil {
		return err
	}
	file, err := parquetfile.Open(whole, whole.Size(), part.container.stored.size())
	if err != nil {
		return source.WithoutPath(err)
	}
	columns := Columns{positional: r.opts.NoHeader, values: func(column int) [][]byte {
		return firstTexts(file, column)
	}}
	for _, column := range file.Columns {
		columns.names, columns.lists = append(columns.names, column.Name), append(columns.lists, column.List)
	}
	if err := r.chooseLayout(columns); err != nil {
		return err
	}
	r.layout.repeats = absent
	parts := &parquetParts{file: file, driver: r.parquetDriver(file.Columns)}
	if err := r.checkParquetColumns(file.Columns, parts.driver); err != nil {
		return err
	}
	if err := r.checkParquetSize(file, parts.driver); err != nil {
		return err
	}
	if err := whole.need(r.parquetRanges(file, whole.Size())); err != nil {
		return err
	}
	if file.Rows == 0 {
		return nil
	}
	return r.parseSelected(func() parser { return newParquetParser(r, parts) })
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

// parquetDriver returns the sku column that is deepest in lists, whose entries are then the rows, or absent.
func (r *reading) parquetDriver(all []parquetfile.Column) int {
	driver := absent
	for _, column := range []int{r.layout.sku, r.layout.secondSku} {
		if column != absent && all[column].Depth > 0 && (driver == absent || all[column].Depth > all[driver].Depth) {
			driver = column
		}
	}
	return driver
}

// checkParquetSize refuses by the footer what would pass the limits, before any of it is unpacked.
func (r *reading) checkParquetSize(file *parquetfile.File, driver int) error {
	r.limits.bytes.allow(zstdRatio)
	var listed int64
	for group := range file.GroupRows {
		if driver != absent {
			listed += file.Entries(group, driver)
		}
		for _, column := range r.layout.read() {
			if err := r.limits.bytes.use(file.UnpackedSize(group, column)); err != nil {
				return err
			}
		}
	}
	return r.limits.rows.check(max(file.Rows, listed))
}

func (r *reading) parquetRanges(file *parquetfile.File, size int64) []byteRange {
	ranges := []byteRange{{start: file.FooterStart, end: size}}
	for _, column := range r.layout.read() {
		for group := range file.GroupRows {
			start, end := file.Chunk(group, column)
			ranges = append(ranges, byteRange{start: start, end: end})
		}
	}
	return ranges
}

func (r *reading) checkParquetColumns(all []parquetfile.Column, driver int) error {
	l, row := &r.layout, ""
	if driver != absent {
		row = all[driver].List
	}
	inOtherList := func(column int) bool {
		return !isWithin(row, all[column].List) || driver != absent && all[column].Depth > all[driver].Depth
	}
	if l.hour != absent && (inOtherList(l.hour) || all[l.hour].Kind == parquetfile.Other) {
		l.hour = absent
	}
	for i, e := range l.extras {
		if !e.needed && e.column != absent && (inOtherList(e.column) || all[e.column].Kind == parquetfile.Other) {
			l.extras[i].column = absent
		}
	}
	type use struct {
		column int
		flag   string
	}
	uses := []use{{l.sku, "--sku-col"}, {l.secondSku, "--sku-col"}, {l.user, "--user-col"}, {l.day, "--time-col"}}
	for _, e := range l.extras {
		if e.filter != nil {
			uses = append(uses, use{e.column, "config --where"})
		} else if e.needed {
			uses = append(uses, use{e.column, "its flag"})
		}
	}
	for _, use := range uses {
		if use.column == absent {
			continue
		}
		switch column := all[use.column]; {
		case inOtherList(use.column):
			return fmt.Errorf("%w with %s", errOtherList(column.Name), use.flag)
		case column.Kind == parquetfile.Other, column.Kind == parquetfile.TimeOfDay:
			return fmt.Errorf("column %q holds neither text, numbers nor dates: choose another with %s",
				column.Name, use.flag)
		}
	}
	return nil
}

// parquetPart is a range of rows in one row group.
type parquetPart struct {
	group      int
	from, to   int64
	rowsBefore int64 // in earlier groups
}

// parquetParts hands out a file's parts.
type parquetParts struct {
	file *parquetfile.File
	// driver is the column in a list whose entries are the rows, or absent.
	driver int
	last   parquetPart
}

func (p *parquetParts) next() (parquetPart, error) {
	part, groups := p.last, p.file.GroupRows
	for part.group < len(groups) && part.to == groups[part.group] {
		part = parquetPart{group: part.group + 1, rowsBefore: part.rowsBefore + part.to}
	}
	if part.group == len(groups) {
		return part, io.EOF
	}
	part.from, part.to = part.to, min(part.to+rowsPerPart, groups[part.group])
	if p.driver != absent { // only decoding shows at which entry a row starts
		part.to = groups[part.group]
	}
	p.last = part
	return part, nil
}
