package rollup

import (
	"errors"
	"fmt"
	"time"

	"rolltop/db"
	"rolltop/rollup/model"
)

// Errors that callers act on, matched with [errors.Is]. The message of each names its cause and the fix.
// A store that may not be read or written matches [io/fs.ErrPermission].
var (
	// ErrNoStore means that the store's file does not exist. Only an ingest, a run or Configure makes one.
	ErrNoStore = model.ErrNoStore
	// ErrNoPipeline means that the store has no pipeline of that name.
	ErrNoPipeline = model.ErrNoPipeline
	// ErrDamaged means that a checksum failed, or that the file is not a store.
	ErrDamaged = model.ErrDamaged
	// ErrNewerFormat means that a later release wrote the store, which is left untouched.
	ErrNewerFormat = model.ErrNewerFormat
	// ErrNotBuilt means that a partition that is needed must first be built.
	ErrNotBuilt = model.ErrNotBuilt
	// ErrPruned means that the data that is needed was dropped for its age.
	ErrPruned = model.ErrPruned
	// ErrNotFound means that the pipeline has no such day, sku, user or delivery.
	ErrNotFound = model.ErrNotFound
	// ErrInvalid means that a setting, job or query makes no sense whatever the store holds.
	ErrInvalid = model.ErrInvalid
	// ErrFilesFailed means that some files were refused, and the rest of the job was done.
	ErrFilesFailed = model.ErrFilesFailed
	// ErrUnconfirmed means that a job would do so much that it must be confirmed, and nothing was done.
	ErrUnconfirmed = model.ErrUnconfirmed
	// ErrPlanChanged means that the pipeline changed after the job's plan was made, and nothing was done.
	ErrPlanChanged = model.ErrPlanChanged
)

// BusyError means that another job held the store for longer than [Options.Wait].
type BusyError struct {
	// Holder is nil when the file is locked by something other than a job.
	Holder *Holder
}

func (e *BusyError) Error() string {
	const advice = "try again when it is done, or give a longer --wait"
	h := e.Holder
	if h == nil {
		return "another process has the store locked; " + advice
	}
	return fmt.Sprintf("another job holds the store: pid %d on host %s, user %s, running for %s (%s); %s",
		h.PID, h.Host, h.User, time.Since(h.Since).Round(time.Second), h.Command, advice)
}

// public gives an error of the packages below the form that callers know.
func (s *Store) public(err error) error {
	if errors.Is(err, db.ErrBusy) {
		return &BusyError{publicHolder(s.txn.Holder())}
	}
	return s.txn.Explain(err)
}
