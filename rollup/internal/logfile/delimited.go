package logfile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
)

var (
	errUnclosedQuote = errors.New("a quote opens and is not closed on this line, so it would swallow what follows")
	errMisquoted     = errors.New("a field goes on after its closing quote; a quote inside quotes is written twice")
	errOtherHeader   = errors.New("a second header with other columns starts here: ingest the joined files one by one")
	errTotalsRow     = errors.New("this looks like a row of totals")
)

func (r *reading) readDelimited(text *textStream) error {
	t, err := r.readTable(text)
	if err != nil {
		return err
	}
	r.report.Format = "CSV, " + delimiterName(t.delimiter)
	text.recordsEnd = func(text []byte) int { return recordsEnd(text, t.delimiter) }
	headerNames, needed := headerSieve(t.header), make([]bool, t.width)
	for _, column := range r.layout.used() {
		needed[column] = true
	}
	return r.parseAll(func() parser {
		return &delimitedParser{
			reading: r, stream: text, table: &t, headerNames: headerNames,
			quick:    quickSplitter{delimiter: t.delimiter, needed: needed, fields: make([]span, t.width)},
			splitter: splitter{delimiter: t.delimiter},
		}
	})
}

// headerSieve holds a header's names as another file's header might spell them.
func headerSieve(header []string) *sieve {
	var s sieve
	for _, name := range header {
		for _, spelling := range [...]string{name, strings.ToLower(name), strings.ToUpper(name)} {
			s.add(spelling)
		}
	}
	return &s
}

// delimitedParser is one worker's parser of CSV and its kin.
type delimitedParser struct {
	*reading
	stream      *textStream
	table       *table
	headerNames *sieve

	chunk    chunk
	quick    quickSplitter
	splitter splitter
}

func (p *delimitedParser) take() (bool, error) {
	err := p.stream.next(&p.chunk)
	return p.chunk.last, err
}

func (p *delimitedParser) release() { p.chunk.release() }

func (p *delimitedParser) parse(out *batch) error {
	text := p.chunk.text
	p.splitter.unescaped = p.splitter.unescaped[:0]
	p.quick.reset(text)

	quickEnd := len(text)
	if p.stream.checkEncoding(text) != nil {
		quickEnd = 0
	} else if p.chunk.last { // the last row may be totals, or cut off
		quickEnd = linesEnd(bytes.TrimSpace(text))
	}
	for pos := 0; pos < len(text); {
		if pos = p.parsePlain(out, pos, quickEnd); out.size < batchSize && pos < len(text) {
			size, err := p.parseRecord(out, pos)
			if err != nil {
				return err
			}
			pos += size
		}
		if err := out.flushIfFull(); err != nil {
			return err
		}
	}
	return nil
}

// parsePlain adds ordinary rows from pos on. It stops at end, at a full batch, or at a record that needs care.
func (p *delimitedParser) parsePlain(out *batch, pos, end int) int {
	text, l, spans := p.chunk.text, p.layout, p.quick.fields
	hasSpare := p.namedWidth() < len(spans) // rows end with a delimiter
	var c cells
	for pos < end && out.size < batchSize {
		next := p.quick.split(pos)
		if next == 0 {
			break
		}
		if hasSpare && spans[len(spans)-1].start != spans[len(spans)-1].end {
			break
		}
		c.sku, c.user = spans[l.sku].of(text), spans[l.user].of(text)
		if l.day != absent {
			c.day = spans[l.day].of(text)
		} else if p.mayBeNoRow(c.sku, c.user) { // with a day column, such rows show by having no day
			break
		}
		if l.hour != absent {
			c.hour = spans[l.hour].of(text)
		}
		if l.where != absent {
			c.where = spans[l.where].of(text)
		}
		if _, err := out.add(&c); err != nil {
			break
		}
		pos = next
	}
	return pos
}

// mayBeNoRow is true of blank rows and repeated headers, and of few others.
func (p *delimitedParser) mayBeNoRow(sku, user []byte) bool {
	sku, user = bytes.TrimSpace(sku), bytes.TrimSpace(user)
	if len(sku) == 0 || p.headerNames.mayHold(sku) {
		return true
	}
	return len(user) > 0 && (p.headerNames.mayHold(user) || usualNameSieve().mayHold(sku) && usualNameSieve().mayHold(user))
}

// parseRecord handles whatever record starts at pos, and returns its size.
func (p *delimitedParser) parseRecord(out *batch, pos int) (int, error) {
	text := p.chunk.text[pos:]
	if text[0] == '\n' {
		return 1, nil
	}
	size := p.splitter.split(text, doubledQuotes)
	if size == len(firstLine(text)) || p.isSoundMultiline(text[:size]) {
		return size, p.addRecord(out, pos, text[:size])
	}
	// A stray quote has joined lines. Each stands alone, so that no row hides inside another.
	for line := range bytes.Lines(text[:size]) {
		p.splitter.split(line, doubledQuotes)
		if err := p.addRecord(out, pos, line); err != nil {
			return 0, err
		}
		if err := out.flushIfFull(); err != nil {
			return 0, err
		}
		pos += len(line)
	}
	return size, nil
}

