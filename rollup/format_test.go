package rollup

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

// released opens a copy of a store that a release wrote.
func released(t *testing.T, path string) *fixture {
	f := newFixture(t, 1)
	file, err := os.Open(path)
	f.must(err)
	defer func() { _ = file.Close() }()
	unzipped, err := gzip.NewReader(file)
	f.must(err)
	content, err := io.ReadAll(unzipped)
	f.must(err)
	f.open(f.write("released.db", string(content)))
	return f
}

// The store was written by the program, and is never remade. Sku mug has user "all" and one user of the day on
// each day. There is a day marked empty, a late file with a bad row, a retracted bot, a replaced day, and a prune.
func TestFormat1StillOpens(t *testing.T) {
	f, ctx := released(t, "testdata/format1.gz"), t.Context()
	f.wantWhole()

	status := f.status()
	s := status.Settings
	f.want("settings", []any{s.Window, s.Zone, s.Closed, s.Input.UserColumn, s.Input.Nulls}, "[3 Asia/Shanghai sun user_id [NULL -]]")
	f.want("raw", f.states(model.Raw), "[pruned pruned pruned pruned pruned pruned empty ok ok ok ok]")
	f.want("1d", f.states(model.Daily), "[pruned pruned pruned ok ok ok none ok ok ok ok]")
	f.want("nd", f.states(model.Rolling), "[pruned ok ok ok ok ok ok ok ok ok ok]")
	f.want("notes", []any{status.Healthy, status.Days[6].Note, status.Days[8].Note, status.Days[8].Warnings[0].Accepted}, "[true stocktaking footer true]")
	for _, from := range []model.Layer{"", model.Raw, model.Daily, model.Rolling} {
		ranking := f.top(model.TopQuery{From: from})
		f.want(fmt.Sprint("from ", from), lists.Map(ranking.Rows, func(r model.Ranked) string { return fmt.Sprint(r.Sku, " ", r.UV) }), "[mug 4 lamp 1 杯子 1]")
		f.want("trust", ranking.Trust, "exact")
	}
	history, err := f.Sku(ctx, model.SkuQuery{Sku: "mug"})
	f.must(err)
	f.want("history", lists.Map(history.Days[1:], func(d model.SkuDay) int64 { return *d.UV }), "[3 4 4 4 4 3 3 4 5 4]")
	sightings, err := f.Sightings(ctx, model.Scope{}, "mug", "late")
	f.must(err)
	f.want("the late user", lists.Map(sightings, func(s model.Sighting) []any { return []any{s.Day, s.PV, s.Hours, s.Deliveries} }), "[[2026-01-09 1 [13] [11]]]")
	deliveries, err := f.Deliveries(ctx)
	f.must(err)
	f.want("deliveries", lists.Map(deliveries[9:], func(d model.Delivery) model.DeliveryState { return d.State }), "[retracted active retracted active]")
	bad, err := f.BadRows(ctx, 11)
	f.must(err)
	f.want("the bad row", bad[0].Text, "soon,mug,x,view")
	runs, err := f.Runs(ctx, 0)
	f.must(err)
	f.want("runs", len(runs), "10")
	step := runs[6].Steps[0]
	f.want("the repair's first step", []any{step.Op, step.Day, step.RowsIn, step.RowsOut}, "[rollup 2026-01-09 6 5]")
	f.want("its changes", lists.Map(runs[6].Changes, func(c model.SkuMove) []any { return []any{c.Sku, c.Day, c.Before, c.After} }), "[[mug 2026-01-11 4 5]]")

	// It can be built on: the same names get the same ids, and the same content is still a duplicate.
	resent := f.write("bots.csv", "event_time,sku_code,user_id,action\n2026-01-10 03:00,mug,bot,view\n")
	result := f.run(resent, f.write("12.csv", "ds,sku_code,user_id\n20260112,mug,all\n20260112,mug,new\n"))
	f.want("the next run", []any{outcomes(result), stepNames(result.Steps), f.top(model.TopQuery{}).Rows[0].UV}, "[[duplicate stored] [rollup 12 merge 12] 3]")

	f.Pipeline = f.store.Pipeline("cluster")
	f.want("the warehouse's view", []any{f.status().Settings.Warehouse.RawTable, f.rawRows(), f.top(model.TopQuery{}).Rows[0].UV}, "[dwd_log_vst_di [2 1] 2]")
	f.Pipeline = f.store.Pipeline("buyers")
	stale := f.top(model.TopQuery{})
	f.want("a stale pipeline", []any{stale.Window, stale.Trust, stale.Rows[0].UV}, "[all stale 1]")
	f.run()
	f.want("once repaired", f.top(model.TopQuery{}).Rows[0].UV, "2")
}

