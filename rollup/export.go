package rollup

import (
	"context"
	"errors"
	"io"
	"time"

	"rolltop/rollup/internal/export"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/model"
)

// ExportFormat is a kind of file that an export writes.
type ExportFormat string

// The formats of an export.
const (
	ExportCSV       ExportFormat = "csv"
	ExportJSONLines ExportFormat = "jsonl"
	ExportParquet   ExportFormat = "parquet"
)

// ExportQuery asks for the table of day, window, sku, name, uv, trust and days_covered, for every standing window.
type ExportQuery struct {
	// Days defaults to the latest day or, in a folder, to all of them.
	Days model.Range
	// By names a column of the product list, whose groups are written in place of skus.
	By string
	// Format defaults to that of a file's name, to Parquet in a folder, and otherwise to CSV.
	Format ExportFormat
	// Path is a file or, if it ends in a slash, a folder with a file for each day. Without it, the table goes to To.
	Path string
	To   io.Writer
}

// Exported says what an export did with each day.
type Exported struct {
	Written, Unchanged []model.Day
	// Removed days have left the calendar since the folder was last written.
	Removed []model.Day
	// Skipped days have no figures, and NotExact ones were written with a lower trust.
	Skipped, NotExact []model.Day
	Rows              int64
}

// Export writes UVs for another tool to load. Each file appears whole or not at all, and is touched only if its content
// changes. It replaces nothing but an export, and waits for another export that is writing to the same path.
func (p *Pipeline) Export(ctx context.Context, q ExportQuery) (Exported, error) {
	if (q.Path == "") == (q.To == nil) {
		return Exported{}, model.Invalidf("an export needs either a path or a writer")
	}
	request := export.Request{Days: q.Days, By: q.By, Format: export.Format(q.Format), Path: q.Path, To: q.To}
	for started := false; ; {
		done, err := read(ctx, p, func(s *txn.State) (export.Outcome, error) {
			if started && q.To != nil { // what was written cannot be taken back
				return export.Outcome{}, errors.New("a job changed the store while the table was written; export again")
			}
			started = true
			return export.Run(ctx, s, request)
		})
		if !errors.Is(err, export.ErrBusy) {
			return Exported{done.Written, done.Unchanged, done.Removed, done.Skipped, done.NotExact, done.Rows}, err
		}
		select {
		case <-ctx.Done():
			return Exported{}, ctx.Err()
		case <-time.After(time.Second / 4):
		}
	}
}
