package tui

import (
	"bufio"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"rolltop/rollup"
	"rolltop/rollup/civil"
)

var benchStore = flag.String("store", "", "build the benchmarks' store at this path, or use the one there, and keep it")

// bigStore has 400 days. Its last window of 30 has 100,000 skus, one of them with 500,000 visitors.
func bigStore(b *testing.B) *rollup.Store {
	const days, window, skus, visitors = 400, 30, 100_000, 500_000
	path := *benchStore
	if path == "" {
		path = filepath.Join(b.TempDir(), "big.db")
	}
	store := rollup.Open(path, rollup.Options{})
	if _, err := os.Stat(path); err == nil {
		return store
	}
	log := must(os.Create(filepath.Join(b.TempDir(), "big.csv")))(b)
	out := bufio.NewWriter(log)
	_, _ = out.WriteString("ds,sku_code,user_id\n") // Flush reports any error
	for n := range days {
		day, rows := (civil.Date(2025, 1, 1) + civil.Day(n)).String(), skus/10
		if left := days - n; left <= window {
			rows = skus / 2
			for user := left - 1; user < visitors; user += window {
				_, _ = fmt.Fprintf(out, "%s,SKU-000000,u%d\n", day, user)
			}
		}
		for i := n * rows; i < (n+1)*rows; i++ {
			_, _ = fmt.Fprintf(out, "%s,SKU-%06d,u%d\n", day, i%skus, (i*7919+i/skus*(i%97))%visitors)
		}
	}
	if err := out.Flush(); err != nil {
		b.Fatal(err)
	}
	if err := log.Close(); err != nil {
		b.Fatal(err)
	}
	must(store.Pipeline(rollup.DefaultPipeline).Do(b.Context(), rollup.Job{Op: rollup.OpRun, Paths: []string{log.Name()}}, nil))(b)
	return store
}

// Each figure runs from the event to the frame that has every answer, reading one after another.
// The cursor benchmarks stop at the key's own frame instead, as nothing waits for what a move fetches.
func BenchmarkDashboard(b *testing.B) {
	store := bigStore(b)
	open := func(b *testing.B) *stepper {
		return newStepper(b, rollup.Open(store.Path(), rollup.Options{}), Options{}, 160, 45)
	}
	b.Run("first-frame", func(b *testing.B) {
		for b.Loop() {
			open(b).shows(`1 of 400`)
		}
	})
	for _, c := range []struct{ name, from, keys, shows string }{
		{"open-ranking", "", "3", `1 of 100,000`},
		{"sort-ranking", "3", "s", `By risers`},
		{"filter-ranking", "3 /", "7", `/7`},
		{"open-day", "", "enter", `Heaviest users`},
		{"open-sku", "3", "enter", `1 of 500,000`},
		{"filter-visitors", "3 enter /", "7", `/7 .*1 of`},
		{"last-visitor", "3 enter", "G", `500,000 of 500,000(?s).*▸ u`},
		{"open-user", "3 enter", "enter", `▸ SKU`},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				d := open(b).presses(c.from)
				b.StartTimer()
				d.presses(c.keys)
				b.StopTimer()
				d.shows(c.shows)
				b.StartTimer()
			}
		})
	}
	for _, c := range []struct{ name, from string }{{"cursor-days", ""}, {"cursor-ranking", "3"}, {"cursor-visitors", "3 enter"}} {
		b.Run(c.name, func(b *testing.B) {
			d, down := open(b).presses(c.from), keyOf("j")
			for b.Loop() {
				d.Update(down)
				d.View()
			}
		})
	}
}
