package rollup

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"testing"
)

// The store was written by the program, and is never remade. Sku mug has user "all" and one user of the day on
// each day. There is a day marked empty, a late file with a bad row, a retracted bot, a replaced day, and a prune.
func TestFormat1StillOpens(t *testing.T) {
	f, ctx := newFixture(t, 1), t.Context()
	file, err := os.Open("testdata/format1.gz")
	f.must(err)
	defer func() { _ = file.Close() }()
	unzipped, err := gzip.NewReader(file)
	f.must(err)
	content, err := io.ReadAll(unzipped)
	f.must(err)
	f.open(f.write("format1.db", string(content)))
	f.wantWhole()

	status := f.status()
	s := status.Settings
	f.want("settings", []any{s.Window, s.Zone, s.Closed, s.Input.UserColumn, s.Input.Nulls}, "[3 Asia/Shanghai sun user_id [NULL -]]")
	f.want("raw", f.states(Raw), "[pruned pruned pruned pruned pruned pruned empty ok ok ok ok]")
	f.want("1d", f.states(Daily), "[pruned pruned pruned ok ok ok none ok ok ok ok]")
	f.want("nd", f.states(Rolling), "[pruned ok ok ok ok ok ok ok ok ok ok]")
	f.want("notes", []any{status.Healthy, status.Days[6].Note, status.Days[8].Note, status.Days[8].Warnings[0].Accepted}, "[true stocktaking footer true]")
	for _, from := range []Layer{"", Raw, Daily, Rolling} {
		ranking := f.top(TopQuery{From: from})
		f.want(fmt.Sprint("from ", from), convert(ranking.Rows, func(r RankedSku) string { return fmt.Sprint(r.Sku, " ", r.UV) }), "[mug 4 lamp 1 杯子 1]")
		f.want("trust", ranking.Trust, "exact")
	}
	history, err := f.Sku(ctx, SkuQuery{Sku: "mug"})
	f.must(err)
	f.want("history", convert(history.Days[1:], func(d SkuDay) int64 { return *d.UV }), "[3 4 4 4 4 3 3 4 5 4]")
	sightings, err := f.Sightings(ctx, Scope{}, "mug", "late")
	f.must(err)
	f.want("the late user", sightings, "[{2026-01-09 1 [13] [11]}]")
	deliveries, err := f.Deliveries(ctx)
	f.must(err)
	f.want("deliveries", convert(deliveries[9:], func(d Delivery) DeliveryState { return d.State }), "[retracted active retracted active]")
	bad, err := f.BadRows(ctx, 11)
	f.must(err)
	f.want("the bad row", bad[0].Text, "soon,mug,x,view")
	runs, err := f.Runs(ctx, 0)
	f.must(err)
	f.want("the repair", []any{len(runs), runs[6].Steps[0], runs[6].Changes}, "[10 {rollup 2026-01-09 6 5} [{mug 2026-01-11 4 5}]]")

	// It can be built on: the same names get the same ids, and the same content is still a duplicate.
	resent := f.write("bots.csv", "event_time,sku_code,user_id,action\n2026-01-10 03:00,mug,bot,view\n")
	result := f.run(resent, f.write("12.csv", "ds,sku_code,user_id\n20260112,mug,all\n20260112,mug,new\n"))
	f.want("the next run", []any{outcomes(result), stepNames(result.Steps), f.top(TopQuery{}).Rows[0].UV}, "[[duplicate stored] [rollup 12 merge 12] 3]")

	f.Pipeline = f.store.Pipeline("cluster")
	f.want("the warehouse's view", []any{f.status().Settings.Warehouse.RawTable, f.rawRows(), f.top(TopQuery{}).Rows[0].UV}, "[dwd_log_vst_di [2 1] 2]")
	f.Pipeline = f.store.Pipeline("buyers")
	stale := f.top(TopQuery{})
	f.want("a stale pipeline", []any{stale.Window, stale.Trust, stale.Rows[0].UV}, "[all stale 1]")
	f.run()
	f.want("once repaired", f.top(TopQuery{}).Rows[0].UV, "2")
}
