// Package demo builds a store from a made-up shop's logs, with three incidents to fix. It uses only what any
// program could, and knows nothing of terminals.
package demo

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"rolltop/rollup"
	"rolltop/rollup/civil"
)

const days = 45

// The incidents, in days before the last.
const (
	floodAge   = 4
	lateAge    = 9
	missingAge = 16
)

// Build writes the logs and the store into a folder, as if a nightly job had run for each day up to yesterday,
// and returns the store's path.
func Build(ctx context.Context, folder string, now time.Time) (string, error) {
	b := builder{folder: folder}
	path := filepath.Join(folder, "demo.db")
	store := rollup.Open(path, rollup.Options{Now: func() time.Time { return b.clock }})
	visits, buyers := store.Pipeline("visits"), store.Pipeline("buyers")
	shop, last := newShop(), civil.DayOf(now.UTC())-1
	nightAfter := func(day civil.Day) time.Time {
		night := now.UTC().Truncate(24*time.Hour).AddDate(0, 0, int(day-last)).Add(2*time.Hour + 10*time.Minute)
		if night.After(now) {
			return now
		}
		return night
	}

	b.clock = nightAfter(last - days)
	_, b.err = buyers.Configure(ctx, func(s *rollup.Settings) { s.Where, s.Window = "action=buy", 14 })
	var late []visit
	for age := days - 1; age >= 0; age-- {
		day := last - civil.Day(age)
		b.clock = nightAfter(day)
		traffic := shop.day(day, max(0, 1-float64(age)/14))
		switch age {
		case missingAge: // the shop was down
			b.do(ctx, buyers, rollup.Job{Op: rollup.OpMarkEmpty, Days: civil.Only(day), Note: "the shop was down"})
			continue
		case lateAge:
			late, traffic = traffic[:len(traffic)/6], traffic[len(traffic)/6:]
		case floodAge:
			b.do(ctx, visits, rollup.Job{Op: rollup.OpIngest, Paths: b.write("partner-feed", day, shop.flood())})
		}
		b.do(ctx, visits, rollup.Job{Op: rollup.OpRun, Paths: b.write("web", day, traffic)})
	}
	b.clock = now
	b.do(ctx, visits, rollup.Job{Op: rollup.OpIngest, Paths: b.write("app-late", last-lateAge, late)})
	b.do(ctx, buyers, rollup.Job{Op: rollup.OpRun, Paths: []string{filepath.Join(folder, "logs")}})
	return path, b.err
}

// builder does nothing more after its first error.
type builder struct {
	folder string
	clock  time.Time
	err    error
}

func (b *builder) write(feed string, day civil.Day, visits []visit) []string {
	path := filepath.Join(b.folder, "logs", feed+"-"+day.String()+".csv")
	if b.err == nil {
		b.err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if b.err == nil {
		b.err = os.WriteFile(path, asCSV(day, visits), 0o600)
	}
	return []string{path}
}

func (b *builder) do(ctx context.Context, pipeline *rollup.Pipeline, job rollup.Job) {
	if b.err == nil {
		_, b.err = pipeline.Do(ctx, job, nil)
	}
}
