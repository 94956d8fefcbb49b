//go:build spark

package enginetest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"rolltop/rollup"
)

func TestALongListOfExcludedUsers(t *testing.T) {
	s, d := newWarehouse(t)
	g := newGateway(t)
	s.configure(func(to *rollup.Settings) { to.Warehouse = g.to(d) })
	s.add(day(1), visits("mug:ann mug:bot7 pen:bot19999 pen:a&b"))
	s.add(day(2), visits("mug:bo"))
	s.runs("rollup 1 rollup 2 merge 1 merge 2")
	if _, err := s.Do(t.Context(), rollup.Job{Op: rollup.OpExclude, Globs: []string{"b*"}, Note: "too many"}, nil); !errors.Is(err, rollup.ErrUnconfirmed) {
		t.Errorf("a glob that takes out most users gave %v", err)
	}

	bots := make([]string, 20_000)
	for i := range bots {
		bots[i] = fmt.Sprint("bot", i)
	}
	s.do(rollup.Job{Op: rollup.OpExclude, Users: bots, Globs: []string{"a[&&]?"}, Note: "bots"})
	whole := s.log[day(1)]
	s.log[day(1)] = visits("mug:ann")
	same(s, "the trust before a scan", s.trust(), rollup.TrustSuspect)
	s.ranksRightly(rollup.TopQuery{From: rollup.Raw})
	same(s, "the tables after a query", errors.Is(errorOf(os.Stat(d.folder("dwd_sku_user_1d_excluded"))), fs.ErrNotExist), true)

	long := slices.DeleteFunc(g.during(func() { s.runs("rollup 1 merge 1 merge 2") }), func(statement string) bool { return len(statement) < 10_000 })
	same(s, "the statements that carry the list", len(long), 1)
	s.isRight()
	same(s, "the excluded rows", s.status(day(1)).Raw.ExcludedRows, 3)
	if cause := must(s.Changes(t.Context(), rollup.ChangesQuery{})).Runs[0].Causes[0]; !strings.Contains(cause, "exclusion 1") {
		t.Errorf("the cause is %q", cause)
	}

	s.do(rollup.Job{Op: rollup.OpExclude, Exclusion: 1})
	s.log[day(1)] = whole
	s.runs("rollup 1 merge 1 merge 2")
	s.isRight()
	same(s, "whether the list has left the warehouse", errors.Is(errorOf(os.Stat(d.folder("dwd_sku_user_1d_excluded"))), fs.ErrNotExist), true)
}
