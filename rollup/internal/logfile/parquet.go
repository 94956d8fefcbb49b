package logfile

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"rolltop/rollup/internal/logfile/parquetfile"
)

const (
	// rowsPerPart is large beside a page, since two workers both decode the page that their parts meet in.
	rowsPerPart = 256 << 10
	// A compressed Parquet file may expand to spoolAllowance plus maxExpansion times its size.
	spoolAllowance = 64 << 20
	maxExpansion   = 100
)

// isParquet also needs a control character, as text may start with the same four letters.
func isParquet(start []byte) bool {
	rest, ok := bytes.CutPrefix(start, []byte(parquetfile.Magic))
	return ok && (len(rest) == 0 || bytes.ContainsFunc(rest, func(c rune) bool { return c == 0 || c == 0x15 }))
}

func (r *reading) readParquet(src *source) error {
	r.report.Format, r.faults.unit = "Parquet", "row"
	src.stored.progress = nil // rows are the better measure
	content, size, err := randomAccess(src)
	if err != nil {
		return err
	}
	file, err := parquetfile.Open(content, size)
	if err != nil {
		return withoutPath(err)
	}
	names := make([]string, len(file.Columns))
	for i, column := range file.Columns {
		names[i] = column.Name
	}
	if err := r.chooseLayout(columns{names: names, positional: r.opts.NoHeader}); err != nil {
		return err
	}
	if err := r.checkParquetColumns(file.Columns); err != nil {
		return err
	}
	parts := &parquetParts{file: file, storedSize: src.stored.count}
	for _, rows := range file.GroupRows {
		parts.rows += rows
	}
	return r.parseAll(func() parser { return newParquetParser(r, parts) })
}

// randomAccess hashes the whole source. Parquet is read from its end, so a stream is kept in a temporary file.
func randomAccess(src *source) (file *os.File, size int64, err error) {
	file, copyTo := src.regular, io.Discard
	if file == nil || src.compression != "" {
		if file, err = os.CreateTemp("", "rolltop-*.parquet"); err != nil {
			return nil, 0, err
		}
		_ = os.Remove(file.Name()) // where an open file may be removed, not even a kill leaves it behind
		src.cleanups = append(src.cleanups, func() { _, _ = file.Close(), os.Remove(file.Name()) })
		copyTo = file
	}
	room := chunkBuffers.Get().(*[chunkSize]byte)
	defer chunkBuffers.Put(room)
	for err == nil {
		var n int
		n, err = src.Read(room[:])
		if _, err := copyTo.Write(room[:n]); err != nil {
			return nil, 0, err
		}
		if size += int64(n); size > spoolAllowance+maxExpansion*src.stored.count {
			return nil, 0, fmt.Errorf("the Parquet file expands to over %d times its compressed size: decompress it first", maxExpansion)
		}
	}
	if err != io.EOF {
		return nil, 0, err
	}
	return file, size, nil
}

