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

	"rolltop/rollup/model"
)

func TestALongListOfExcludedUsers(t *testing.T) {
	s, d := newWarehouse(t)
	g := newGateway(t)
	s.configure(func(to *model.Settings) { to.Warehouse = g.to(d) })
	s.add(day(1), visits("mug:ann mug:bot7 pen:bot19999 pen:a&b"))
	s.add(day(2), visits("mug:bo"))
	s.runs("rollup 1 rollup 2 merge 1 merge 2")
	if _, err := s.Do(t.Context(), model.Exclude{Globs: []string{"b*"}, Note: "too many"}, nil); !errors.Is(err, model.ErrUnconfirmed) {
		t.Errorf("a glob that takes out most users gave %v", err)
	}

	bots := make([]string, 20_000)
	for i := range bots {
		bots[i] = fmt.Sprint("bot", i)
	}
	s.do(model.Exclude{People: model.People{Users: bots}, Globs: []string{"a[&&]?"}, Note: "bots"})
	whole := s.log[day(1)]
	s.log[day(1)] = visits("mug:ann")
	same(s, "the trust before a scan", s.trust(), model.TrustSuspect)
	s.ranksRightly(model.TopQuery{From: model.Raw})
	same(s, "the tables after a query", errors.Is(errorOf(os.Stat(d.folder("dwd_sku_user_1d_excluded"))), fs.ErrNotExist), true)

	long := slices.DeleteFunc(g.during(func() { s.runs("rollup 1 merge 1 merge 2") }), func(statement string) bool { return len(statement) < 10_000 })
	same(s, "the statements that carry the list", len(long), 1)
	s.isRight()
	same(s, "the excluded rows", s.status(day(1)).Raw.ExcludedRows, 3)
	if cause := must(s.Changes(t.Context(), model.ChangesQuery{})).Runs[0].Causes[0]; !strings.Contains(cause, "exclusion 1") {
		t.Errorf("the cause is %q", cause)
	}

	s.do(model.UndoExclusion{ID: 1})
	s.log[day(1)] = whole
	s.runs("rollup 1 merge 1 merge 2")
	s.isRight()
	same(s, "whether the list has left the warehouse", errors.Is(errorOf(os.Stat(d.folder("dwd_sku_user_1d_excluded"))), fs.ErrNotExist), true)
}
