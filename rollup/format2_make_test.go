package rollup

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/audit"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/codec/dict"
	"rolltop/rollup/internal/codec/figures"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/health"
	"rolltop/rollup/internal/job"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/runlog"
	"rolltop/rollup/internal/txn"
)

var makeFormat2 = flag.Bool("make-format2", false, "write "+format2Store+"; testdata/make-format2 gives this flag")

func TestMakeFormat2(t *testing.T) {
	if !*makeFormat2 {
		t.Skip("testdata/make-format2 runs this")
	}
	f := &fixture{t: t, folder: "/srv/shop", clock: format2Morning(1)}
	host, err := os.Hostname()
	f.must(err)
	f.want("the host that testdata/make-format2 sets", host, "shop")
	f.must(os.Mkdir(f.folder, 0o700))
	f.open(f.in("shop.db"))

	makeVisits(f)
	for _, other := range []struct {
		name string
		fill func(*fixture)
	}{{"buyers", makeBuyers}, {"wide", makeWide}, {"odd", makeOdd}, {"unmatched", makeUnmatched}, {"cluster", makeCluster}, {"watched", makeWatched}} {
		f.Pipeline = f.store.Pipeline(other.name)
		other.fill(f)
	}
	f.wantWhole()

	_, err = f.store.Compact(t.Context())
	f.must(err)
	content, err := os.ReadFile(f.store.Path())
	f.must(err)
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, err = w.Write(content)
	f.must(errors.Join(err, w.Close()))
	f.must(os.WriteFile(format2Store, zipped.Bytes(), 0o600))
}

// makeVisits sends a log each morning, with an incident on most days.
func makeVisits(f *fixture) {
	f.configure(func(s *Settings) {
		s.Window, s.Windows, s.Due, s.FirstDay, s.Source, s.MaxBad = 3, []civil.Window{3, 7}, "03:00", day(1), f.in("logs"), 1
	})
	f.products("sku,name,room,maker\nmug,Blue mug,kitchen,north\nlamp,Desk lamp,study,north\n杯子,Tea cup,kitchen,\n", "room", "maker")
	send := func(n int, events ...[]event) {
		f.clock = format2Morning(n + 1)
		f.timed(fmt.Sprintf("logs/%02d.csv", n), events...)
	}
	exclude := func(j Job) {
		j.Op = OpExclude
		f.do(j)
		f.run()
	}
	late := func(e event) bool { return strings.HasPrefix(e.user, "late") }

	for n := 1; n <= 10; n++ {
		log := slices.DeleteFunc(format2Log(n), late)
		if n == 1 {
			log = append(log, onSku("mug", crowd(1, "doubted", 1))...)
		}
		send(n, log)
		f.run()
		if n == 2 {
			exclude(Job{Users: []string{"tester0", "tester1"}, Note: "test accounts"})
			exclude(Job{Globs: []string{"crawler-*"}, Note: "crawlers"})
		}
	}
	f.run(f.write("late.csv", eventHeader+csvOf(onSku("lamp", crowd(10, "late", 3)))+"soon,lamp,x\n"))
	f.do(Job{Op: OpAck, Days: daysFrom(10, 10), Note: "a footer"})

	// A log grows, and a file of bots is retracted.
	send(11, format2Log(11)[:100])
	f.run()
	send(11, format2Log(11))
	f.run()
	bots := f.run(f.timed("bots.csv", onSku("mug", crowd(11, "bot", 5)))).Files[0].Delivery
	f.do(Job{Op: OpRetract, Deliveries: []DeliveryID{bots}, Note: "bots"})

	// A log is replaced, an exclusion is undone, and a window comes and goes.
	send(12, onSku("mug", crowd(12, "wrong", 800)))
	f.run()
	send(12, format2Log(12))
	f.replace(f.in("logs"))
	exclude(Job{Users: []string{"staff0"}, Note: "staff"})
	exclude(Job{Exclusion: 3})
	for _, windows := range [][]civil.Window{{1, 3, 7}, {3, 7}} {
		f.configure(func(s *Settings) { s.Windows = windows })
		f.run()
	}

	// A spike is excluded, a person is forgotten, and another spike is accepted.
	send(13, format2Log(13), onSku("lamp", crowd(13, "cookie", 60)), onSku("mug", crowd(13, "leaver", 1)))
	f.run()
	exclude(Job{Spike: Spike{"lamp", day(13)}, Note: "rotating cookies"})
	f.do(Job{Op: OpForget, Users: []string{"leaver0"}})
	f.do(Job{Op: OpMerge, Days: daysFrom(13, 13), Full: true}) // a new base, which the next day keeps
	send(14, format2Log(14))
	f.write("logs/notes.txt", "no log\n")
	f.do(Job{Op: OpSkip, Paths: []string{"*.txt"}})
	f.run()
	f.do(Job{Op: OpAck, Days: daysFrom(14, 14), Note: "a sale"})

	// One exclusion is undone, and another made, too late for the first day.
	exclude(Job{Users: []string{"doubted0"}, Note: "a doubt"})
	f.do(Job{Op: OpPrune, Keep: Retention{Raw: 7, Daily: 9, Figures: 13, Runs: 7}})
	exclude(Job{Exclusion: 5})
	exclude(Job{Users: []string{"early0"}, Note: "found too late"})

	c, err := f.store.txn.Catalog(f.t.Context(), f.name)
	f.must(err)
	last := c.Days[day(14)].Rolling
	f.want("the last nd's base, and whether it has a recent part", []any{last.BaseDay, last.Recent.ID != 0}, "[2026-01-13 true]")
}

