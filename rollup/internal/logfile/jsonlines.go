package logfile

import (
	"bytes"
	"fmt"
	"slices"
	"sync/atomic"
	"unicode/utf8"

	"rolltop/rollup/civil"
)

const maxJSONNames = 2000

// jsonKey is a field that is read.
type jsonKey struct {
	column  int
	path    string
	flag    string  // set if the field was named, yet is not among the first records'
	meaning meaning // set if the field is an id that was found by its usual name
	seen    atomic.Bool
}

// isJSONLines looks past the first line too, which may be a comment or the end of a cut record.
func isJSONLines(head []byte) bool {
	if opensWith(bytes.TrimSpace(head), '{', `"}`) {
		return true
	}
	second := head[len(firstLine(head)):]
	return opensWith(second, '{', `"`) && new(jsonScanner).scan(second) > 0
}

func (r *reading) readJSONLines(text *textStream) error {
	r.report.Format = "JSON Lines"
	names, err := sampleJSONNames(text)
	if err != nil {
		return err
	}
	// A field that a flag names may first appear anywhere, so it is missing only if the whole file lacks it.
	sampled, unsampled := columns{names: slices.Clone(names)}, map[string]string{}
	for _, given := range r.opts.givenColumns() {
		if given.name != "" && !slices.ContainsFunc(names, func(name string) bool { return foldName(name) == foldName(given.name) }) {
			names, unsampled[given.name] = append(names, given.name), given.flag
		}
	}
	if err := r.chooseLayout(columns{names: names}); err != nil {
		return err
	}
	var keys []*jsonKey
	for _, column := range r.layout.used() {
		key := &jsonKey{column: column, path: names[column], flag: unsampled[names[column]]}
		if column == r.layout.sku && r.opts.SkuColumn == "" || column == r.layout.user && r.opts.UserColumn == "" {
			key.meaning = meaningOf(key.path)
		}
		keys = append(keys, key)
	}
	if err := r.parseAll(func() parser { return newJSONParser(r, text, keys) }); err != nil && !r.faults.tooMany() {
		return err
	}
	for _, key := range keys {
		if key.flag != "" && !key.seen.Load() && key.column != r.layout.hour && (key.column == r.layout.day || !r.faults.tooMany()) {
			return fmt.Errorf("no field %q for %s among %s", key.path, key.flag, sampled)
		}
	}
	return r.faults.verdict()
}

// sampleJSONNames lists the fields of the records at the start of the text, as writers leave out null ones.
func sampleJSONNames(text *textStream) (names []string, err error) {
	var s jsonScanner
	var previous []jsonField
	listed, records := map[string]bool{}, 0
	for line := range bytes.Lines(text.head()) {
		if s.scan(line) == 0 {
			continue
		}
		records++
		for i, f := range s.fields {
			if i < len(previous) && previous[i].kind == f.kind && bytes.Equal(previous[i].path, f.path) {
				continue
			}
			if f.kind != jsonObject && !listed[string(f.path)] && len(names) < maxJSONNames {
				listed[string(f.path)], names = true, append(names, string(f.path))
			}
		}
		previous, s.fields = s.fields, previous
	}
	if records == 0 {
		return nil, &lineError{1, errNotJSON}
	}
	return names, nil
}

// jsonParser is one worker's parser of JSON Lines.
type jsonParser struct {
	*reading
	stream *textStream
	keys   []*jsonKey

	chunk   chunk
	scanner jsonScanner
	found   []*jsonField // the record's field for each key

	sku, user, day, hour, where int // indexes in keys, or absent
	meanings                    map[string]meaning
}

func newJSONParser(r *reading, text *textStream, keys []*jsonKey) *jsonParser {
	keyOf := func(column int) int {
		return slices.IndexFunc(keys, func(key *jsonKey) bool { return key.column == column })
	}
	l := r.layout
	return &jsonParser{
		reading: r, stream: text, keys: keys, found: make([]*jsonField, len(keys)), meanings: map[string]meaning{},
		sku: keyOf(l.sku), user: keyOf(l.user), day: keyOf(l.day), hour: keyOf(l.hour), where: keyOf(l.where),
	}
}

