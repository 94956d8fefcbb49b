//go:build spark

package enginetest

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rolltop/rollup"
	"rolltop/rollup/model"
)

func (s *shop) refreshes(notes ...string) {
	s.Helper()
	got := s.do(model.Refresh{}).Notes
	if !slices.EqualFunc(got, notes, strings.HasPrefix) {
		s.Errorf("the refresh said %q, and should say %q", got, notes)
	}
}

// spoil makes a partition's files unreadable, and leaves their names, sizes and times.
func spoil(s *shop, folder string) {
	files := must(filepath.Glob(filepath.Join(folder, "*.parquet")))
	same(s, "files to spoil in "+folder, len(files) > 0, true)
	for _, file := range files {
		info := must(os.Stat(file))
		s.succeeds(errors.Join(os.WriteFile(file, make([]byte, info.Size()), 0o600), os.Chtimes(file, info.ModTime(), info.ModTime())))
	}
}

func TestADayReadsItsOwnRawAndTwoPartitions(t *testing.T) {
	s, d := newWarehouse(t)
	s.configure(func(to *model.Settings) { to.Window = 30 })
	s.add(day(1), visits("mug:ann"))
	s.add(day(2), visits("mug:bo"))
	s.runs("rollup 1 rollup 2 merge 1 merge 2")
	for _, old := range []string{"ds=" + ds(day(1)), "ds=" + ds(day(2))} {
		spoil(s, d.folder("dwd_log_vst_di", old))
		spoil(s, d.folder("dwd_sku_user_1d", old))
	}
	spoil(s, d.folder("dwd_log_vst_nd", "ds="+ds(day(1))))
	s.add(day(3), visits("mug:cy"))
	s.runs("rollup 3 merge 3")
	s.isRight()
	s.fails(errorOf(s.Do(t.Context(), model.Refresh{Full: true}, nil)), "the warehouse says")
}

func TestChangesToRawAreNoticedFromItsFiles(t *testing.T) {
	s, d := newWarehouse(t)
	// More days than are watched closely, and partitions that are no days of the log.
	d.exec("INSERT INTO dwd_log_vst_di SELECT 'mug', 'ann', date_format(date_add(DATE'2026-02-26', CAST(id AS INT)), 'yyyyMMdd') FROM range(34)",
		"INSERT INTO dwd_log_vst_di VALUES ('mug', 'old', '20260227_old'), ('mug', 'end', '99991231')")
	s.refreshes("raw is new for 2026-02-26..2026-03-31")
	same(s, "UV from raw", must(s.Top(t.Context(), model.TopQuery{From: model.Raw, Scope: model.Scope{Day: day(3)}})).Rows[0].UV, 1)

	// The metastore hears of neither a copied file nor, in its sizes and times, a new folder.
	file := must(filepath.Glob(d.folder("dwd_log_vst_di", "ds="+ds(day(1)), "*.parquet")))[0]
	s.succeeds(os.WriteFile(filepath.Join(filepath.Dir(file), "copy.parquet"), must(os.ReadFile(file)), 0o600))
	d.exec("ALTER TABLE dwd_log_vst_di PARTITION (ds = '"+ds(day(30))+"') SET LOCATION '"+d.folder("dwd_log_vst_di", "ds=20260227_old")+"'",
		"INSERT OVERWRITE dwd_log_vst_di PARTITION (ds = '"+ds(day(2))+"') VALUES ('mug', 'ann')")
	d.drop(day(20))
	s.fails(errorOf(s.Top(t.Context(), model.TopQuery{From: model.Raw, Scope: model.Scope{Day: day(21)}})), "rolltop refresh")
	s.refreshes("raw was rewritten for 2026-02-26, 2026-03-27", "raw was dropped for 2026-03-17")
	same(s, "the dropped day", s.status(day(20)).Raw.State, model.Missing)
}

func TestRetentionOnBothSides(t *testing.T) {
	s, d := newWarehouse(t)
	s.configure(func(to *model.Settings) { to.Window, to.Warehouse.KeepRolling = 2, 2 })
	for n, rows := range []string{"mug:ann", "mug:bo", "mug:cy", "mug:ann"} {
		s.add(day(n+1), visits(rows))
	}
	s.runs("rollup 1 rollup 2 rollup 3 rollup 4 merge 1 merge 2 merge 3 merge 4")
	same(s, "the nd table", d.column("SHOW PARTITIONS dwd_log_vst_nd"), []string{"ds=" + ds(day(3)), "ds=" + ds(day(4))})

	d.drop(day(1))
	s.refreshes("raw has gone for 2026-02-26")
	same(s, "raw that the warehouse let go", s.status(day(1)).Raw.State, model.Pruned)
	s.do(model.Prune{Keep: model.Retention{Daily: 1}})
	same(s, "the 1d table's first day", d.column("SHOW PARTITIONS dwd_sku_user_1d")[0], "ds="+ds(day(2)))
	s.runs("")
	s.isRight()
	same(s, "the store is whole", must(s.store.Check(t.Context())).Whole, true)

	for _, job := range []model.Operation{
		model.Job{Op: model.OpIngest, Paths: []string{"log.csv"}}, model.Retract{Deliveries: []model.DeliveryID{1}}, model.Prune{Keep: model.Retention{Raw: 1}},
	} {
		s.fails(errorOf(s.Do(t.Context(), job, nil)), "dwd_log_vst_di")
	}
}