// makeBuyers reads its times in another zone, and is left stale.
func makeBuyers(f *fixture) {
	f.configure(func(s *Settings) {
		s.Window, s.Where, s.Input.Zone, s.Input.DayFrom = civil.AllTime, "action=buy\nshop!=test", "Asia/Shanghai", DayFromTime
	})
	const header = "event_time,sku,user_id,action,shop\n"
	f.run(f.write("buy1.csv", header+"2026-01-14 07:00,mug,regular0,buy,web\n2026-01-14 07:00,mug,regular1,view,web\n2026-01-14 07:00,mug,regular2,buy,test\n"))
	f.ingest(f.write("buy2.csv", header+"2026-01-14 07:30,mug,regular3,buy,web\n"))
}

// makeWide has enough skus to store their links to the product list, a source that was changed, and a day that is not merged.
func makeWide(f *fixture) {
	log := []byte("mug;a\nlamp;a\nlamp;b\n")
	for sku := range 8200 {
		log = fmt.Append(log, sku, ";c\n")
	}
	f.write("wide/2026-01-12.csv", string(log))
	f.configure(func(s *Settings) {
		s.Source, s.Closed, s.OnRewrite, s.Keep = f.in("wide"), Weekdays{time.Sunday}, Replace, Retention{Raw: 40, Daily: 50, Figures: 60, Runs: 70}
		s.Input = Input{NoHeader: true, SkuColumn: "1", UserColumn: "2", Delimiter: ";", Encoding: "utf-8", Nulls: []string{"-"}}
	})
	f.do(Job{Op: OpMarkEmpty, Days: daysFrom(13, 13), Note: "stocktaking"})
	f.run()
	f.configure(func(s *Settings) { s.Source = f.in("wider") })
	users := lists.Map(crowd(14, "u", 50), func(e event) string { return "mug;" + e.user + "\n" })
	f.do(Job{Op: OpIngest, Paths: []string{f.write("undated.csv", strings.Join(users, ""))}, Day: day(14)})
	f.do(Job{Op: OpRollup, Days: daysFrom(14, 14)})
}

// makeOdd gives each day a doubt of its own, and settles none.
func makeOdd(f *fixture) {
	f.configure(func(s *Settings) { s.Window = 30 })
	run := func() { f.run(f.in("odd")) }
	f.timed("odd/ds=20260106/p0", crowd(6, "u", 20))
	lost := f.timed("odd/ds=20260106/p1", crowd(6, "v", 20))
	repeated := f.timed("odd/early.csv", crowd(7, "u", 40)[:20], crowd(7, "spam", 1))
	f.timed("odd/ds=20260108/p0", crowd(8, "u", 20), crowd(9, "v", 20))
	f.logNamed("odd/9.csv", visitors{9: strings.Repeat("undefined ", 39) + "a"})
	f.write("odd/10.csv", "ds,sku_code,user_id,user_pseudo_id\n"+strings.Repeat("20260110,s,,p\n20260110,s,a,p\n", 20))
	f.timed("odd/11.csv", crowd(11, "u", 20))
	f.timed("odd/12.csv", crowd(12, "u", 40))
	f.must(os.Symlink(f.timed("linked.csv", crowd(13, "u", 40)), f.in("odd/13.csv")))
	run()

	f.must(errors.Join(os.Remove(lost), os.Remove(repeated)))
	f.timed("odd/final.csv", crowd(7, "u", 40))
	run()
	f.do(Job{Op: OpRun, Paths: []string{f.timed("odd/11.csv", crowd(11, "v", 20))}, OnRewrite: Append})

	f.timed("odd/12.csv", crowd(12, "v", 40))
	f.timed("odd/2026-01-11.csv.tmp", crowd(11, "w", 1))
	f.timed("odd/2026-01-13.csv.tmp", crowd(13, "w", 1))
	f.refusedRun(Job{Paths: []string{f.in("odd")}}, "--replace")
	f.do(Job{Op: OpAck, Days: daysFrom(11, 11), Note: "its writer died"})
}

func makeUnmatched(f *fixture) {
	f.configure(func(s *Settings) { s.Where = "action=buy" })
	f.run(f.write("unmatched.csv", "ds,sku,user_id,action\n20260114,mug,regular0,Buy\n"))
}

