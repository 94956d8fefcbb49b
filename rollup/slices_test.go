package rollup

import (
	"flag"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

var trials = flag.Int("trials", 2, "how many steady shops each fault is put into")

// visit is a row of a steady shop's log.
type visit struct {
	event
	platform string
	host     int
}

// steadyShop has about 5,000 visitors a day, with quiet nights, busy weekends and 5% noise from day to day.
// Half of a day's visitors come from a pool of regulars. Eight hosts each write a file a day.
type steadyShop struct {
	*fixture
	random *rand.Rand
}

func newSteadyShop(t *testing.T, seed, days int) steadyShop {
	s := steadyShop{newQuickFixture(t, 7), rand.New(rand.NewPCG(uint64(seed), 28))}
	s.clock = time.Date(2026, time.December, 1, 12, 0, 0, 0, time.UTC)
	for n := 1; n <= days; n++ {
		s.put(n, s.ordinary(n, 1))
	}
	s.run(s.in("logs"))
	return s
}

func (s steadyShop) ordinary(n int, busier float64) (visits []visit) {
	level := 5000 * busier * (1 + 0.05*s.random.NormFloat64()) * []float64{1.25, 0.95, 0.9, 0.9, 0.95, 0.95, 1.1}[day(n).Weekday()]
	for i := range int(level) {
		user := fmt.Sprint("n", n, "-", s.random.Uint32())
		if i%2 == 0 {
			user = fmt.Sprint("r", int(20_000*s.random.Float64()*s.random.Float64()))
		}
		visits = append(visits, s.session(n, user, 1+s.random.IntN(5))...)
	}
	return visits
}

func (s steadyShop) session(n int, user string, rows int) (visits []visit) {
	hour := s.random.Float64() * 24
	if s.random.IntN(4) > 0 {
		hour = 7 + 16.9*math.Sqrt(s.random.Float64())
	}
	at := time.Date(2026, time.January, n, 0, 0, int(hour*3590), 0, time.UTC)
	platform := []string{"android", "ios", "ios", "ios", "web", "web", "web", "web", "web", "web"}[crc32.ChecksumIEEE([]byte(user))%10]
	host := s.random.IntN(8)
	for i := range rows {
		sku := fmt.Sprint("s", int(400*s.random.Float64()*s.random.Float64()))
		visits = append(visits, visit{event{at.Add(time.Duration(i) * 20 * time.Second), sku, user}, platform, host})
	}
	return visits
}

func (s steadyShop) put(n int, visits []visit) {
	var files [8]strings.Builder
	for _, v := range visits {
		fmt.Fprintf(&files[v.host], "%s,%s,%s,%s\n", v.at.Format(time.DateTime), v.sku, v.user, v.platform)
	}
	for host := range files {
		if files[host].Len() > 0 {
			s.write(fmt.Sprintf("logs/web%d/%s.csv", host, day(n)), "event_time,sku_code,user_id,platform\n"+files[host].String())
		}
	}
}

func without(drops func(visit) bool) func(steadyShop, int) []visit {
	return func(s steadyShop, n int) []visit { return slices.DeleteFunc(s.ordinary(n, 1), drops) }
}

func withCookies(s steadyShop, n int) []visit {
	visits := s.ordinary(n, 1)
	for range len(visits) / 3 / 5 {
		visits = append(visits, s.session(n, fmt.Sprint("c", s.random.Uint64()), 1+s.random.IntN(2))...)
	}
	return visits
}

// With -trials 100 -v, this prints the table in docs/performance.md.
func TestEachFaultOfASteadyShopIsOneProblemThatNamesIt(t *testing.T) {
	t.Parallel()
	faults := []struct {
		name, words string
		visits      func(steadyShop, int) []visit
	}{
		{"none", "", func(s steadyShop, n int) []visit { return s.ordinary(n, 1) }},
		{"a sale doubles the visitors", "", func(s steadyShop, n int) []visit { return s.ordinary(n, 2) }},
		{"two hours of the night lost", "02:00 to 03:59 had 0 rows", without(func(v visit) bool { return v.at.Hour()/2 == 1 })},
		{"two hours of the evening lost", "19:00 to 19:59", without(func(v visit) bool { return v.at.Add(90*time.Minute).Hour()/2 == 10 })},
		{"three hours of one host lost", "web3/*.csv from 15:00 to 17:59", without(func(v visit) bool { return v.host == 3 && v.at.Hour()/3 == 5 })},
		{"a host of eight lost", "web3/", without(func(v visit) bool { return v.host == 3 })},
		{"a platform with a tenth of the visitors gone", "platform=android had 0 visitors", without(func(v visit) bool { return v.platform == "android" })},
		{"a fifth more visitors from rotating cookies", "newcomers", withCookies},
		{"an app makes a cookie for each event", "newcomers in platform=android", func(s steadyShop, n int) []visit {
			return withEach(func(v *visit) {
				if v.platform == "android" {
					v.user = fmt.Sprint("c", s.random.Uint64())
				}
			})(s, n)
		}},
	}
	right, falseAlarms, days := make([]int, len(faults)), 0, 0
	for trial := range *trials {
		n := 16 + trial%28
		s := newSteadyShop(t, trial, n-1)
		days, falseAlarms = days+n-1, falseAlarms+len(lists.Filter(s.status().Days, func(d model.DayStatus) bool { return len(d.Warnings) > 0 }))
		stored, err := os.ReadFile(s.store.Path())
		s.must(err)
		for i, fault := range faults {
			s.put(n, fault.visits(s, n))
			files := s.run(s.in("logs")).Files
			problems := lists.Filter(s.status().Problems, func(f model.Finding) bool { return f.Days.Contains(day(n)) })
			// A fault that spans half of an hour on either side may be named with either.
			named := len(problems) == 1 && (strings.Contains(problems[0].Message, fault.words) || i == 3 && problems[0].Slice.Kind == model.SliceHours)
			if fault.words == "" && len(problems) == 0 || fault.words != "" && named {
				right[i]++
			} else {
				t.Logf("trial %d, %s: %v", trial, fault.name, s.problems())
			}
			for _, file := range files {
				s.must(os.Remove(file.Path))
			}
			s.must(os.WriteFile(s.store.Path(), stored, 0o600))
		}
		s.must(os.RemoveAll(s.folder))
	}
	for i, fault := range faults {
		if t.Logf("| %s | %d of %d |", fault.name, right[i], *trials); 10*right[i] < 9**trials {
			t.Errorf("%s is judged rightly too seldom", fault.name)
		}
	}
	if t.Logf("%d of %d ordinary days were warned of", falseAlarms, days); 100*falseAlarms > days {
		t.Error("that is too many")
	}
}

func withEach(change func(*visit)) func(steadyShop, int) []visit {
	return func(s steadyShop, n int) []visit {
		visits := s.ordinary(n, 1)
		for i := range visits {
			change(&visits[i])
		}
		return visits
	}
}

func TestRowsThatHaveOnlyMovedAreNotLost(t *testing.T) {
	t.Parallel()
	for name, visits := range map[string]func(steadyShop, int) []visit{
		"a value gets a new name": withEach(func(v *visit) { v.platform = strings.Replace(v.platform, "android", "droid", 1) }),
		"a host takes over":       withEach(func(v *visit) { v.host = max(v.host, 1) }),
	} {
		s := newSteadyShop(t, 3, 8)
		s.put(9, visits(s, 9))
		s.run(s.in("logs"))
		s.want(name, s.problems(), "[]")
	}
}

func TestFilesThatAreCutAtAnotherTimeHaveLostNoRows(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 7)
	for n := 1; n <= 9; n++ {
		events, noon := crowd(n, "u", 960), map[bool]int{false: 480, true: 400}[n == 9]
		f.timed(fmt.Sprintf("in/am/%s.csv", day(n)), events[:noon])
		f.timed(fmt.Sprintf("in/pm/%s.csv", day(n)), events[noon:])
	}
	f.run(f.in("in"))
	f.want("problems", f.problems(), "[]")
}

