package logfile

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"rolltop/rollup/internal/logfile/scan"
	"rolltop/rollup/internal/source"
	"rolltop/rollup/model"
)

func lines(records ...string) source.File { return piped(strings.Join(records, "\n")) }

func TestJSONValues(t *testing.T) {
	report := wantRows(t, lines(
		`{"ds":20260101,"sku_code":"s"}`,
		` { "user_id" : 9007199254740993, "sku_code":"\u676f\ud83d\ude00\"\/", "ds":"2026-01-02" }`+"\r",
		``,
		byteOrderMark+`{"ds":20260101,"sku_code":17850.0,"user_id":null,"tags":[{"user_id":1},[]],"more":{"user_id":2}}`,
		`{"ds":20260101,"sku_code":" 007 ","user_id":NaN,"sku_code":" 007 "}`,
	), Options{}, "2026-01-01|s|", `2026-01-02|杯😀"/|9007199254740993`, "2026-01-01|17850|", "2026-01-01|007|")
	if report.Format != "JSON Lines" || report.Reading.User != "user_id" {
		t.Errorf("report %+v", report)
	}
}

func TestNestedJSONFields(t *testing.T) {
	const record = `{"ts":1768308065000,"user":{"id":7},"properties":{"product_id":"p","page":{"ref":"r"},"paid":true}}`
	wantRows(t, lines(record), Options{}, "2026-01-13T12|p|7")
	wantRows(t, lines(record), Options{Input: model.Input{SkuColumn: "properties.page.ref"}, Where: where("properties.paid", "true")}, "2026-01-13T12|r|7")
}

func TestANamedJSONFieldMayFirstAppearLate(t *testing.T) {
	const count = chunkSize / 20
	anonymous := strings.Repeat(`{"ds":20260101,"sku":"s"}`+"\n", count)
	want := append(slices.Repeat([]string{"2026-01-01|s|"}, count), "2026-01-01|s|a")
	wantRows(t, lines(anonymous, `{"ds":20260101,"sku":"s","who":"a"}`), Options{Input: model.Input{UserColumn: "who"}, Workers: 2}, want...)
	wantRefusal(t, lines(anonymous), Options{Input: model.Input{UserColumn: "who"}}, `no field "who"`, "--user-col", `"sku"`)
	wantRefusal(t, lines(anonymous), Options{Input: model.Input{UserColumn: "ds"}, Where: where("action", "")}, `no field "action"`, "--where")

	known := strings.Repeat(`{"ds":20260101,"sku":"s","user_id":1}`+"\n", count)
	wantRival(t, lines(known+`{"ds":20260101,"sku":"s","userId":2}`), model.Rival{Setting: "user-col", Chosen: "user_id", Other: "userId"})
}

func TestAColumnThatMayHoldOtherSkusIsARival(t *testing.T) {
	type offer struct {
		Sku string `parquet:"sku" json:"sku"`
	}
	type view struct {
		Day         string  `parquet:"ds" json:"ds"`
		User        string  `parquet:"user_id" json:"user_id"`
		Sku         *string `parquet:"sku" json:"sku"`
		Recommended []offer `parquet:"recommended,list" json:"recommended"`
	}
	views := []view{{"20260101", "a", new("mug"), []offer{{"cup"}}}, {"20260101", "b", nil, []offer{{"tea"}}}}
	for _, content := range []string{string(must(json.Marshal(views))), asParquet(views)} {
		wantRows(t, piped(content), Options{}, "2026-01-01|mug|a", "2026-01-01||b")
		wantRival(t, piped(content), model.Rival{Setting: "sku-col", Chosen: "sku", Other: "recommended.sku"})
	}
	wantRival(t, lines("ds,sku,user_id,sku.1", "20260101,mug,a,mug", "20260101,,b,tea"),
		model.Rival{Setting: "sku-col", Chosen: "sku", Other: "sku.1"})
}