func TestPartitionsThatOthersChangedGiveNoNumber(t *testing.T) {
	s, d := newWarehouse(t)
	s.add(day(1), visits("mug:ann mug:bo"))
	s.runs("rollup 1 merge 1")
	d.exec("INSERT OVERWRITE dwd_log_vst_nd PARTITION (ds = '"+ds(day(1))+"') VALUES ('mug', 'ann', '"+ds(day(1))+"', true)",
		"ALTER TABLE dwd_sku_user_1d DROP PARTITION (ds = '"+ds(day(1))+"')")
	s.fails(errorOf(s.Top(t.Context(), model.TopQuery{From: model.Rolling})), "1 rows where rolltop wrote 2", "rolltop merge 2026-02-26")
	s.fails(errorOf(s.Users(t.Context(), model.UsersQuery{Sku: "mug"})), "0 rows where rolltop wrote 2", "rolltop rollup 2026-02-26")
	same(s, "agreement", s.verify().Agree, false)
	s.add(day(2), visits("mug:cy"))
	s.runs("rollup 1 rollup 2 merge 1 merge 2")
	s.isRight()
}

func TestADryRunWritesNothingAndRawThatMovesIsCaught(t *testing.T) {
	s, d := newWarehouse(t)
	s.add(day(1), visits("mug:ann"))
	stored := must(os.ReadFile(s.store.Path()))
	same(s, "the changes", must(s.Plan(t.Context(), model.Job{Op: model.OpRun})).Changes, []model.SkuMove{{Sku: "mug", Day: day(1), After: 1}})
	same(s, "the store is as it was", slices.Equal(must(os.ReadFile(s.store.Path())), stored), true)
	same(s, "no 1d table was made", errors.Is(errorOf(os.Stat(d.folder("dwd_sku_user_1d"))), fs.ErrNotExist), true)

	// Raw is half-way through a rewrite when it is rolled up, and is then as it was observed again.
	overwrite := "INSERT OVERWRITE dwd_log_vst_di PARTITION (ds = '" + ds(day(1)) + "') VALUES "
	must(s.Do(t.Context(), model.Job{Op: model.OpRun}, func(progress model.Progress) {
		if progress.Op == model.OpRollup {
			d.exec(overwrite + "('pen', 'bo')")
		}
	}))
	d.exec(overwrite + "('mug', 'ann')")
	s.runs("rollup 1 merge 1")
	s.isRight()
}

func TestPrintedStatementsBuildTablesThatMustBeAdopted(t *testing.T) {
	server.share(t)
	d := newDatabase(t)
	d.exec(createRaw)
	s := newShop(t, d)
	s.configure(func(to *model.Settings) { to.Window = 2 })
	script := func(day model.Day, steps ...model.ScriptStep) (statements []string) {
		for _, script := range must(s.SQL(t.Context(), day)) {
			if slices.Contains(steps, script.Step) {
				statements = append(statements, script.Statements...)
			}
		}
		return statements
	}
	s.add(day(1), visits("mug:ann mug:bo"))
	s.add(day(2), visits("mug:ann mug:cy mug:cy"))
	d.exec(slices.Concat(script(day(1), "create", "rollup", "merge-full"), script(day(2), "create", "rollup", "merge"), script(day(2), "rollup", "merge"))...)
	for _, way := range []model.ScriptStep{"uv-raw", "uv-1d", "uv-nd"} {
		same(s, string(way), d.column("SELECT concat(sku_code, ' ', uv) FROM ("+script(day(2), way)[0]+")"), []string{"mug 3"})
	}
	d.drop(day(2))
	d.exec(script(day(2), "rollup")...)
	same(s, "the 1d of an emptied day", d.column("SELECT user_id FROM dwd_sku_user_1d WHERE ds = '"+ds(day(2))+"'"), nil)
	delete(s.log, day(2))

	move := func(p *rollup.Pipeline, w model.Warehouse) error {
		w.URL = d.url()
		return errorOf(p.Configure(t.Context(), func(to *model.Settings) { to.Warehouse = new(w) }))
	}
	adopt := func(p *rollup.Pipeline, flags model.Flags) error {
		return errorOf(p.Do(t.Context(), model.Config{Flags: flags.With("warehouse", d.url()), Adopt: true}, nil))
	}
	s.fails(move(s.Pipeline, model.Warehouse{}), "dwd_sku_user_1d was not made by rolltop", "--adopt")
	d.exec("CREATE TABLE orders (id BIGINT, ds STRING) USING PARQUET PARTITIONED BY (ds)")
	s.fails(adopt(s.Pipeline, model.Flags{"nd-table": {"orders"}}), "orders cannot be adopted")
	s.fails(move(s.Pipeline, model.Warehouse{RawTable: "nope"}), "has no table", "--raw-table", "dwd_log_vst_di, dwd_log_vst_nd")
	s.fails(move(s.Pipeline, model.Warehouse{RawTable: "orders"}), `no column "sku_code"`, "--sku-col")
	s.fails(move(s.Pipeline, model.Warehouse{PartitionFormat: "yyyy-mm-dd"}), "--partition-format")
	s.succeeds(adopt(s.Pipeline, nil))
	s.runs("rollup 1 merge 1")
	s.isRight()
	s.fails(move(s.Pipeline, model.Warehouse{DailyTable: "other"}), "cannot change")

	rival := newStore(t).Pipeline("")
	s.fails(move(rival, model.Warehouse{}), "belongs to another pipeline")
	s.succeeds(adopt(rival, nil))
	s.fails(errorOf(s.Do(t.Context(), model.Merge{Days: model.Only(day(1))}, nil)), "belongs to another pipeline")
	s.succeeds(adopt(s.Pipeline, nil))
	same(s, "a 1d that a rival could have written", s.status(day(1)).Daily.State, model.Failed)
}

