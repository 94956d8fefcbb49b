package logfile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	usualDelimiters = "\x01\t,;|"
	maxTitleLines   = 50
)

// table is the shape of a delimited file.
type table struct {
	delimiter byte
	width     int      // fields in a row
	header    []string // nil if there is none
	titles    [][]byte // the lines above the header
}

// readTable finds the delimiter and the header, chooses the columns, and leaves text at the first row.
func (r *reading) readTable(text *textStream) (t table, err error) {
	head := text.head()
	if bytes.IndexByte(head[:min(len(head), 64)], 0) >= 0 {
		return t, fmt.Errorf("this is not text, or it is UTF-16 that needs --encoding utf-16le; %s", whatIsRead)
	}
	delimiters := usualDelimiters
	if line := bytes.Trim(firstLine(head), "\"\r\n"); len(line) == len("sep=,") && bytes.EqualFold(line[:4], []byte("sep=")) && canDelimit(rune(line[4])) {
		delimiters, t.titles = string(line[4:]), [][]byte{bytes.Clone(firstLine(head))}
		text.skip(len(firstLine(head)))
	}
	if given, _ := r.opts.delimiter(); given != 0 {
		delimiters = string(given)
	}
	if r.opts.NoHeader {
		return t, r.readHeadless(text, delimiters, &t)
	}

	found, err := r.findHeader(text, delimiters)
	if err != nil {
		return t, err
	}
	t.delimiter, t.header = found.delimiter, found.names
	if err := r.chooseLayout(columns{names: t.header}); err != nil {
		return t, err
	}
	line := text.line
	for title := range bytes.Lines(text.head()[:found.start]) {
		if r.looksLikeRow(title, t.delimiter, len(t.header)) {
			return t, fmt.Errorf("line %d looks like a row, but comes before the header", line)
		}
		t.titles = append(t.titles, bytes.Clone(title))
		line++
	}
	text.skip(found.end)
	t.width = r.rowWidth(t, firstRecord(text.head(), t.delimiter))
	return t, nil
}

// headerLine is a line that may be the header.
type headerLine struct {
	delimiter  byte
	names      []string
	start, end int
	known      int // how many of its names mean something
}

// findHeader returns the first line that names a sku and a user column, or else explains the likeliest line.
func (r *reading) findHeader(text *textStream, delimiters string) (best headerLine, err error) {
	head := text.head()
	for start, tried := 0, 0; start < len(head) && tried < maxTitleLines; start += len(firstLine(head[start:])) {
		line := firstLine(head[start:])
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		tried++
		for _, delimiter := range []byte(delimiters) {
			if best.names != nil && bytes.IndexByte(line, delimiter) < 0 {
				continue
			}
			s := splitter{delimiter: delimiter}
			size := s.split(head[start:], doubledQuotes)
			if s.unclosed || len(s.misquoted) > 0 {
				size = s.split(line, noQuotes)
			}
			h := headerLine{delimiter: delimiter, names: namesOf(s.fields), start: start, end: start + size}
			if _, _, err := (columns{names: h.names}).findIDs(r.opts); err == nil {
				return h, checkHeaderEncoding(text, h)
			}
			h.known = r.countKnown(h.names)
			if best.names == nil || h.outranks(best) {
				best = h
			}
		}
	}
	if best.names == nil {
		return best, errors.New("there is no header at the start of the file")
	}
	if err := checkHeaderEncoding(text, best); err != nil {
		return best, err
	}
	_, _, err = columns{names: best.names}.findIDs(r.opts)
	switch {
	case len(best.names) == 1:
		err = fmt.Errorf("%w. No delimiter was found: give it with --delimiter; %s", err, whatIsRead)
	case best.known == 0 && r.opts.SkuColumn == "":
		err = fmt.Errorf("%w and --user-col. If the file has no header, add --no-header and give positions", err)
	}
	return best, err
}

func (h headerLine) outranks(other headerLine) bool {
	if (len(h.names) > 1) != (len(other.names) > 1) {
		return len(h.names) > 1
	}
	return h.known > other.known || h.known == other.known && len(h.names) > len(other.names)
}

func checkHeaderEncoding(text *textStream, h headerLine) error {
	if err := text.checkEncoding(text.head()[h.start:h.end]); err != nil {
		return &lineError{text.line + countLines(text.head()[:h.start]), err}
	}
	return nil
}

func (r *reading) countKnown(names []string) (known int) {
	for _, name := range names {
		if meaningOf(name).role != 0 || name != "" && (name == r.opts.SkuColumn || name == r.opts.UserColumn) {
			known++
		}
	}
	return known
}

