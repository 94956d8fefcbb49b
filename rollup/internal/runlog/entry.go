// Package runlog keeps the account of each job: a journal while it runs, and an entry in the store afterwards.
// It knows nothing of how jobs are done.
package runlog

import (
	"time"

	"github.com/fxamacker/cbor/v2"

	"rolltop/db"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// ID numbers a store's entries from 1.
type ID = catalog.RunID

// Op names a kind of job or step. Its values are those of the public type of that name.
type Op string

// The ops that the packages below the public API act on.
const (
	Ingest  Op = "ingest"
	Run     Op = "run"
	Rollup  Op = "rollup"
	Merge   Op = "merge"
	Refresh Op = "refresh"
	Audit   Op = "audit"
	Config  Op = "config"
	Compact Op = "compact"
	Backup  Op = "backup"
	Exclude Op = "exclude"
)

// Outcome says how a job ended. Its values are those of the public type of that name.
type Outcome string

// The outcomes.
const (
	Running   Outcome = "running"
	OK        Outcome = "ok"
	Failed    Outcome = "failed"
	Cancelled Outcome = "cancelled"
	Died      Outcome = "died"
)

// Entry is one job as it is stored. The numbers in its tags are the storage format.
type Entry struct {
	ID       ID            `cbor:"-"`
	Pipeline string        `cbor:"1,keyasint"` // empty for a job on the whole store
	Op       Op            `cbor:"2,keyasint"`
	Command  string        `cbor:"3,keyasint"`
	User     string        `cbor:"4,keyasint"`
	Host     string        `cbor:"5,keyasint"`
	PID      int           `cbor:"6,keyasint"`
	Started  catalog.Time  `cbor:"7,keyasint"`
	Took     time.Duration `cbor:"8,keyasint"`
	Outcome  Outcome       `cbor:"9,keyasint"`
	Summary  string        `cbor:"10,keyasint"`
	Error    string        `cbor:"11,keyasint,omitempty"`
	FirstDay model.Day     `cbor:"12,keyasint"`
	LastDay  model.Day     `cbor:"13,keyasint"`
	RowsIn   int64         `cbor:"14,keyasint"`
	RowsOut  int64         `cbor:"15,keyasint"`
	Steps    []Step        `cbor:"16,keyasint,omitempty"`
	Changes  []Change      `cbor:"17,keyasint,omitempty"`
	Notes    []string      `cbor:"18,keyasint,omitempty"`
	// Restated counts the published figures that it changed.
	Restated int64 `cbor:"19,keyasint,omitempty"`
	// Aborted means that it failed outright, and not for its command line or for some of its files.
	Aborted bool `cbor:"20,keyasint,omitempty"`
}

// Step is one partition that was built.
type Step struct {
	Op      Op        `cbor:"1,keyasint"`
	Day     model.Day `cbor:"2,keyasint"`
	RowsIn  int64     `cbor:"3,keyasint"`
	RowsOut int64     `cbor:"4,keyasint"`
}

// Change is one sku's UV before and after a job.
type Change struct {
	Sku    string    `cbor:"1,keyasint"`
	Day    model.Day `cbor:"2,keyasint"`
	Before int64     `cbor:"3,keyasint"`
	After  int64     `cbor:"4,keyasint"`
}

// Days spans the days that the job touched.
func (e Entry) Days() model.Range { return model.Range{First: e.FirstDay, Last: e.LastDay} }

// Concerns reports whether the job was on that pipeline, or on the whole store.
func (e Entry) Concerns(pipeline string) bool { return e.Pipeline == pipeline || e.Pipeline == "" }

// Encode makes the entry to commit.
func (e Entry) Encode() (db.Entry, error) {
	body, err := cbor.Marshal(e)
	return db.Entry{Seq: uint64(e.ID), Body: body}, err
}

func (e *Entry) markDead() { e.Outcome, e.Error = Died, wording.ProcessDied }

// Ended returns when the job ended, or for one that died when it last committed.
func (e Entry) Ended() time.Time { return e.Started.In(time.UTC).Add(e.Took) }
