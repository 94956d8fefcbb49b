package rollup

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

func (f *fixture) problems() []string {
	return lists.Map(f.status().Problems, func(p model.Finding) string { return p.Message + " / " + cmp.Or(p.Dismiss.Line, p.Fix.Line) })
}

func TestStalenessNamesItsCauseAndReachesOnlyItsWindows(t *testing.T) {
	f := newFixture(t, 3)
	f.run(f.log(visitors{1: "a", 2: "a", 3: "a", 4: "a", 5: "a"}))
	f.ingest(f.logNamed("late.csv", visitors{2: "b b"}))
	f.want("1d", f.states(model.Daily), "[ok stale ok ok ok]")
	f.want("nd", f.states(model.Rolling), "[ok stale stale stale ok]")
	f.want("problems", f.problems(), "[2 partitions stale: delivery 2 (late.csv, 2027-06-01 12:00) added 2 rows to 2026-01-02 / rolltop run]")

	repair := f.run()
	f.want("steps", stepNames(repair.Steps), "[rollup 2 merge 2 merge 3 merge 4]")
	runs, err := f.Runs(t.Context(), 1)
	f.must(err)
	f.want("the run log", []any{runs[0].Summary, runs[0].Outcome, runs[0].Changes}, "[1 rollup, 3 merges ok [{s 2026-01-04 1 2}]]")

	f.do(model.Retract{Deliveries: []model.DeliveryID{2}})
	f.ingest(f.log(visitors{3: "a"}))
	f.do(model.Rollup{Days: daysFrom(2, 3)})
	f.want("cause", f.status().Days[3].Rolling.Cause, "retracting delivery 2 (late.csv, 2027-06-01 12:00) took 2 rows from 2026-01-02")
}

func TestLateRowsWithNoNewPairCostNoMerge(t *testing.T) {
	f := newFixture(t, 3)
	f.run(f.log(visitors{1: "a", 2: "a"}))
	f.want("steps", stepNames(f.run(f.log(visitors{1: "a"})).Steps), "[rollup 1]")
}

func TestADailyMergeReadsOnlyYesterdaysNdAndTodays1d(t *testing.T) {
	f := newFixture(t, 30)
	f.run(f.log(visitors{1: "a b", 2: "a b", 3: "a b"}))
	f.want("steps", f.run(f.log(visitors{4: "c c"})).Steps, "[{rollup 2026-01-04 2 1} {merge 2026-01-04 3 3}]")
	f.want("a rerun", f.do(model.Merge{Days: daysFrom(4, 4)}).Steps, "[{merge 2026-01-04 3 3}]")
	f.want("in full", f.do(model.Merge{Days: daysFrom(4, 4), Full: true}).Steps, "[{merge 2026-01-04 7 3}]")
	f.want("days with pairs", lists.Map(f.status().Days, func(d model.DayStatus) bool { return d.Rolling.Bytes > 0 }), "[false false true true]")
}

func TestADayFallsDueInThePipelinesZone(t *testing.T) {
	f := newFixture(t, 3)
	f.configure(func(s *model.Settings) { s.Zone, s.Due = "Asia/Shanghai", "2:30" })
	f.run(f.log(visitors{1: "a"}))
	f.clock = time.Date(2026, time.January, 2, 18, 29, 0, 0, time.UTC)
	f.want("before 02:30", f.problems(), "[]")
	f.clock = f.clock.Add(time.Minute)
	f.run()
	f.want("at 02:30", f.problems(), "[2026-01-02 is overdue (due at 02:30 the next day) / rolltop mark-empty 2026-01-02]")
	f.want("trust", f.top(model.TopQuery{}).Coverage, "{{2026-01-02 3} 2026-01-01 2 partial no data for 2026-01-02 [2026-01-02]}")
}

func TestQueriesPreferADayThatHasEnded(t *testing.T) {
	f := newFixture(t, 3)
	f.clock = time.Date(2026, time.January, 2, 12, 0, 0, 0, time.UTC)
	f.run(f.log(visitors{1: "a", 2: "b"}))
	f.want("the default day", f.top(model.TopQuery{}).Day, "2026-01-01")
	f.want("today", f.top(model.TopQuery{Scope: model.Scope{Day: day(2)}}).Reason, "2026-01-02 has not ended")
}

