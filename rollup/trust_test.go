package rollup

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

// crowd is one visit to sku s by each of some users, spread over the hours of a day.
func crowd(n int, prefix string, users int) (events []event) {
	start := time.Date(2026, time.January, n, 0, 0, 0, 0, time.UTC)
	for i := range users {
		events = append(events, event{start.Add(24 * time.Hour * time.Duration(i) / time.Duration(users)), "s", fmt.Sprint(prefix, i)})
	}
	return events
}

func (f *fixture) timed(name string, events ...[]event) string {
	return f.write(name, eventHeader+csvOf(slices.Concat(events...)))
}

func (f *fixture) in(name string) string { return filepath.Join(f.folder, name) }

// wantVerdict compares the latest UV of sku s, its trust and the kinds of the problems.
func (f *fixture) wantVerdict(want string) {
	f.t.Helper()
	status, ranking := f.status(), f.top(model.TopQuery{})
	got := []any{int64(0), ranking.Trust}
	if i := slices.IndexFunc(ranking.Rows, func(r model.Ranked) bool { return r.Sku == "s" }); i >= 0 {
		got[0] = ranking.Rows[i].UV
	}
	for _, problem := range status.Problems {
		if problem.Kind != model.ProblemWarning {
			got = append(got, problem.Kind)
		}
	}
	for _, d := range status.Days {
		for _, warning := range d.Warnings {
			if !warning.Accepted && !slices.Contains(got, any(warning.Kind)) {
				got = append(got, warning.Kind)
			}
		}
	}
	f.want(fmt.Sprint("the verdict, with ", f.problems()), got, "["+want+"]")
}

func (f *fixture) refusedRun(job model.Job, words string) {
	f.t.Helper()
	job.Op = model.OpRun
	_, err := f.try(job)
	f.wantError(err, model.ErrFilesFailed, words)
}

func (f *fixture) fix() string {
	return strings.ReplaceAll(f.status().Problems[0].Fix.Line, f.folder+string(filepath.Separator), "")
}

func TestARefusalNeitherExtendsTheCalendarNorComesOfAPipeOrAPlan(t *testing.T) {
	f := newFixture(t, 3)
	f.run(f.log(visitors{1: "a"}))
	broken := f.write("2026-01-09.csv", "what,who\n1,2\n")
	_, err := f.Plan(t.Context(), model.Job{Op: model.OpRun, Paths: []string{broken}})
	f.wantError(err, model.ErrFilesFailed, "--sku-col")
	f.refusedRun(model.Job{Paths: []string{"-", "nowhere.csv"}, Stdin: strings.NewReader("what,who\n1,2\n")}, "standard input")
	f.wantVerdict("1 exact")
	f.refusedRun(model.Job{Paths: []string{broken}}, "--sku-col")
	f.wantVerdict("1 exact refused")
	f.want("days", len(f.status().Days), "1")
}

func TestAKnownRefusalTakesNoMoreRoom(t *testing.T) {
	f := newFixture(t, 3)
	f.run(f.logNamed("in/good.csv", visitors{1: "a"}))
	for i := range 200 {
		f.write(fmt.Sprint("in/", i, ".csv"), "ds,sku,user\nsoon,s,u\n")
	}
	f.refusedRun(model.Job{Paths: []string{f.in("in")}}, "199.csv")
	f.refusedRun(model.Job{Paths: []string{f.in("in")}}, "199.csv")
	runs, err := f.Runs(t.Context(), 2)
	f.must(err)
	f.want("the second run's error", runs[0].Error, "200 files still refused; `rolltop deliveries` says why")
	f.want("the lines of the first", strings.Count(runs[1].Error, "\n")+1, "21")
}

func TestOnlyASampleOfBadRowsIsKept(t *testing.T) {
	f := newFixture(t, 3)
	f.do(model.Job{Op: model.OpRun, Paths: []string{f.write("x.csv", "ds,sku,user\n20260101,s,a\n"+strings.Repeat("20260101,s\n", 5000))}, MaxBad: new(5000)})
	rows, err := f.BadRows(t.Context(), 1)
	f.must(err)
	f.want("kept and counted", []any{len(rows), rows[999].Line, f.status().Days[0].Raw.BadRows}, "[1000 1002 5000]")
}

