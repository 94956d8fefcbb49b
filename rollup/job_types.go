package rollup

import (
	"io"
	"time"

	"rolltop/rollup/model"
)

// Op names a kind of job, as the command line does.
type Op string

// The ops that a [Job] can have.
const (
	OpIngest    Op = "ingest"     // Paths into raw
	OpRun       Op = "run"        // ingest Paths, or the source, then build all that is not current
	OpRollup    Op = "rollup"     // the 1d of Days
	OpMerge     Op = "merge"      // the nd of Days
	OpRetract   Op = "retract"    // take Deliveries out of the counts
	OpRestore   Op = "restore"    // put Deliveries back
	OpMarkEmpty Op = "mark-empty" // say that nothing happened on Days
	OpAck       Op = "ack"        // accept the warnings of Days
	OpPrune     Op = "prune"      // drop what is older than Keep
	OpRefresh   Op = "refresh"    // list a warehouse's raw partitions again

	OpConfig       Op = "config"        // change Settings
	OpSkip         Op = "skip"          // never read Paths, which may be globs
	OpDropPipeline Op = "drop-pipeline" // remove the pipeline

	// These work on the whole store, whichever pipeline is given them.
	OpProducts Op = "products" // replace the product list with Paths or, with Undo, take it away
	OpExclude  Op = "exclude"  // take Users, a UserList, Globs and a Spike out of every count, or undo an Exclusion
	OpForget   Op = "forget"   // erase Users and a UserList for good
)

// The other ops that appear in the run log.
const (
	OpAudit   Op = "audit"
	OpCompact Op = "compact"
	OpBackup  Op = "backup"
)

// Job is a change to a pipeline. Each [Op] says which fields it reads.
type Job struct {
	Op   Op
	Days model.Range
	// Full builds each nd from its window's 1d alone, or has a refresh scan the days that seem unchanged too.
	Full bool
	// Undo takes the mark of mark-empty, or the patterns of skip, away again.
	Undo       bool
	Deliveries []DeliveryID
	Note       string
	// Keep is the pipeline's own retention when zero.
	Keep Retention

	// Paths are files, folders, s3://bucket/prefix, or "-" for Stdin.
	Paths []string
	Stdin io.Reader
	// Input changes how files are read. The pipeline remembers the change once a file was read with it.
	Input func(*Input)
	// Day, when given, is the day of every row.
	Day       model.Day
	MaxBad    *int
	OnRewrite Rewrite
	// Overwrite makes the files the whole of each day that they have.
	Overwrite bool

	// NameColumn and GroupColumns are those of a product list to keep. Without the first, a usual one is looked for.
	NameColumn   string
	GroupColumns []string

	// Settings is the change that an [OpConfig] makes, as for [Pipeline.Configure].
	Settings func(*Settings)

	Users []string
	// UserList is a file of users, or "-" for Stdin.
	UserList string
	// Globs are patterns such as bot-*. One that matches most of a pipeline's users gives [ErrUnconfirmed], unless Confirmed is set.
	Globs     []string
	Confirmed bool
	// Spike is looked for in the pipeline that is given the job.
	Spike     Spike
	Exclusion ExclusionID

	// Basis, when taken from a [Plan], makes the job fail with [ErrPlanChanged] if the pipeline has changed since.
	Basis Basis
}

// Basis stands for the state of a pipeline that a plan was made from.
type Basis uint64

// Step is one partition to build.
type Step struct {
	Op  Op        `json:"op"`
	Day model.Day `json:"day"`
	// RowsIn and RowsOut are known once the step has run.
	RowsIn  int64 `json:"rows_in,omitzero"`
	RowsOut int64 `json:"rows_out,omitzero"`
}

// Change is one sku's UV before and after a job.
type Change struct {
	Sku    string    `json:"sku"`
	Day    model.Day `json:"day"`
	Before int64     `json:"before"`
	After  int64     `json:"after"`
}

