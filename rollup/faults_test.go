package rollup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"

	"rolltop/db"
	"rolltop/rollup/internal/build"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/store"
	"rolltop/rollup/model"
)

// clone opens a copy of the store as it is at this instant, which is what a kill would leave.
func (f *fixture) clone() *fixture {
	data, err := os.ReadFile(f.store.Path())
	f.must(err)
	clone := &fixture{t: f.t, folder: f.folder, clock: f.clock}
	clone.open(f.write(fmt.Sprintf("clone%d.db", f.files), string(data)))
	return clone
}

func (f *fixture) wantWhole() {
	f.t.Helper()
	checkup, err := f.store.Check(f.t.Context())
	f.must(err)
	f.want("faults", checkup.Faults, "[]")
}

// incident is a built store and a job that replaces a day, adds two, repairs and prunes.
func incident(t *testing.T) (f *fixture, job model.Job, finish func(*fixture)) {
	f = newQuickFixture(t, 2)
	f.run(f.log(visitors{1: "a", 2: "a", 3: "b"}), f.logNamed("4.csv", visitors{4: "c"}))
	f.configure(func(s *model.Settings) { s.Keep = model.Retention{Raw: 1, Daily: 1} })
	f.store.file.CommitEveryStep = true
	job = model.Job{Op: model.OpRun, OnRewrite: model.Replace, Paths: []string{f.logNamed("4.csv", visitors{4: "d e"}), f.log(visitors{5: "d", 6: "f g h"})}}
	return f, job, func(f *fixture) {
		t.Helper()
		f.wantWhole()
		if rows := fmt.Sprint(f.rawRows()); !slices.Contains([]string{"[1 1 1 1]", "[1 1 1 2]", "[1 1 1 2 1 3]"}, rows) {
			t.Fatalf("raw is half old and half new: %s", rows)
		}
		if slices.Contains(append(f.states(model.Daily), f.states(model.Rolling)...), model.Running) {
			t.Fatal("something shows as running")
		}
		f.do(job)
		f.want("UV", f.uvs(), "[1 1 2 3 2 4]")
		f.wantWhole()
	}
}

func TestAKillAtAnyCommitStepLosesNothing(t *testing.T) {
	t.Parallel()
	f, job, finish := incident(t)
	var killed []*fixture
	f.store.file.DB.Failpoint = func() error {
		killed = append(killed, f.clone())
		return nil
	}
	f.do(job)
	_, err := f.store.Compact(t.Context())
	f.must(err)
	died := 0
	for _, clone := range killed {
		runs, err := clone.Runs(t.Context(), 1)
		f.must(err)
		finish(clone)
		after, err := clone.Runs(t.Context(), 2)
		f.must(err)
		if f.want("the outcome, once recorded", after[1].Outcome, string(runs[0].Outcome)); runs[0].Outcome == model.RunDied {
			died++
		}
	}
	if died < 20 {
		t.Errorf("only %d of %d kills came during a job", died, len(killed))
	}
}

func TestAFullDiskAtAnyCommitStepLosesNothing(t *testing.T) {
	t.Parallel()
	for _, staysFull := range []bool{false, true} {
		for failAt := 1; ; failAt++ {
			f, job, finish := incident(t)
			step := 0
			f.store.file.DB.Failpoint = func() error {
				if step++; step == failAt || staysFull && step > failAt {
					return syscall.ENOSPC
				}
				return nil
			}
			_, err := f.try(job)
			if step < failAt {
				break
			}
			f.wantError(err, nil, "the disk has no room")
			f.store.file.DB.Failpoint = nil
			finish(f)
		}
	}
}

func TestAFailedStepIsMarkedAndTheNextRunRecovers(t *testing.T) {
	f := newFixture(t, 2)
	f.ingest(f.log(visitors{1: "a", 2: "b"}))
	_, err := f.store.perform(t.Context(), task{
		Intent: store.Intent{Op: model.OpRun, Pipeline: f.name},
		work: func(ctx context.Context, _ *store.Tx, p *store.Pipeline) error {
			p.State().Engine = brokenEngine{p.State().Engine}
			return build.Real.Rollup(ctx, p, model.Rollup{Days: daysFrom(2, 2)})
		},
	})
	f.wantError(err, nil, "in detail")
	f.want("1d", f.status().Days[1].Daily.PartitionStatus, "{failed 0 0 input/output error}")
	f.run()
	f.want("healthy", f.status().Healthy, "true")
}