func TestEveryNameCanBeSet(t *testing.T) {
	server.share(t)
	d, out := newDatabase(t), newDatabase(t)
	d.exec("CREATE TABLE events (`商品` STRING, `buyer id` BIGINT, `a``ction` STRING, `at` STRING) STORED AS PARQUET PARTITIONED BY (dt DATE, site STRING)",
		"INSERT INTO events PARTITION (dt = '2026-02-25', site = 'eu') VALUES ('mug', 9, \"it's\", NULL)",
		"INSERT INTO events PARTITION (dt = '2026-02-26', site = 'eu') VALUES ('mug', 9007199254740993, \"it's\", '2026-02-26T01:00:00Z'), ('mug', 2, 'view', NULL), ('mug', -7, 'buy', NULL), ('mug', 4, 'cart', NULL)",
		"INSERT INTO events PARTITION (dt = '2026-02-26', site = 'a/b c') VALUES ('mug', 9007199254740992, \"it's\", '2026-02-26 14:30:00'), ('mug', 0, \"it's\", 'soon')",
		"INSERT INTO events PARTITION (dt = '2026-02-27', site = 'eu') VALUES ('mug', 3, \"it's\", '1772150400000'), ('mug', 3, 'buy', '2026-02-27 03:00:00+01:00')")
	d.exec("INSERT INTO events PARTITION (dt = '2026-02-27', site = 'us') VALUES ('mug', 5, 'buy', NULL)")
	s := newShop(t, nil)
	s.log[day(1)], s.log[day(2)] = visits("mug:9007199254740993 mug:9007199254740992"), visits("mug:3 mug:3")
	s.configure(func(to *model.Settings) {
		to.Zone, to.FirstDay, to.Where = "Asia/Shanghai", day(1), model.Conditions{"a`ction=it's", "a`ction=buy", "site!=us", "buyer id>=0"}
		to.Input = model.Input{SkuColumn: "商品", UserColumn: "buyer id", TimeColumn: "at", Nulls: []string{"0"}}
		to.Warehouse = &model.Warehouse{
			URL: d.url(), RawTable: "events", DailyTable: out.name + ".daily", RollingTable: out.name + ".select",
			PartitionColumn: "dt", PartitionFormat: "yyyy-mm-dd",
		}
	})
	same(s, "the notes", s.runs("rollup 1 rollup 2 merge 1 merge 2").Notes, []string{"raw is new for 2026-02-26..2026-02-27"})
	s.isRight()
	s.ranksRightly(model.TopQuery{From: model.Raw})
	s.followsRightly("mug", 1, 1)
	same(s, "the hours", must(s.Day(t.Context(), day(1))).RowsByHour, [24]int64{9: 1, 14: 1})
	same(s, "the hours of an epoch time and of one with an offset", must(s.Day(t.Context(), day(2))).RowsByHour, [24]int64{8: 1, 10: 1})
}

func TestAFilterThatMatchesNothingListsTheValuesSeen(t *testing.T) {
	s, _ := newWarehouse(t)
	s.configure(func(to *model.Settings) { to.Where = model.Conditions{"user_id=Ann"} })
	s.add(day(1), visits("mug:ann mug:bo"))
	s.do(model.Refresh{})
	if warnings := s.status(day(1)).Warnings; len(warnings) != 1 || !strings.Contains(warnings[0].Message, "user_id=bo") {
		t.Errorf("the warnings are %+v", warnings)
	}
}
