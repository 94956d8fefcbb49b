package health

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
	"rolltop/rollup/text"
)

// AuditOutcome is an audit's outcome, with what it takes to put it into words.
type AuditOutcome struct {
	Day             model.Day
	Window          model.Window
	LogBegan        model.Day
	Skus, Differing int
	Diagnosis       model.Diagnosis
}

// OutcomeOf describes the audit of a watched nd.
func OutcomeOf(v *catalog.View, day model.Day, a catalog.Audit) AuditOutcome {
	return AuditOutcome{day, v.Settings.Window, v.LogBegan(), a.Skus, a.Differing, a.Diagnosis}
}

// Tally says how many skus differ.
func (o AuditOutcome) Tally() string {
	switch {
	case o.Differing == 0 && o.Skus == 1:
		return "the one sku agrees"
	case o.Differing == 0:
		return "all " + text.Count(o.Skus, "sku") + " agree"
	}
	return fmt.Sprintf("%s of %s %s", humanize.Comma(int64(o.Differing)), text.Count(o.Skus, "sku"),
		english.PluralWord(o.Differing, "differs", "differ"))
}

// Explanation names the mistake and any that fit as well, and says how much of the difference it explains.
func (o AuditOutcome) Explanation() string {
	const mostRivals, fewSkus = 4, 3
	d := o.Diagnosis
	switch {
	case o.Differing == 0:
		return o.Tally()
	case d.Examined == 0:
		return "the cause cannot be sought, as the window's 1d is pruned or not built"
	case d.Mistake.Cause == model.CauseUnknown && d.TriedFrom > o.LogBegan:
		return fmt.Sprintf(
			"none of the usual mistakes explains the differences, but never_expires could be tried only from %s, "+
				"as earlier days are pruned or lie before --first-day", d.TriedFrom)
	case d.Mistake.Cause == model.CauseUnknown:
		return "none of the usual mistakes explains the differences; compare the filter, the time zone, " +
			"the user column and how ids are cleaned"
	}
	sentence := fmt.Sprintf("their figures are %s, which explains %s of the %s that %s", o.mistake(d.Mistake),
		humanize.Comma(int64(d.Explained)),
		text.Count(d.Examined, "sku"), english.PluralWord(d.Examined, "differs", "differ"))
	if d.Examined < o.Differing {
		sentence += " in a sample"
	}
	if len(d.Rivals) > 0 {
		rivals := lists.Map(d.Rivals[:min(len(d.Rivals), mostRivals)], func(m model.Mistake) string {
			return o.mistake(m) + " (" + string(m.Cause) + ")"
		})
		if more := len(d.Rivals) - len(rivals); more > 0 {
			rivals = append(rivals, fmt.Sprintf("right without one of %s more", text.Count(more, "day")))
		}
		sentence += "; they could as well be " + strings.Join(rivals, ", or ")
	}
	if d.Examined < fewSkus {
		sentence += "; so few figures may fit by chance"
	}
	return sentence
}

// mistake completes "their figures are".
func (o AuditOutcome) mistake(m model.Mistake) string {
	days := text.Count(int(o.Day-m.Day)+1, "day")
	switch m.Cause {
	case model.CauseNeverExpires:
		if m.Day == o.LogBegan {
			return fmt.Sprintf("distinct users since the log began on %s, as nobody ever leaves their window", m.Day)
		}
		return fmt.Sprintf("distinct users since %s, over %s, as nobody has left their window since then", m.Day, days)
	case model.CauseOtherWindow:
		return fmt.Sprintf("right for a window of %s, from %s", days, m.Day)
	case model.CauseOtherDay:
		return "right for the window that ends on " + m.Day.String()
	case model.CauseSummedDays:
		return "daily UVs added up, so that a visitor counts once for each day"
	case model.CauseCountsVisits:
		return "counts of visits and not of visitors"
	}
	return "right without the visits of " + m.Day.String()
}

// brief names a mistake in a few words.
func (o AuditOutcome) brief() string {
	m := o.Diagnosis.Mistake
	return map[model.AuditCause]string{
		model.CauseNeverExpires: "never expires", model.CauseOtherWindow: "has a window of " +
			text.Count(int(o.Day-m.Day)+1, "day"), model.CauseOtherDay: "is that of " + m.Day.String(),
		model.CauseSummedDays: "adds up daily UVs", model.CauseCountsVisits: "counts visits",
		model.CauseDayLeftOut: "leaves out " + m.Day.String(), model.CauseUnknown: "differs from a recount",
	}[m.Cause]
}