func (f *fixture) format() int {
	f.t.Helper()
	snapshot, err := f.store.file.DB.Read(f.t.Context(), "")
	f.must(err)
	return snapshot.Format
}

func TestOnlyAJobMigratesAndAKillDuringItLosesNothing(t *testing.T) {
	t.Parallel()
	f := released(t, "testdata/format1.gz")
	answers := func(f *fixture) (all []string) {
		for _, name := range []string{"visits", "buyers", "cluster"} {
			ranking, err := f.store.Pipeline(name).Top(t.Context(), model.TopQuery{})
			f.must(err)
			all = append(all, fmt.Sprint(ranking.Day, ranking.Trust, ranking.Rows[0].Sku, ranking.Rows[0].UV))
		}
		return all
	}
	before := fmt.Sprint(answers(f))
	f.wantWhole()
	_, err := f.Plan(t.Context(), model.Merge{Days: daysFrom(11, 11)})
	f.must(err)
	backup := filepath.Join(f.folder, "backup.db")
	_, err = f.store.Backup(t.Context(), backup, false)
	f.must(err)
	f.want("the format after reads, a plan and a backup", f.format(), "1")

	var killed []*fixture
	f.store.file.DB.Failpoint = func() error {
		killed = append(killed, f.clone())
		return nil
	}
	job := model.Rollup{Days: daysFrom(11, 11)}
	f.do(job)
	f.want("the format around the job's first commit", []int{killed[0].format(), killed[1].format()}, fmt.Sprint([]int{1, StoreFormat}))
	for _, clone := range killed {
		clone.wantWhole()
		clone.want("answers after a kill", answers(clone), before)
		clone.do(job)
		clone.want("after the next job", []any{clone.format(), answers(clone)}, fmt.Sprint([]any{StoreFormat, before}))
	}
	f.open(backup)
	f.want("the backup's format", f.format(), "1")
}

func TestAStoreOfFormat1AnswersTheWholeReportWithNoJob(t *testing.T) {
	f := released(t, "testdata/format1.gz")
	ranking := f.top(model.TopQuery{Shop: true})
	recounted, err := f.UV(t.Context(), model.UVQuery{From: model.Raw})
	f.must(err)
	f.want("the shop's UV", *ranking.ShopUV, fmt.Sprint(recounted.UV))
	f.want("the export", f.export(model.ExportQuery{To: io.Discard}), "written [11] removed []")
	f.want("the ranking after the release's last run", rowsOf(f.top(model.TopQuery{AsOf: model.Moment{Time: time.Now().AddDate(10, 0, 0)}})), fmt.Sprint(rowsOf(ranking)))
	_, err = f.Changes(t.Context(), model.ChangesQuery{Since: model.Moment{Run: 1}})
	f.wantError(err, model.ErrPruned, "before the record")
	f.want("the format", f.format(), "1")

	f.products("sku,shelf\nmug,home\n", "shelf")
	groups, err := f.Top(t.Context(), model.TopQuery{By: "shelf", Match: "home"})
	f.must(err)
	f.want("a group, and the latest nd", fmt.Sprint(groups.Rows[0].UV, lists.Last(f.states(model.Rolling), 1)[0]), fmt.Sprint(ranking.Rows[0].UV, model.OK))
}