func TestHoursThatFollowEachOtherAreOneSlice(t *testing.T) {
	t.Parallel()
	s := newSteadyShop(t, 3, 8)
	s.put(9, without(func(v visit) bool { return v.at.Hour() >= 21 && v.host > 0 })(s, 9))
	s.run(s.in("logs"))
	detail, err := s.Day(t.Context(), day(9))
	s.must(err)
	s.want("the warnings", lists.Map(detail.Warnings, func(f model.Finding) string { return fmt.Sprint(f.Kind, f.Slice) }), "[cut_short{hours   21 24}]")
	s.want("the values", lists.Map(detail.Slices, func(f model.SliceFigure) string { return f.Value }), "[web ios android]")
	if seen, usual := detail.RowsByHour[22], detail.UsualRowsByHour[22]; usual < 4*seen || usual > 16*seen {
		t.Errorf("one host of eight has %d rows at 22:00, and all usually have %d", seen, usual)
	}
}

func TestTheHourThatTheClocksSkipIsNotLost(t *testing.T) {
	t.Parallel()
	const firstOfMarch, clocksGoForward = 60, 88
	for zone, want := range map[string]int{"Europe/Berlin": 0, "UTC": 1} {
		f := newFixture(t, 7)
		f.set(model.Flags{"tz": {zone}})
		for n := firstOfMarch + 20; n <= clocksGoForward; n++ {
			f.timed(fmt.Sprintf("in/%s.csv", day(n)), slices.DeleteFunc(crowd(n, "u", 960), func(e event) bool {
				return n == clocksGoForward && e.at.Hour() == 2
			}))
		}
		f.run(f.in("in"))
		if problems := f.problems(); len(problems) != want {
			t.Errorf("in %s: got %q, want %d", zone, problems, want)
		}
	}
}