func namesOf(fields [][]byte) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = string(bytes.TrimSpace(field))
	}
	return names
}

// readHeadless takes the table's shape from its first row.
func (r *reading) readHeadless(text *textStream, delimiters string, t *table) error {
	if r.opts.SkuColumn == "" || r.opts.UserColumn == "" {
		return errors.New("with --no-header, give the columns' positions with --sku-col and --user-col")
	}
	var first [][]byte
	for _, delimiter := range []byte(delimiters) {
		fields := firstRecord(text.head(), delimiter)
		if len(fields) < 2 {
			continue
		}
		if first != nil {
			return fmt.Errorf("the first row has both %s and %s: say which is the delimiter with --delimiter", delimiterName(t.delimiter), delimiterName(delimiter))
		}
		if t.delimiter, t.width, first = delimiter, len(fields), fields; delimiter < ' ' { // values seldom hold these
			break
		}
	}
	if first == nil {
		return errors.New("the first row has no delimiter: give it with --delimiter")
	}
	positions := make([]string, t.width)
	for i := range positions {
		positions[i] = strconv.Itoa(i + 1)
	}
	if err := r.chooseLayout(columns{names: positions, positional: true}); err != nil {
		return err
	}
	if names := namesOf(first); meaningOf(names[r.layout.sku]).role != 0 && meaningOf(names[r.layout.user]).role != 0 {
		t.header = names // there is one after all, and it must not count as a visit
	}
	return nil
}

// firstRecord returns the fields of the first record that is not blank.
func firstRecord(text []byte, delimiter byte) [][]byte {
	for s := (splitter{delimiter: delimiter}); len(text) > 0; {
		size := s.split(text, doubledQuotes)
		if line := firstLine(text); (s.unclosed || len(s.misquoted) > 0) && bytes.Contains(line, []byte(`\"`)) {
			s.split(line, backslashQuotes)
		}
		if text = text[size:]; !s.isBlank() {
			return s.fields
		}
	}
	return nil
}

// rowWidth is the header's, unless only the header or only the rows end with a delimiter.
// It is one number for the file, since a field more in just some rows is an unquoted delimiter.
func (r *reading) rowWidth(t table, firstRow [][]byte) int {
	named := len(t.header)
	for named > 0 && t.header[named-1] == "" {
		named--
	}
	if len(firstRow) >= named && len(firstRow) <= len(t.header)+1 && allBlank(firstRow[min(len(t.header), len(firstRow)):]) {
		return len(firstRow)
	}
	return len(t.header)
}

// looksLikeRow reports whether a line, taken alone, has a row's width, a sku and a day.
func (r *reading) looksLikeRow(line []byte, delimiter byte, width int) bool {
	if bytes.Count(line, []byte{delimiter}) < width-1 {
		return false
	}
	s := splitter{delimiter: delimiter}
	if s.split(line, doubledQuotes); len(s.fields) != width {
		s.split(line, noQuotes)
	}
	if len(s.fields) != width || len(bytes.TrimSpace(s.fields[r.layout.sku])) == 0 {
		return false
	}
	if r.layout.day == absent {
		return len(bytes.TrimSpace(s.fields[r.layout.user])) > 0
	}
	days := newClock(r.opts)
	_, err := days.parse(bytes.Trim(s.fields[r.layout.day], `"`))
	return err == nil
}

// headerKind says how a row relates to the file's header.
type headerKind uint8

const (
	notHeader headerKind = iota
	sameHeader
	otherHeader
)

// classifyHeader recognises the headers that joining files with cat leaves among the rows.
func (r *reading) classifyHeader(t *table, fields [][]byte) headerKind {
	if t.header == nil {
		return notHeader
	}
	names := namesOf(fields)
	if slices.EqualFunc(withoutEmptyTail(names), withoutEmptyTail(t.header), func(a, b string) bool { return foldName(a) == foldName(b) }) {
		return sameHeader
	}
	if r.opts.NoHeader {
		r = &reading{} // its positions would fit any row
	}
	if _, _, err := (columns{names: names}).findIDs(r.opts); err == nil {
		return otherHeader
	}
	return notHeader
}

func withoutEmptyTail(names []string) []string {
	for len(names) > 0 && names[len(names)-1] == "" {
		names = names[:len(names)-1]
	}
	return names
}

func delimiterName(delimiter byte) string {
	if i := strings.IndexByte(usualDelimiters, delimiter); i >= 0 {
		return [...]string{`\x01`, "tabs", "commas", "semicolons", "pipes"}[i]
	}
	return strconv.QuoteRune(rune(delimiter))
}