// asIfFromAServer stores what a refresh would, so that making the store needs no Spark.
func (f *fixture) asIfFromAServer(work func(context.Context, *txn.Pipeline)) {
	_, err := job.Perform(f.t.Context(), f.store.txn, job.Task{
		Intent: txn.Intent{Op: runlog.Refresh, Pipeline: f.name, Command: "rolltop refresh --pipeline " + f.name},
		Work: func(ctx context.Context, _ *txn.Tx, p *txn.Pipeline) error {
			work(ctx, p)
			p.Apply(catalog.SetObservedAt{At: p.Tx.Now()})
			return nil
		},
	})
	f.must(err)
}

func setWarehouse(p *txn.Pipeline, w catalog.Warehouse) {
	w.URL, w.PartitionColumn, w.PartitionFormat = "hive2://etl@warehouse.example:10000/shop", "ds", string(PartitionDigits)
	w.RawTable, w.DailyTable, w.RollingTable = "visits", "visits_1d", "visits_nd"
	settings := p.Catalog().Settings
	settings.Warehouse = &w
	p.Apply(catalog.SetSettings{Settings: settings})
}

func observe(p *txn.Pipeline, n int, seen catalog.Observation) {
	seen.Files, seen.Fingerprint, seen.ChangedAt = 1, 2, catalog.TimeOf(format2Morning(n+1))
	p.Apply(catalog.Observe{Day: day(n), Observation: &seen, Change: catalog.Change{At: p.Tx.Now(), Kind: catalog.Added, Rows: seen.Rows}})
}

func makeCluster(f *fixture) {
	f.configure(func(s *Settings) { s.Where, s.FirstDay = "action=buy", day(13) })
	f.asIfFromAServer(func(_ context.Context, p *txn.Pipeline) {
		setWarehouse(p, catalog.Warehouse{Auth: string(AuthLDAP), PasswordFile: f.in("password"), TLS: true, CAFile: f.in("ca.pem"), KeepRolling: 2})
		p.Apply(catalog.SetOwner{Owner: "shop"})
		observe(p, 13, catalog.Observation{Expired: true, Rows: 9, Nulls: 1, Bad: 2, Excluded: 3, Hours: catalog.PackHours([24]int64{9: 10}), Folders: "/data/visits/13"})
		observe(p, 14, catalog.Observation{Filtered: 4, FilteredValues: []string{"action=view"}})
	})
}

// makeWatched has one day, whose 1d and nd both differ from a recount.
func makeWatched(f *fixture) {
	f.configure(func(s *Settings) { s.Window = 1 })
	f.asIfFromAServer(func(ctx context.Context, p *txn.Pipeline) {
		setWarehouse(p, catalog.Warehouse{Auth: string(AuthNone), Watch: true, DailyColumns: "item,visitor,pv", RollingColumns: "item,visitor"})
		observe(p, 14, catalog.Observation{Rows: 9})
		var names dict.Table
		names.Add([]byte("mug"))
		skus := p.Catalog().Skus
		ids, err := skus.Resolve(ctx, p.Tx.Writer, &names)
		f.must(err)
		daily, err := figures.Write(ctx, p.Tx.Writer, figures.Table{{Sku: ids[0], UV: 4, Detail: 9}})
		f.must(err)
		rolling, err := figures.Write(ctx, p.Tx.Writer, figures.Table{{Sku: ids[0], UV: 5}})
		f.must(err)

		d, now, raw := day(14), p.Tx.Now(), p.View().Raw(day(14))
		p.Apply(
			catalog.SetDictionaries{Skus: skus}, catalog.SetTablesBegin{Day: day(10)},
			catalog.SetSight{Partition: engine.Partition{Day: d}, Sight: &catalog.Sight{Files: 3, Folders: "/data/1d/14", WrittenAt: now, ChangedAt: now, Raw: raw.Fingerprint, Differing: 1}},
			catalog.SetDaily{Day: d, Daily: &catalog.Daily{Source: raw.Fingerprint, Fingerprint: 4, Rows: 4, RawRows: 9, Users: 4, Figures: daily, BuiltAt: now}},
		)
		count := catalog.Count{
			Window: 1, Source: p.View().Totals(civil.Only(d)).Fingerprint, Figures: rolling, NoEntered: true,
			Published: catalog.Published{ShopUV: new(int64(5)), Trust: health.Suspect, Since: p.Tx.Entry.ID},
		}
		p.Apply(
			catalog.SetSight{Partition: engine.Partition{Day: d, Rolling: true}, Sight: &catalog.Sight{Files: 5, WrittenAt: now}},
			catalog.SetRolling{Day: d, Rolling: &catalog.Rolling{Window: 1, Rows: 5, RawRows: 9, DailyRows: 4, Fingerprint: 6, HasPairs: true, Counts: []catalog.Count{count}, BuiltAt: now}},
		)
		p.Apply(catalog.SetAudit{Day: d, Audit: catalog.Audit{Basis: p.View().AuditBasis(d), Skus: 1, Differing: 1, Diagnosis: audit.Diagnosis{
			Mistake: audit.Mistake{Cause: audit.NeverExpires, Day: day(10)}, Explained: 1, Examined: 1,
			Rivals: []audit.Mistake{{Cause: audit.OtherWindow, Day: day(10)}}, TriedFrom: day(10),
		}}})
	})
}