func TestAFloodIsNamedByTheValueThatItChangesMost(t *testing.T) {
	t.Parallel()
	f, random := newQuickFixture(t, 7), rand.New(rand.NewPCG(1, 28))
	for n := 1; n <= 16; n++ {
		log := "event_time,sku,user_id,country,platform\n"
		for i, e := range crowd(n, "u", 6000) {
			visitor := i / 6
			country, platform, user := []string{"DE", "DE", "FR"}[visitor%3], "web", fmt.Sprint("u", visitor)
			if visitor%5 == 0 {
				platform = "android"
			}
			if visitor%2 == 0 {
				user += fmt.Sprint("-", n)
			}
			if n == 16 && platform == "android" {
				user = fmt.Sprint(random.Uint64())
			}
			log += fmt.Sprintf("%s,s%d,%s,%s,%s\n", e.at.Format(time.DateTime), random.IntN(200), user, country, platform)
		}
		f.write(fmt.Sprintf("in/%s.csv", day(n)), log)
	}
	f.run(f.in("in"))
	if problems := f.problems(); len(problems) != 1 || !strings.Contains(problems[0], "newcomers in platform=android") {
		t.Errorf("got %q", problems)
	}
}

func TestALastingShiftIsOneProblemUntilItIsAccepted(t *testing.T) {
	t.Parallel()
	s := newSteadyShop(t, 1, 4)
	noAndroid := without(func(v visit) bool { return v.platform == "android" })
	for n := 5; n <= 16; n++ {
		s.put(n, noAndroid(s, n))
	}
	s.set(model.Flags{"window": {"30"}})
	s.run(s.in("logs"))
	s.want("the problems' days", lists.Map(s.status().Problems, func(f model.Finding) model.Range { return f.Days }), "[2026-01-05..2026-01-16]")
	s.do(model.Ack{Days: daysFrom(5, 16), Note: "the app is withdrawn"})
	s.put(17, noAndroid(s, 17))
	s.run(s.in("logs"))
	s.want("problems", s.problems(), "[]")
}

func TestRollingExportsThatAreKeptAreJudgedByEachRowOnce(t *testing.T) {
	t.Parallel()
	for _, daysKept := range []int{3, 30} {
		f := newFixture(t, 7)
		export := func(last int, lastDay []event) []string {
			f.timed(fmt.Sprintf("in/export-%s.csv", day(last)), crowd(last-2, "u", 480), crowd(last-1, "u", 480), lastDay)
			f.must(os.RemoveAll(f.in(fmt.Sprintf("in/export-%s.csv", day(last-daysKept)))))
			f.run(f.in("in"))
			return f.problems()
		}
		for n := 3; n <= 14; n++ {
			f.want(fmt.Sprint("problems on day ", n), export(n, crowd(n, "u", 480)), "[]")
		}
		if problems := export(15, crowd(15, "u", 480)[:240]); len(problems) != 1 || !strings.Contains(problems[0], "had 0 rows") {
			t.Errorf("half a day gave %q", problems)
		}
	}
}

