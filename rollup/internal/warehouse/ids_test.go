package warehouse

import (
	"fmt"
	"testing"
)

func TestIDsAreCutBetweenRowsAndKeptOutOfLogs(t *testing.T) {
	var ids numberedIDs
	for i, id := range []string{"ann", "it's", "bo"} {
		ids.add([]byte(id), uint32(i))
	}
	if got := fmt.Sprintf("%s", ids.parts(8)); got != "[YW5u:0,aXQncw==:1, Ym8=:2,]" {
		t.Errorf("the parts are %s", got)
	}
	if got := (Login{}).Censor("split('" + string(ids.packed) + "', ',')"); got != "split('…', ',')" {
		t.Errorf("the log would have %q", got)
	}
}
