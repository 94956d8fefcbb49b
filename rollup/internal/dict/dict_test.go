package dict

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"rolltop/db"
	"rolltop/rollup/internal/seeded"
)

func TestATableNumbersNamesAsAMapWould(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		var table Table
		var model []string
		for range 4 {
			var batch Table
			for i := range rapid.IntRange(0, 300).Draw(t, "names") {
				batch.Add(fmt.Append(nil, i*rapid.IntRange(1, 3).Draw(t, "step")))
			}
			for i, number := range table.Absorb(&batch) {
				if name := string(batch.Name(uint32(i))); !slices.Contains(model, name) {
					model = append(model, name)
				}
				if model[number] != string(batch.Name(uint32(i))) {
					t.Fatalf("%s got the number of %s", batch.Name(uint32(i)), model[number])
				}
			}
			model = model[:rapid.IntRange(0, len(model)).Draw(t, "kept")]
			table.Truncate(len(model))
		}
	})
}

// collision returns two names with the same tag.
func collision() (a, b string) {
	seen := map[uint32]string{}
	for i := 0; ; i++ {
		name := fmt.Sprint("user", i)
		tag := tagOf(Hash([]byte(name)))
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
		var table Table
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

func FuzzPage(f *testing.F) {
	f.Add([]byte{2, 1, 0b11, 1, 0b11, 'a', 'b'})
	f.Add([]byte{1, 0, 32, 0xff, 0xff, 0xff, 0xff})
	f.Fuzz(func(t *testing.T, data []byte) {
		var p page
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
