package tui

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rolltop/rollup/model"
)

// inPipelines does the same to each of some pipelines.
func (s *shop) inPipelines(do func(), names ...string) {
	for _, name := range names {
		s.visits = s.store.Pipeline(name)
		do()
	}
}

func TestOnePlanRepairsAProblemInEveryPipelineThatHasIt(t *testing.T) {
	s := newShop(t)
	s.log("web-2026-03-02.csv", "2 tea bob")
	logs := []string{s.log("web-2026-03-01.csv", "1 tea ann"), s.log("web-2026-03-03.csv", "3 tea cy")}
	s.inPipelines(func() { s.run(logs...) }, "copy", "visits")
	s.products("tea,Green leaves,Drinks")
	d := newStepper(t, s.store, Options{}, 80, 24).shows(`1 problem`, `copy, visits +○ 2026-03-02 is missing +F fix`)
	d.presses("F").shows(`in copy, visits`, `tea Green leaves +2 +3 +\+1`, `E mark empty \(only silences it\)`)
	d.presses("y").shows(`all healthy`, `copy +● exact +Mar 3 +1 +3 `, `visits +● exact +Mar 3 +1 +3 `)
}

func TestAProblemWithNoRepairOffersAFileOrSilence(t *testing.T) {
	s := newShop(t)
	t.Chdir(s.dir)
	s.run(s.log("a.csv", "1 tea ann", "3 tea cy"))
	s.log("found.csv", "2 tea bob")
	d := newStepper(t, s.store, Options{}, 80, 24).presses("3 F y").shows(`No job can mend this`, `i ingest a file`)
	d.presses("E").shows(`only silences the problem`, `--note '2026-03-02 is missing'`)
	d.presses("e").shows(`enter takes 2026-03-02 is missing`).presses("shut enter").shows(`--note shut`)
	d.presses("i found.csv enter y").shows(`● exact to Mar 3`, `tea +3 `)
}

func TestTheOverviewsKeysReachAnotherPipelinesWarning(t *testing.T) {
	s := troubledShop(t)
	troubled := s.visits
	s.inPipelines(func() { s.run(s.log("calm.csv", "1 tea ann")) }, "calm")
	newStepper(t, s.store, Options{}, 80, 24).presses("g").shows(`▸ calm`).presses("a enter y")
	if s.visits = troubled; len(s.status().Problems) != 2 {
		t.Errorf("the problems are %+v", s.status().Problems)
	}
}

func TestARewrittenFolderIsOnePlanAndOneCause(t *testing.T) {
	s, folder := newShop(t), "ds=2026-03-01"
	must(0, os.Mkdir(filepath.Join(s.dir, folder), 0o700))(t)
	for version, users := range []int{3, 2} {
		for part := range 8 {
			var rows []string
			for user := range users {
				rows = append(rows, fmt.Sprintf("1 tea v%d-%d-%d", version, part, user))
			}
			s.log(fmt.Sprintf("%s/part-%d.csv", folder, part), rows...)
		}
		s.run(filepath.Join(s.dir, folder))
	}
	d := newStepper(t, s.store, Options{}, 120, 40).presses("F").shows(`tea +24 +16 +−8`, `8 files, from part-0\.csv`)
	d.presses("y 5 enter").shows(`delivery 16 \(part-7\.csv, .*\) replaced rows of 2026-03-01`)
	if strings.Contains(d.frame(), "added") {
		t.Errorf("rows that were added explain a fall:\n%s", d.frame())
	}
}

func TestADayCanBeDoubted(t *testing.T) {
	d := newStepper(t, smallShop(t).store, Options{}, 80, 24).presses("! outage enter").shows(`rolltop doubt 2026-03-03`)
	d.presses("y").shows(`▸ 2026-03-03 .*◆ +suspect`, `Doubted: outage`).presses("! y").shows(`▸ 2026-03-03 .*● +exact`)
}

func TestAUserHasTheDayOnWhichEachIdWasJoined(t *testing.T) {
	s := newShop(t)
	const header = "ds,sku_code,user_id,anonymous_id\n"
	s.run(s.write("a.csv", header+"2026-03-01,tea,,phone\n2026-03-02,tea,ann,laptop\n2026-03-03,tea,ann,laptop\n2026-03-04,tea,ann,phone\n2026-03-05,tea,,phone\n"))
	newStepper(t, s.store, Options{}, 80, 24).presses("3 enter enter").shows(`2 anonymous ids`, `laptop +2026-03-02.*\n.*phone +2026-03-04`)
}

