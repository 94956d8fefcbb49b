package tui

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"rolltop/rollup"
	"rolltop/rollup/model"
)

var benchStore = flag.String("store", "", "build the benchmarks' store at this path, or use the one there, and keep it")

// bigStore has eight pipelines of 400 days. The last window of the first has a million named skus in 100 groups,
// one of them with 500,000 visitors. The others have a tenth of its rows each.
func bigStore(b *testing.B) *rollup.Store {
	const days, window, skus, visitors = 400, 30, 1_000_000, 500_000
	path := *benchStore
	if path == "" {
		path = filepath.Join(b.TempDir(), "big.db")
	}
	store := rollup.Open(path, rollup.Options{})
	if _, err := os.Stat(path); err == nil {
		return store
	}
	log := written(b, "ds,sku_code,user_id,part", func(out io.Writer) {
		for n := range days {
			day, rows := (model.Date(2025, 1, 1) + model.Day(n)).String(), skus/500
			if left := days - n; left <= window {
				rows = skus / 20
				for user := left - 1; user < visitors; user += window {
					_, _ = fmt.Fprintf(out, "%s,SKU-000000,u%d,9\n", day, user)
				}
			}
			for i := n * rows; i < (n+1)*rows; i++ {
				_, _ = fmt.Fprintf(out, "%s,SKU-%06d,u%d,%d\n", day, i%skus, (i*7919+i/skus*(i%97))%visitors, i%10)
			}
		}
	})
	products := written(b, "sku,name,shelf", func(out io.Writer) {
		for i := range skus {
			_, _ = fmt.Fprintf(out, "SKU-%06d,%s no. %d,shelf %d\n", i, []string{"Oak tray", "Linen apron", "Copper kettle"}[i%3], i*31%skus, i%100)
		}
	})
	for i := range 8 {
		pipeline, where := store.Pipeline(fmt.Sprint("part", i)), fmt.Sprint("part=", i)
		if i == 0 {
			pipeline, where = store.Pipeline(model.DefaultPipeline), ""
		}
		must(pipeline.Configure(b.Context(), func(s *model.Settings) { s.Where, s.Windows = model.ConditionsOf(where), []model.Window{7, 30, 60, 90} }))(b)
		must(pipeline.Do(b.Context(), model.Job{Op: model.OpRun, Paths: []string{log}}, nil))(b)
	}
	must(store.Pipeline("").Do(b.Context(), model.Products{Paths: []string{products}, GroupColumns: []string{"shelf"}}, nil))(b)
	return store
}

func written(b *testing.B, header string, rows func(io.Writer)) string {
	file := must(os.Create(filepath.Join(b.TempDir(), "big.csv")))(b)
	out := bufio.NewWriter(file)
	_, _ = fmt.Fprintln(out, header) // Flush reports any error
	rows(out)
	if err := errors.Join(out.Flush(), file.Close()); err != nil {
		b.Fatal(err)
	}
	return file.Name()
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
			// At this width no panel waits for more than the first reading.
			newStepper(b, rollup.Open(store.Path(), rollup.Options{}), Options{}, 120, 45).shows(`part7 .* Feb 4`)
		}
	})
	for _, c := range []struct{ name, from, keys, shows string }{
		{"open-ranking", "", "3", `1 of 1,000,000`},
		{"sort-ranking", "3", "s", `By risers`},
		{"filter-ranking", "3 /", "7", `/7 .*1 of`},
		{"filter-names", "3 / k", "e", `/ke .*1 of 333,333`},
		{"group-ranking", "3", "b", `1 of 100 `},
		{"open-group", "3 b", "enter", `1 of 10,000 `},
		{"compare-ranking", "3", "c", `against part1`},
		{"mark-sku", "3 j", "space", `\d on 1 marked`},
		{"open-day", "1", "enter", `Heaviest users`},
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
	for _, c := range []struct{ name, from string }{{"cursor-overview", ""}, {"cursor-days", "1"}, {"cursor-ranking", "3"}, {"cursor-visitors", "3 enter"}} {
		b.Run(c.name, func(b *testing.B) {
			d, moves := open(b).presses(c.from), []tea.KeyMsg{keyOf("k"), keyOf("j")}
			for i := 0; b.Loop(); i++ {
				d.Update(moves[i%2])
				d.View()
			}
		})
	}
}