// wantRival expects one row of the first day to be in dispute.
func wantRival(t *testing.T, file source.File, rival model.Rival) {
	t.Helper()
	_, report, err := readRows(file, Options{Workers: 2})
	if got := report.Disputes[january(1)]; err != nil || !slices.Equal(got, []model.Dispute{{Rival: rival, Rows: 1}}) {
		t.Errorf("disputes %v, %v; want %v", got, err, rival)
	}
}

func TestALateKeyFillsAnEmptyRole(t *testing.T) {
	const start = "uuid,event,timestamp,distinct_id,properties\n"
	quiet := strings.Repeat(`1,view,2026-01-01,a,"{""product"":{}}"`+"\n", chunkSize/20)
	rows, report, err := readRows(piped(start+quiet+`2,view,2026-01-01,b,"{""sku"":""s""}"`), Options{})
	if err != nil || rows[len(rows)-1] != "2026-01-01|s|b" || report.Reading.Sku != "properties.sku" {
		t.Errorf("the sku is from %q: %v", report.Reading.Sku, err)
	}
}

func TestBadJSONRecords(t *testing.T) {
	const good = `{"ds":20260101,"sku":"s","uid":"a"}`
	for record, word := range map[string]string{
		`{"ds":20260101,"sku":"s","uid":"a`:            "whole JSON object",
		`{"ds":20260101,"sku":"s","uid":1,"uid":2}`:    "twice",
		`{"ds":20260101,"sku":{"a":"s"},"uid":1}`:      "holds an object",
		`{"ds":20260101,"sku":"s","uid":[1,2]}`:        "a list that the sku is not in",
		`{"ds":20260101,"sku":"s","uid":12e17}`:        "lost its digits",
		`{"ds":20260101,"sku":"s","uid":"a\ud83d"}`:    "lost a character",
		`{"sku":"s","uid":1}`:                          "no time",
		`{"ds":20260101,"sku":"` + "\xff" + `","a":1}`: "--encoding",
		`{"a":` + strings.Repeat("[", 100_000):         "limit of 200 levels",
	} {
		wantRefusal(t, lines(good, record), Options{}, "line 2", word)
		wantRows(t, lines(good, record, good), Options{MaxBad: 1}, "2026-01-01|s|a", "2026-01-01|s|a")
	}
	wantRows(t, lines(`"a"}`, good), Options{MaxBad: 1}, "2026-01-01|s|a")
	wantRefusal(t, lines(`{"sku":1,"uid":2}`), Options{Input: model.Input{TimeColumn: "when"}}, `no field "when"`)
}

func TestJSONInAnyLayout(t *testing.T) {
	const a, b = `{"ds":20260101,"sku":"}{\"","uid":"a","price":NaN}`, `{"ds":20260101,"sku":"],[","uid":"b","n":[-Infinity]}`
	want := []string{`2026-01-01|}{"|a`, "2026-01-01|],[|b"}
	pretty := strings.NewReplacer(`{"ds"`, "{\r\n  \"ds\"", `,"`, ",\r\n  \"")
	for _, content := range []string{
		a + b, a + " " + b + "\n", "[" + a + "," + b + "]", byteOrderMark + "[\n" + a + ",\n" + b + "\n]\n", "[" + a + "]\n[" + b + "]\n",
		pretty.Replace("[" + a + "," + b + "]"), pretty.Replace(a + "\n" + b), gzipped(a + b),
	} {
		wantRows(t, piped(content), Options{}, want...)
	}
	wantRows(t, lines(a, b+a), Options{}, want[0], want[1], want[0])

	const count = 3 * chunkSize / len(a+b)
	for _, content := range []string{strings.Repeat(a+b, count), "[" + strings.Repeat(a+","+b+",", count-1) + a + "," + b + "]"} {
		wantRows(t, piped(content), Options{Workers: 2}, slices.Repeat(want, count)...)
	}

	wantRefusal(t, piped("// an export\n[\n  "+a+"\n]"), Options{}, "JSON with other text")
	wantRefusal(t, piped("["+a+","+b), Options{}, "array is not closed")
	wantRefusal(t, piped("["+a+`,{"ds":"soon","sku":1,"uid":1}]`), Options{}, "record 2", "soon")
	wantRefusal(t, piped(a+b+a[:15]+b+b), Options{MaxBad: 9}, "record 3", "whole JSON object")
	wantRefusal(t, followedBy(`{"data":[`, endless(a+",")), Options{}, "16 MiB", "jq")
}

