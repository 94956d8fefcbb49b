//go:build spark

package contract

import (
	"fmt"
	"strings"
	"testing"

	"rolltop/rollup"
	"rolltop/rollup/civil"
)

// BenchmarkSpark has 14 days of 300,000 visits. Each of a day's 75,000 pairs has four, and two pairs in three
// are drawn from a pool of 100,000 that keep returning.
func BenchmarkSpark(b *testing.B) {
	const days, visitsADay = 14, 300_000
	spark.serve(b, mode{master: cluster.master, optimised: true})
	d := newDatabase(b)
	d.exec(createRaw, fmt.Sprintf(`INSERT INTO dwd_log_vst_di
		SELECT concat('sku-', pmod(xxhash64(pair), 5000)), concat('user-', pmod(xxhash64(pair, 1), 200000)), date_format(date_add(DATE'2026-02-26', day), 'yyyyMMdd')
		FROM (SELECT day, if(nth %% 3 = 0, -1 - day * 1000000 - nth, (nth + day * 7919) %% 100000) AS pair
		      FROM (SELECT CAST(id DIV %[1]d AS INT) AS day, id %% (%[1]d DIV 4) AS nth FROM range(0, %[1]d * %[2]d, 1, %[2]d)))`, visitsADay, days))
	pipeline, ctx, last := newStore(b).Pipeline(""), b.Context(), civil.Only(day(days))
	do := func(job rollup.Job) { must(pipeline.Do(ctx, job, nil)) }
	setWindow := func(window civil.Window) {
		must(pipeline.Configure(ctx, func(to *rollup.Settings) { to.Window, to.Warehouse = window, &rollup.Warehouse{URL: d.url()} }))
		do(rollup.Job{Op: rollup.OpRollup, Days: last})
	}
	// measure reports the rows that Spark itself says were read by the statements with some words in them.
	measure := func(name, words string, work func()) {
		b.Run(name, func(b *testing.B) {
			work()
			before := spark.rowsRead(b, words)
			for b.Loop() {
				work()
			}
			b.ReportMetric(float64(spark.rowsRead(b, words)-before)/float64(b.N), "rows-read/op")
		})
	}

	setWindow(days)
	do(rollup.Job{Op: rollup.OpRollup, Days: civil.Range{First: day(1), Last: last.Last - 1}})
	measure("refresh", "FROM `"+d.name, func() { do(rollup.Job{Op: rollup.OpRefresh}) })
	measure("rollup", "INSERT", func() { do(rollup.Job{Op: rollup.OpRollup, Days: last}) })
	for _, window := range []civil.Window{3, 7, days} {
		setWindow(window)
		do(rollup.Job{Op: rollup.OpMerge, Days: civil.Only(last.Last - 1)})
		measure(fmt.Sprint("merge/window=", window), "INSERT", func() { do(rollup.Job{Op: rollup.OpMerge, Days: last}) })
		status := must(pipeline.Status(ctx)).Days
		b.Logf("window %d: the nd before has %d rows and the day's 1d %d", window, status[days-2].Rolling.Rows, status[days-1].Daily.Rows)
	}
	measure("merge/full", "INSERT", func() { do(rollup.Job{Op: rollup.OpMerge, Days: last, Full: true}) })
	for _, layer := range []rollup.Layer{rollup.Raw, rollup.Daily, rollup.Rolling, ""} {
		measure("top/from="+string(layer), "AS uv", func() { must(pipeline.Top(ctx, rollup.TopQuery{From: layer, Limit: 20})) })
	}
}

func (s *server) rowsRead(b *testing.B, words string) (rows int64) {
	eventually(b, "every stage has reported", func() bool {
		rows = 0
		for _, stage := range s.stages() {
			if stage.Status == "ACTIVE" {
				return false
			}
			if strings.Contains(stage.Description, words) {
				rows += stage.InputRecords
			}
		}
		return true
	})
	return rows
}
