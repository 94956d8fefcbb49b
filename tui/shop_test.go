package tui

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rolltop/rollup"
	"rolltop/rollup/model"
)

// shop is a real store in a scratch folder, on a clock that stands still.
type shop struct {
	testing.TB
	dir    string
	store  *rollup.Store
	visits *rollup.Pipeline
}

func march(day int) model.Day { return model.Date(2026, time.March, day) }

func newShop(t testing.TB) *shop {
	dir := t.TempDir()
	now := time.Date(2026, time.March, 29, 3, 0, 0, 0, time.UTC)
	store := rollup.Open(filepath.Join(dir, "shop.db"), rollup.Options{Wait: -1, Now: func() time.Time { return now }})
	return &shop{t, dir, store, store.Pipeline(model.DefaultPipeline)}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func (s *shop) write(name, content string) string {
	s.Helper()
	path := filepath.Join(s.dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		s.Fatal(err)
	}
	return path
}

// log writes a file from rows such as "3 tea ann": the day of March, the sku and the user.
func (s *shop) log(name string, rows ...string) string {
	content := []byte("ds,sku_code,user_id\n")
	for _, row := range rows {
		day, ids, _ := strings.Cut(row, " ")
		content = fmt.Appendf(content, "2026-03-%02s,%s\n", day, strings.Replace(ids, " ", ",", 1))
	}
	return s.write(name, string(content))
}

func (s *shop) do(op model.Op, paths ...string) {
	s.Helper()
	maxBad := 5
	must(s.visits.Do(s.Context(), model.Job{Op: op, Paths: paths, MaxBad: &maxBad}, nil))(s)
}

func (s *shop) window(days model.Window) {
	s.Helper()
	must(s.visits.Configure(s.Context(), func(settings *model.Settings) { settings.Window = days }))(s)
}

func (s *shop) status() model.Status {
	s.Helper()
	return must(s.visits.Status(s.Context()))(s)
}

// smallShop has three built days under a window of two. On March 3 tea has bob, cy and dee, and jam has bob.
func smallShop(t testing.TB) *shop {
	s := newShop(t)
	s.window(2)
	s.do(model.OpRun, s.log("first.csv", "1 tea ann", "1 tea bob", "1 jam ann", "1 jam cy", "2 tea bob", "3 tea cy", "3 tea dee", "3 jam bob"))
	return s
}

// troubledShop has four weeks of traffic under a window of 14 days. March 20 is missing, a bot flooded March 24,
// and rows for March 26 came after the last run.
func troubledShop(t testing.TB) *shop {
	s, random := newShop(t), rand.New(rand.NewPCG(1, 2))
	s.window(14)
	skus := strings.Fields("kettle teapot mug 青瓷茶杯 whisk ladle apron sieve grater skillet tongs peeler jar tray bowl")
	traffic := func(name string, day, rows int, user func() string) string {
		var content strings.Builder
		content.WriteString("event_time,sku_code,user_id\n")
		for range rows {
			sku := skus[random.IntN(1+random.IntN(len(skus)))]
			fmt.Fprintf(&content, "2026-03-%02d %02d:30:00,%s,%s\n", day, random.IntN(12)+random.IntN(13), sku, user())
		}
		return s.write(name, content.String())
	}
	shopper := func() string { return fmt.Sprintf("u%03d", random.IntN(1+random.IntN(150))) }
	var paths []string
	for day := 1; day <= 28; day++ {
		if day != 20 {
			paths = append(paths, traffic(march(day).String()+".csv", day, 1000+random.IntN(100), shopper))
		}
	}
	s.do(model.OpRun, append(paths, traffic("edge-7.csv", 24, 3000, func() string { return "crawler" }))...)
	s.do(model.OpIngest, traffic("late.csv", 26, 60, func() string { return fmt.Sprint("late", random.IntN(40)) }))
	return s
}

// hostileShop has ids, paths and bad rows that would wreck a careless screen.
func hostileShop(t testing.TB) *shop {
	s := newShop(t)
	ids := []string{"\x1b[2J\x1b]0;title\a", "\"two\nlines\"", "商品编号" + strings.Repeat("长", 60), strings.Repeat("x", 1000), "=1+1", "a\tb\u202ec", "👩‍👩‍👧e\u0301"}
	var rows []string
	for i, sku := range ids {
		for _, user := range ids[i/2:] {
			rows = append(rows, fmt.Sprintf("%d %s %s", 1+len(rows)%3, sku, user))
		}
	}
	s.do(model.OpRun, s.log("日志 \x1b[31m.csv", append(rows, "99 \x1b[5mbad row")...))
	var products []string
	for i, sku := range ids {
		products = append(products, sku+","+ids[(i+1)%len(ids)]+","+ids[i/2*2])
	}
	s.products(products...)
	s.run(s.write("refused \x1b[2J.csv", "\x1b[5m,长\n1,2\n"))
	other := *s
	other.visits = s.store.Pipeline("a-second-pipeline-with-a-long-name")
	other.run(s.log("other.csv", rows[:5]...))
	return s
}
