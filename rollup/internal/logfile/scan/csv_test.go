package scan

import (
	"bytes"
	"encoding/csv"
	"io"
	"slices"
	"strings"
	"testing"
)

func addSplitSeeds(f *testing.F) {
	for _, seed := range []string{
		"a,b,c\n1,2,3", "a,\"b,c\",d\r\n\"\",,\"\"\r\n", "\"a\"\"b\",c\n\"x\ny\",z", "a\"b,c\n\"d\"e,f", " \"a\" ,b\n\"", "a\r,b\r\r\n,\r",
		"\"\n\",\"\n\",\"\n\"\"\"\n", "\"\n" + strings.Repeat("\",\"\n", 12), strings.Repeat("wide field ", 20) + ",\"é,\xac\xa2\x8a\",x",
	} {
		f.Add([]byte(seed), uint8(3))
		f.Add([]byte(seed), uint8(2))
	}
}

func asStrings(fields [][]byte) (texts []string) {
	for _, field := range fields {
		texts = append(texts, string(field))
	}
	return texts
}

// Whatever encoding/csv accepts, both splitters read the same way, and the quick one never differs from the general one.
func FuzzSplit(f *testing.F) {
	addSplitSeeds(f)
	f.Fuzz(func(t *testing.T, text []byte, width uint8) {
		text, width = append(slices.Clip(text), '\n'), max(width%8, 1)
		general := Splitter{Delimiter: ','}
		quick := QuickSplitter{Delimiter: ',', Needed: []bool{true, false, true, true, true, true, true}, Fields: make([]Span, width)}
		quick.Reset(text)
		for pos, size := 0, 0; pos < len(text); pos += size {
			size = general.Split(text[pos:], DoubledQuotes)
			got := asStrings(general.Fields)
			reference := csv.NewReader(bytes.NewReader(text[pos:]))
			want, err := reference.Read()
			isEmptyLine := len(bytes.TrimRight(text[pos:pos+bytes.IndexByte(text[pos:], '\n')], "\r\n")) == 0
			if err == nil && !isEmptyLine && (!slices.Equal(got, want) || int64(size) != reference.InputOffset()) {
				t.Fatalf("split %q, encoding/csv %q", got, want)
			}
			if err == io.EOF && !general.IsBlank() {
				t.Fatalf("split %q from nothing", got)
			}
			next := quick.Split(pos)
			if next == 0 {
				continue
			}
			if next != pos+size || len(got) != int(width) || err != nil && !isEmptyLine {
				t.Fatalf("the quick way took %q, which has fields %q and error %v", text[pos:next], got, err)
			}
			for i, field := range quick.Fields {
				if quick.Needed[i] && string(field.Of(text)) != got[i] {
					t.Fatalf("the quick way read %q for %q", field.Of(text), got[i])
				}
			}
		}
	})
}

func FuzzRecordsEnd(f *testing.F) {
	addSplitSeeds(f)
	f.Fuzz(func(t *testing.T, text []byte, pick uint8) {
		delimiter := "\t ,,"[pick%4]
		if got, want := RecordsEnd(text, delimiter), forwardRecordsEnd(text[:LinesEnd(text)], delimiter); got != want {
			t.Fatalf("backwards %d, forwards %d", got, want)
		}
	})
}

func FuzzMarks(f *testing.F) {
	addSplitSeeds(f)
	f.Fuzz(func(t *testing.T, text []byte, pick uint8) {
		const delimiters = "\x01\t,;|"
		delimiter := delimiters[int(pick)%len(delimiters)]
		native, portable := marks(nil).of(text, delimiter), make(marks, len(text)/8)
		markWords(portable, text, delimiter)
		for i, c := range text {
			want := c == delimiter || c == '"' || c == '\n'
			if native[i/8]>>(i%8)&1 == 1 != want || i/8 < len(portable) && portable[i/8] != native[i/8] {
				t.Fatalf("byte %d is marked wrongly", i)
			}
		}
	})
}
