package statement

import (
	"slices"
	"testing"
)

func TestIDsAreCutBetweenRowsAndKeptOutOfLogs(t *testing.T) {
	var ids NumberedIDs
	for i, id := range []string{"ann", "it's", "bo"} {
		ids.Add([]byte(id), uint32(i))
	}
	want := []IDs{inline([]byte("YW5u:0,aXQncw==:1,")), inline([]byte("Ym8=:2,"))}
	if got := ids.Parts(8); !slices.Equal(got, want) {
		t.Errorf("the parts are %q", got)
	}
	if got := WithoutIDs(string(ids.Inline())); got != string(inline([]byte("…"))) {
		t.Errorf("the log would have %q", got)
	}
}