func TestWhatIsStillBeingWritten(t *testing.T) {
	f := newFixture(t, 3)
	f.logNamed("in/ds=20260101/a.csv", visitors{1: "a"})
	f.write("in/current.csv.part", "ds,sku,user\n20260101,ha")
	f.run(f.in("in"))
	f.wantVerdict("1 exact")
	f.write("in/ds=20260101/.spark-staging-1/x", "")
	f.run(f.in("in"))
	f.wantVerdict("1 partial unfinished")
	f.do(model.Ack{Days: daysFrom(1, 1), Note: "its job is dead"})
	f.run(f.in("in"), f.logNamed("in/named.tmp", visitors{1: "b"}))
	f.wantVerdict("2 partial")
	f.do(model.Skip{Patterns: []string{".spark-staging-1"}, Once: true})
	f.wantVerdict("2 exact")
}

func TestADayThatWasReadBeforeItEnded(t *testing.T) {
	f := newFixture(t, 3)
	f.clock = time.Date(2026, time.January, 1, 23, 15, 0, 0, time.UTC)
	live := f.log(visitors{1: "a"})
	f.run(live)
	f.clock = f.clock.Add(2 * time.Hour)
	f.wantVerdict("1 partial")
	f.clock = f.clock.Add(time.Hour)
	f.wantVerdict("1 partial read_early")
	f.configure(func(s *model.Settings) { s.Due = "03:00" })
	f.wantVerdict("1 partial")
	f.clock = f.clock.Add(time.Hour)
	f.run(f.logNamed("other.csv", visitors{1: "a a"}))
	f.wantVerdict("1 partial read_early")
	f.run(live)
	f.wantVerdict("1 exact")
}

func TestGoingBackToEarlierContent(t *testing.T) {
	f := newFixture(t, 1)
	f.run(f.logNamed("x.csv", visitors{1: "a"}))
	f.replace(f.logNamed("x.csv", visitors{1: "b c"}))
	f.do(model.Job{Op: model.OpRun, Paths: []string{f.logNamed("x.csv", visitors{1: "a"})}, OnRewrite: model.Append})
	f.wantVerdict("3 exact")

	f.do(model.Retract{Deliveries: []model.DeliveryID{f.run(f.log(visitors{1: "bot"})).Files[0].Delivery}})
	f.run(f.logNamed("part.csv", visitors{1: "d"}))
	f.refusedRun(model.Job{Paths: []string{f.logNamed("part.csv", visitors{1: "bot"})}}, "--replace")
	f.replace(f.in("part.csv"))
	f.wantVerdict("3 exact")
}

func TestInAMovedSourceAChangedFileIsARewrite(t *testing.T) {
	f := newFixture(t, 1)
	f.logNamed("old/a.csv", visitors{1: "a"})
	f.logNamed("old/b.csv", visitors{1: "bot"})
	f.run(f.in("old"))
	f.must(os.Rename(f.in("old"), f.in("new")))
	f.logNamed("new/b.csv", visitors{1: "b"})
	f.refusedRun(model.Job{Paths: []string{f.in("new")}}, "rewrites delivery 2")
	f.replace(f.in("new"))
	f.wantVerdict("2 exact")
	deliveries, err := f.Deliveries(t.Context())
	f.must(err)
	f.want("the unchanged file's path", deliveries[0].Path, f.in("new/a.csv"))
}

func TestALogThatIsReadEveryHourKeepsTwoCopiesOfItsRows(t *testing.T) {
	f := newFixture(t, 1)
	for users := 1; users <= 6; users++ {
		f.run(f.timed("visits.log", crowd(1, "u", 6)[:users]))
	}
	f.wantVerdict("6 exact")
	deliveries, err := f.Deliveries(t.Context())
	f.must(err)
	f.want("dropped", lists.Map(deliveries, func(d model.Delivery) bool { return d.Pruned }), "[true true true true false false]")
	f.do(model.Retract{Deliveries: []model.DeliveryID{6}})
	f.do(model.Restore{Deliveries: []model.DeliveryID{5}})
	f.run()
	f.wantVerdict("5 exact")
}