func (p *jsonParser) take() (bool, error) {
	err := p.stream.next(&p.chunk)
	return p.chunk.last, err
}

func (p *jsonParser) release() { p.chunk.release() }

func (p *jsonParser) parse(out *batch) error {
	text := p.chunk.text
	p.scanner.made = p.scanner.made[:0]
	wellEncoded := p.stream.checkEncoding(text) == nil
	for pos, size := 0, 0; pos < len(text); pos += size {
		day, cause := p.layout.fixedDay, errNotJSON
		if size = p.scanner.scan(text[pos:]); size > 0 {
			cause = nil
		} else if size = len(firstLine(text[pos:])); bytes.HasPrefix(text[pos:], []byte(byteOrderMark)) {
			size = len(byteOrderMark) // from a joined file
			continue
		} else if len(bytes.TrimSpace(text[pos:pos+size])) == 0 {
			continue
		}
		if cause == nil && !wellEncoded {
			cause = p.stream.checkEncoding(text[pos : pos+size])
		}
		if cause == nil && len(p.scanner.fields) > 0 {
			day, cause = p.addRecord(out)
		}
		if cause != nil {
			if err := out.reject(p.chunk.lineAt(pos), day, cause, text[pos:pos+size]); err != nil {
				return err
			}
		}
		if err := out.flushIfFull(); err != nil {
			return err
		}
	}
	return nil
}

func (p *jsonParser) addRecord(out *batch) (civil.Day, error) {
	var fault error
	for k := range p.keys {
		if err := p.find(k); err != nil && k != p.hour {
			fault = err
		}
	}
	var c cells // filled in place: copying a literal stalls the processor
	c.sku, c.user, c.day, c.hour, c.where = p.text(p.sku), p.text(p.user), p.text(p.day), p.text(p.hour), p.text(p.where)
	if fault == nil {
		fault = p.checkID(p.sku)
	}
	if fault == nil {
		fault = p.checkID(p.user)
	}
	if fault != nil {
		return out.dayOf(c.day), fault
	}
	return out.add(&c)
}

// find looks for a key among the record's fields.
func (p *jsonParser) find(k int) error {
	key, fields := p.keys[k], p.scanner.fields
	var found *jsonField
	for i := range fields {
		if f := &fields[i]; string(f.path) == key.path {
			if found != nil && (found.kind != f.kind || !bytes.Equal(found.text, f.text)) {
				return fmt.Errorf("the field %q appears twice, with different values", key.path)
			}
			found = f
		}
	}
	if p.found[k] = found; found == nil {
		return p.checkRenamed(key)
	}
	if key.flag != "" && !key.seen.Load() {
		key.seen.Store(true)
	}
	if found.kind >= jsonArray {
		return fmt.Errorf("the field %q holds a list or an object, not one value", key.path)
	}
	return nil
}

// checkRenamed keeps records that spell a key another way, such as userId for user_id, from passing for null.
func (p *jsonParser) checkRenamed(key *jsonKey) error {
	if key.meaning.role == 0 {
		return nil
	}
	for _, f := range p.scanner.fields {
		m, known := p.meanings[string(f.path)]
		if !known {
			if m = meaningOf(string(f.path)); len(p.meanings) < maxJSONNames {
				p.meanings[string(f.path)] = m
			}
		}
		if m.role == key.meaning.role && m.rank <= key.meaning.rank && len(f.text) > 0 {
			return fmt.Errorf("the record has %s in place of %q: say which is meant with --sku-col or --user-col", shown(f.path), key.path)
		}
	}
	return nil
}

func (p *jsonParser) text(k int) []byte {
	if k == absent || p.found[k] == nil {
		return nil
	}
	return p.found[k].text
}

func (p *jsonParser) checkID(k int) error {
	switch f := p.found[k]; {
	case f == nil:
	case f.kind == jsonNumber && !allDigits(f.text) && bytes.ContainsAny(f.text, "eE"):
		return fmt.Errorf("the field %q: %w", p.keys[k].path, lostDigits(f.text))
	case p.scanner.lostCharacter && bytes.Contains(f.text, []byte(string(utf8.RuneError))):
		return fmt.Errorf("the field %q has lost a character: %s", p.keys[k].path, shown(f.text))
	}
	return nil
}
