package wording

import (
	"fmt"
	"path/filepath"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/model"
)

// These are the notes that a job leaves for its operator and for the run log.

func moved(how catalog.ChangeKind) string {
	if how == catalog.Retracted {
		return "retracted"
	}
	return "restored"
}

// Moved tells of a delivery that was retracted or restored.
func Moved(id catalog.DeliveryID, delivery *catalog.Delivery, how catalog.ChangeKind, pieces []*catalog.Piece) string {
	var rows int64
	for _, piece := range pieces {
		rows += piece.Rows
	}
	note := fmt.Sprintf("delivery %d (%s) %s: %s", id, filepath.Base(delivery.Path), moved(how), Count(rows, "row"))
	if len(pieces) == 0 {
		return note
	}
	return note + " on " + Days(catalog.DaysOf(pieces))
}

// AlreadyRetracted answers a needless retraction.
func AlreadyRetracted(id catalog.DeliveryID) string {
	return fmt.Sprintf("delivery %d is already retracted", id)
}

// AlreadyActive answers a needless restoration.
func AlreadyActive(id catalog.DeliveryID) string {
	return fmt.Sprintf("delivery %d is already active", id)
}

// ReplacedStayOut says that retracting a replacement does not bring back what it replaced.
func ReplacedStayOut(sh Shell, replaced catalog.DeliveryID) string {
	return fmt.Sprintf("the rows that it replaced stay out; `%s` puts them back", sh.Command("restore", fmt.Sprint(replaced)))
}

// CountsBeside says that a restored delivery and another version of it both count.
func CountsBeside(sh Shell, other catalog.DeliveryID) string {
	return fmt.Sprintf("it now counts beside delivery %d, another version of it; `%s` leaves one", other, sh.Command("retract", fmt.Sprint(other)))
}

// OperatorsNote repeats the reason that the operator gave.
func OperatorsNote(note string) string { return "note: " + note }

// MarkedEmpty tells of days that were marked.
func MarkedEmpty(days []model.Day) string { return "marked " + Days(days) + " empty" }

// NotMarked tells of days that could not be marked.
func NotMarked(days []model.Day) string { return "left " + Days(days) + " alone for having data" }

// Unmarked tells of marks that were taken away.
func Unmarked(days []model.Day) string { return Days(days) + " is no longer marked empty" }

// NothingToAccept answers a needless ack.
func NothingToAccept(days model.Range) string { return days.String() + " has no warning to accept" }

// AcceptedOn tells of one thing that an ack accepted.
func AcceptedOn(day model.Day, what string) string {
	return fmt.Sprintf("accepted on %s: %s", day, what)
}

// RowsAbsent is what an ack accepts of a refused or unfinished file.
func RowsAbsent(path string) string { return "the rows of " + path + " are absent" }

// Accepted sums up an ack.
func Accepted(days []model.Day, note string) string { return "accepted " + Days(days) + ": " + note }

// NeedsNoRollup answers a rollup of days without rows.
func NeedsNoRollup(days model.Range) string {
	return days.String() + " has no rows, so it needs no rollup"
}

// NothingToPrune answers a needless prune.
const NothingToPrune = "nothing is old enough to prune"

// Pruned tells of one layer's days that were dropped.
func Pruned(what string, days []model.Day, bytes int64) string {
	return fmt.Sprintf("%s of %s, %s, pruned: %s", what, Count(len(days), "day"), Span(days), bytesOf(bytes))
}

// StillNeeded says why a prune kept days that were old enough.
func StillNeeded(first model.Day) string {
	return fmt.Sprintf("days from %s on stay whatever their age, as the current window or an unfinished build needs them; 1d stays a window longer", first)
}

// IDsDropped tells of names that left the dictionaries.
func IDsDropped(count int) string {
	return "dropped " + Count(count, "id") + " that only pruned rows had"
}

// RunsPruned tells of entries that left the run log.
func RunsPruned(count int) string { return Count(count, "run") + " pruned from the run log" }

// Compacted sums up a compaction.
func Compacted(before, after int64) string { return bytesOf(before) + " to " + bytesOf(after) }

// BackedUp sums up a backup.
func BackedUp(bytes int64) string { return "wrote " + bytesOf(bytes) }

// Unchanged answers a refresh that found nothing.
func Unchanged(s catalog.Settings) string {
	if s.IsWatched() {
		return "raw, 1d and nd have not changed"
	}
	return "raw has not changed"
}

// RawChanged tells of days that a refresh found new, rewritten or dropped.
func RawChanged(how catalog.ChangeKind, days []model.Day) string {
	verb := map[catalog.ChangeKind]string{
		catalog.Added: "is new", catalog.Replaced: "was rewritten", catalog.Retracted: "was dropped",
		catalog.Excluded: "has rows of newly excluded users", catalog.Included: "has rows that are no longer excluded",
	}[how]
	return fmt.Sprintf("raw %s for %s", verb, Days(days))
}

// RawExpired tells of the oldest days having gone from a warehouse.
func RawExpired(days []model.Day) string {
	return "raw has gone for " + Days(days) + ", the oldest, which is taken as retention: those visits still count, unless --first-day leaves them out"
}

// FilesUnlisted says why a refresh is slow.
func FilesUnlisted(days int) string {
	return "the files of " + Count(days, "raw day") + " cannot be listed, so each refresh scans them"
}

// PartitionsDropped tells of a clean-up in a warehouse.
func PartitionsDropped(count int) string {
	return Count(count, "partition") + " of 1d and nd dropped from the warehouse"
}

// Why a partition is marked as failed, when it was not its build that failed.
const (
	FoundDamaged     = "it was found damaged"
	BeingRebuilt     = "its rebuild has not finished"
	AlteredElsewhere = "its rows were changed in the warehouse"
	DroppedElsewhere = "it was dropped in the warehouse"
	TableWasAnothers = "its table was another's for a time"
)

// AlsoCounts names another pipeline that has the file of a retracted delivery.
func AlsoCounts(sh Shell, id catalog.DeliveryID) string {
	return fmt.Sprintf("pipeline %s still counts the same file; `%s` takes it out there", sh.Pipeline, sh.Command("retract", fmt.Sprint(id)))
}

// LeftWithoutData warns that a retraction has taken all that some days had.
func LeftWithoutData(days []model.Day) string { return "that leaves " + Days(days) + " with no data" }

// Skipping tells of patterns that were added, and of the refusals that they closed.
func Skipping(patterns []string, closed int) string {
	note := "never reading " + quoted(patterns)
	if closed == 0 {
		return note
	}
	return note + ", which closes " + Count(closed, "refusal")
}

// NoLongerSkipping tells of patterns that were taken away.
func NoLongerSkipping(patterns []string) string { return "no longer skipping " + quoted(patterns) }

// SkippedStillCounts says that a pattern does not take out what was already read.
func SkippedStillCounts(sh Shell, id catalog.DeliveryID, path string) string {
	return fmt.Sprintf("%s was already read, and still counts; `%s` takes it out", path, sh.Command("retract", fmt.Sprint(id)))
}

// PipelineDropped says what goes with a pipeline.
func PipelineDropped(name string, v *catalog.View, bytes int64) string {
	note := fmt.Sprintf("pipeline %s dropped, with %s, %s and %s", name, Count(v.Calendar.Len(), "day"), Count(len(v.Deliveries), "delivery"), bytesOf(bytes))
	if w := v.Settings.Warehouse; w != nil {
		note += "; its tables " + w.DailyTable + " and " + w.RollingTable + " stay in the warehouse"
	}
	return note
}