func TestEachWarningAndItsRepair(t *testing.T) {
	t.Parallel()
	json := func(events []event, user func(int, string) string) (lines string) {
		for i, e := range events {
			lines += fmt.Sprintf(`{"timestamp":%q,"sku":"s","anonymousId":"a%s","userId":%s}`+"\n", e.at.Format(time.DateTime), e.user, user(i, e.user))
		}
		return lines
	}
	again := func(f *fixture, change model.Flags) {
		f.do(model.Job{Op: model.OpRun, Paths: []string{f.in("in")}, OnRewrite: model.Replace, Input: change})
	}
	for _, c := range []struct {
		fault              func(f *fixture)
		verdict, fix, then string
		repair             func(f *fixture)
	}{
		{
			fault:   func(f *fixture) { f.timed("in/1.csv", crowd(1, "u", 40), crowd(2, "owl", 1), crowd(3, "u", 40)) },
			verdict: "41 suspect volume", fix: "rolltop run FILE", then: "41 exact",
			repair: func(f *fixture) { f.run(f.timed("in/2.csv", crowd(2, "u", 40))) },
		},
		{
			fault: func(f *fixture) {
				f.run(f.timed("in/x.csv", crowd(1, "u", 40), crowd(2, "u", 40)))
				f.replace(f.timed("in/x.csv", crowd(2, "u", 40)[10:], crowd(3, "u", 40)))
			},
			verdict: "40 suspect shrunk", fix: "rolltop restore 1", then: "40 exact",
			repair: func(f *fixture) { f.do(model.Restore{Deliveries: []model.DeliveryID{1}}) },
		},
		{
			fault: func(f *fixture) {
				f.run(f.timed("in/ds=20260101/p0", crowd(1, "u", 4)), f.timed("in/ds=20260101/p1", crowd(1, "v", 4)))
				f.must(os.Remove(f.in("in/ds=20260101/p1")))
			},
			verdict: "8 suspect shrunk", fix: "rolltop retract 2", then: "4 exact",
			repair: func(f *fixture) { f.do(model.Retract{Deliveries: []model.DeliveryID{2}}) },
		},
		{
			fault: func(f *fixture) {
				f.must(os.Remove(f.run(f.timed("in/early.csv", crowd(1, "u", 40)[:20], crowd(1, "spam", 1))).Files[0].Path))
				f.timed("in/final.csv", crowd(1, "u", 40))
			},
			verdict: "41 suspect twice", fix: "rolltop retract 1", then: "40 exact",
			repair: func(f *fixture) { f.do(model.Retract{Deliveries: []model.DeliveryID{1}}) },
		},
		{
			fault:   func(f *fixture) { f.write("in/x.csv", "ds,sku,user_id,login\n20260101,s,,a\n") },
			verdict: "0 suspect no_rows", fix: "rolltop ingest in/x.csv --replace --dry-run", then: "1 exact",
			repair: func(f *fixture) { again(f, model.Flags{"user-col": {"login"}}) },
		},
		{
			fault: func(f *fixture) {
				f.configure(func(s *model.Settings) { s.Where = model.Conditions{"event=purchase"} })
				f.write("in/x.csv", "ds,sku,user,event\n20260101,s,a,view\n20260101,s,b,Purchase\n")
			},
			verdict: "0 suspect no_rows", fix: "rolltop config --where event=Purchase", then: "1 exact",
			repair: func(f *fixture) {
				f.configure(func(s *model.Settings) { s.Where = model.Conditions{"event=Purchase"} })
			},
		},
		{
			fault: func(f *fixture) {
				f.set(model.Flags{"producer": {model.NoProducer}}) // as in a pipeline from an older store
				f.write("in/x.json", json(crowd(1, "u", 30), func(i int, user string) string { return []string{`"` + user + `"`, "null", "null"}[i%3] }))
			},
			verdict: "10 suspect anonymous", fix: "rolltop config --anon-col anonymousId", then: "30 exact",
			repair: func(f *fixture) { f.set(model.Flags{"anon-col": {"anonymousId"}}) },
		},
		{
			fault: func(f *fixture) {
				f.timed("in/ds=20260101/p", crowd(1, "u", 24)[8:], crowd(2, "v", 24)[:8])
				f.timed("in/ds=20260102/p", crowd(2, "v", 24)[8:])
			},
			verdict: "40 suspect wrong_day", fix: "rolltop config --day-from time", then: "40 exact",
			repair: func(f *fixture) { f.set(model.Flags{"day-from": {"time"}}) },
		},
		{
			fault:   func(f *fixture) { f.timed("in/x.csv", crowd(-400, "old", 1), crowd(1, "u", 40)) },
			verdict: "40 suspect stray", fix: "rolltop config --first-day 2026-01-01", then: "40 exact",
			repair: func(f *fixture) { f.configure(func(s *model.Settings) { s.FirstDay = day(1) }) },
		},
	} {
		t.Run(c.verdict, func(t *testing.T) {
			f := newFixture(t, 3)
			c.fault(f)
			f.run(f.in("in"))
			f.wantVerdict(c.verdict)
			f.want("the fix", f.fix(), c.fix)
			c.repair(f)
			f.run(f.in("in"))
			f.wantVerdict(c.then)
		})
	}
}

