package rollup

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/store"
	"rolltop/rollup/model"
)

var makeFormat3 = flag.Bool("make-format3", false, "write "+format3Store+"; testdata/make-format3 gives this flag")

func TestMakeFormat3(t *testing.T) {
	if !*makeFormat3 {
		t.Skip("testdata/make-format3 runs this")
	}
	host, err := os.Hostname()
	f := released(t, format2Store)
	f.must(err)
	f.want("the host that testdata/make-format3 sets", host, "shop")
	f.folder, f.clock = "/srv/shop", format2Morning(format2Days+1)
	makePeople(f)
	makeHeld(f)
	makeRare(f)
	for _, name := range []string{"cluster", "watched"} {
		f.editCatalog(name, func(c *catalog.Catalog) {
			w := c.Settings.Warehouse
			w.URL, w.Plaintext, w.TableFormat = "trino://etl@warehouse.invalid:8080/lake/shop", true, "iceberg"
			c.ColumnTypes, c.Stamps = map[string]string{"sku": "varchar"}, map[string]string{"visits": "7"}
			if record := c.Days[day(14)]; record.DailySight != nil {
				record.Observed.Unfinished, record.DailySight.Unfinished = true, true
			}
		})
	}
	f.want("the fields that it has no value in", f.unusedFields(), "[]")
	_, err = f.store.Compact(t.Context())
	f.must(err)
	content, err := os.ReadFile(f.store.Path())
	f.must(err)
	f.must(os.WriteFile(format3Store, []byte(gzipped(string(content))), 0o600))
}

// makePeople has sign-ins, a dimension, a held file, a doubt, and an excluded person.
func makePeople(f *fixture) {
	f.Pipeline = f.store.Pipeline("people")
	f.set(model.Flags{"window": {"5"}})
	for n := 1; n <= format3Days; n++ {
		f.write(fmt.Sprintf("people/%s.csv", day(n)), format3File(n))
	}
	f.run(f.in("people"))
	broken := format3Log([]touch{{day(11), "mug", "", "held", "web"}}) + "short\n"
	f.refusedRun(model.Job{Paths: []string{f.write("broken.csv", broken)}}, "too few")
	f.do(model.Ack{Days: daysFrom(11, 11), Note: "being mended"})
	f.do(model.Doubt{Days: daysFrom(12, 12), Note: "the app is silent"})
}

// makeHeld has each kind of held file, a reading that was changed, and streams that break their habits.
func makeHeld(f *fixture) {
	f.Pipeline = f.store.Pipeline("held")
	for n := 1; n <= 5; n++ {
		events := crowd(n, "u", 480)
		if n == 4 {
			events = slices.Delete(events, 100, 160)
		}
		if f.timed(fmt.Sprintf("held/ds=2026010%d/part-0.csv", n), events); n < 5 {
			f.write(fmt.Sprintf("held/ds=2026010%d/_SUCCESS", n), "")
		}
	}
	f.timed("held/grows.csv", crowd(6, "u", 480)[:400])
	f.timed("held/changes.csv", crowd(7, "u", 480))
	f.timed("held/flood.csv", crowd(8, "u", 480), onSku("lamp", crowd(8, "rotating", 90)))
	f.timed("held/today.csv", crowd(15, "u", 480)[:40])
	f.run(f.in("held"))
	f.do(model.Job{
		Op: model.OpRun, MaxBad: new(1), Input: model.Flags{"time-col": {"at"}, "time-format": {"%d.%m.%Y"}, "anon-col": {""}},
		Paths: []string{f.write("own.csv", "at,sku,user\n09.01.2026,s,a\n09.01.2026,s\n")},
	})
	f.write("held/grows.csv", eventHeader+csvOf(crowd(6, "u", 480))+"short\n")
	f.write("held/flood.csv", eventHeader+csvOf(crowd(8, "u", 480)[:99])+"2026-01-0")
	for _, users := range []int{20, 21} {
		f.timed("held/changes.csv", crowd(7, "v", 1), crowd(7, fmt.Sprint("w", users), users))
		f.refusedRun(model.Job{Paths: []string{f.in("held")}}, "--replace")
	}

	f.Pipeline = f.store.Pipeline("exports")
	f.run(f.timed("exports/1.csv", crowd(1, "u", 40)), f.timed("exports/2.csv", crowd(1, "u", 40), crowd(2, "u", 40)))

	f.Pipeline = f.store.Pipeline("reread")
	f.set(model.Flags{"window": {"1"}, "time-col": {"at"}, "time-format": {"%Y-%m-%d"}, "anon-col": {"cookie"}})
	log := "at,sku,user_id,cookie,shop\n"
	for n := 1; n <= 9; n++ {
		log += fmt.Sprintf("%s,s,a,c,web\n%[1]s,s,b,d,test\n", day(n))
	}
	f.run(f.write("kept.csv", log))
	f.must(os.Remove(f.run(f.write("gone.csv", "at,sku,user_id,cookie,shop\n2026-01-09,s,e,f,web\n")).Files[0].Path))
	f.do(model.Prune{Keep: model.Retention{Raw: 4}})
	f.do(model.Config{Flags: model.Flags{"where": {"shop=web"}}, Confirmed: true})
	f.run()

	f.Pipeline = f.store.Pipeline("tracker")
	f.run(f.write("ga4.json", `{"event_date":"20260114","event_name":"view_item","user_pseudo_id":"p","items":[{"item_id":"mug"}]}`+"\n"))
}

// makeRare has what only damage, a failure or a kill leaves behind.
func makeRare(f *fixture) {
	f.Pipeline = f.store.Pipeline("rare")
	f.run(f.logNamed("rare.csv", visitors{13: "a", 14: "b"}))
	f.editCatalog("rare", func(c *catalog.Catalog) {
		c.Edit().Drop(catalog.Slot{Role: catalog.RawChunk, Day: day(13), Delivery: 1}, "damaged")
		c.Edit().Fail(model.Partition{Day: day(14)}, "the disk is full")
		c.Edit().Fail(model.Partition{Day: day(14), Rolling: true}, "the disk is full")
		c.Edit().AddRuling(catalog.Ruling{Kind: catalog.Erased}, nil)
		c.Edit().AddRuling(catalog.Ruling{Kind: catalog.Erased}, []model.Day{day(13)})
		c.Days[day(14)].Daily.SpikesUnknown = true
	})
}

func (f *fixture) editCatalog(pipeline string, edit func(*catalog.Catalog)) {
	_, err := f.store.perform(f.t.Context(), task{
		Intent: store.Intent{Op: model.OpConfig, Pipeline: pipeline, Command: "rolltop config"},
		work: func(_ context.Context, _ *store.Tx, p *store.Pipeline) error {
			edit(p.Catalog())
			p.Edit()
			return nil
		},
	})
	f.must(err)
}