func TestAListGivesARowForEachElement(t *testing.T) {
	for name, c := range map[string]struct {
		records []string
		opts    Options
		want    string
	}{
		"GA4": {[]string{
			`{"event_date":"20260113","user_pseudo_id":"a","event_params":[{"key":"k","value":{"user_id":1}}],"items":[{"item_id":"mug"},{"price":1},{"item_id":"lamp"}]}`,
			`{"event_date":"20260113","items":[],"user_pseudo_id":"b"}`,
		}, Options{Input: model.Input{UserColumn: "user_pseudo_id"}}, "2026-01-13|mug|a 2026-01-13||a 2026-01-13|lamp|a 2026-01-13||b"},
		"Segment": {[]string{
			`{"ds":20260113,"userId":"a","properties":{"products":[{"product_id":"mug"},{"product_id":"lamp"}]}}`,
			`{"ds":20260113,"userId":"b","properties":{"product_id":"pen","products":[{"product_id":"related"}]}}`,
		}, Options{}, "2026-01-13|mug|a 2026-01-13|lamp|a 2026-01-13|pen|b"},
		"OTTO": {[]string{
			`{"session":1,"events":[{"aid":7,"ts":1768308065000,"type":"clicks"},{"aid":8,"ts":1768308065000,"type":"carts"},{"type":"clicks","ts":1768394465000,"aid":9}]}`,
			`{"session":2,"events":[]}`,
		}, Options{Input: model.Input{SkuColumn: "events.aid", UserColumn: "session"}, Where: where("events.type", "clicks")}, "2026-01-13T12|7|1 2026-01-14T12|9|1"},
		"lists in lists": {[]string{
			`{"ds":20260113,"batch":[{"items":[{"sku":1},{"sku":2}],"uid":"a"},{"uid":"b","items":[{"sku":3}]}]}`,
		}, Options{}, "2026-01-13|1|a 2026-01-13|2|a 2026-01-13|3|b"},
		"bare ids": {[]string{`{"ds":20260113,"uid":"a","sku":["x","y"]}`, `{"ds":20260113,"uid":"b","sku":"z"}`},
			Options{}, "2026-01-13|x|a 2026-01-13|y|a 2026-01-13|z|b"},
		"two names": {[]string{`{"ds":20260113,"uid":"a","sku":"x"}`, `{"ds":20260113,"uid":"b","cart":[{"id":"y"}]}`},
			Options{Input: model.Input{SkuColumn: "sku,cart.id"}}, "2026-01-13|x|a 2026-01-13|y|b"},
		"only empty lists": {[]string{`{"ds":20260113,"uid":"a","cart":[]}`}, Options{Input: model.Input{SkuColumn: "cart.id"}}, "2026-01-13||a"},
	} {
		t.Run(name, func(t *testing.T) { wantRows(t, lines(c.records...), c.opts, strings.Fields(c.want)...) })
	}
}

func TestListsThatFirstAppearLate(t *testing.T) {
	const count, order = chunkSize / 30, `{"ds":20260101,"uid":"b","items":[{"sku":"x"},{"sku":"y"}]}`
	for early, row := range map[string]string{`{"ds":20260101,"uid":"a","items":[]}`: "2026-01-01||a", `{"ds":20260101,"uid":"a","sku":"s"}`: "2026-01-01|s|a"} {
		want := append(slices.Repeat([]string{row}, count), "2026-01-01|x|b", "2026-01-01|y|b")
		wantRows(t, lines(strings.Repeat(early+"\n", count), order), Options{}, want...)
	}
}