func TestPlaceholdersAreToldFromUsersWhoAreNumberedFromZero(t *testing.T) {
	for users, want := range map[string]string{
		strings.Repeat("undefined ", 9) + "a":             "1 exact",
		strings.Repeat("00000000-0000-0000 ", 9) + "a":    "2 suspect placeholder",
		strings.Repeat("0 ", 9) + "a":                     "2 suspect placeholder",
		strings.Repeat("0 ", 9) + strings.Repeat("1 ", 7): "2 exact",
		"- " + strings.Repeat("a ", 9):                    "2 exact",
	} {
		f := newFixture(t, 1)
		f.run(f.log(visitors{1: users}))
		f.wantVerdict(want)
	}
}

// weekOfTwoSkus has 20 regulars on sku s and 500 on sku t, on each of the first eight days.
func weekOfTwoSkus(t *testing.T) *fixture {
	f := newFixture(t, 1)
	var events []event
	for n := 1; n <= 8; n++ {
		others := crowd(n, "known", 500)
		for i := range others {
			others[i].sku = "t"
		}
		events = slices.Concat(events, crowd(n, "u", 20), others)
	}
	f.run(f.timed("week.csv", events))
	return f
}

func TestRotatingCookiesAreASpikeAndASaleIsNot(t *testing.T) {
	for prefix, want := range map[string]string{"cookie": "120 suspect sku_spike", "known": "120 exact"} {
		f := weekOfTwoSkus(t)
		f.run(f.timed("more.csv", crowd(8, prefix, 100)))
		f.wantVerdict(want)
	}
}

func TestLaterFilesAreReadByTheUserColumnOfEarlierOnes(t *testing.T) {
	f := newFixture(t, 3)
	f.run(f.write("1.csv", "ds,sku,user_pseudo_id\n20260101,s,p1\n"))
	f.run(f.write("2.csv", "ds,sku,user_id,user_pseudo_id\n20260102,s,ann,p1\n"))
	f.wantVerdict("1 exact")
}

func TestAHeaderUnderARememberedNoHeaderIsRefused(t *testing.T) {
	f := newFixture(t, 3)
	f.do(model.Job{Op: model.OpRun, Paths: []string{f.write("2026-01-01.csv", "s,a\n")}, Input: model.Flags{"no-header": {"true"}, "sku-col": {"1"}, "user-col": {"2"}}})
	f.refusedRun(model.Job{Paths: []string{f.write("2026-01-02.csv", "user_id,sku\nb,s\n")}}, "looks like a header")
}

