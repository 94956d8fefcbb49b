package wording

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"rolltop/rollup/internal/audit"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

// Finding is an audit's outcome, with what it takes to put it into words.
type Finding struct {
	Day             model.Day
	Window          model.Window
	LogBegan        model.Day
	Skus, Differing int
	Diagnosis       audit.Diagnosis
}

func findingOf(v *catalog.View, day model.Day, a catalog.Audit) Finding {
	return Finding{day, v.Settings.Window, v.LogBegan(), a.Skus, a.Differing, a.Diagnosis}
}

// Tally says how many skus differ.
func (f Finding) Tally() string {
	switch {
	case f.Differing == 0 && f.Skus == 1:
		return "the one sku agrees"
	case f.Differing == 0:
		return "all " + Count(f.Skus, "sku") + " agree"
	}
	return fmt.Sprintf("%s of %s %s", humanize.Comma(int64(f.Differing)), Count(f.Skus, "sku"), english.PluralWord(f.Differing, "differs", "differ"))
}

// Explanation names the mistake and any that fit as well, and says how much of the difference it explains.
func (f Finding) Explanation() string {
	const mostRivals, fewSkus = 4, 3
	d := f.Diagnosis
	switch {
	case f.Differing == 0:
		return f.Tally()
	case d.Examined == 0:
		return "the cause cannot be sought, as the window's 1d is pruned or not built"
	case d.Mistake.Cause == audit.Unknown && d.TriedFrom > f.LogBegan:
		return fmt.Sprintf("none of the usual mistakes explains the differences, but never_expires could be tried only from %s, "+
			"as earlier days are pruned or lie before --first-day", d.TriedFrom)
	case d.Mistake.Cause == audit.Unknown:
		return "none of the usual mistakes explains the differences; compare the filter, the time zone, the user column and how ids are cleaned"
	}
	text := fmt.Sprintf("their figures are %s, which explains %s of the %s that %s", f.mistake(d.Mistake), humanize.Comma(int64(d.Explained)),
		Count(d.Examined, "sku"), english.PluralWord(d.Examined, "differs", "differ"))
	if d.Examined < f.Differing {
		text += " in a sample"
	}
	if len(d.Rivals) > 0 {
		rivals := lists.Map(d.Rivals[:min(len(d.Rivals), mostRivals)], func(m audit.Mistake) string { return f.mistake(m) + " (" + string(m.Cause) + ")" })
		if more := len(d.Rivals) - len(rivals); more > 0 {
			rivals = append(rivals, fmt.Sprintf("right without one of %s more", Count(more, "day")))
		}
		text += "; they could as well be " + strings.Join(rivals, ", or ")
	}
	if d.Examined < fewSkus {
		text += "; so few figures may fit by chance"
	}
	return text
}

// mistake completes "their figures are".
func (f Finding) mistake(m audit.Mistake) string {
	days := Count(int(f.Day-m.Day)+1, "day")
	switch m.Cause {
	case audit.NeverExpires:
		if m.Day == f.LogBegan {
			return fmt.Sprintf("distinct users since the log began on %s, as nobody ever leaves their window", m.Day)
		}
		return fmt.Sprintf("distinct users since %s, over %s, as nobody has left their window since then", m.Day, days)
	case audit.OtherWindow:
		return fmt.Sprintf("right for a window of %s, from %s", days, m.Day)
	case audit.OtherDay:
		return "right for the window that ends on " + m.Day.String()
	case audit.SummedDays:
		return "daily UVs added up, so that a visitor counts once for each day"
	case audit.CountsVisits:
		return "counts of visits and not of visitors"
	}
	return "right without the visits of " + m.Day.String()
}

// brief names a mistake in a few words.
func (f Finding) brief() string {
	m := f.Diagnosis.Mistake
	return map[audit.Cause]string{
		audit.NeverExpires: "never expires", audit.OtherWindow: "has a window of " + Count(int(f.Day-m.Day)+1, "day"), audit.OtherDay: "is that of " + m.Day.String(),
		audit.SummedDays: "adds up daily UVs", audit.CountsVisits: "counts visits", audit.DayLeftOut: "leaves out " + m.Day.String(), audit.Unknown: "differs from a recount",
	}[m.Cause]
}

// Audited tells of an audit of a watched nd.
func Audited(v *catalog.View, day model.Day, a catalog.Audit) string {
	f := findingOf(v, day, a)
	if f.Differing == 0 {
		return fmt.Sprintf("nd %s against a recount: %s", day, f.Tally())
	}
	return fmt.Sprintf("nd %s against a recount: %s; %s", day, f.Tally(), f.Explanation())
}

// CannotAudit refuses an audit that would blame their nd for days that rolltop does not see.
func CannotAudit(v *catalog.View, day model.Day) error {
	fix := "raw has no earlier partition, so that lasts until the window has moved past it"
	if v.Settings.FirstDay > v.Settings.Window.Ending(day).First {
		fix = "move --first-day back to " + max(v.Settings.Window.Ending(day).First, v.TablesBegin).String()
	}
	return model.Errorf(model.ErrPruned, "nd %s cannot be audited, as its window reaches back before %s, the first day seen; %s", day, v.Calendar.First, fix)
}

// WindowIsGone refuses an audit of a window that has lost a day.
func WindowIsGone(window model.Range) error {
	return model.Errorf(model.ErrPruned, "%s cannot be recounted, as some of its days have gone from both raw and 1d; audit a later day", window)
}

// NothingToAudit refuses an audit without a file of a pipeline that rolltop builds.
func NothingToAudit(sh Shell) error {
	return model.Invalidf("audit needs a file of sku and UV, as this pipeline watches no tables; `%s` checks its own layers", sh.Command("verify"))
}
