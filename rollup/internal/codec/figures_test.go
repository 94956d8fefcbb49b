package codec

import (
	"slices"
	"testing"

	"rolltop/db"
)

func TestATableComesBackWholeAndPicked(t *testing.T) {
	draft := (&db.Store{}).Draft()
	out := draft.NewObject()
	w := NewFigureWriter(out, &FigureCodec{})
	var want Figures
	for i := range uint32(2*FiguresPerBlock + 5) {
		want = append(want, Figure{Sku: 3*i + 1, UV: i + 1, Detail: uint64(i) << 25})
		if err := w.Add(t.Context(), want[i]); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Flush(t.Context()); err != nil {
		t.Fatal(err)
	}
	object := out.Finish()
	if got, err := ReadFigures(t.Context(), draft, object); err != nil || !slices.Equal(got, want) {
		t.Errorf("read %d rows of %d: %v", len(got), len(want), err)
	}
	last := want[len(want)-1]
	picked, err := PickFigures(t.Context(), draft, []db.Object{{}, object}, []uint32{1, 2, last.Sku})
	if err != nil || len(picked[0]) != 0 || !slices.Equal(picked[1], Figures{want[0], last}) {
		t.Errorf("picked %v: %v", picked, err)
	}
}

func FuzzFigures(f *testing.F) {
	f.Add([]byte{2, 2, 0b0110, 1, 3, 0, 0})
	f.Add([]byte{0xff, 0x01, 32})
	f.Fuzz(func(t *testing.T, data []byte) {
		var c FigureCodec
		if c.unpack(data) == nil && slices.ContainsFunc(c[:], func(column []uint32) bool { return len(column) != len(c[0]) }) {
			t.Errorf("columns of unequal length: %v", c)
		}
	})
}