func TestARetractionIsPreviewedAndNamesOtherPipelines(t *testing.T) {
	f := newFixture(t, 3)
	bots := f.log(visitors{1: "x y"})
	f.run(f.log(visitors{1: "a"}), bots)
	_, err := f.store.Pipeline("eu").Do(t.Context(), model.Job{Op: model.OpRun, Paths: []string{bots}}, nil)
	f.must(err)
	plan, err := f.Plan(t.Context(), model.Retract{Deliveries: []model.DeliveryID{2}})
	f.must(err)
	f.want("the plan", []any{plan.Changes[0].Before, plan.Changes[0].After, plan.Steps, stepNames(plan.Remaining)}, "[3 1 [] [rollup 1 merge 1]]")
	f.want("the note", plan.Notes[1], "pipeline eu still counts the same file; `rolltop retract 1 --pipeline eu` takes it out there")
}

func TestARefusalLowersItsOwnDaysUntilItsRowsCountOrAreRuledOut(t *testing.T) {
	gone := func(f *fixture) {
		f.must(os.Remove(f.in("in/b.csv")))
		f.run(f.in("in"), f.timed("in/next.csv", crowd(2, "u", 1)))
		f.wantVerdict("2 partial refused")
	}
	for _, c := range []struct {
		name, want string
		settle     func(f *fixture)
	}{
		{"mended", "4 exact", func(f *fixture) { f.timed("in/b.csv", crowd(2, "v", 2)) }},
		{"skipped", "2 exact", func(f *fixture) { f.do(model.Skip{Patterns: []string{"b.*"}}) }},
		{"skipped once", "2 exact", func(f *fixture) { f.do(f.status().Problems[0].Dismiss.Operation) }},
		{"retracted", "2 exact", func(f *fixture) { f.do(model.Retract{Deliveries: []model.DeliveryID{2}}) }},
		{"accepted", "2 partial", func(f *fixture) { f.do(model.Ack{Days: daysFrom(2, 2), Note: "being mended"}) }},
		{"restored", "4 partial bad_rows", func(f *fixture) { f.do(f.status().Problems[0].Fix.Operation) }},
		{"gone and restored", "4 partial bad_rows", func(f *fixture) { gone(f); f.do(f.status().Problems[0].Fix.Operation) }},
		{"gone and sent under another name", "4 exact", func(f *fixture) { gone(f); f.timed("in/c.csv", crowd(2, "v", 2)) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t, 3)
			f.timed("in/a.csv", crowd(1, "u", 2), crowd(2, "u", 2))
			f.write("in/b.csv", eventHeader+"short\n"+csvOf(crowd(2, "v", 2)))
			f.refusedRun(model.Job{Paths: []string{f.in("in")}}, "b.csv")
			f.wantVerdict("2 partial refused")
			f.want("the day before", f.top(model.TopQuery{Scope: model.Scope{Day: day(1)}}).Trust, "exact")
			c.settle(f)
			f.run(f.in("in"))
			f.wantVerdict(c.want)
		})
	}
}

func TestAHeldCorrectionIsSuspectAndOutlivesItsFile(t *testing.T) {
	f := newFixture(t, 1)
	f.run(f.logNamed("in/d.csv", visitors{1: "a b c d"}))
	f.refusedRun(model.Job{Paths: []string{f.logNamed("in/d.csv", visitors{1: "a e"})}}, "--replace")
	f.wantVerdict("4 suspect refused")
	f.must(os.Remove(f.in("in/d.csv")))
	f.run(f.logNamed("in/e.csv", visitors{1: "a"}))
	f.want("the fix", f.fix(), "rolltop restore 2 --replace")
	f.do(f.status().Problems[0].Fix.Operation)
	f.run()
	f.wantVerdict("2 exact")
}

