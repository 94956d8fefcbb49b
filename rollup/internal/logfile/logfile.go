// Package logfile turns the files that people export into rows of day, sku and user.
// It knows nothing of stores, deliveries or UV.
package logfile

import (
	"io"
	"time"

	"rolltop/rollup/civil"
)

// Options says how a file is read. The zero value of each setting means "find it or use the default".
type Options struct {
	SkuColumn  string // a name, a dotted path, or a position from 1
	UserColumn string
	TimeColumn string
	NoHeader   bool
	Delimiter  string
	TimeFormat string // strftime
	Encoding   string
	Nulls      []string // replaces the usual null words when not nil
	Day        civil.Day
	MaxBad     int

	WhereColumn string // when set, only rows with WhereValue in this column count
	WhereValue  string

	Zone  *time.Location // required
	Today civil.Day      // required: rows later than the day after it are bad

	Workers  int              // how many goroutines may call the Sink at once; at least 1
	Progress func(read int64) // optional: bytes of the file consumed so far
}

// File is one log file to read.
type File struct {
	Path      string // absolute, or "-" for Stdin
	RealPath  string // Path with its links followed
	Stdin     io.Reader
	Size      int64
	ModTime   time.Time
	Named     bool   // given by name, not found in a folder
	Partition string // the path of the nearest ds= or dt= folder above it, if any
}

// Hour is the hour of a row's day, 0 to 23, or NoHour.
type Hour uint8

// NoHour marks a row whose time of day is unknown.
const NoHour Hour = 24

// Row is one visit. An empty Sku or User means that the row has none.
type Row struct {
	Sku, User []byte
	Day       civil.Day
	Hour      Hour
}

// Sink takes a batch of rows, which are valid only during the call. Batches come in any order.
// Calls with the same worker, from 0 to Options.Workers-1, never overlap. An error ends the read.
type Sink func(worker int, rows []Row) error

// BadRow is a row that could not be counted.
type BadRow struct {
	Line  int64     // in Parquet, the row's number
	Day   civil.Day // zero when the row's day is what could not be read
	Cause string
	Text  string // the row as written, cut to a readable length
}

// Report says how a file was read and what was left out.
type Report struct {
	Format     string // in words, such as "CSV, semicolons, gzip"
	SkuColumn  string
	UserColumn string
	DaySource  string // in words, such as "column event_time" or "folder ds=20260101"

	Content  [16]byte            // xxh3-128 of the decompressed bytes
	Declared civil.Day           // the day that Options.Day or a partition folder gives every row
	Filtered map[civil.Day]int64 // rows that the where filter left out
	Bad      []BadRow            // in line order
	Warnings []string            // doubts that do not fail the file
}
