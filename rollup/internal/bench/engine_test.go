package bench

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"rolltop/rollup"
	"rolltop/rollup/model"
)

var rows = flag.Int("rows", 1_000_000, "rows a day")

func usualShop() Shop { return Shop{Rows: *rows, Skus: *rows / 10, NewShare: 0.2} }

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// site is a store and its shop's logs.
type site struct {
	*rollup.Pipeline
	b      *testing.B
	shop   Shop
	folder string
}

func emptySite(b *testing.B, shop Shop) site {
	s := site{b: b, shop: shop, folder: b.TempDir()}
	s.Pipeline = rollup.Open(s.store(), rollup.Options{}).Pipeline("")
	return s
}

func newSite(b *testing.B, shop Shop, windows ...model.Window) site {
	s := emptySite(b, shop)
	_, err := s.Configure(b.Context(), func(settings *model.Settings) { settings.Windows = windows })
	must(b, err)
	return s
}

func (s site) store() string { return filepath.Join(s.folder, "rolltop.db") }

func (s site) log(first, last int) string {
	path := filepath.Join(s.folder, fmt.Sprintf("days-%d-%d.csv", first, last))
	must(s.b, s.shop.Write(path, first, last))
	return path
}

func (s site) do(job model.Operation) time.Duration {
	result, err := s.Do(s.b.Context(), job, nil)
	must(s.b, err)
	return result.Took
}

// fill ingests and builds the days from first to last, keeping only one log on disk at a time.
func (s site) fill(first, last int) (took time.Duration) {
	for n := first; n <= last; n++ {
		log := s.log(n, n)
		took += s.do(model.Job{Op: model.OpIngest, Paths: []string{log}})
		must(s.b, os.Remove(log))
	}
	return took + s.do(model.Job{Op: model.OpRun})
}

// BenchmarkEngine times each stage and query in the process, on 31 days under a window of 30.
func BenchmarkEngine(b *testing.B) {
	s, last := newSite(b, usualShop(), 30), model.Only(Day(30))
	s.fill(0, 30)
	next, hotSku := s.log(31, 31), "item-54435579"
	top := func(q model.TopQuery) func(context.Context) error {
		q.Limit = 100
		return func(ctx context.Context) error { _, err := s.Top(ctx, q); return err }
	}
	job := func(job model.Operation) func(context.Context) error {
		return func(ctx context.Context) error { _, err := s.Do(ctx, job, nil); return err }
	}
	for _, c := range []struct {
		name string
		work func(context.Context) error
	}{
		{"parse and sort", func(ctx context.Context) error {
			_, err := s.Plan(ctx, model.Job{Op: model.OpIngest, Paths: []string{next}})
			return err
		}},
		{"rollup", job(model.Rollup{Days: last})},
		{"merge", job(model.Merge{Days: last})},
		{"merge in full", job(model.Merge{Days: last, Full: true})},
		{"top", top(model.TopQuery{})},
		{"top from nd pairs", top(model.TopQuery{From: model.Rolling})},
		{"top from 1d", top(model.TopQuery{From: model.Daily})},
		{"top from raw", top(model.TopQuery{From: model.Raw})},
		{"status", func(ctx context.Context) error { _, err := s.Status(ctx); return err }},
		{"sku", func(ctx context.Context) error { _, err := s.Sku(ctx, model.SkuQuery{Sku: hotSku}); return err }},
		{"users", func(ctx context.Context) error {
			_, err := s.Users(ctx, model.UsersQuery{Sku: hotSku, Page: model.Page{Limit: 50}})
			return err
		}},
		{"user", func(ctx context.Context) error {
			_, err := s.User(ctx, model.UserQuery{User: s.shop.userName(4 * s.shop.Rows / 12)})
			return err
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				must(b, c.work(b.Context()))
			}
		})
	}
}

// BenchmarkRepair compares a late day's repair, which reaches 30 windows, with a backfill of 30 days.
func BenchmarkRepair(b *testing.B) {
	for b.Loop() {
		s := newSite(b, usualShop(), 30)
		b.ReportMetric(s.fill(0, 29).Seconds(), "backfill-s")
		s.fill(30, 58)
		s.shop.Rows /= 10
		b.ReportMetric(s.do(model.Job{Op: model.OpRun, Paths: []string{s.log(29, 29)}, OnRewrite: model.Append}).Seconds(), "repair-s")
	}
}

// BenchmarkReadersDuringABackfill reports the longest that a reader took while 31 days were being built.
func BenchmarkReadersDuringABackfill(b *testing.B) {
	for b.Loop() {
		s := newSite(b, usualShop(), 30)
		s.fill(0, 0)
		var logs []string
		for n := 1; n <= 31; n++ {
			logs = append(logs, s.log(n, n))
		}
		ctx, stop := context.WithCancel(b.Context())
		var reading sync.WaitGroup
		var longest time.Duration
		reading.Go(func() {
			reader := rollup.Open(s.store(), rollup.Options{}).Pipeline("")
			for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
				began := time.Now()
				if _, err := reader.Top(b.Context(), model.TopQuery{Limit: 100}); err != nil {
					b.Error(err)
				}
				longest = max(longest, time.Since(began))
			}
		})
		s.do(model.Job{Op: model.OpRun, Paths: logs})
		stop()
		reading.Wait()
		b.ReportMetric(float64(longest.Milliseconds()), "longest-read-ms")
	}
}

// BenchmarkSmallDays builds ten thousand days of about ten rows, from one file and from a file each.
func BenchmarkSmallDays(b *testing.B) {
	const first, last = -10_000, -1
	for b.Loop() {
		shop := Shop{Rows: 12, Skus: 50}
		s := newSite(b, shop, 30)
		b.ReportMetric(s.do(model.Job{Op: model.OpRun, Paths: []string{s.log(first, last)}}).Seconds(), "one-file-s")
		s = newSite(b, shop, 30)
		var logs []string
		for n := first; n <= last; n++ {
			logs = append(logs, s.log(n, n))
		}
		b.ReportMetric(s.do(model.Job{Op: model.OpRun, Paths: logs}).Seconds(), "many-files-s")
	}
}

// logs writes a file for each of the first days, on all cores.
func (s site) logs(days int, suffix string) []string {
	paths := make([]string, days)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for n := range paths {
		paths[n] = filepath.Join(s.folder, Day(n).String()+suffix)
		group.Go(func() error { return s.shop.Write(paths[n], n, n) })
	}
	must(s.b, group.Wait())
	return paths
}
