package rollup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

// tester is what testing.T and rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Context() context.Context
	Cleanup(func())
}

// day counts the tests' calendar from 1, on Thursday 2026-01-01.
func day(n int) model.Day { return model.Date(2026, time.January, n) }

func daysFrom(first, last int) model.Range { return model.Range{First: day(first), Last: day(last)} }

// fixture is a pipeline in a real file, with a clock of its own.
type fixture struct {
	*Pipeline
	t      tester
	folder string
	clock  time.Time
	files  int
}

func newFixture(t tester, window model.Window) *fixture {
	t.Helper()
	return newFixtureIn(t, "", window)
}

// newQuickFixture is for a test of hundreds of jobs, which on a disk would spend most of its time in fsync.
func newQuickFixture(t tester, window model.Window) *fixture {
	t.Helper()
	return newFixtureIn(t, memoryFolder(), window)
}

// memoryFolder is Linux's file system in memory, or empty if that cannot be written.
var memoryFolder = sync.OnceValue(func() string {
	probe, err := os.MkdirTemp("/dev/shm", "rolltop-test-")
	if err != nil || os.Remove(probe) != nil {
		return ""
	}
	return "/dev/shm"
})

func newFixtureIn(t tester, parent string, window model.Window) *fixture {
	t.Helper()
	folder, err := os.MkdirTemp(parent, "rolltop-test-")
	f := &fixture{t: t, folder: folder, clock: time.Date(2027, time.June, 1, 12, 0, 0, 0, time.UTC)}
	f.must(err)
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	f.open(filepath.Join(folder, "store.db"))
	f.configure(func(s *model.Settings) { s.Window = window })
	return f
}

func (f *fixture) open(path string) {
	f.Pipeline = Open(path, Options{Now: func() time.Time { return f.clock }}).Pipeline("")
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatalf("%v", err)
	}
}

// want compares values as they print.
func (f *fixture) want(what string, got any, want string) {
	f.t.Helper()
	if text := fmt.Sprint(got); text != want {
		f.t.Fatalf("%s: got %s, want %s", what, text, want)
	}
}

func (f *fixture) wantError(err, kind error, words string) {
	f.t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), words) {
		f.t.Fatalf("got error %v, want %v with %q", err, kind, words)
	}
}

func (f *fixture) configure(change func(*model.Settings)) {
	f.t.Helper()
	_, err := f.Configure(f.t.Context(), change)
	f.must(err)
}

func (f *fixture) write(name, content string) string {
	f.t.Helper()
	path := filepath.Join(f.folder, name)
	f.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)))
	// An old time spares each ingest its wait for the file system's clock to tick.
	f.files++
	f.must(os.Chtimes(path, time.Time{}, time.Unix(int64(f.files), 0)))
	return path
}

// visitors gives the users of sku "s", separated by spaces, on each day.
type visitors map[int]string

func (f *fixture) logNamed(name string, log visitors) string {
	content := "ds,sku_code,user_id\n"
	for _, n := range slices.Sorted(maps.Keys(log)) {
		for user := range strings.FieldsSeq(log[n]) {
			content += fmt.Sprintf("%s,s,%s\n", day(n), user)
		}
	}
	return f.write(name, content)
}

func (f *fixture) log(log visitors) string {
	return f.logNamed(fmt.Sprintf("log%d.csv", f.files+1), log)
}

func (f *fixture) try(job model.Operation) (model.Result, error) {
	return f.Do(f.t.Context(), job, nil)
}

func (f *fixture) do(job model.Operation) model.Result {
	f.t.Helper()
	result, err := f.try(job)
	f.must(err)
	return result
}

func (f *fixture) run(paths ...string) model.Result {
	f.t.Helper()
	return f.do(model.Job{Op: model.OpRun, Paths: paths})
}

func (f *fixture) ingest(paths ...string) model.Result {
	f.t.Helper()
	return f.do(model.Job{Op: model.OpIngest, Paths: paths})
}

func (f *fixture) status() model.Status {
	f.t.Helper()
	status, err := f.Status(f.t.Context())
	f.must(err)
	return status
}

func (f *fixture) states(layer model.Layer) []model.State {
	f.t.Helper()
	return lists.Map(f.status().Days, func(d model.DayStatus) model.State {
		return map[model.Layer]model.State{model.Raw: d.Raw.State, model.Daily: d.Daily.State, model.Rolling: d.Rolling.State}[layer]
	})
}

func (f *fixture) top(q model.TopQuery) model.Ranking {
	f.t.Helper()
	ranking, err := f.Top(f.t.Context(), q)
	f.must(err)
	return ranking
}

// uvs gives the UV of sku "s" on every day.
func (f *fixture) uvs() []int64 {
	f.t.Helper()
	history, err := f.Sku(f.t.Context(), model.SkuQuery{Sku: "s"})
	f.must(err)
	return lists.Map(history.Days, func(d model.SkuDay) int64 { return *d.UV })
}

func stepNames(steps []model.Step) []string {
	return lists.Map(steps, func(s model.Step) string { return fmt.Sprint(s.Op, " ", int(s.Day-day(0))) })
}

func named(users ...string) model.People { return model.People{Users: users} }

// verify recounts a day, or the latest if it is zero.
func (f *fixture) verify(day model.Day) model.Verification {
	f.t.Helper()
	all, err := f.Verify(f.t.Context(), model.Only(cmp.Or(day, f.status().Latest)), nil)
	f.must(err)
	return all[0]
}

// retractOrRestore takes a delivery out, or puts it back.
func retractOrRestore(id model.DeliveryID, retracts bool) model.Operation {
	if retracts {
		return model.Retract{Deliveries: []model.DeliveryID{id}}
	}
	return model.Restore{Deliveries: []model.DeliveryID{id}}
}
