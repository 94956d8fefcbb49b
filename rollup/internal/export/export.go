// Package export writes the table of UVs that a BI tool loads, as one file or as a folder with a file for each day.
package export

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"rolltop/rollup/internal/health"
	"rolltop/rollup/internal/products"
	"rolltop/rollup/internal/query"
	"rolltop/rollup/internal/require"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/model"
)

// Request says what to write, and where.
type Request struct {
	// Days defaults to the latest day or, in a folder, to all of them.
	Days model.Range
	// By names the group column whose groups are written in place of skus.
	By     string
	Format Format
	// Path is a file or, if it ends in a slash or is one already, a folder. Without it the table goes to To.
	Path string
	To   io.Writer
}

// Outcome says what became of each day.
type Outcome struct {
	Written, Unchanged, Removed []model.Day
	// Skipped days have no figures, and NotExact ones were written with a lower trust.
	Skipped, NotExact []model.Day
	Rows              int64
}

// Run carries out a request.
func Run(ctx context.Context, s *txn.State, r Request) (Outcome, error) {
	info, err := os.Stat(r.Path)
	isFolder := r.Path != "" && (os.IsPathSeparator(r.Path[len(r.Path)-1]) || err == nil && info.IsDir())
	if r.Format, err = chooseFormat(r, isFolder); err != nil {
		return Outcome{}, err
	}
	if r.By != "" {
		if r.By, err = groupTitle(s, r.By); err != nil {
			return Outcome{}, err
		}
	}
	e := &exporter{state: s, Request: r}
	latest := model.Only(cmp.Or(s.View.Latest(), s.View.Calendar.Last))
	if err := require.InCalendar(s, cmp.Or(r.Days, latest)); err != nil {
		return Outcome{}, err
	}
	if isFolder {
		err = e.toFolder(ctx)
		return e.Outcome, err
	}
	days := cmp.Or(r.Days, latest).Intersect(s.View.Calendar)
	write := func(to io.Writer) error {
		for day := range days.All() {
			if require.Rolling(s, day) != nil {
				e.Skipped = append(e.Skipped, day)
			} else {
				e.Written = append(e.Written, day)
			}
		}
		if len(e.Written) == 0 {
			return require.Rolling(s, days.Last)
		}
		return e.write(ctx, to, e.Written...)
	}
	if r.Path == "" {
		out := &watchedWriter{to: r.To}
		if err = write(out); out.err != nil {
			err = model.Errorf(out.err, "cannot write the table: %w", out.err)
		}
	} else {
		err = e.toFile(write)
	}
	return e.Outcome, err
}

func (e *exporter) toFile(write func(io.Writer) error) error {
	if err := checkReplaceable(e.Path, e.Format); err != nil {
		return err
	}
	file, err := claim(filepath.Dir(e.Path), filepath.Base(e.Path))
	if err != nil {
		return err
	}
	defer file.release()
	_, err = file.replace(e.Path, write)
	return err
}

func groupTitle(s *txn.State, by string) (string, error) {
	list, err := products.Of(s)
	if err != nil {
		return "", err
	}
	column, err := list.Group(by)
	if err != nil {
		return "", err
	}
	return column.Title, nil
}

type exporter struct {
	state  *txn.State
	folder *target
	Request
	Outcome
}

// write makes one whole table of some days.
func (e *exporter) write(ctx context.Context, to io.Writer, days ...model.Day) error {
	out := newTable(e.Format, to, e.By != "")
	for _, day := range days {
		exact := true
		for _, window := range e.state.View.Settings.Standing() {
			scope := query.Scope{Day: day, Window: window}
			ranking, err := query.Top(ctx, e.state, query.TopQuery{Scope: scope, By: e.By})
			// A window that was added after the day's 1d was pruned can never have figures.
			if errors.Is(err, model.ErrPruned) && e.By == "" {
				continue
			}
			if err == nil {
				err = out.add(ranking)
			}
			if err != nil {
				return err
			}
			e.Rows, exact = e.Rows+int64(len(ranking.Rows)), exact && ranking.Verdict.Trust == health.Exact
		}
		if !exact {
			e.NotExact = append(e.NotExact, day)
		}
	}
	return out.close()
}
