//go:build spark

package enginetest

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"rolltop/rollup"
	"rolltop/rollup/model"
)

// trapped is a pipeline that reads raw through a view, which a test can make hang or fail.
type trapped struct {
	*shop
	database database
}

func newTrapped(s *shop, d database) trapped {
	trap := trapped{s, d}
	trap.set("true")
	s.configure(func(to *model.Settings) { to.Warehouse.RawTable = "gate" })
	s.add(day(1), visits("mug:ann mug:bo"))
	s.runs("rollup 1 merge 1")
	s.add(day(1), visits("pen:cy"))
	return trap
}

func (t trapped) set(condition string) {
	t.database.exec("CREATE OR REPLACE VIEW gate AS SELECT * FROM dwd_log_vst_di WHERE " + condition)
}

const hang = "reflect('java.lang.Thread', 'sleep', 3600000L * length(user_id)) != ''"

// start begins a run that springs the trap between its look at raw and its rollup.
func (t trapped) start(ctx context.Context, condition string) <-chan error {
	ended := make(chan error, 1)
	go func() {
		ended <- errorOf(t.Do(ctx, model.Job{Op: model.OpRun}, func(progress model.Progress) {
			if progress.Op == model.OpRollup {
				t.set(condition)
			}
		}))
	}()
	return ended
}

func (t trapped) rollingUp() bool {
	return slices.ContainsFunc(server.stages(), func(s stage) bool {
		return s.Status == "ACTIVE" && strings.Contains(s.Description, "INSERT OVERWRITE TABLE `"+t.database.name+"`")
	})
}

// recovers checks that the unfinished 1d gives no number, and that a run puts it right.
func (t trapped) recovers(cause string) {
	t.Helper()
	if daily := t.status(day(1)).Daily; daily.State != model.Failed || !strings.Contains(daily.Cause, cause) {
		t.Errorf("the 1d is %s: %s", daily.State, daily.Cause)
	}
	if _, err := t.Users(t.Context(), model.UsersQuery{Sku: "mug"}); !errors.Is(err, model.ErrNotBuilt) {
		t.Errorf("reading the unfinished 1d gave %v", err)
	}
	top := must(t.Top(t.Context(), model.TopQuery{}))
	same(t.shop, "the last known ranking", top.Rows, []model.Ranked{{Rank: 1, Sku: "mug", UV: 2}})
	same(t.shop, "its trust", top.Trust, model.TrustStale)

	server.serve(t.T, usual)
	t.succeeds(t.logsIn(func(w *model.Warehouse) { w.Auth = model.AuthNone }))
	t.set("true")
	t.runs("rollup 1 merge 1")
	t.isRight()
}

func TestAFailedStatementIsOneLineWithItsStackInTheRunLog(t *testing.T) {
	trap := newTrapped(newWarehouse(t))
	trap.fails(<-trap.start(t.Context(), "if(length(user_id) > 0, raise_error('the disk is on fire'), true)"), "rollup 2026-02-26", "the disk is on fire")
	logged := must(trap.Runs(t.Context(), 1))[0].Error
	if !strings.Contains(logged, "INSERT OVERWRITE") || !strings.Contains(logged, "\tat org.apache.spark") {
		t.Errorf("the run log lacks the statement or the stack: %s", logged)
	}
	trap.recovers("the disk is on fire")
}

func TestCancellingStopsTheStatementOnTheServer(t *testing.T) {
	trap := newTrapped(newWarehouse(t))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := trap.start(ctx, hang)
	eventually(t, "the rollup runs", trap.rollingUp)
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Fatalf("the run ended with %v", err)
	}
	eventually(t, "the rollup stops", func() bool { return !trap.rollingUp() })
	trap.recovers("has not finished")
}

func TestALostConnectionStopsTheStatementToo(t *testing.T) {
	trap := newTrapped(newWarehouse(t))
	relay, cut := newRelay(t)
	trap.configure(func(to *model.Settings) { to.Warehouse.URL = "hive2://etl@" + relay + "/" + trap.database.name })
	ended := trap.start(t.Context(), hang)
	eventually(t, "the rollup runs", trap.rollingUp)
	cut <- struct{}{}
	trap.fails(<-ended, "lost the connection")
	eventually(t, "the rollup stops", func() bool { return !trap.rollingUp() })
	trap.recovers("lost the connection")
}

// newRelay passes connections on to the server. A send on cut ends the one that is open, as kill -9 of a job would.
func newRelay(t *testing.T) (address string, cut chan struct{}) {
	listener, cut := must(net.Listen("tcp", "127.0.0.1:0")), make(chan struct{})
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far, closed := must(net.Dial("tcp", server.address)), make(chan struct{})
			go func() { _, _ = io.Copy(near, far) }()
			go func() {
				_, _ = io.Copy(far, near)
				close(closed)
			}()
			select {
			case <-cut:
			case <-closed:
			}
			_, _ = near.Close(), far.Close()
		}
	}()
	return listener.Addr().String(), cut
}

func TestAMergeCutShortIsNeverRead(t *testing.T) {
	s, d := newWarehouse(t)
	s.add(day(1), visits("mug:ann mug:bo"))
	s.add(day(2), visits("mug:cy"))
	s.runs("rollup 1 rollup 2 merge 1 merge 2")
	g := newGateway(t)
	s.configure(func(to *model.Settings) { to.Warehouse = g.to(d) })
	emptied, release := g.stall("^INSERT INTO")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error, 1)
	go func() { ended <- errorOf(s.Do(ctx, model.Merge{Days: model.Only(day(2))}, nil)) }()
	eventually(t, "the merge has emptied its partition", emptied)
	same(s, "the partition's rows", d.column("SELECT user_id FROM dwd_log_vst_nd WHERE ds = '"+ds(day(2))+"'"), nil)
	same(s, "the rows read from a partition in the making", s.ranksRightly(model.TopQuery{From: model.Rolling}).RowsRead, 1)
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Fatalf("the merge ended with %v", err)
	}
	release()
	same(s, "the nd's state", s.status(day(2)).Rolling.State, model.Failed)

	s.add(day(3), visits("mug:di"))
	s.do(model.Rollup{Days: model.Only(day(3))})
	s.do(model.Merge{Days: model.Only(day(3))})
	s.ranksRightly(model.TopQuery{From: model.Rolling})
	s.runs("merge 2")
	s.isRight()
}

func TestAQueryThatAJobOvertakesGivesNoNumber(t *testing.T) {
	s, _ := newWarehouse(t)
	s.add(day(1), visits("mug:ann"))
	s.do(model.Rollup{Days: model.Only(day(1))})
	// A query reads the clock after the catalog and before the warehouse. The new 1d has as many rows as the old.
	overtake := sync.OnceFunc(func() {
		s.drop(day(1))
		s.add(day(1), visits("pen:bo"))
		s.do(model.Rollup{Days: model.Only(day(1))})
	})
	reader := rollup.Open(s.store.Path(), rollup.Options{Now: func() time.Time {
		overtake()
		return time.Now()
	}}).Pipeline("")
	s.fails(errorOf(reader.Top(t.Context(), model.TopQuery{From: model.Daily})), "a job was rewriting 1d 2026-02-26")
	same(s, "the answer when asked again", must(reader.Top(t.Context(), model.TopQuery{From: model.Daily})).Rows, s.ranking(model.Only(day(1))))
}
