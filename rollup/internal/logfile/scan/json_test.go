package scan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

func wantAll(string) Want { return Want{Tag: 1} }

// The scanner accepts what encoding/json does, and finds the same values.
func FuzzScanner(f *testing.F) {
	for _, seed := range []string{
		`{}`, `{"a":1,"b":"x\n\u00e9\ud83d\ude00\ud83d","c":[1,{"d":null}],"e":{"f":-0.5e+3,"g":true}} `,
		`{"a":01}`, `{"a":1,}`, `{"a":"\x"}`, `{"a":"\u+123"}`, `{"a" 1}`, `{"a":tru}`, "{\"long enough !#\":\"\t\"}", `[1]`, `{"a":[1,]}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		if bytes.ContainsAny(line, "\nNI") || !utf8.Valid(line) || len(line) > 2*maxDepth {
			t.Skip()
		}
		s := JSON{Want: wantAll}
		var want map[string]json.RawMessage
		valid := json.Unmarshal(line, &want) == nil && want != nil
		if size, err := s.Scan(append(slices.Clip(line), '\n')); size > len(line) != valid {
			t.Fatalf("size %d, %v; valid %v", size, err, valid)
		}
		for key, raw := range want {
			text := string(raw)
			if raw[0] == '"' && json.Unmarshal(raw, &text) != nil {
				t.Fatal(text)
			}
			if valid && !slices.ContainsFunc(s.Fields, func(f Field) bool {
				return f.Key.Path == key && (string(f.Text) == text || f.Kind == Null && text == "null" || raw[0] == '[' || f.Kind == Object)
			}) {
				t.Fatalf("no field %q with %q", key, text)
			}
		}
	})
}

// An array's elements come out one on each line, however the reads cut them.
func FuzzLines(f *testing.F) {
	f.Add([]byte("[ {\"a\":\n\"]\\\"\\\\\"},\n[1,[]], 12,\"x\",null]"))
	f.Fuzz(func(t *testing.T, array []byte) {
		var want []json.RawMessage
		if json.Unmarshal(array, &want) != nil || want == nil {
			t.Skip()
		}
		var joined []byte
		for _, element := range want {
			joined = append(append(joined, bytes.ReplaceAll(element, []byte("\n"), []byte("\r"))...), '\n')
		}
		for _, from := range []io.Reader{bytes.NewReader(array), iotest.OneByteReader(bytes.NewReader(array))} {
			if got, err := io.ReadAll(NewJSONLines(from)); err != nil || !bytes.Equal(got, joined) {
				t.Fatalf("got %q, %v; want %q", got, err, joined)
			}
		}
	})
}

func TestKeysAreLimited(t *testing.T) {
	record := []byte("{")
	for i := range 70_000 {
		record = fmt.Appendf(record, `"%d":1,`, i)
	}
	s := JSON{Want: wantAll}
	if _, err := s.Scan(append(record, "\"a\":1}\n"...)); err != errManyKeys {
		t.Errorf("got %v", err)
	}
}