func TestAClosedWeekdayIsEmptyUnlessItHasData(t *testing.T) {
	f := newFixture(t, 21)
	log := visitors{}
	for n := 1; n <= 21; n++ {
		if day(n).Weekday() != time.Saturday {
			log[n] = fmt.Sprint("u", n)
		}
	}
	f.run(f.log(log))
	f.want("the fix", f.status().Problems[0].Fix, "rolltop config --closed sat")
	f.configure(func(s *model.Settings) { s.Closed = model.Weekdays{time.Saturday} })
	f.want("healthy", f.status().Healthy, "true")
	f.run(f.log(visitors{3: "x"}))
	f.want("Saturdays", []model.State{f.states(model.Raw)[2], f.states(model.Raw)[9]}, "[ok empty]")
	f.want("UV", f.top(model.TopQuery{}).Rows[0].UV, "19")
}

func TestOnlyAWeeklyGapIsTakenForAShutShop(t *testing.T) {
	for name, c := range map[string]struct {
		missing []int
		want    string
	}{
		"weekends":                {[]int{3, 4, 10, 11, 17, 18}, "[rolltop config --closed sat,sun]"},
		"Saturdays and a Tuesday": {[]int{3, 10, 13, 17}, "[rolltop mark-empty 2026-01-13 rolltop config --closed sat]"},
		"not every Saturday":      {[]int{3, 17}, "[rolltop mark-empty 2026-01-03 rolltop mark-empty 2026-01-17]"},
		"an outage":               {[]int{3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17}, "[rolltop mark-empty 2026-01-03..2026-01-17]"},
	} {
		f, log := newFixture(t, 21), visitors{}
		for n := 1; n <= 21; n++ {
			if !slices.Contains(c.missing, n) {
				log[n] = "a"
			}
		}
		f.run(f.log(log))
		f.want(name, lists.Map(f.status().Problems, func(p model.Finding) string { return cmp.Or(p.Dismiss.Line, p.Fix.Line) }), c.want)
	}
}

func TestAUserIsTracedToHoursAndDeliveries(t *testing.T) {
	f := newFixture(t, 3)
	const header = "event_time,sku_code,user_id\n"
	f.run(f.write("1.csv", header+"2026-01-01 09:00,s,a\n2026-01-01 23:00,s,b\n2026-01-01 07:10,s,b\n2026-01-02 08:00,t,b\n"),
		f.write("2.csv", header+"2026-01-01 12:00,s,b\n"))
	sightings, err := f.Sightings(t.Context(), model.Scope{}, "s", "b")
	f.must(err)
	f.want("sightings", sightings, "[{2026-01-01 3 [7 12 23] [1 2]}]")
	skus, err := f.User(t.Context(), model.UserQuery{User: "b"})
	f.must(err)
	f.want("skus", skus.Rows, "[{t {2026-01-02 1 1} } {s {2026-01-01 1 3} }]")
	list, err := f.Users(t.Context(), model.UsersQuery{Sku: "s", Page: model.Page{Match: "A"}})
	f.must(err)
	f.want("matching visitors", []any{list.Rows, list.Recency}, "[[{a false {2026-01-01 1 1}}] [0 2]]")
	detail, err := f.Day(t.Context(), day(1))
	f.must(err)
	f.want("the day", []any{detail.Heaviest, detail.RowsByHour[23], len(detail.Deliveries), len(detail.Runs)}, "[[{b 3 1} {a 1 1}] 1 2 1]")
}

func TestVerifyCatchesALayerThatDiffers(t *testing.T) {
	f := newFixture(t, 3)
	f.run(f.log(visitors{1: "a"}))
	f.ingest(f.log(visitors{1: "b"}))
	verification := f.verify(0)
	f.want("mismatches", lists.Map(verification.Ways, func(w model.Way) int { return w.Mismatches }), "[0 0 1 1]")
	f.want("agree", verification.Agree, "false")
}

func TestAMistakenMarkCanBeUndone(t *testing.T) {
	f := newFixture(t, 30)
	f.run(f.log(visitors{10: "a"}))
	f.do(model.MarkEmpty{Days: daysFrom(1, 1)})
	f.want("trust", f.top(model.TopQuery{}).Trust, "partial")
	f.do(model.MarkEmpty{Days: daysFrom(1, 1), Undo: true})
	f.want("raw", f.states(model.Raw), "[ok]")
}
