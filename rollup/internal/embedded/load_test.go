package embedded

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"rolltop/db"
	"rolltop/rollup/civil"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/logfile"
)

// The model test in package rollup has only small logs. This one is big enough for buckets, blocks, parts and spills.
func TestABigSkewedFileCountsTheSameSpilledOrNot(t *testing.T) {
	const rows = 150_000
	first, random := civil.Date(2026, time.January, 1), rand.New(rand.NewPCG(7, 8))
	days := civil.Range{First: first, Last: first + 2}
	log, want := []string{"ds,sku,user_id"}, map[string]map[int]bool{}
	for range rows {
		sku, user := fmt.Sprint("s", random.IntN(3000)*random.IntN(2)), random.IntN(200_000)
		log = append(log, fmt.Sprintf("%s,%s,%d", first+civil.Day(random.IntN(3)), sku, user))
		if want[sku] == nil {
			want[sku] = map[int]bool{}
		}
		want[sku][user] = true
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}

	defer func(bytes int64) { spillBytes = bytes }(spillBytes)
	var identities []catalog.Identity
	for _, spillBytes = range []int64{spillBytes, 1 << 20} {
		ctx, c, w := t.Context(), catalog.New(), (&db.Store{}).Draft()
		loader := NewLoader(w, c)
		read := func(text string) (*Load, error) {
			file := logfile.File{Path: "-", Stdin: strings.NewReader(text)}
			return loader.Read(ctx, file, logfile.Options{Zone: time.UTC, Today: days.Last}, nil)
		}
		if _, err := read(strings.Join(log, "x\n") + "\nnever,s,u\n"); err == nil || c.Users.Len() > 0 {
			t.Fatalf("a bad file gave %v and left %d users", err, c.Users.Len())
		}
		load, err := read(strings.Join(log, "\n") + "\n")
		must(err)
		loader.Keep(load, func(p *catalog.Piece) *catalog.Piece { return p })
		must(loader.Flush(ctx))
		c.NewAdmission(nil).Add(&catalog.Delivery{Pieces: load.Pieces})
		if spilled := len(load.Pieces[0].Runs) > 1; spilled != (len(identities) > 0) {
			t.Fatalf("the first day has %d runs", len(load.Pieces[0].Runs))
		}
		identities = append(identities, load.Identity)

		e := New(w, c.View(time.Now()))
		for day := range days.All() {
			daily, err := e.Rollup(ctx, w, day)
			must(err)
			c.Day(day).Daily = &daily
		}
		for i, span := range []civil.Range{{First: first, Last: first + 1}, civil.Only(days.Last)} {
			built, err := e.Merge(ctx, w, catalog.Span{Days: span, KeepPairs: true}, i > 0)
			must(err)
			c.Day(span.Last).Rolling = &built[len(built)-1]
		}
		for name, count := range map[string]func() (engine.Tally, error){
			"recount": func() (engine.Tally, error) { return e.Recount(ctx, days) },
			"raw":     func() (engine.Tally, error) { return e.CountRaw(ctx, days) },
			"1d":      func() (engine.Tally, error) { return e.CountDaily(ctx, days) },
			"nd":      func() (engine.Tally, error) { return e.CountRolling(ctx, days) },
		} {
			tally, err := count()
			must(err)
			ids := make([]uint32, len(tally.Table))
			for i, row := range tally.Table {
				ids[i] = row.Sku
			}
			names, err := tally.Names(ctx, ids)
			must(err)
			for i, sku := range names {
				if int(tally.Table[i].UV) != len(want[sku]) || len(names) != len(want) {
					t.Fatalf("from %s, %s has %d, want %d", name, sku, tally.Table[i].UV, len(want[sku]))
				}
			}
			if len(names) == 0 || name == "raw" && tally.RowsRead != rows {
				t.Errorf("from %s, %d rows were read for %d skus", name, tally.RowsRead, len(names))
			}
		}
	}
	if identities[0] != identities[1] {
		t.Error("a spill changed the file's identity")
	}
}
