package logfile

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/logfile/scan"
	"rolltop/rollup/internal/logfile/times"
	"rolltop/rollup/model"
)

const maxJSONNames = 2000

// isJSONLines looks past the first line too, which may be a comment or the end of a cut record.
func isJSONLines(head []byte) bool {
	return opensWith(bytes.TrimSpace(head), '{', `"}`) || isOneRecord(firstLine(head[len(firstLine(head)):]))
}

// needsRelining reports whether text starts as JSON that has not one record on each line.
// One bad line at the start of JSON Lines does not make it so.
func needsRelining(start []byte) bool {
	start = bytes.TrimLeft(start, " \t\r\n")
	if !opensWith(start, '{', `"}`) {
		return opensWith(start, '[', "{[]")
	}
	first, rest, _ := bytes.Cut(start, []byte("\n"))
	second, _, _ := bytes.Cut(rest, []byte("\n"))
	return !isOneRecord(first) && !isOneRecord(second)
}

// opensWith reports whether text starts with the byte first and then, after any spaces, one of second.
func opensWith(text []byte, first byte, second string) bool {
	if len(text) == 0 || text[0] != first {
		return false
	}
	rest := bytes.TrimSpace(text[1:])
	return len(rest) > 0 && strings.IndexByte(second, rest[0]) >= 0
}

// isOneRecord is false of an indented line, which is a part of some larger value.
func isOneRecord(line []byte) bool {
	if !bytes.HasPrefix(line, []byte("{")) {
		return false
	}
	line = append(bytes.Clone(bytes.TrimSpace(line)), '\n')
	s := scan.JSON{Want: func(string) scan.Want { return scan.Want{} }}
	size, _ := s.Scan(line)
	return size == len(line)
}

func (r *reading) readJSON(text *textStream) error {
	r.report.Format = "JSON Lines"
	if text.relined {
		r.report.Format, r.faults.unit = "JSON", "record"
	}
	sampled, err := r.sampleJSON(text)
	if err != nil {
		return err
	}
	// A field that a flag names may first appear anywhere, so it is missing only if the whole file lacks it.
	columns, unsampled := sampled, r.unsampled(sampled)
	for _, given := range unsampled {
		columns.names, columns.lists = append(columns.names, given.name), append(columns.lists, "")
	}
	if err := r.chooseLayout(columns); err != nil {
		return err
	}
	s := r.selectionOf(columns)
	for _, column := range r.layout.used() {
		if i := column - len(sampled.names); i >= 0 {
			s.unproven = append(s.unproven, &unprovenPath{path: unsampled[i].name, flag: unsampled[i].flag})
		}
	}
	s.among = sampled
	return r.parseSelected(s, func() parser {
		return &jsonParser{unnester: newUnnester(r, s), chunkReader: chunkReader{stream: text}}
	})
}

// unsampled lists the columns that flags name, and that neither some records nor a folder has.
func (r *reading) unsampled(c Columns) (unsampled []givenColumn) {
	for _, given := range r.givenPaths(c) {
		_, err := c.Named(given.name, "")
		_, notPosition := strconv.Atoi(given.name)
		servedByFolder := given.flag != "--sku-col" && given.flag != "--user-col" && r.folderNamed(given.name) != ""
		again := slices.ContainsFunc(unsampled, func(other givenColumn) bool { return other.name == given.name })
		if (isMissing(err) || err != nil && notPosition == nil) && !servedByFolder && !again {
			unsampled = append(unsampled, given)
		}
	}
	return unsampled
}

func (r *reading) givenPaths(c Columns) []givenColumn {
	given := r.opts.givenColumns()
	first, second := c.skuNames(given[0].name)
	given[0].name = first
	given = append(given, givenColumn{given[0].flag, second})
	return lists.Filter(given, func(g givenColumn) bool { return g.name != "" })
}

// sampleJSON lists the fields of the records at the start of the text, as writers leave out null ones.
// It reads on while it lacks a column, since the first sku may come after many page views.
func (r *reading) sampleJSON(text *textStream) (c Columns, err error) {
	given, listed := r.givenPaths(c), map[string]bool{}
	s := scan.JSON{Want: func(path string) scan.Want {
		leadsInside := func(g givenColumn) bool { return pathInside(path, g.name) != "" }
		return scan.Want{Tag: 1, LooksInside: slices.ContainsFunc(given, leadsInside)}
	}}
	var firstFault error
	clock, hasTime := times.NewClock(times.Settings{Zone: time.UTC, Today: model.Date(2100, 1, 1)}), false
	for done, records := 0, 0; ; {
		for line := range bytes.Lines(text.head()[done:]) {
			done += len(line)
			s.Forget()
			if _, err := s.Scan(line); err != nil {
				firstFault = cmp.Or(firstFault, err)
				continue
			}
			records++
			for _, f := range s.Fields {
				if f.Key.Tag != 0 && f.Kind != scan.Object && f.Kind != scan.EmptyList &&
					(r.table == nil || f.Element == 0) {
					f.Key.Tag = 0 // once is enough
					if _, err := clock.Read(f.Text); err == nil {
						hasTime = true
					}
					c.addField(f.Key.Path, s.Elements[f.Element].List, listed)
				}
			}
		}
		if records == 0 {
			return c, fmt.Errorf("%s 1: %w", r.faults.unit, cmp.Or(firstFault, scan.ErrSyntax))
		}
		c.doubtful = records == 1 && !hasTime // as a file of settings is
		if _, err := c.findIDs(r.opts); r.table != nil || !isMissing(err) && len(r.unsampled(c)) == 0 {
			return c, nil
		}
		if grew, err := text.growHead(); !grew {
			return c, err
		}
	}
}

func (c *Columns) addField(path string, list *scan.Key, listed map[string]bool) {
	if listed[path] || len(c.names) == maxJSONNames {
		return
	}
	listed[path], c.names, c.lists = true, append(c.names, path), append(c.lists, "")
	if list != nil {
		c.lists[len(c.lists)-1] = list.Path
	}
}

// jsonParser is one worker's parser of JSON that has its records on lines.
type jsonParser struct {
	*unnester
	chunkReader
}

func (p *jsonParser) parse(out *batch) error {
	text, pos := p.chunk.text, 0
	line := func() int64 { return p.chunk.lineAt(pos) }
	p.scanner.Forget()
	wellEncoded := p.stream.checkEncoding(text) == nil
	for pos < len(text) {
		size, cause := p.scanner.Scan(text[pos:])
		if cause != nil {
			size = len(firstLine(text[pos:]))
		} else if !wellEncoded {
			cause = p.stream.checkEncoding(text[pos : pos+size])
		}
		var err error
		switch record := text[pos : pos+size]; {
		case cause == nil && p.scanner.Empty, len(bytes.TrimSpace(record)) == 0:
			out.skipped++
		case cause == nil:
			err = p.addRows(out, line, record)
		case bytes.HasPrefix(record, []byte(byteOrderMark)): // from a joined file
			size = len(byteOrderMark)
			out.skipped++
		case p.stream.relined && cause == scan.ErrSyntax: // it may have swallowed the records after it
			err = &lineError{line(), cause}
		default:
			err = out.reject(line(), p.layout.fixedDay, cause, record)
		}
		if err != nil {
			return err
		}
		pos += size
	}
	return nil
}
