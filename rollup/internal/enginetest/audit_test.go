package enginetest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"rolltop/rollup/model"
)

// The audited log has auditDays days, and is audited two days before its end.
const (
	auditDays                = 16
	auditWindow model.Window = 5
)

var (
	auditDay  = day(auditDays - 2)
	auditSpan = auditWindow.Ending(auditDay)
)

// busyLog has visitors who come back at all sorts of intervals.
func busyLog(seed uint64) map[model.Day][]visit {
	random, log := rand.New(rand.NewPCG(seed, 0)), map[model.Day][]visit{}
	for n := 1; n <= auditDays; n++ {
		for range 120 {
			sku := fmt.Sprint("sku", random.IntN(1+random.IntN(12)))
			if sku == "sku1" {
				sku = "it's, 杯:1"
			}
			log[day(n)] = append(log[day(n)], visit{plain(sku), plain(fmt.Sprint("user", random.IntN(1+random.IntN(150))))})
		}
	}
	return log
}

// countedBy counts each sku's distinct keys over some days, as another system might.
func (s *shop) countedBy(days model.Range, key func(day model.Day, nth int, v visit) string) map[string]int64 {
	seen, uvs := map[pair]bool{}, map[string]int64{}
	for day := range days.All() {
		for nth, v := range s.log[day] {
			if p := (pair{v.sku.id, key(day, nth, v)}); p.user != "" && !seen[p] {
				seen[p] = true
				uvs[p.sku]++
			}
		}
	}
	return uvs
}

func byUser(_ model.Day, _ int, v visit) string { return v.user.id }

func (s *shop) audits(theirs map[string]int64) model.Audit {
	s.Helper()
	var table bytes.Buffer
	for sku, uv := range theirs {
		s.succeeds(json.NewEncoder(&table).Encode(map[string]any{"item_id": sku, "ipv_uv_5d": uv}))
	}
	found, err := s.AuditFile(s.Context(), model.AuditQuery{Scope: model.Scope{Day: auditDay}, Path: "-", Stdin: &table})
	s.succeeds(err)
	ours, differing := s.countedBy(auditSpan, byUser), 0
	for sku, uv := range theirs {
		if uv != ours[sku] {
			differing++
			same(s, "whether "+sku+" is listed", slices.Contains(found.Rows, model.AuditRow{Sku: sku, Theirs: uv, Ours: ours[sku]}), true)
		}
	}
	same(s, "skus, differing and rows", []int{found.Skus, found.Differing, len(found.Rows)}, []int{len(theirs), differing, differing})
	same(s, "agreement", found.Agrees, differing == 0)
	return found
}

// namesEachMistake needs a pipeline of auditWindow that has a busyLog.
func namesEachMistake(s *shop, thoroughly bool) {
	since := func(first model.Day) map[string]int64 {
		return s.countedBy(model.Range{First: first, Last: auditDay}, byUser)
	}
	without := func(left model.Day) map[string]int64 {
		return s.countedBy(auditSpan, func(day model.Day, _ int, v visit) string { return map[bool]string{true: v.user.id}[day != left] })
	}
	oneOff := since(auditSpan.First)
	oneOff["sku0"] = since(auditSpan.First - 1)["sku0"]
	type mistake struct {
		theirs map[string]int64
		cause  model.AuditCause
		saying string
	}
	// Between them, these rest on every count that an engine gives.
	mistakes := []mistake{
		{since(day(1)), model.CauseNeverExpires, "since the log began"},
		{s.countedBy(auditWindow.Ending(auditDay-3), byUser), model.CauseOtherDay, (auditDay - 3).String()},
		{s.countedBy(auditSpan, func(day model.Day, _ int, v visit) string { return day.String() + v.user.id }), model.CauseSummedDays, "added up"},
		{s.countedBy(auditSpan, func(day model.Day, nth int, _ visit) string { return fmt.Sprint(day, nth) }), model.CauseCountsVisits, "visits"},
		{without(auditDay - 2), model.CauseDayLeftOut, (auditDay - 2).String()},
	}
	if thoroughly {
		mistakes = append(mistakes, []mistake{
			{since(auditSpan.First), "", "all 12 skus agree"},
			{since(day(2)), model.CauseNeverExpires, "since " + day(2).String()},
			{since(auditSpan.First - 2), model.CauseOtherWindow, "a window of 7 days"},
			{without(auditSpan.First), model.CauseOtherWindow, "without the visits of " + auditSpan.First.String() + " (day_left_out)"},
			{s.countedBy(auditWindow.Ending(auditDay+2), byUser), model.CauseOtherDay, (auditDay + 2).String()},
			{without(auditDay), model.CauseDayLeftOut, auditDay.String()},
			// A longer window would give that one sku's figure, but not those of the others.
			{oneOff, model.CauseUnknown, "none of the usual mistakes"},
			{map[string]int64{"never seen": 3, "sku0": 0}, model.CauseUnknown, "none of the usual mistakes"},
		}...)
	}
	for _, c := range mistakes {
		if found := s.audits(c.theirs); found.Cause != c.cause || !strings.Contains(found.Explanation, c.saying) {
			s.Errorf("the cause is %q (%s), and should be %q (%s)", found.Cause, found.Explanation, c.cause, c.saying)
		}
	}
}

func TestAnAuditOnTheEmbeddedEngine(t *testing.T) {
	for seed := range uint64(3) {
		s := newShop(t, nil)
		s.feed = files{s}
		s.configure(func(to *model.Settings) { to.Window = auditWindow })
		for day, rows := range busyLog(seed) {
			s.add(day, rows)
		}
		s.do(model.Job{Op: model.OpRun})
		namesEachMistake(s, true)

		s.do(model.Prune{Keep: model.Retention{Raw: 1, Daily: 1}})
		found := s.audits(s.countedBy(model.Range{First: day(1), Last: auditDay}, byUser))
		same(s, "the cause that only pruned days would show", found.Cause, model.CauseUnknown)
		same(s, "whether that is explained", strings.Contains(found.Explanation, "could be tried only from"), true)
	}
}