func TestASkuOutsideItsUsualListCounts(t *testing.T) {
	file := lines(`{"ds":20260101,"uid":"a","items":[{"sku":"x"}]}`, `{"ds":20260101,"uid":"b","sku":"y"}`)
	wantRows(t, file, Options{Settled: model.Reading{Sku: "items.sku"}}, "2026-01-01|x|a", "2026-01-01|y|b")
}

func TestAProducersIDIsFoundInItsWrapper(t *testing.T) {
	const start = `{"type":"track","messageId":"1","timestamp":"2026-01-01","properties":{"sku":"s"},"userId":`
	wantRows(t, lines(start+`null}`, start+`{"$oid":"a"}}`), Options{}, "2026-01-01|s|", "2026-01-01|s|a")
}

func TestDoubtfulListsAreRefused(t *testing.T) {
	const one = `{"ds":20260101,"uid":"a","sku":"s"}`
	wantRefusal(t, lines(`{"ds":20260101,"uid":"a","cart":[{"sku":1}],"ads":[{"sku":2}]}`), Options{}, `"cart.sku" and "ads.sku"`, "--sku-col")
	wantRival(t, lines(one, `{"ds":20260101,"uid":"a","cart":[{"item_id":1},{}]}`), model.Rival{Setting: "sku-col", Chosen: "sku", Other: "cart.item_id"})
	wantRefusal(t, lines(`{"ds":20260101,"uid":"a","cart":[{"sku":1}],"tags":["a"]}`), Options{Where: where("tags", "a")}, "a list that the sku is not in")

	withList := func(length int) source.File {
		return lines(`{"ds":20260101,"uid":"a","sku":[1` + strings.Repeat(",1", length-1) + `],"unused":[1` + strings.Repeat(",1", 2*length) + "]}")
	}
	wantRows(t, withList(scan.MaxElements), Options{}, slices.Repeat([]string{"2026-01-01|1|a"}, scan.MaxElements)...)
	wantRefusal(t, withList(scan.MaxElements+1), Options{MaxBad: 9}, "limit of 100,000")
}

func TestAPathReachesIntoJSONInAString(t *testing.T) {
	type event struct {
		Time  time.Time `parquet:"ts,timestamp(millisecond)" json:"ts"`
		User  int64     `parquet:"uid" json:"uid"`
		Props string    `parquet:"props" json:"props"`
	}
	at := time.Date(2026, 1, 13, 20, 0, 0, 0, time.UTC)
	events := []event{{at, 1, `{"cart":[{"id":"x"},{"id":"y"}],"paid":true}`}, {at, 2, `{"cart":{"id":"z"},"paid":false}`}, {at, 3, `{"paid":true}`}}
	csv := "ts,uid,props\n"
	for _, e := range events {
		csv += fmt.Sprintf("%s,%d,\"%s\"\n", e.Time.Format(time.RFC3339), e.User, strings.ReplaceAll(e.Props, `"`, `""`))
	}
	opts := Options{Input: model.Input{SkuColumn: "props.cart.id"}, Where: where("props.paid", "true"), Zone: must(time.LoadLocation("Asia/Shanghai"))}
	for _, content := range []string{csv, string(must(json.Marshal(events))), asParquet(events)} {
		report := wantRows(t, piped(content), opts, "2026-01-14T04|x|1", "2026-01-14T04|y|1", "2026-01-14T04||3")
		if report.Reading.Sku != opts.SkuColumn {
			t.Errorf("the sku is from %q", report.Reading.Sku)
		}
		wantRefusal(t, piped(content), Options{Input: model.Input{SkuColumn: "props.typo"}}, `no field "props.typo"`)
	}
	wantRefusal(t, piped(csv+"2026-01-13,4,{cut\n"), opts, "line 5", "not valid JSON")
}
