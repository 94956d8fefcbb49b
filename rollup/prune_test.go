package rollup

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/store"
	"rolltop/rollup/model"
)

func tenDays(t *testing.T) *fixture {
	f := newFixture(t, 2)
	for n := 1; n <= 10; n++ {
		f.logNamed(fmt.Sprintf("in/%02d.csv", n), visitors{n: fmt.Sprint("all u", n)})
	}
	f.configure(func(s *model.Settings) { s.Source = filepath.Join(f.folder, "in") })
	f.run()
	return f
}

func TestPruneKeepsFiguresAndRefusesWhatItTook(t *testing.T) {
	f := tenDays(t)
	prune := model.Prune{Keep: model.Retention{Raw: 1, Daily: 6}}
	_, err := f.Plan(t.Context(), prune)
	f.must(err)
	f.want("raw after a preview", f.states(model.Raw)[0], "ok")
	f.do(prune)
	f.want("raw", f.states(model.Raw), "[pruned pruned pruned pruned pruned pruned pruned ok ok ok]")
	f.want("1d", f.states(model.Daily), "[pruned pruned pruned pruned ok ok ok ok ok ok]")
	f.want("UV", f.uvs(), "[2 3 3 3 3 3 3 3 3 3]")
	f.want("a past day", f.top(model.TopQuery{Scope: model.Scope{Day: day(2)}}).Trust, "exact")
	f.want("the next run", f.run().Effects, "{[] [] [] [] [] [] <nil>}")
	f.want("a pruned file again", outcomes(f.run(filepath.Join(f.folder, "in/01.csv"))), "[duplicate]")

	_, err = f.Top(t.Context(), model.TopQuery{Scope: model.Scope{Window: 9}})
	f.wantError(err, model.ErrPruned, "2026-01-02..2026-01-04")
	_, err = f.Configure(t.Context(), func(s *model.Settings) { s.Window = 9 })
	f.wantError(err, model.ErrPruned, "9 days")
	for _, job := range []model.Operation{model.Retract{Deliveries: []model.DeliveryID{6}}, model.Rollup{Days: daysFrom(6, 6)}, model.Merge{Days: daysFrom(4, 4)}} {
		_, err = f.try(job)
		f.wantError(err, model.ErrPruned, "pruned")
	}

	late := model.Job{Op: model.OpRun, Paths: []string{f.log(visitors{2: "x", 10: "x"})}}
	_, err = f.try(late)
	f.wantError(err, model.ErrFilesFailed, "--max-bad 1")
	late.MaxBad = new(1)
	f.do(late)
	f.want("UV with the rest", f.uvs(), "[2 3 3 3 3 3 3 3 3 4]")
	f.want("the day that lost a row", f.top(model.TopQuery{Scope: model.Scope{Day: day(2)}}).Trust, "partial")
}

func TestAPruned1dIsRebuiltWhenAMergeNeedsIt(t *testing.T) {
	f := tenDays(t)
	f.do(model.Prune{Keep: model.Retention{Daily: 1}})
	f.want("steps", stepNames(f.run(f.log(visitors{3: "x"})).Steps), "[rollup 2 rollup 3 rollup 4 merge 3 merge 4]")
	f.want("UV", f.uvs(), "[2 3 4 4 3 3 3 3 3 3]")
}

func TestPruneTakesNothingThatIsNotYetBuilt(t *testing.T) {
	f := tenDays(t)
	f.ingest(f.log(visitors{4: "x"}))
	f.do(model.Prune{Keep: model.Retention{Raw: 1, Daily: 1}})
	f.run()
	f.want("UV", f.uvs(), "[2 3 3 4 4 3 3 3 3 3]")
}

