package model

import "time"

// Progress says what a job is doing. Done and Total count the bytes of an ingest, or else steps.
type Progress struct {
	Op    Op     `json:"op"`
	Days  Range  `json:"days,omitzero"`
	Path  string `json:"-"`
	Done  int64  `json:"done"`
	Total int64  `json:"total"`
	// Waiting is the other job that this one is waiting for.
	Waiting *Holder `json:"-"`
}

// RunID numbers the entries of a store's run log from 1.
type RunID uint64

// Outcome says how a run ended.
type Outcome string

// The outcomes of a run.
const (
	RunRunning   Outcome = "running"
	RunOK        Outcome = "ok"
	RunFailed    Outcome = "failed"
	RunCancelled Outcome = "cancelled"
	RunDied      Outcome = "died" // its process ended without a word
)

// Run is an entry of the run log: one operation. The numbers in its cbor tags are the storage format.
type Run struct {
	ID RunID `json:"id" cbor:"-"`
	// Pipeline is empty for an operation on the whole store.
	Pipeline string        `json:"pipeline" cbor:"1,keyasint"`
	Op       Op            `json:"op" cbor:"2,keyasint"`
	Command  string        `json:"command" cbor:"3,keyasint"`
	User     string        `json:"user" cbor:"4,keyasint"`
	Host     string        `json:"host" cbor:"5,keyasint"`
	PID      int           `json:"pid" cbor:"6,keyasint"`
	Started  time.Time     `json:"started" cbor:"-"`
	Took     time.Duration `json:"took_ns" cbor:"8,keyasint"`
	Outcome  Outcome       `json:"outcome" cbor:"9,keyasint"`
	// Summary says in one line what it did.
	Summary string `json:"summary" cbor:"10,keyasint"`
	Error   string `json:"error" cbor:"11,keyasint,omitempty"`
	// Days spans the days that it touched.
	Days    Range     `json:"days,omitzero" cbor:"-"`
	RowsIn  int64     `json:"rows_in" cbor:"14,keyasint"`
	RowsOut int64     `json:"rows_out" cbor:"15,keyasint"`
	Steps   []Step    `json:"steps" cbor:"16,keyasint,omitempty"`
	Changes []SkuMove `json:"changes" cbor:"17,keyasint,omitempty"`
	Notes   []string  `json:"notes" cbor:"18,keyasint,omitempty"`
	// FiguresChanged counts the published figures that it moved.
	FiguresChanged int64 `json:"figures_changed" cbor:"19,keyasint,omitempty"`
	// Aborted means that it failed outright, and not for its command line or for some of its files.
	Aborted bool `json:"-" cbor:"20,keyasint,omitempty"`
}

// Concerns reports whether it was on that pipeline, or on the whole store.
func (r Run) Concerns(pipeline string) bool { return r.Pipeline == pipeline || r.Pipeline == "" }

// IsFinishedRun reports whether it is a `rolltop run` on that pipeline that has ended.
func (r Run) IsFinishedRun(pipeline string) bool {
	return r.Pipeline == pipeline && r.Op == OpRun && r.Outcome != RunRunning
}

// Ended returns when it ended, or for one that died when it last committed.
func (r Run) Ended() time.Time { return r.Started.Add(r.Took) }

// Holder is a running job, as it announces itself to other processes. Every account can read that, so it has none of
// the job's arguments, which may name a person.
type Holder struct {
	PID      int       `json:"pid"`
	Host     string    `json:"host"`
	User     string    `json:"user"`
	Since    time.Time `json:"since"`
	Pipeline string    `json:"pipeline"`
	// Command is only the program and the kind of job.
	Command  string   `json:"command"`
	Progress Progress `json:"progress"`
}
