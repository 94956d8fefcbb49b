package wording

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/health"
	"rolltop/rollup/model"
)

// NobodyToExclude is the note of an exclusion that moves no figure yet.
const NobodyToExclude = "no row that counts has these users; any that come later will be left out"

// CopiesRemain ends an erasure.
const CopiesRemain = "backups, exports and the source logs are not rolltop's to change, and still have them"

// ExclusionMade says what an exclusion that was just made or undone covers.
func ExclusionMade(id catalog.ExclusionID, e *catalog.Exclusion) string {
	if !e.IsActive() {
		return fmt.Sprintf("exclusion %d is undone", id)
	}
	text := fmt.Sprintf("exclusion %d takes out %s", id, Count(e.Count, "user"))
	if e.SpikeSku != "" {
		text += fmt.Sprintf(", seen only on sku %s on %s", e.SpikeSku, e.SpikeDay)
	}
	if len(e.Globs) > 0 {
		text += " so far, by " + strings.Join(e.Globs, " or ")
	}
	return text
}

// ExclusionMoves says what an exclusion does to one pipeline.
func ExclusionMoves(sh Shell, e *catalog.Exclusion, rows int64, days []model.Day) string {
	verb := "loses"
	if !e.IsActive() {
		verb = "gets back"
	}
	return fmt.Sprintf("%s %s %s on %s; `%s` rebuilds those days", sh.Pipeline, verb, Count(rows, "row"), Days(days), sh.Command("run"))
}

// CannotRecount names the days that an exclusion cannot reach.
func CannotRecount(pipeline string, days []model.Day) string {
	return fmt.Sprintf("%s cannot recount %s, whose rows are pruned or damaged, so their figures are no longer exact", pipeline, Days(days))
}

func unapplied(sh Shell, d health.Unapplied) Warning {
	w := Warning{
		Kind: "unapplied", Brief: fmt.Sprintf("before exclusion %d", d.Exclusion), Fix: sh.For("").Command("exclusions"),
		Message: fmt.Sprintf("its rows were gone when exclusion %d was made, so those users may still count", d.Exclusion),
	}
	if d.Kind == catalog.Erased {
		w.Brief, w.Fix = "before an erasure", sh.Command("runs")
		w.Message = "its rows were gone when people were forgotten, so they may still count"
	}
	if d.Kind == catalog.Included {
		w.Brief = fmt.Sprintf("still under exclusion %d", d.Exclusion)
		w.Message = fmt.Sprintf("its rows were gone when exclusion %d was undone, so those users may still be left out", d.Exclusion)
	}
	if d.AwaitsLook {
		w.Message, w.Fix = fmt.Sprintf("raw has not been scanned since exclusion %d was made or undone", d.Exclusion), sh.Command("run")
	}
	return w
}

// GlobTakesMost asks for a second confirmation.
func GlobTakesMost(pipeline string, matched, all int64) error {
	return model.Errorf(model.ErrUnconfirmed, "the glob matches %s of the %s of pipeline %s; if you mean to take out most of them, add --yes",
		humanize.Comma(matched), Count(all, "user"), pipeline)
}

// SpikeNeedsRun refuses to look for a spike's users while days are not rolled up.
func SpikeNeedsRun(sh Shell, pending []model.Day) error {
	return model.Errorf(model.ErrNotBuilt, "who was seen nowhere else is not known until %s is rolled up; `%s` does that", Days(pending), sh.Command("run"))
}

// NoSpike says that a spike has no users.
func NoSpike(sh Shell, sku string, day model.Day) error {
	return model.Errorf(model.ErrNotFound, "nobody was seen on sku %q on %s and nowhere else; `%s` lists its visitors", sku, day,
		sh.Command("users", "--day", day.String(), "--window", "1", "--", sku))
}

// NoExclusion says that an id was never issued.
func NoExclusion(sh Shell, id catalog.ExclusionID) error {
	return model.Errorf(model.ErrNotFound, "there is no exclusion %d; `%s` lists them", id, sh.Command("exclusions"))
}

// AlreadyUndone is the note of an undo that had nothing to do.
func AlreadyUndone(id catalog.ExclusionID) string {
	return fmt.Sprintf("exclusion %d is already undone", id)
}

// Forgot sums up an erasure.
func Forgot(users int) string { return "erased " + Count(users, "user") }

// Erased says what an erasure takes from one pipeline.
func Erased(pipeline string, users int, rows int64, days []model.Day) string {
	if rows == 0 {
		return pipeline + " has no row of theirs"
	}
	return fmt.Sprintf("%s loses %s of %s, on %s", pipeline, Count(rows, "row"), Count(users, "user"), Days(days))
}

// OwnerMustErase says what an erasure leaves in a warehouse.
func OwnerMustErase(sh Shell, w *catalog.Warehouse) string {
	if w.Watch {
		return fmt.Sprintf("%s only watches its tables, so only the store's notes on it are erased: their owner must delete them from %s, %s and %s",
			sh.Pipeline, w.RawTable, w.DailyTable, w.RollingTable)
	}
	return fmt.Sprintf("%s keeps its rows in a warehouse, so only the store's notes on it are erased: the owner of %s must delete them there, "+
		"and then `%s` rebuilds %s and %s without them; any partition of those whose raw has expired must be dropped by hand",
		sh.Pipeline, w.RawTable, sh.Command("run"), w.DailyTable, w.RollingTable)
}

// IDInSettings refuses an erasure that would leave an id behind.
func IDInSettings(sh Shell) error {
	return model.Errorf(model.ErrInUse, "nothing was erased, as the settings or the skipped paths of pipeline %s name one of the users; change those, or drop the pipeline, and forget again", sh.Pipeline)
}

// IDInGlob refuses an erasure that would leave an id behind.
func IDInGlob(sh Shell, id catalog.ExclusionID) error {
	return model.Errorf(model.ErrInUse, "nothing was erased, as the glob of exclusion %d names one of the users; run `%s`, and forget again", id, sh.Command("exclude", "--undo", fmt.Sprint(id)))
}

// WarehouseWillLook says what an exclusion leaves for a warehouse's next run.
func WarehouseWillLook(sh Shell, days []model.Day) string {
	return fmt.Sprintf("%s is not exact until `%s` has scanned %s of raw again, and rebuilt those that have these users", sh.Pipeline, sh.Command("run"), Count(len(days), "day"))
}

// WatchedKeepsThem says that an exclusion cannot reach tables that someone else builds.
func WatchedKeepsThem(pipeline string) string {
	return pipeline + " only watches its tables, so no exclusion applies to it"
}

// GlobUnchecked refuses a glob whose reach a warehouse could not tell.
func GlobUnchecked(pipeline string, cause error) error {
	return fmt.Errorf("cannot tell how many users of pipeline %s the glob matches, and --yes goes on without knowing: %w", pipeline, cause)
}