// Effects are what a job did or, in a [Plan], would do.
type Effects struct {
	Files []FileResult `json:"files"`
	Steps []Step       `json:"steps"`
	// Changes holds the skus that move most on the latest day that the steps merge. If that day is new,
	// a [Result] goes on with the latest day that was repaired, and is empty if none was.
	Changes []Change `json:"changes"`
	// Notes tell in sentences what the other fields cannot.
	Notes []string `json:"notes"`
	// Remaining holds the steps that a run would still have to do afterwards.
	Remaining []Step `json:"remaining"`
}

// Plan is what a job would do.
type Plan struct {
	Effects
	// Command is the command line that does it.
	Command string `json:"command"`
	Basis   Basis  `json:"-"`
}

// Result is what a job did.
type Result struct {
	Effects
	Run     RunID         `json:"run"`
	RowsIn  int64         `json:"rows_in"`
	RowsOut int64         `json:"rows_out"`
	Took    time.Duration `json:"took_ns"`
}

// FileOutcome says what became of a file.
type FileOutcome string

// The outcomes of a file.
const (
	FileStored    FileOutcome = "stored"
	FileDuplicate FileOutcome = "duplicate" // the same content is already a delivery
	FileHealed    FileOutcome = "healed"    // it took the place of a damaged delivery's rows
	FileFailed    FileOutcome = "failed"
)

// FileResult says how one file was read. Files that have not changed since their last ingest get none.
type FileResult struct {
	Path     string      `json:"path"`
	Outcome  FileOutcome `json:"outcome"`
	Delivery DeliveryID  `json:"delivery,omitzero"`
	Days     model.Range `json:"days,omitzero"`
	Rows     int64       `json:"rows"`
	NullRows int64       `json:"null_rows"`
	BadRows  int64       `json:"bad_rows"`
	Error    string      `json:"error,omitempty"`
	// Rewrite means that it failed only for want of [Append] or [Replace].
	Rewrite bool `json:"rewrite,omitempty"`
	// TooManyBad means that a higher MaxBad might let it through.
	TooManyBad bool `json:"-"`

	Format     string `json:"format"`
	SkuColumn  string `json:"sku_col"`
	UserColumn string `json:"user_col"`
	DaySource  string `json:"day_source"`
	// Sample holds the first few rows, in the plan of an ingest.
	Sample []SampleRow `json:"sample,omitempty"`
}

// SampleRow is a row as it was read. An empty id is a null.
type SampleRow struct {
	Day  model.Day `json:"day"`
	Sku  string    `json:"sku"`
	User string    `json:"user"`
}

// Progress says what a job is doing. Done and Total count the bytes of an ingest, or else steps.
type Progress struct {
	Op    Op          `json:"op"`
	Days  model.Range `json:"days,omitzero"`
	Path  string      `json:"path,omitempty"`
	Done  int64       `json:"done"`
	Total int64       `json:"total"`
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

// Run is an entry of the run log: one job or operator action.
type Run struct {
	ID       RunID         `json:"id"`
	Pipeline string        `json:"pipeline"`
	Op       Op            `json:"op"`
	Command  string        `json:"command"`
	User     string        `json:"user"`
	Host     string        `json:"host"`
	PID      int           `json:"pid"`
	Started  time.Time     `json:"started"`
	Took     time.Duration `json:"took_ns"`
	Outcome  Outcome       `json:"outcome"`
	// Summary says in one line what it did.
	Summary string `json:"summary"`
	Error   string `json:"error"`
	// Days spans the days that it touched.
	Days    model.Range `json:"days,omitzero"`
	RowsIn  int64       `json:"rows_in"`
	RowsOut int64       `json:"rows_out"`
	Steps   []Step      `json:"steps"`
	Changes []Change    `json:"changes"`
	Notes   []string    `json:"notes"`
	// FiguresChanged counts the published figures that it moved, which [Pipeline.Changes] lists.
	FiguresChanged int64 `json:"figures_changed"`
}