func TestLateSignInsAreOneProblemWithTheirOwnCause(t *testing.T) {
	s := newShop(t)
	const header = "ds,sku_code,user_id,anonymous_id\n"
	for day := 1; day <= 3; day++ {
		s.run(s.write(fmt.Sprint(day, ".csv"), fmt.Sprintf("%s2026-03-0%d,tea,,phone\n", header, day)))
	}
	s.do(model.OpIngest, s.write("late.csv", header+"2026-03-01,tea,ann,phone\n"))
	newStepper(t, s.store, Options{}, 80, 24).shows(`1 problem`, `delivery 4 added 1 row to 2026-03-01`)
}

func TestTheFooterHasAtMostSixKeysAndHelpOpensOnTen(t *testing.T) {
	d := newStepper(t, troubledShop(t).store, Options{}, 200, 45)
	for _, key := range strings.Fields("p 1 enter 2 3 enter enter 4 5") {
		frame := d.presses(key).frame()
		if footer := frame[strings.LastIndex(frame, "\n"):]; strings.Count(footer, "·") > 4 {
			t.Errorf("the footer is %s", footer)
		}
	}
	if d.presses("?").shows(`F fix the problem`); strings.Contains(d.frame(), "roll up the selected days") {
		t.Errorf("help opens on every key:\n%s", d.frame())
	}
	d.presses("?").shows(`roll up the selected days`)
}

func TestARowShowsItsOwnTrustWhereThatDiffers(t *testing.T) {
	s := newShop(t)
	rows := strings.Split(strings.ReplaceAll(strings.Join(crowd(21, 900), "\n"), "tea u", "jam bot"), "\n")
	for day := 1; day <= 21; day++ {
		rows = append(append(rows, crowd(day, 2000)...), fmt.Sprint(day, " jam u1"))
	}
	s.run(s.log("a.csv", rows...))
	newStepper(t, s.store, Options{}, 120, 24).presses("3").shows(`30 days · ◆ suspect`, `tea .* ● exact`, `jam .* ◆ suspect`)
}

func TestAPlanShowsTheUVsThatMoveInEachPipeline(t *testing.T) {
	s := newShop(t)
	late := s.log("late.csv", "1 tea bob", "1 tea cy")
	for name, rows := range map[string][]string{"copy": {"1 tea ann"}, "visits": {"1 tea ann", "1 tea bob"}} {
		s.inPipelines(func() { s.run(s.log(name+".csv", rows...)); s.do(model.OpIngest, late) }, name)
	}
	newStepper(t, s.store, Options{}, 80, 24).presses("F").shows(`copy +tea +1 +3 +\+2`, `visits +tea +2 +3 +\+1`)
}

func TestAnExclusionShowsTheUVsThatMoveInEachPipelineThatHasTheProblem(t *testing.T) {
	s := newShop(t)
	rows := append(slices.Repeat([]string{"15 jam crawler"}, 300), "15 jam ann")
	for day := 1; day <= 15; day++ {
		rows = append(rows, crowd(day, 480)...)
	}
	s.inPipelines(func() { s.run(s.log("a.csv", rows...)) }, "copy")
	s.inPipelines(func() { s.run(s.log("b.csv", append(rows, "15 jam bob")...)) }, "visits")
	d := newStepper(t, s.store, Options{}, 80, 24).presses("F").shows(`copy +jam +2 +1 +−1`, `visits +jam +3 +2 +−1`)
	d.presses("y").shows(`all healthy`)
}

func TestEightyColumnsHoldEveryDaysThreeRatios(t *testing.T) {
	s := newShop(t)
	var rows []string
	for day := 1; day <= 16; day++ {
		rows = append(rows, slices.Repeat(crowd(day, 1200), 2)...)
	}
	s.run(s.log("a.csv", rows...))
	newStepper(t, s.store, Options{}, 80, 24).shows(`USUAL .* RAW→1D +1D→ND +RAW→ND`, `2,400 in raw · 1,200 in 1d`,
		`2026-03-16 +1,200 +[\d,–]+ +1,200 ● .*● +2\.0× +● 16\.0× +32\.0×`, `2026-03-08 .*● +2\.0× +● +8\.0× +16\.0×`)
}
