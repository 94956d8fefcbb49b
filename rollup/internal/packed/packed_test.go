package packed

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"rolltop/rollup/internal/seeded"
)

func TestColumnsOfEveryWidthComeBack(t *testing.T) {
	for width := range 33 {
		seeded.Check(t, func(t *rapid.T) {
			column := rapid.SliceOfN(rapid.Uint32Max(uint32(uint64(1)<<width-1)), 0, 100)
			first, second := column.Draw(t, "first"), column.Draw(t, "second")
			in := Reader{Rest: Append(Append(nil, first), second)}
			if !slices.Equal(in.Column(nil, len(first)), first) || !slices.Equal(in.Column(nil, len(second)), second) || len(in.Rest) > 0 || in.Err != nil {
				t.Fatalf("%d bytes are left, with error %v", len(in.Rest), in.Err)
			}
		})
	}
}

func TestTheLayoutIsAsDocumented(t *testing.T) {
	if got, want := Append(nil, []uint32{1, 5, 7}), []byte{3, 0b11_101_001, 0b1}; !slices.Equal(got, want) {
		t.Errorf("got %08b, want %08b", got, want)
	}
}
