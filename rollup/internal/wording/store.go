package wording

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"rolltop/db"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/model"
)

// RestoreAdvice is what to do about damage that cannot be mended.
const RestoreAdvice = "restore the store from a backup, or move it away and ingest the logs again"

// ProcessDied is the error of a run that never finished.
const ProcessDied = "the process died before it finished; what it had committed is kept, and the next run does the rest"

// StoreError says what to do about an error of the store's file, and returns any other error as it is.
func StoreError(sh Shell, path string, err error) error {
	gone := func(path string) bool {
		_, statErr := os.Stat(path)
		return errors.Is(err, fs.ErrNotExist) && errors.Is(statErr, fs.ErrNotExist)
	}
	switch {
	case errors.Is(err, db.ErrNewer):
		return model.Errorf(model.ErrNewerFormat, "%s is of a %w; upgrade rolltop", path, err)
	case errors.Is(err, db.ErrReplaced):
		return model.Errorf(db.ErrReplaced, "%s was replaced, or another job wrote to it, while this job ran; the job stopped and left the file as it found it, so run it again", path)
	case errors.Is(err, db.ErrLost):
		return model.Errorf(model.ErrDamaged, "%s is %w; restore it from a backup, or move it away and ingest the logs again", path, err)
	case errors.Is(err, db.ErrDamaged):
		return model.Errorf(model.ErrDamaged, "%s is %w; `%s` says what is affected, and `%s` rebuilds what it can", path, err, sh.Command("fsck"), sh.Command("run"))
	case errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS):
		return model.Errorf(fs.ErrPermission, "no access to the store: %w; queries need read access to %s, and jobs write access to it and its folder", err, path)
	case model.IsDiskFull(err):
		return model.Errorf(err, "the disk has no room for %s (%w); the store is as it was before this step, so free some space and run again", path, err)
	case gone(filepath.Dir(path)):
		return model.Errorf(model.ErrNoStore, "there is no folder %s for the store; make it, or name another store with --db", filepath.Dir(path))
	case gone(path):
		return model.Errorf(model.ErrNoStore, "there is no store at %s; make one with `%s`, name another with --db, or try `rolltop demo`", path, sh.Command("run", "LOGS"))
	}
	return err
}

// DamagedRaw names the days of a delivery that damage took.
func DamagedRaw(id catalog.DeliveryID, delivery *catalog.Delivery, days []model.Day) string {
	return fmt.Sprintf("raw %s of delivery %d (%s), which must be sent again", Days(days), id, delivery.Path)
}

// DamagedSlot names something damaged that a run can mend or do without.
func DamagedSlot(slot catalog.Slot) string {
	switch slot.Role {
	case catalog.ProductMap:
		return "the map from skus to products, which a run makes again"
	case catalog.ExcludedSet:
		return "the set of excluded users, which a run makes again from the exclusions"
	case catalog.RestatedSummary, catalog.RestatedFigures:
		return "the record of earlier changes, which begins after it from then on"
	case catalog.BadRows:
		return fmt.Sprintf("the bad rows that were kept from delivery %d", slot.Delivery)
	case catalog.DailyPairs, catalog.DailyFigures:
		return "1d " + slot.Day.String()
	}
	return "nd " + slot.Day.String()
}

// WasDamaged is a job's note on something that its salvage found.
func WasDamaged(what string) string { return "found damaged: " + what }