func TestARivalIsNamedAndACancelledJobStops(t *testing.T) {
	f := newFixture(t, 2)
	f.ingest(f.log(visitors{1: "a", 2: "b"}))
	ctx, cancel := context.WithCancel(t.Context())
	_, err := f.Do(ctx, model.Job{Op: model.OpRun}, func(model.Progress) {
		f.want("1d", f.states(model.Daily), "[running none]")
		var busy *model.BusyError
		if _, err := f.try(model.Job{Op: model.OpRun}); !errors.As(err, &busy) || busy.Holder.PID != os.Getpid() || busy.Holder.Command != "rolltop run" {
			t.Errorf("a rival got %v", err)
		}
		cancel()
	})
	f.wantError(err, context.Canceled, "")
	runs, err := f.Runs(t.Context(), 1)
	f.must(err)
	f.want("the outcome", runs[0].Outcome, "cancelled")
	f.want("1d", f.states(model.Daily), "[none none]")
}

func TestNoSideFileNamesAPerson(t *testing.T) {
	f := newFixture(t, 2)
	log := f.logNamed("jane.csv", visitors{1: "jane b"})
	for _, job := range []model.Operation{
		model.Job{Op: model.OpRun, Paths: []string{log}},
		model.Exclude{People: named("jane"), Note: "jane is staff"},
		model.Job{Op: model.OpRun, Paths: []string{log}},
	} {
		look := func() error {
			sideFiles, err := filepath.Glob(f.store.Path() + ".*")
			for _, path := range sideFiles {
				f.want(path+" names her", bytes.Contains([]byte(f.contentOf(path)), []byte("jane")), "false")
			}
			return err
		}
		f.store.file.DB.Failpoint = look
		_, err := f.Do(t.Context(), job, func(model.Progress) { f.must(look()) })
		f.must(err)
	}
}

func TestReadersNeverMixGenerations(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 3)
	f.store.file.DB.Wait = -1 // on a loaded machine, a reader can be paused while it holds a lock
	var many bytes.Buffer
	for i := range 3000 {
		fmt.Fprint(&many, " u", i*7919%100_003)
	}
	f.run(f.log(visitors{1: "a", 2: "b"}), f.log(visitors{1: many.String()}))
	ctx, stop := context.WithCancel(t.Context())
	var readers sync.WaitGroup
	for _, from := range []model.Layer{"", model.Daily, model.Rolling} {
		readers.Go(func() {
			for ctx.Err() == nil {
				ranking, err := f.Top(t.Context(), model.TopQuery{From: from})
				if err != nil || ranking.Rows[0].UV != 2 && ranking.Rows[0].UV != 3002 {
					t.Errorf("from %q: %v, %v", from, ranking.Rows, err)
					return
				}
			}
		})
	}
	for i := range 12 {
		f.do(retractOrRestore(2, i%2 == 0))
		f.run()
		if i%4 == 0 {
			_, err := f.store.Compact(t.Context())
			f.must(err)
		}
	}
	stop()
	readers.Wait()
	f.want("damage was noted", f.store.file.DB.DamageNoted(), "false")
}

// damage flips a bit in the first block of some objects.
func (f *fixture) damage(pick func(*catalog.Catalog) []db.Object) {
	f.t.Helper()
	ctx := f.t.Context()
	_, err := f.store.Compact(ctx)
	f.must(err)
	file, err := os.ReadFile(f.store.Path())
	f.must(err)
	_, err = read(ctx, f.Pipeline, func(s *store.State) (struct{}, error) {
		for _, object := range pick(s.View.Catalog) {
			// A block's bytes follow its key: the object's id, and a zero for the first block.
			key := []byte{7: byte(object.ID), 11: 0}
			reader, err := s.Source.Open(ctx, db.AllKeys, object)
			f.must(err)
			data, err := reader.Read(reader.Blocks(object)[0], nil)
			f.must(errors.Join(err, reader.Close()))
			whole := slices.Concat(key, data)
			data[len(data)-1] ^= 0x10
			file = bytes.ReplaceAll(file, whole, slices.Concat(key, data))
		}
		return struct{}{}, nil
	})
	f.must(errors.Join(err, os.WriteFile(f.store.Path(), file, 0o600)))
}

func (f *fixture) faults() []string {
	checkup, err := f.store.Check(f.t.Context())
	f.must(err)
	return lists.Map(checkup.Faults, func(fault model.Fault) string { return fault.What })
}