func TestALastLineThatIsCutWaitsForItsEnd(t *testing.T) {
	f := newFixture(t, 1)
	whole := eventHeader + csvOf(crowd(1, "u", 5))
	f.run(f.write("live.csv", whole[:len(whole)-10]))
	f.wantVerdict("4 partial unfinished")
	f.run(f.write("live.csv", whole))
	f.wantVerdict("5 exact")
	f.refusedRun(model.Job{Paths: []string{"-"}, Stdin: strings.NewReader(whole[:len(whole)-10])}, "too few")
}

func TestALiveFeedThatFallsSilent(t *testing.T) {
	for firstRun, want := range map[int]string{2: "1 exact silent", 40: "1 exact"} {
		f := newFixture(t, 1)
		f.clock = time.Date(2026, time.January, firstRun, 3, 0, 0, 0, time.UTC)
		f.run(f.log(visitors{1: "a"}))
		f.clock = f.clock.Add(47 * time.Hour)
		f.wantVerdict("1 exact")
		f.clock = f.clock.Add(time.Hour)
		f.wantVerdict(want)
		f.set(model.Flags{"due": {model.Never}})
		f.wantVerdict("1 exact")
	}
}

func TestRowsFromAFarFutureMoveNothing(t *testing.T) {
	f := newFixture(t, 3)
	f.run(f.timed("a.csv", crowd(1, "u", 40), crowd(20, "clock", 1)))
	f.want("days, and problems", []int{len(f.status().Days), len(f.problems())}, "[1 1]")
	f.do(model.Ack{Days: f.status().Problems[0].Days, Note: "a broken clock"})
	f.want("problems", f.problems(), "[]")
	f.wantVerdict("40 exact")
	f.do(model.MarkEmpty{Days: daysFrom(2, 19)})
	f.want("days, once the gap is explained", len(f.status().Days), "20")
}

func TestAnOperatorsDoubtLowersTrustAndRaisesNoAlarm(t *testing.T) {
	f := newFixture(t, 2)
	f.run(f.log(visitors{1: "a", 2: "b"}))
	f.do(model.Doubt{Days: daysFrom(1, 1), Note: "no app events"})
	f.wantVerdict("2 suspect")
	f.want("the reason", f.top(model.TopQuery{}).Reason, "2026-01-01 is doubted: no app events")
	f.do(model.Doubt{Days: daysFrom(1, 2), Undo: true})
	f.wantVerdict("2 exact")
}

func TestASpikeDoubtsOnlyTheFiguresThatHoldItsSku(t *testing.T) {
	f := weekOfTwoSkus(t)
	f.run(f.timed("more.csv", crowd(8, "cookie", 100)))
	ranking := f.top(model.TopQuery{})
	f.want("the ranking and its rows", []model.Trust{ranking.Trust, ranking.Rows[0].Trust, ranking.Rows[1].Trust}, "[suspect exact suspect]")
	for sku, want := range map[string]string{"s": "suspect", "t": "exact"} {
		union, err := f.UV(t.Context(), model.UVQuery{Skus: []string{sku}})
		f.must(err)
		history, err := f.Sku(t.Context(), model.SkuQuery{Sku: sku, Days: 1})
		f.must(err)
		f.want("the trust of "+sku, []model.Trust{union.Trust, history.Days[0].Trust}, "["+want+" "+want+"]")
	}
}

func TestAFileTakesNoPlaceButItsOwnInAPartitionThatIsCleaned(t *testing.T) {
	f := newFixture(t, 1)
	host := func(n int, name string, users int) string {
		return f.timed(fmt.Sprintf("in/ds=2026010%d/%s.csv", n, name), crowd(n, name, users))
	}
	host(1, "east", 20)
	host(1, "west", 20)
	host(2, "east", 20)
	host(2, "west", 20)
	extra := host(2, "extra", 7)
	broken := f.write("in/ds=20260102/broken.csv", eventHeader+csvOf(crowd(2, "held", 5))+"short\n")
	f.refusedRun(model.Job{Paths: []string{f.in("in")}}, "broken.csv")
	f.must(errors.Join(os.Remove(extra), os.Remove(broken)))
	f.run(f.in("in"))
	f.timed("in/ds=20260102/east.csv", crowd(2, "east", 20)[2:], crowd(2, "new", 1))
	f.replace(f.in("in"))
	f.wantVerdict("46 suspect refused shrunk")
	f.do(f.status().Problems[0].Fix.Operation)
	f.run()
	f.wantVerdict("51 suspect shrunk bad_rows")

	east := host(3, "east", 20)
	f.run(f.in("in"))
	f.must(os.Remove(east))
	host(3, "west", 20)
	f.run(f.in("in"))
	f.want("with a late host", f.top(model.TopQuery{}).Rows[0].UV, "40")
}

