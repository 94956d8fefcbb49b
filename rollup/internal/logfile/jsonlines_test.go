package logfile

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func lines(records ...string) File { return piped(strings.Join(records, "\n")) }

func TestJSONValues(t *testing.T) {
	report := wantRows(t, lines(
		`{"ds":20260101,"sku_code":"s"}`,
		` { "user_id" : 9007199254740993, "sku_code":"\u676f\ud83d\ude00\"\/", "ds":"2026-01-02" }`+"\r",
		``,
		byteOrderMark+`{"ds":20260101,"sku_code":17850.0,"user_id":null,"tags":[{"user_id":1},[]],"more":{"user_id":2}}`,
		`{"ds":20260101,"sku_code":" 007 ","user_id":NaN,"sku_code":" 007 "}`,
	), Options{}, "2026-01-01|s|", `2026-01-02|杯😀"/|9007199254740993`, "2026-01-01|17850|", "2026-01-01|007|")
	if report.Format != "JSON Lines" || report.UserColumn != "user_id" {
		t.Errorf("report %+v", report)
	}
}

func TestNestedJSONFields(t *testing.T) {
	const record = `{"ts":1768308065000,"user":{"id":7},"properties":{"product_id":"p","page":{"ref":"r"},"paid":true}}`
	wantRows(t, lines(record), Options{}, "2026-01-13T12|p|7")
	wantRows(t, lines(record), Options{SkuColumn: "properties.page.ref", WhereColumn: "properties.paid", WhereValue: "true"}, "2026-01-13T12|r|7")
}

func TestANamedJSONFieldMayFirstAppearLate(t *testing.T) {
	const count = chunkSize / 20
	anonymous := strings.Repeat(`{"ds":20260101,"sku":"s"}`+"\n", count)
	want := append(slices.Repeat([]string{"2026-01-01|s|"}, count), "2026-01-01|s|a")
	wantRows(t, lines(anonymous, `{"ds":20260101,"sku":"s","who":"a"}`), Options{UserColumn: "who", Workers: 2}, want...)
	wantRefusal(t, lines(anonymous), Options{UserColumn: "who"}, `no field "who"`, "--user-col", `"sku"`)
	wantRefusal(t, lines(anonymous), Options{UserColumn: "ds", WhereColumn: "action"}, `no field "action"`, "--where")

	known := strings.Repeat(`{"ds":20260101,"sku":"s","user_id":1}`+"\n", count)
	wantRefusal(t, lines(known+`{"ds":20260101,"sku":"s","userId":2}`), Options{}, `"userId" in place of "user_id"`)
}

func TestBadJSONRecords(t *testing.T) {
	const good = `{"ds":20260101,"sku":"s","uid":"a"}`
	for record, word := range map[string]string{
		`{"ds":20260101,"sku":"s","uid":"a`:                  "whole JSON object",
		good + good:                                          "whole JSON object",
		`{"ds":20260101,"sku":"s","uid":1,"uid":2}`:          "twice",
		`{"ds":20260101,"sku":["s"],"uid":1}`:                "list or an object",
		`{"ds":20260101,"sku":"s","uid":12e17}`:              "lost its digits",
		`{"ds":20260101,"sku":"s","uid":"a\ud83d"}`:          "lost a character",
		`{"sku":"s","uid":1}`:                                "no time",
		`{"ds":20260101,"sku":"` + "\xff" + `","a":1}`:       "--encoding",
		`{"a":` + strings.Repeat("[", 100_000):               "whole JSON object",
		"{" + strings.Repeat(`"a":1,`, maxFields) + good[1:]: "whole JSON object",
	} {
		wantRefusal(t, lines(good, record), Options{}, "line 2", word)
		wantRows(t, lines(good, record, good), Options{MaxBad: 1}, "2026-01-01|s|a", "2026-01-01|s|a")
	}
	wantRows(t, lines(`"a"}`, good), Options{MaxBad: 1}, "2026-01-01|s|a")
	wantRefusal(t, lines("[", good, "]"), Options{}, "JSON array", "jq")
	wantRefusal(t, lines("{", `"sku": 1`, "}"), Options{}, "one object a line")
	wantRefusal(t, lines(`{"sku":1,"uid":2}`), Options{TimeColumn: "when"}, `no field "when"`)
}

func FuzzJSONScanner(f *testing.F) {
	for _, seed := range []string{
		`{}`, `{"a":1,"b":"x\n\u00e9\ud83d\ude00\ud83d","c":[1,{"d":null}],"e":{"f":-0.5e+3,"g":true}} `,
		`{"a":01}`, `{"a":1,}`, `{"a":"\x"}`, `{"a":"\u+123"}`, `{"a" 1}`, `{"a":tru}`, "{\"long enough !#\":\"\t\"}", `[1]`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		if bytes.Contains(line, []byte("\n")) || bytes.Contains(line, []byte("NaN")) || !utf8.Valid(line) || len(line) > 2*maxJSONDepth {
			t.Skip()
		}
		var s jsonScanner
		var want map[string]json.RawMessage
		valid := json.Unmarshal(line, &want) == nil && want != nil
		if size := s.scan(append(slices.Clip(line), '\n')); size > 0 != valid {
			t.Fatalf("size %d, valid %v", size, valid)
		}
		for key, raw := range want {
			text := string(raw)
			if raw[0] == '"' {
				must(0, json.Unmarshal(raw, &text))
			}
			if valid && !slices.ContainsFunc(s.fields, func(f jsonField) bool {
				return string(f.path) == key && (string(f.text) == text || f.kind == jsonNull && text == "null" || f.kind >= jsonArray)
			}) {
				t.Fatalf("no field %q with %q", key, text)
			}
		}
	})
}