func TestRunRebuildsWhatIsDamaged(t *testing.T) {
	for _, c := range []struct {
		fault, steps string
		pick         func(*catalog.Catalog) db.Object
	}{
		{"1d 2026-01-02", "[rollup 2]", func(c *catalog.Catalog) db.Object { return c.Days[day(2)].Daily.Pairs }},
		{"1d 2026-01-01", "[rollup 1]", func(c *catalog.Catalog) db.Object { return c.Days[day(1)].Daily.Figures }},
		{"nd 2026-01-03", "[merge 3]", func(c *catalog.Catalog) db.Object { return c.Days[day(3)].Rolling.Base }},
		{"nd 2026-01-01", "[merge 1]", func(c *catalog.Catalog) db.Object { return c.Days[day(1)].Rolling.Longest().Figures }},
		{"one copy of the user dictionary", "[]", func(c *catalog.Catalog) db.Object { return c.Users.Segments[0].Names }},
		{"one copy of the sku dictionary", "[]", func(c *catalog.Catalog) db.Object { return c.Skus.Segments[0].Tags }},
	} {
		for _, fsckFirst := range []bool{true, false} {
			f := newFixture(t, 2)
			f.run(f.log(visitors{1: "a", 2: "b", 3: "c d"}))
			f.damage(func(catalog *catalog.Catalog) []db.Object { return []db.Object{c.pick(catalog)} })
			if fsckFirst {
				f.want("faults", f.faults(), "["+c.fault+"]")
			}
			f.want("steps for "+c.fault, stepNames(f.run().Steps), c.steps)
			f.wantWhole()
			f.run(f.log(visitors{4: "c"}))
			f.want("UV", f.uvs(), "[1 2 3 2]")
		}
	}
}

func TestDamagedRawNamesItsDeliveryAndHealsWhenSentAgain(t *testing.T) {
	for _, noticed := range []bool{true, false} {
		f := newFixture(t, 2)
		file := f.logNamed("x.csv", visitors{1: "a", 2: "b c"})
		f.run(file)
		f.damage(func(c *catalog.Catalog) []db.Object {
			return []db.Object{c.Deliveries[0].Pieces[1].Chunks[0], c.Days[day(2)].Daily.Pairs}
		})
		if noticed {
			_, err := f.Top(t.Context(), model.TopQuery{From: model.Raw})
			f.wantError(err, model.ErrDamaged, "rolltop fsck")
			f.want("fault", f.faults()[0], "raw 2026-01-02 of delivery 1 ("+file+"), which must be sent again")
			_, err = f.try(model.Job{Op: model.OpRun})
			f.wantError(err, model.ErrDamaged, "send delivery 1 again")
			f.want("raw", f.states(model.Raw), "[ok damaged]")
		}
		f.want("outcome", outcomes(f.run(file)), "[healed]")
		f.wantWhole()
		f.want("from raw", f.top(model.TopQuery{From: model.Raw}).Rows[0].UV, "3")
		f.want("healthy", f.status().Healthy, "true")
	}
}

func TestLosingBothCopiesOfTheNamesStopsEveryJob(t *testing.T) {
	f := newFixture(t, 2)
	f.run(f.log(visitors{1: "a"}))
	f.damage(func(c *catalog.Catalog) []db.Object {
		return []db.Object{c.Users.Segments[0].Names, c.Users.Segments[0].Spare}
	})
	_, err := f.try(model.Job{Op: model.OpRun, Paths: []string{f.log(visitors{2: "a"})}})
	f.wantError(err, model.ErrDamaged, "backup")
	f.want("UV", f.uvs(), "[1]")
}

func TestReadingMakesNoFile(t *testing.T) {
	folder := t.TempDir()
	p := Open(filepath.Join(folder, "none.db"), Options{}).Pipeline("")
	_, statusErr := p.Status(t.Context())
	_, runErr := p.Do(t.Context(), model.Job{Op: model.OpRun}, nil)
	_, configErr := p.Configure(t.Context(), func(s *model.Settings) { s.Zone = "Mars" })
	files, _ := os.ReadDir(folder)
	if !errors.Is(statusErr, model.ErrNoStore) || !errors.Is(runErr, model.ErrNoStore) || !errors.Is(configErr, model.ErrInvalid) || len(files) > 0 {
		t.Errorf("got %v, %v, %v and files %v", statusErr, runErr, configErr, files)
	}
}

type brokenEngine struct{ engine.Engine }

func (brokenEngine) Rollup(context.Context, *db.Writer, engine.Raw) (engine.RolledUp, error) {
	return engine.RolledUp{}, errors.New("input/output error\nin detail")
}