func TestAHeldFileIsNotGivenUpForAShorterOne(t *testing.T) {
	for kept, want := range map[int]string{39: "rolltop retract 1", 25: "rolltop restore 1"} {
		f := newFixture(t, 1)
		f.refusedRun(model.Job{Paths: []string{f.write("a.csv", eventHeader+"short\n"+csvOf(crowd(1, "u", 40)))}}, "too few")
		f.run(f.timed("a.csv", crowd(1, "u", 40)[:kept]))
		f.want("the fix", f.fix(), want)
	}
}

func TestTheRepairOfTwiceKeepsTheRowsThatOnlyTheEarlierFileHas(t *testing.T) {
	f := newFixture(t, 2)
	f.run(f.timed("in/month.csv", crowd(1, "a", 40), crowd(2, "b", 40), crowd(2, "spam", 1)))
	corrected := f.timed("in/day.csv", crowd(2, "b", 40))
	f.run(f.in("in"))
	f.wantVerdict("81 suspect twice")
	f.must(os.Remove(corrected))
	f.run(f.in("in"))
	f.want("the fix, which needs no file", f.fix(), "rolltop restore 2 --replace")
	f.do(f.status().Problems[0].Fix.Operation)
	f.run()
	f.wantVerdict("80 exact")
}

func TestSendingAFileAgainWithReplaceSettlesTwice(t *testing.T) {
	for _, name := range []string{"day.csv", "again.csv"} {
		f := newFixture(t, 2)
		f.run(f.timed("month.csv", crowd(1, "a", 40), crowd(2, "b", 40), crowd(2, "spam", 1)))
		f.must(os.Remove(f.run(f.timed("day.csv", crowd(2, "b", 40))).Files[0].Path))
		f.wantVerdict("81 suspect twice")
		f.replace(f.timed(name, crowd(2, "b", 40)))
		f.wantVerdict("80 exact")
	}
}

func TestOtherDaysAtAPathAreAdded(t *testing.T) {
	f := newFixture(t, 2)
	f.run(f.logNamed("today.csv", visitors{1: "a b"}))
	f.run(f.logNamed("today.csv", visitors{2: "c"}))
	f.wantVerdict("3 exact")
}

func TestRestoreWithReplaceGoesBackToAnEarlierVersion(t *testing.T) {
	f := newFixture(t, 2)
	f.run(f.timed("a.csv", crowd(1, "a", 40), crowd(2, "b", 40)))
	f.do(model.Job{Op: model.OpRun, Paths: []string{f.timed("fix.csv", crowd(2, "c", 35))}, Overwrite: true})
	f.do(model.Restore{Deliveries: []model.DeliveryID{1}, OnRewrite: model.Replace})
	f.run()
	f.wantVerdict("80 exact")
}

func TestOneRunMeetsFilesInTheOrderOfTheirWriting(t *testing.T) {
	f := newFixture(t, 1)
	corrected := f.timed("in/corrected.csv", crowd(1, "u", 40))
	f.timed("in/visits.csv", crowd(1, "u", 40), crowd(1, "spam", 1))
	f.must(os.Chtimes(corrected, time.Time{}, time.Now().Add(-time.Hour)))
	f.run(f.in("in"))
	f.wantVerdict("41 suspect twice")
	f.do(f.status().Problems[0].Fix.Operation)
	f.run()
	f.wantVerdict("40 exact")
}

