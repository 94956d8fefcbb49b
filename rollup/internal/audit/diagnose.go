// Package audit compares another system's UVs with ours, and finds the mistake that explains the differences.
// It is given the counts, and knows nothing of stores, engines or sentences.
package audit

import (
	"math"
	"slices"

	"rolltop/rollup/internal/engine"
	"rolltop/rollup/model"
)

// Cause is a kind of mistake. Its values are those of the public type AuditCause.
type Cause string

// The causes. Of two that fit equally, the earlier is named.
const (
	NeverExpires Cause = "never_expires"
	OtherWindow  Cause = "other_window"
	OtherDay     Cause = "other_day"
	SummedDays   Cause = "summed_days"
	CountsVisits Cause = "counts_visits"
	DayLeftOut   Cause = "day_left_out"
	Unknown      Cause = "unknown"
)

// Mistake is one wrong way to count. The numbers in the cbor tags are the storage format.
type Mistake struct {
	Cause Cause `cbor:"1,keyasint"`
	// Day is the first day that NeverExpires or OtherWindow counts, the last that OtherDay does, or the one left out.
	Day model.Day `cbor:"2,keyasint,omitempty"`
}

// Diagnosis is the mistake that explains nearly all the differences, or Unknown.
type Diagnosis struct {
	Mistake Mistake `cbor:"1,keyasint"`
	// Explained counts the differing skus that it gives their figure for, of those that were Examined.
	Explained int `cbor:"2,keyasint,omitempty"`
	Examined  int `cbor:"3,keyasint,omitempty"`
	// Rivals fit just as well.
	Rivals []Mistake `cbor:"4,keyasint,omitempty"`
	// TriedFrom is, for Unknown, the earliest day that could be read.
	TriedFrom model.Day `cbor:"5,keyasint,omitempty"`
}

// NearbyDays is how far from the audited day OtherDay looks.
const NearbyDays = 7

// Evidence is what a diagnosis is made from.
type Evidence struct {
	Day    model.Day
	Window model.Window
	// Days are those that the profiles cover. LogBegan is the pipeline's first day, which may lie before them.
	Days     model.Range
	LogBegan model.Day
	Sample   Sample
	// Profiles has an entry for each row of the sample.
	Profiles []engine.Profile
}

// Diagnose tries each mistake on the skus that differ, and on those that agree, which it must leave alone.
func Diagnose(e Evidence) Diagnosis {
	const tolerated = 0.05
	mistakes := e.mistakes()
	explained, spoiled := make([]int, len(mistakes)), make([]int, len(mistakes))
	examined := 0
	var sums runningSums
	for i, row := range e.Sample.Rows {
		sums.fill(e.Days, e.Profiles[i])
		if row.Differs() {
			examined++
		}
		for m, mistake := range mistakes {
			switch fits := e.figure(&sums, mistake) == row.Theirs; {
			case fits && row.Differs():
				explained[m]++
			case !fits && !row.Differs():
				spoiled[m]++
			}
		}
	}
	diagnosis, fewest := Diagnosis{Mistake: Mistake{Cause: Unknown}, Examined: examined, TriedFrom: e.Days.First}, math.Inf(1)
	for m, mistake := range mistakes {
		switch misses := float64(examined-explained[m]) + float64(spoiled[m])*e.Sample.agreeingWeight; {
		case misses > tolerated*float64(examined) || misses > fewest:
		case misses < fewest:
			diagnosis, fewest = Diagnosis{Mistake: mistake, Explained: explained[m], Examined: examined}, misses
		case mistake.Cause == DayLeftOut || !diagnosis.names(mistake.Cause):
			diagnosis.Rivals = append(diagnosis.Rivals, mistake)
		}
	}
	return diagnosis
}

func (d Diagnosis) names(cause Cause) bool {
	return d.Mistake.Cause == cause || slices.ContainsFunc(d.Rivals, func(m Mistake) bool { return m.Cause == cause })
}

// window returns the audited window's days, as far as the profiles have them.
func (e Evidence) window() model.Range { return e.Window.Ending(e.Day).Intersect(e.Days) }

// mistakes lists all that the profiles can test, by cause, and within a cause the likeliest first.
func (e Evidence) mistakes() (all []Mistake) {
	window := e.window()
	add := func(cause Cause, day model.Day) { all = append(all, Mistake{cause, day}) }
	// A window is only "a little longer" by a week, or by a quarter of its length.
	longBefore := window.First - model.Day(max(NearbyDays, window.Len()/4))
	if e.Days.First == e.LogBegan && e.LogBegan < window.First {
		add(NeverExpires, e.LogBegan)
	}
	for day := longBefore - 1; day >= e.Days.First; day-- {
		add(NeverExpires, day)
	}
	for apart := model.Day(1); window.First-apart >= longBefore || window.First+apart <= e.Day; apart++ {
		for _, first := range []model.Day{window.First - apart, window.First + apart} {
			if first >= max(longBefore, e.Days.First) && first <= e.Day {
				add(OtherWindow, first)
			}
		}
	}
	for apart := model.Day(1); apart <= NearbyDays; apart++ {
		for _, last := range []model.Day{e.Day - apart, e.Day + apart} {
			if e.Days.Contains(last) && max(e.Window.Ending(last).First, e.LogBegan) >= e.Days.First {
				add(OtherDay, last)
			}
		}
	}
	add(SummedDays, 0)
	add(CountsVisits, 0)
	for day := range window.All() {
		add(DayLeftOut, day)
	}
	return all
}

// figure is what a mistake would give for a sku.
func (e Evidence) figure(sums *runningSums, m Mistake) int64 {
	switch m.Cause {
	case NeverExpires, OtherWindow:
		return sums.over(model.Range{First: m.Day, Last: e.Day}).last
	case OtherDay:
		return sums.before(m.Day+1).entered - sums.before(e.Window.Ending(m.Day).First).leaving
	case SummedDays:
		return sums.over(e.window()).users
	case CountsVisits:
		return sums.over(e.window()).visits
	}
	return sums.over(e.window()).last - sums.over(model.Only(m.Day)).only
}

// counts are the fields of an [engine.ProfileDay], summed over days.
type counts struct{ users, visits, entered, leaving, last, only int64 }

func (c counts) plus(d counts, sign int64) counts {
	return counts{c.users + sign*d.users, c.visits + sign*d.visits, c.entered + sign*d.entered, c.leaving + sign*d.leaving, c.last + sign*d.last, c.only + sign*d.only}
}

// runningSums sums any of one sku's days in constant time.
type runningSums struct {
	days model.Range
	upTo []counts // upTo[i] sums the first i days
}

func (s *runningSums) fill(days model.Range, profile engine.Profile) {
	s.days, s.upTo = days, slices.Grow(s.upTo[:0], days.Len()+1)[:days.Len()+1]
	clear(s.upTo)
	for _, d := range profile {
		s.upTo[d.Day-days.First+1] = counts{int64(d.Users), d.Visits, int64(d.Entered), int64(d.Leaving), int64(d.Last), int64(d.Only)}
	}
	for i := range days.Len() {
		s.upTo[i+1] = s.upTo[i+1].plus(s.upTo[i], 1)
	}
}

func (s *runningSums) before(day model.Day) counts {
	return s.upTo[max(day, s.days.First)-s.days.First]
}

func (s *runningSums) over(days model.Range) counts {
	return s.before(days.Last+1).plus(s.before(days.First), -1)
}
