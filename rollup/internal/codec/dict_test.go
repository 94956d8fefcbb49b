package codec

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"rolltop/db"
	"rolltop/rollup/internal/codec/packed"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/seeded"
)

func TestATableNumbersNamesAsAMapWould(t *testing.T) {
	a, b := collision()
	seeded.Check(t, func(t *rapid.T) {
		var shared SharedNameTable
		var batch NameBatch
		var model []string
		for range 6 {
			batch.Names = [][]byte{[]byte(a), []byte(b)}
			for i := range rapid.IntRange(0, 300).Draw(t, "names") {
				batch.Names = append(batch.Names, fmt.Appendf(nil, "%0*d", 1+i%20, i*rapid.IntRange(1, 3).Draw(t, "step")))
			}
			shared.AddAll(&batch)
			for i, name := range batch.Names {
				if !slices.Contains(model, string(name)) {
					model = append(model, string(name))
				}
				if number := batch.Numbers[i]; model[number] != string(name) || batch.Hashes[i] != HashName(name) {
					t.Fatalf("%s got the number of %s", name, model[number])
				}
			}
			if rapid.Bool().Draw(t, "truncate") {
				model = model[:rapid.IntRange(0, len(model)).Draw(t, "kept")]
				shared.Alone().Truncate(len(model))
			}
		}
	})
}

func TestGoroutinesThatShareATableAgreeOnEveryNumber(t *testing.T) {
	const names = 20_000
	var shared SharedNameTable
	var running sync.WaitGroup
	var found [4][names]uint32
	for worker := range found {
		running.Go(func() {
			var batch NameBatch
			for some := range slices.Chunk(rand.New(rand.NewPCG(1, uint64(worker))).Perm(names), 50) {
				batch.Names = lists.Map(some, func(n int) []byte { return fmt.Append(nil, "visitor-", n) })
				shared.AddAll(&batch)
				for i, n := range some {
					found[worker][n] = batch.Numbers[i]
				}
			}
		})
	}
	running.Wait()
	table := shared.Alone()
	for worker := range found {
		for n, number := range found[worker] {
			if name := string(table.Name(number)); name != fmt.Sprint("visitor-", n) || table.Len() != names {
				t.Fatalf("visitor-%d has the number of %s, among %d names", n, name, table.Len())
			}
		}
	}
}

// collision returns two names with the same tag.
func collision() (a, b string) {
	seen := map[uint32]string{}
	for i := 0; ; i++ {
		name := fmt.Sprint("user", i)
		tag := tagOf(HashName([]byte(name)))
		if other, ok := seen[tag]; ok {
			return other, name
		}
		seen[tag] = name
	}
}

func TestIdsAreStableExactAndNeverReused(t *testing.T) {
	var d Dictionary
	draft := (&db.Store{}).Draft()
	resolve := func(names ...string) []uint32 {
		t.Helper()
		var table NameTable
		for _, name := range names {
			table.Add([]byte(name))
		}
		ids, err := d.Resolve(t.Context(), draft, &table)
		if err != nil {
			t.Fatal(err)
		}
		if back, err := d.Names(t.Context(), draft, ids); err != nil || !slices.Equal(back, names) {
			t.Fatalf("the names did not come back: %v", err)
		}
		return ids
	}
	a, b := collision()
	many := make([]string, settledEntries+pageEntries/2)
	for i := range many {
		many[i] = fmt.Sprint("n", i)
	}
	resolve(a)
	resolve(many...)
	next := uint32(len(many)) + 2
	if got, want := resolve(b, many[5000], a, "杯子"), []uint32{next, 5002, 1, next + 1}; !slices.Equal(got, want) || len(d.Segments) != 2 {
		t.Errorf("got %v in %d segments, want %v in 2", got, len(d.Segments), want)
	}

	if err := d.Retain(t.Context(), draft, func(id uint32) bool { return id == 5002 || id == next }); err != nil {
		t.Fatal(err)
	}
	if got, want := resolve(a, b, many[5000]), []uint32{next + 2, next, 5002}; !slices.Equal(got, want) || d.Len() != 3 {
		t.Errorf("after forgetting, got %v of %d names, want %v of 3", got, d.Len(), want)
	}
}

func TestANameIsFoundInJoinedDictionariesThatAllHaveIt(t *testing.T) {
	var joined Dictionary
	var table NameTable
	draft := (&db.Store{}).Draft()
	for i := range pageEntries {
		table.Add(fmt.Append(nil, "n", i))
	}
	for range 32 {
		var d Dictionary
		if _, err := d.Resolve(t.Context(), draft, &table); err != nil {
			t.Fatal(err)
		}
		joined.Segments = append(joined.Segments, d.Segments...)
	}
	table.Add([]byte("in none"))
	ids, err := joined.LookUp(t.Context(), draft, &table)
	if first := slices.Index(ids, UnknownID); err != nil || first != pageEntries {
		t.Errorf("name %d is the first that is unknown, want %d: %v", first, pageEntries, err)
	}
}

func FuzzPage(f *testing.F) {
	f.Add([]byte{2, 1, 0b11, 1, 0b11, 'a', 'b'})
	f.Add([]byte{1, 0, 32, 0xff, 0xff, 0xff, 0xff})
	f.Fuzz(func(t *testing.T, data []byte) {
		var p namePage
		if p.decode(data) != nil {
			return
		}
		total := 0
		for i := range p.ids {
			total += len(p.name(i))
		}
		if total != len(p.text) {
			t.Errorf("the names cover %d bytes of %d", total, len(p.text))
		}
	})
}

func TestTheFilterPassesAllOfItsTagsAndFewOthersOnEitherPath(t *testing.T) {
	var table NameTable
	var tags []byte
	for i := range pageEntries - 3 {
		name := fmt.Append(nil, i)
		if tags = binary.LittleEndian.AppendUint32(tags, tagOf(HashName(name))); i%4 == 0 {
			table.Add(name)
		}
	}
	passed := newTagFilter(&table).sift(tags, nil)
	held := lists.Filter(passed, func(position uint16) bool { return position%4 == 0 })
	if len(held) != table.Len() || len(passed) > table.Len()*5/4 {
		t.Errorf("%d tags passed, with %d of the table's %d", len(passed), len(held), table.Len())
	}
	defer func(was bool) { packed.UseVectors = was }(packed.UseVectors)
	if packed.UseVectors = false; !slices.Equal(newTagFilter(&table).sift(tags, nil), passed) {
		t.Error("the paths differ")
	}
}