func TestAQuietHostsEmptyBatchRewritesNothing(t *testing.T) {
	f, events := newFixture(t, 1), crowd(1, "u", 90)
	for batch, hosts := range [][2][]event{{events[:15], events[15:30]}, {events[30:60], nil}, {nil, events[60:]}} {
		for host, rows := range hosts {
			f.timed(fmt.Sprintf("in/ds=20260101/web%d-%d.csv", host, batch), rows)
		}
		for _, file := range f.run(f.in("in")).Files {
			f.must(os.Remove(file.Path))
		}
	}
	f.wantVerdict("90 exact")
}

func TestOneFileThatRepeatsSeveralIsOneProblem(t *testing.T) {
	f := newFixture(t, 1)
	f.run(f.timed("a.csv", crowd(1, "a", 20), crowd(1, "spam", 1)), f.timed("b.csv", crowd(1, "b", 20), crowd(1, "eggs", 1)))
	f.run(f.timed("all.csv", crowd(1, "a", 20), crowd(1, "b", 20)))
	f.want("the fix", f.fix(), "rolltop retract 1 2")
	f.do(f.status().Problems[0].Fix.Operation)
	f.run()
	f.wantVerdict("40 exact")
}

func TestHalfACopyTakesNoPlaceAndEndsWhenItIsWhole(t *testing.T) {
	f := newFixture(t, 1)
	f.run(f.timed("in/a.csv", crowd(1, "u", 40)))
	f.run(f.timed("in/copy.csv", crowd(1, "u", 40)[:30]))
	f.want("the fix", f.fix(), "rolltop deliveries --day 2026-01-01")
	f.run(f.timed("in/copy.csv", crowd(1, "u", 40)))
	f.wantVerdict("40 exact")
	f.want("rows", f.status().Days[0].Raw.Rows, "40")
}

func TestCutGzipIsFetchedAgain(t *testing.T) {
	f := newFixture(t, 1)
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, eventHeader+csvOf(crowd(1, "u", 4000)))
	f.must(errors.Join(err, w.Close()))
	f.refusedRun(model.Job{Paths: []string{f.write("a.csv.gz", packed.String()[:packed.Len()/2])}}, "cut off")
	f.want("the fix", f.fix(), "rolltop run a.csv.gz")
	f.run(f.write("a.csv.gz", packed.String()))
	f.wantVerdict("4000 exact")
}

func TestARollingExportThatIsCorrectedOnTwoDaysRunning(t *testing.T) {
	f := newFixture(t, 3)
	f.run(f.timed("e.csv", crowd(1, "a", 40), crowd(1, "spam", 1)))
	second := f.timed("e.csv", crowd(1, "a", 40), crowd(2, "b", 40), crowd(2, "eggs", 1))
	f.refusedRun(model.Job{Paths: []string{second}}, "rewrites")
	f.run(f.timed("e.csv", crowd(2, "b", 40), crowd(3, "c", 40)))
	for _, want := range []string{"rolltop restore 2 --replace", "rolltop restore 3 --replace"} {
		f.want("the fix", f.fix(), want)
		f.do(f.status().Problems[0].Fix.Operation)
		f.run()
	}
	f.wantVerdict("120 exact")
}

func TestACorrectionInOtherPartsBesideTheOldOnesIsTwice(t *testing.T) {
	f := newFixture(t, 1)
	f.run(f.timed("in/ds=20260101/old.csv", crowd(1, "u", 240), crowd(1, "spam", 1)))
	var parts [3][]event
	for i, e := range crowd(1, "u", 240) {
		parts[i%3] = append(parts[i%3], e)
	}
	for i, part := range parts {
		f.timed(fmt.Sprintf("in/ds=20260101/new-%d.csv", i), part)
	}
	f.run(f.in("in"))
	f.wantVerdict("241 suspect twice")
	f.do(f.status().Problems[0].Fix.Operation)
	f.run(f.in("in"))
	f.wantVerdict("240 exact")
}
