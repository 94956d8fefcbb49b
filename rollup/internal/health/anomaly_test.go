package health

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// shop has quiet weekends that close early, 5% noise, and grows by a third over its 70 days.
func shop() []dayCounts {
	random := rand.New(rand.NewPCG(5, 6))
	days := make([]dayCounts, 70)
	for i := range days {
		rows, closes := 10_000*math.Pow(1.004, float64(i))*(1+0.05*random.NormFloat64()), 22
		if i%7 >= 5 {
			rows, closes = rows/3, 16
		}
		d := dayCounts{Whole: true, Users: int64(rows / 10), Rows: int64(rows), Nulls: int64(rows / 50), Pairs: int64(rows / 3), HeaviestRows: 60}
		for hour := 8; hour <= closes; hour++ {
			d.Hours[hour] = d.Rows / int64(closes-7)
		}
		days[i] = d
	}
	return days
}

func kindsByDay(days []dayCounts) map[int][]measureKind {
	kinds := map[int][]measureKind{}
	var history []dayMeasures
	for i := range days {
		history = append(history, measureDay(&days[i]))
		for _, finding := range findAnomalies(history) {
			kinds[i] = append(kinds[i], finding.Kind)
		}
	}
	return kinds
}

func TestEachFaultIsFoundOnItsDayAlone(t *testing.T) {
	for name, c := range map[string]struct {
		fault func(*dayCounts)
		want  []measureKind
	}{
		"nothing":          {func(*dayCounts) {}, nil},
		"half the rows":    {func(d *dayCounts) { d.Rows, d.Nulls, d.Pairs, d.Users = d.Rows/2, d.Nulls/2, d.Pairs/2, d.Users/2 }, []measureKind{volumeMeasure}},
		"fake users":       {func(d *dayCounts) { d.Users *= 3 }, []measureKind{rowsPerUserMeasure}},
		"sent twice":       {func(d *dayCounts) { d.Rows, d.Nulls = d.Rows*2, d.Nulls*2 }, []measureKind{volumeMeasure, ratioMeasure}},
		"ids lost":         {func(d *dayCounts) { d.Rows, d.Nulls, d.Pairs = d.Rows*3/4, d.Rows/4, d.Pairs*3/4 }, []measureKind{nullShareMeasure}},
		"one bot":          {func(d *dayCounts) { d.HeaviestRows = d.Rows / 7 }, []measureKind{heavyUserMeasure}},
		"cut in the night": {func(d *dayCounts) { clear(d.Hours[19:]); d.Hours[23] = 1 }, []measureKind{cutShortMeasure}},
		"not yet ended":    {func(d *dayCounts) { d.Rows, d.Pairs, d.Whole = d.Rows/5, d.Pairs/5, false }, nil},
	} {
		days := shop()
		c.fault(&days[44])
		if got := kindsByDay(days); !slices.Equal(got[44], c.want) || len(got) > min(1, len(c.want)) {
			t.Errorf("%s: found %v, want %v on day 44", name, got, c.want)
		}
	}
}

func TestTooLittleHistoryIsSilent(t *testing.T) {
	days := shop()[:leastHistory]
	days[leastHistory-1].Rows *= 100
	if got := kindsByDay(days); len(got) > 0 {
		t.Errorf("found %v", got)
	}
}

func TestALastingShiftIsSoonTheNewNormal(t *testing.T) {
	days := shop()
	for i := 35; i < len(days); i++ {
		days[i].Rows, days[i].Nulls, days[i].Pairs = days[i].Rows*3, days[i].Nulls*3, days[i].Pairs*3
	}
	if got := kindsByDay(days); len(got[35]) == 0 || len(got) > 3 {
		t.Errorf("found %v", got)
	}
}
