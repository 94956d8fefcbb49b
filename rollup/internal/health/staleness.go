package health

import (
	"cmp"
	"fmt"
	"path/filepath"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/model"
	"rolltop/rollup/text"
)

// Staleness says why something is stale. The zero value means that it is not.
type Staleness struct {
	Why string
	// brief is Why without its asides, if it has any.
	brief string
}

// InputsChanged is all that can be said when no change is on record.
var InputsChanged = Staleness{Why: "its inputs changed"}

// IsStale reports whether there is a cause.
func (s Staleness) IsStale() bool { return s.Why != "" }

// DailyStaleness says why a count from 1d over some days is stale.
func (r *Report) DailyStaleness(days model.Range) Staleness {
	if r.view.Totals(days).Pending == 0 {
		return Staleness{}
	}
	return r.builder.staleness(days, r.view.Pending)
}

// RollingStaleness says why a day's nd is stale. The day must have one.
func (r *Report) RollingStaleness(day model.Day) Staleness {
	v, rolling := r.view, r.view.Rolling(day)
	if rolling.Window != v.Settings.Longest() {
		return Staleness{Why: fmt.Sprintf("the window changed from %s to %s on %s",
			model.WindowWords(rolling.Window), model.WindowWords(v.Settings.Longest()), when(v, v.WindowSetAt))}
	}
	return r.CountStaleness(day, rolling.Longest())
}

// CountStaleness says why one window of a day's nd is stale.
func (r *Report) CountStaleness(day model.Day, count *catalog.Count) Staleness {
	if r.view.Holds(day, count) {
		return Staleness{}
	}
	return r.builder.staleness(count.Window.Ending(day), func(changed model.Day) bool {
		return r.view.ChangedSince(changed, r.view.Rolling(day).Seq)
	})
}

// ChangeTo describes a change to a day's rows.
func ChangeTo(v *catalog.View, day model.Day, change catalog.Change, exclusion model.ExclusionID) Staleness {
	who, rows, at := fmt.Sprint("delivery ", change.Delivery), text.Count(change.Rows, "row"), when(v, change.At)
	delivery, aside := v.Delivery(change.Delivery), at
	switch {
	case change.Kind == catalog.Erased:
		who = "an erasure"
	case change.Kind == catalog.Excluded || change.Kind == catalog.Included:
		who = fmt.Sprint("exclusion ", exclusion)
	case delivery != nil:
		aside = filepath.Base(delivery.Path) + ", " + at
	default: // a warehouse has no deliveries
		found := map[catalog.ChangeKind]string{
			catalog.Added: "new, with", catalog.Replaced: "rewritten, with", catalog.Retracted: "dropped, and had",
		}
		return Staleness{
			Why: fmt.Sprintf("on %s raw %s was found %s %s", at, day, cmp.Or(found[change.Kind], "changed by"), rows),
		}
	}
	sentence := changeSentences[change.Kind]
	if change.Kind == catalog.Added && change.Rows == 0 {
		sentence = "%[1]s brought rows of %[3]s that are no visits, such as sign-ins"
	}
	return Staleness{fmt.Sprintf(sentence, who+" ("+aside+")", rows, day), fmt.Sprintf(sentence, who, rows, day)}
}

// changeSentences take who made the change, the rows and the day.
var changeSentences = map[catalog.ChangeKind]string{
	catalog.Added:     "%s added %s to %s",
	catalog.Replaced:  "%[1]s replaced rows of %[3]s",
	catalog.Retracted: "retracting %s took %s from %s",
	catalog.Restored:  "restoring %s gave %s back to %s",
	catalog.Excluded:  "%s took %s from %s",
	catalog.Included:  "undoing %s gave %s back to %s",
	catalog.Erased:    "%s took %s from %s",
	catalog.ReadAgain: "%[1]s was read in a new way, for %[3]s",
}

func when(v *catalog.View, at catalog.Time) string { return at.In(v.Zone).Format("2006-01-02 15:04") }
