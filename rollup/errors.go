package rollup

import (
	"errors"
	"fmt"
	"time"
)

// Errors that callers act on, matched with [errors.Is]. The message of each names its cause and the fix.
// A store that may not be read or written matches [io/fs.ErrPermission].
var (
	// ErrNoStore means that the store's file does not exist. Only an ingest, a run or Configure makes one.
	ErrNoStore = errors.New("no store")
	// ErrNoPipeline means that the store has no pipeline of that name.
	ErrNoPipeline = errors.New("no such pipeline")
	// ErrDamaged means that a checksum failed, or that the file is not a store.
	ErrDamaged = errors.New("damaged store")
	// ErrNewerFormat means that a later release wrote the store, which is left untouched.
	ErrNewerFormat = errors.New("newer store format")
	// ErrNotBuilt means that a partition that is needed must first be built.
	ErrNotBuilt = errors.New("not built")
	// ErrPruned means that the data that is needed was dropped for its age.
	ErrPruned = errors.New("pruned")
	// ErrNotFound means that the pipeline has no such day, sku, user or delivery.
	ErrNotFound = errors.New("not found")
	// ErrInvalid means that a setting, job or query makes no sense whatever the store holds.
	ErrInvalid = errors.New("invalid")
	// ErrFilesFailed means that some files were refused, and the rest of the job was done.
	ErrFilesFailed = errors.New("files failed")
	// ErrPlanChanged means that the pipeline changed after the job's plan was made, and nothing was done.
	ErrPlanChanged = errors.New("the pipeline changed since the plan was made")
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

// kindError gives a message of its own to one of the errors above.
type kindError struct {
	kind error
	error
}

func (e kindError) Unwrap() []error { return []error{e.kind, e.error} }

func errorf(kind error, format string, args ...any) error {
	return kindError{kind, fmt.Errorf(format, args...)}
}