func TestAnUnevenHostThatSendsNothingIsNoticed(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 7)
	for i, rows := range []int{214, 185, 207, 199, 243, 151, 232, 175, 269, 236, 197, 224, 68, 132, 215, 0} {
		if f.timed(fmt.Sprintf("in/web1/%s.csv", day(i+1)), crowd(i+1, "u", 1500)); rows > 0 {
			f.timed(fmt.Sprintf("in/web2/%s.csv", day(i+1)), crowd(i+1, "v", rows))
		}
	}
	f.run(f.in("in"))
	if problems := f.problems(); !strings.Contains(fmt.Sprint(problems), "2026-01-16: web2/*.csv had 0 rows") {
		t.Errorf("got %q", problems)
	}
}

func TestOneCopyAmongDaysThatHaveNoneIsOdd(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 7)
	for n := 1; n <= 9; n++ {
		f.timed(fmt.Sprintf("in/%s.csv", day(n)), crowd(n, "u", 480))
	}
	f.timed("in/again.csv", crowd(9, "u", 480), crowd(9, "late", 1))
	f.run(f.in("in"))
	if problems := f.problems(); len(problems) != 1 || !strings.Contains(problems[0], "had 961 rows") {
		t.Errorf("got %q", problems)
	}
}

func TestAStreamThatBreaksItsHabitsIsIncomplete(t *testing.T) {
	for want, fault := range map[string]func(f *fixture){
		"no _SUCCESS":   func(f *fixture) { f.must(os.Remove(f.in("in/ds=20260104/_SUCCESS"))) },
		"an empty part": func(f *fixture) { f.write("in/ds=20260104/part-1.csv", "") },
		"without its end": func(f *fixture) {
			f.write("in/ds=20260104/part-0.csv", strings.TrimSpace(eventHeader+csvOf(crowd(4, "u", 40))))
		},
		".part-1.csv.Xa93kQ is unfinished": func(f *fixture) { f.write("in/ds=20260104/.part-1.csv.Xa93kQ", "") },
	} {
		f := newFixture(t, 3)
		for n := 1; n <= 4; n++ {
			f.timed(fmt.Sprintf("in/ds=2026010%d/part-0.csv", n), crowd(n, "u", 40))
			f.write(fmt.Sprintf("in/ds=2026010%d/_SUCCESS", n), "")
		}
		fault(f)
		f.run(f.in("in"))
		if problems := f.problems(); len(problems) != 1 || !strings.Contains(problems[0], want) {
			t.Errorf("got %q, want one problem with %q", problems, want)
		}
	}
}

func TestAFewUsersWhoExplainADaysExcessAreExcluded(t *testing.T) {
	t.Parallel()
	const crawlers = 8
	s := newSteadyShop(t, 2, 15)
	visits := s.ordinary(16, 1)
	for i := range crawlers * 400 * 4 {
		at := time.Date(2026, time.January, 16, 0, 0, 6*i, 0, time.UTC)
		visits = append(visits, visit{event{at, fmt.Sprint("s", i/crawlers%400), fmt.Sprint("bot", i%crawlers)}, "web", i / crawlers % 8})
	}
	s.put(16, visits)
	s.run(s.in("logs"))
	s.want("the fix", s.fix(), "rolltop exclude bot0 bot1 bot2 bot3 bot4 bot5 bot6 bot7 --note 'heavy user on 2026-01-16'")
	s.do(s.status().Problems[0].Fix.Operation)
	s.run(s.in("logs"))
	s.want("problems", s.problems(), "[]")
}

func TestVerdictsFollowWhichWeekdaysAreClosed(t *testing.T) {
	t.Parallel()
	const sunday = 18
	s := newSteadyShop(t, 1, sunday-1)
	s.set(model.Flags{"closed": {"sat"}})
	s.put(sunday, s.session(sunday, "caretaker", 2))
	s.put(sunday+1, withCookies(s, sunday+1))
	s.run(s.in("logs"))
	for _, c := range [][2]string{{"sun", "[newcomers]"}, {"sat", "[]"}} {
		s.set(model.Flags{"closed": {c[0]}})
		s.run()
		kinds := lists.Map(lists.Last(s.status().Days, 1)[0].Warnings, func(f model.Finding) model.Kind { return f.Kind })
		s.want("Monday's warnings with --closed "+c[0], kinds, c[1])
	}
}