// isSoundMultiline tells a value with line ends from rows that two stray quotes have joined.
func (p *delimitedParser) isSoundMultiline(record []byte) bool {
	if s := &p.splitter; s.unclosed || len(s.misquoted) > 0 || len(s.fields) != p.table.width {
		return false
	}
	rows := 0
	for line := range bytes.Lines(record) {
		if p.looksLikeRow(line, p.table.delimiter, p.table.width) {
			rows++
		}
	}
	return rows < 2
}

// addRecord counts, skips or rejects the record that the splitter holds.
func (p *delimitedParser) addRecord(out *batch, pos int, record []byte) error {
	s := &p.splitter
	if s.isBlank() {
		return nil
	}
	cause := p.checkShape(record)
	if cause == nil {
		cause = p.stream.checkEncoding(record)
	}
	isLast := p.chunk.last && len(bytes.TrimSpace(p.chunk.text[pos+len(record):])) == 0
	if cause == nil && isLast && isTotalsLabel(s.fields[0]) {
		cause = errTotalsRow
	}
	day := p.layout.fixedDay
	if cause == nil {
		c := p.cells()
		if p.layout.day == absent && p.mayBeNoRow(c.sku, c.user) {
			if skip, err := p.skipHeader(pos, record); skip {
				return err
			}
		}
		if day, cause = out.add(&c); cause == nil {
			if isLast {
				p.warnIfCut(record)
			}
			return nil
		}
	} else if p.layout.day != absent && p.layout.day < len(s.fields) {
		day = out.dayOf(s.fields[p.layout.day])
	}
	if skip, err := p.skipHeader(pos, record); skip {
		return err
	}
	return out.reject(p.chunk.lineAt(pos), day, cause, record)
}

// checkShape checks a record's quotes and width. A line that fails is given the other ways of quoting.
func (p *delimitedParser) checkShape(record []byte) error {
	s := &p.splitter
	cause := p.shapeFault()
	if cause == nil && len(s.misquoted) == 0 {
		return nil
	}
	if bytes.Contains(record, []byte(`\"`)) {
		if s.split(record, backslashQuotes); p.shapeFault() == nil && len(s.misquoted) == 0 {
			return nil
		}
	}
	if cause != nil && s.delimiter < ' ' { // Hive and most TSV writers never quote
		s.split(record, noQuotes)
		if p.shapeFault() == nil && !slices.ContainsFunc(p.layout.used(), func(i int) bool { return bytes.HasPrefix(s.fields[i], []byte(`"`)) }) {
			return nil
		}
	}
	s.split(record, doubledQuotes)
	return cause
}

func (p *delimitedParser) shapeFault() error {
	switch s, width := &p.splitter, p.table.width; {
	case s.unclosed:
		return errUnclosedQuote
	case len(s.misquoted) > 0 && (len(s.fields) != width || slices.ContainsFunc(s.misquoted, p.layout.uses)):
		return errMisquoted
	case len(s.fields) < width:
		return fmt.Errorf("too few fields: %d in place of %d", len(s.fields), width)
	case len(s.fields) > width:
		return fmt.Errorf("too many fields: %d in place of %d; a value with the delimiter in it needs quotes", len(s.fields), width)
	case !allBlank(s.fields[min(width, p.namedWidth()):]):
		return fmt.Errorf("more fields than the header's %d; a value with the delimiter in it needs quotes", p.namedWidth())
	}
	return nil
}

func (p *delimitedParser) namedWidth() int {
	if p.table.header == nil {
		return p.table.width
	}
	return len(p.table.header)
}

func (p *delimitedParser) cells() cells {
	field := func(column int) []byte {
		if column == absent {
			return nil
		}
		return p.splitter.fields[column]
	}
	l := &p.layout
	return cells{field(l.sku), field(l.user), field(l.day), field(l.hour), field(l.where)}
}

// skipHeader reports whether the record is a title or a header from a joined file, and fails for a different header.
func (p *delimitedParser) skipHeader(pos int, record []byte) (bool, error) {
	record = bytes.TrimPrefix(record, []byte(byteOrderMark))
	if slices.ContainsFunc(p.table.titles, func(title []byte) bool { return bytes.Equal(title, record) }) {
		return true, nil
	}
	s := splitter{delimiter: p.table.delimiter}
	s.split(record, doubledQuotes)
	switch p.classifyHeader(p.table, s.fields) {
	case sameHeader:
		return true, nil
	case otherHeader:
		return true, &lineError{p.chunk.lineAt(pos), errOtherHeader}
	}
	return false, nil
}

// warnIfCut doubts a last value that nothing closes: u123 cut to u12 would pass for another user.
func (p *delimitedParser) warnIfCut(record []byte) {
	if p.stream.unterminated && p.layout.uses(p.table.width-1) && !bytes.HasSuffix(record, []byte("\"\n")) {
		p.report.Warnings = append(p.report.Warnings, "the last line has no line end: if the file was cut off or is still being written, its last row is wrong")
	}
}

func isTotalsLabel(field []byte) bool {
	switch foldName(string(field)) {
	case "total", "totals", "grandtotal", "sum", "合计", "总计", "汇总":
		return true
	}
	return false
}