func TestOldFiguresAndRunsTakeAnAgeOfTheirOwn(t *testing.T) {
	f := tenDays(t)
	f.clock = f.clock.AddDate(0, 0, 8)
	f.do(model.Prune{Keep: model.Retention{Figures: 8, Runs: 7}})
	f.want("nd", f.states(model.Rolling)[:3], "[pruned pruned ok]")
	f.want("steps", f.run().Steps, "[]")
	runs, err := f.Runs(t.Context(), 0)
	f.must(err)
	f.want("runs, of which the last before the prune stays for the metrics", lists.Map(runs, func(r model.Run) model.Op { return r.Op }), "[run prune run]")
}

func TestFourHundredDaysReachASteadySize(t *testing.T) {
	t.Parallel()
	const usersADay, skusADay = 600, 20
	f := newQuickFixture(t, 5)
	f.configure(func(s *model.Settings) { s.Keep = model.Retention{Raw: 8, Daily: 8, Figures: 20, Runs: 20} })
	var sizes []model.Sizes
	for n := 1; n <= 400; n++ {
		f.clock = time.Date(2026, time.January, n+1, 3, 0, 0, 0, time.UTC)
		var log strings.Builder
		log.WriteString("sku_code,user_id\n")
		for i := range usersADay {
			fmt.Fprintf(&log, "s%d,never-seen-before-or-again-%08d\n", n+i%skusADay, n*usersADay+i)
		}
		f.do(model.Job{Op: model.OpRun, Paths: []string{"-"}, Stdin: strings.NewReader(log.String()), Day: day(n)})
		if n%200 == 0 {
			size, err := f.store.Backup(t.Context(), filepath.Join(f.folder, "copy.db"), true)
			f.must(err)
			sizes = append(sizes, size)
		}
	}
	// Unpruned, the last 200 days' ids alone would take 9 MB. What grows is the catalog's line on each day.
	// The file's free pages depend on when commits fell, so only the compact copy has a tight bound.
	if half, end := sizes[0], sizes[1]; end.After > half.After+256<<10 || end.Before > half.Before+4<<20 {
		t.Errorf("the store and its compact copy grew from %v to %v bytes", half, end)
	}
	kept, err := read(t.Context(), f.Pipeline, func(s *store.State) ([]int, error) { return []int{s.View.Users.Len(), s.View.Skus.Len()}, nil })
	f.must(err)
	f.want("users and skus that are kept", kept, fmt.Sprint([]int{9 * usersADay, 44}))
	f.want("UV", f.top(model.TopQuery{}).Rows[0].UV, fmt.Sprint(5*usersADay/skusADay))
}

func TestAMisdatedRowPrunesNothing(t *testing.T) {
	f := tenDays(t)
	f.configure(func(s *model.Settings) { s.Keep = model.Retention{Raw: 4, Daily: 4} })
	f.run(f.log(visitors{60: "typo"}))
	f.want("raw", f.states(model.Raw)[5:10], "[pruned ok ok ok ok]")
	f.do(model.Retract{Deliveries: []model.DeliveryID{11}})
	f.run()
	f.want("healthy", f.status().Healthy, "true")
}

func TestLateDataAnywhereInTheWindowStaysRepairable(t *testing.T) {
	f := tenDays(t)
	f.configure(func(s *model.Settings) { s.Window, s.Keep = 4, model.Retention{Raw: 1, Daily: 1} })
	f.run()
	f.run(f.log(visitors{7: "late"}))
	f.want("UV", f.uvs()[6:], "[6 6 6 6]")

	f.configure(func(s *model.Settings) { s.Window = 6 })
	f.run()
	f.want("what a longer window cannot reach", f.status().Problems[0].Days, "2026-01-05..2026-01-08")
}

func TestAGrowingExportGoesOnPastItsPrunedDays(t *testing.T) {
	f := newFixture(t, 1)
	f.configure(func(s *model.Settings) { s.Keep.Raw = 2 })
	log := visitors{}
	for n := 1; n <= 6; n++ {
		log[n] = "a b"
		f.replace(f.logNamed("export.csv", log))
	}
	f.want("rows", f.rawRows(), "[2 2 2 2 2 2]")
	f.want("raw", f.states(model.Raw)[3:], "[pruned ok ok]")
	f.want("healthy", f.status().Healthy, "true")
}