func (r *reading) checkParquetColumns(all []parquetfile.Column) error {
	l := &r.layout
	if l.hour != absent && (all[l.hour].Repeated || all[l.hour].Kind == parquetfile.Other) {
		l.hour = absent
	}
	for _, use := range [...]struct {
		column int
		flag   string
	}{{l.sku, "--sku-col"}, {l.user, "--user-col"}, {l.day, "--time-col"}, {l.where, "config --where"}} {
		if use.column == absent {
			continue
		}
		switch column := all[use.column]; {
		case column.Repeated:
			return fmt.Errorf("column %q is in a list or a map: flatten it, or choose another with %s", column.Name, use.flag)
		case column.Kind == parquetfile.Other, column.Kind == parquetfile.TimeOfDay:
			return fmt.Errorf("column %q holds neither text, numbers nor dates: choose another with %s", column.Name, use.flag)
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
	file       *parquetfile.File
	rows       int64
	storedSize int64
	last       parquetPart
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
	p.last = part
	return part, nil
}

// parquetParser is one worker's reader of the needed columns.
type parquetParser struct {
	*reading
	parts *parquetParts
	part  parquetPart

	sku, user, where *textColumn // where may be nil
	day, hour        *timeColumn // either may be nil
	cursors          []*columnCursor
}

func newParquetParser(r *reading, parts *parquetParts) *parquetParser {
	p := &parquetParser{reading: r, parts: parts}
	cursor := func(column int) *columnCursor {
		c := &columnCursor{Column: &parts.file.Columns[column], pages: parts.file.Pages(column)}
		p.cursors = append(p.cursors, c)
		return c
	}
	l := r.layout
	p.sku, p.user = &textColumn{columnCursor: cursor(l.sku)}, &textColumn{columnCursor: cursor(l.user)}
	if l.where != absent {
		p.where = &textColumn{columnCursor: cursor(l.where)}
	}
	if l.day != absent {
		p.day = &timeColumn{columnCursor: cursor(l.day)}
	}
	if l.hour != absent {
		p.hour = &timeColumn{columnCursor: cursor(l.hour), hourOnly: true}
	}
	return p
}

func (p *parquetParser) take() (last bool, err error) {
	if p.part, err = p.parts.next(); err != nil {
		return true, err
	}
	taken := p.part.rowsBefore + p.part.to
	if p.opts.Progress != nil {
		p.opts.Progress(int64(float64(taken) / float64(p.parts.rows) * float64(p.parts.storedSize)))
	}
	return taken == p.parts.rows, nil
}

func (p *parquetParser) release() {}

func (p *parquetParser) parse(out *batch) error {
	for row := p.part.from; row < p.part.to; {
		if err := p.caller.Err(); err != nil {
			return err
		}
		size := min(batchSize, p.part.to-row)
		for _, c := range p.cursors {
			if err := c.moveTo(p.part.group, row); err != nil {
				return &lineError{p.part.rowsBefore + row + 1, err}
			}
			size = min(size, int64(len(c.slots)))
		}
		p.sku.prepare(&out.ids)
		p.user.prepare(&out.ids)
		p.where.prepare(nil)
		p.day.prepare(&out.days)
		p.hour.prepare(&out.hours)
		if err := p.addRows(out, p.part.rowsBefore+row+1, int(size)); err != nil {
			return err
		}
		if err := out.flush(); err != nil { // the rows point into pages
			return err
		}
		row += size
	}
	return nil
}

func (p *parquetParser) addRows(out *batch, firstNumber int64, size int) error {
	// Looking a whole batch up first lets the processor wait for many cache misses at once.
	skus, users := p.sku.gather(size), p.user.gather(size)
	skuData, userData := p.sku.data, p.user.data
	for i := range size {
		at := moment{p.layout.fixedDay, NoHour}
		if p.day != nil {
			at = p.day.moments[p.day.slots[i]]
		}
		if p.hour != nil && at.hour == NoHour {
			at.hour = p.hour.moments[p.hour.slots[i]].hour
		}
		if p.where != nil && at.day != 0 {
			if value, _ := p.where.at(i); out.filtersOut(value, at.day) {
				continue
			}
		}
		if sku, user := skus[i], users[i]; at.day != 0 && sku.start|user.start >= 0 {
			out.push(sku.of(skuData), user.of(userData), at)
		} else if err := out.reject(firstNumber+int64(i), at.day, p.explain(out, i), p.rowText(i)); err != nil {
			return err
		}
	}
	return nil
}

// explain says what is wrong with a row that prepare marked.
func (p *parquetParser) explain(out *batch, i int) error {
	if p.day != nil && p.day.moments[p.day.slots[i]].day == 0 {
		value, present := p.day.value(i)
		if !present {
			return explainTime(nil, errNoTime)
		}
		_, err := p.day.convert(&out.days, value)
		return explainTime(p.day.appendText(nil, value), err)
	}
	noun, column := "sku", p.sku
	if _, ok := p.sku.at(i); ok {
		noun, column = "user", p.user
	}
	value, _ := column.value(i)
	_, err := column.convert(&out.ids, value)
	return fmt.Errorf("the %s %w", noun, err)
}

func (p *parquetParser) rowText(i int) (text []byte) {
	for n, c := range p.cursors {
		if n > 0 {
			text = append(text, ' ')
		}
		text = append(append(text, c.Name...), '=')
		if value, present := c.value(i); present {
			text = c.appendText(text, value[:min(len(value), maxRowShown)])
		}
	}
	return text
}
