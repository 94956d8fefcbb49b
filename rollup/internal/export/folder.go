package export

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/fault"
	"rolltop/rollup/internal/require"
	"rolltop/rollup/internal/wording"
)

// manifest says what each day's file in a folder was made from, so that an unchanged day is not even counted.
// Losing it costs only time, as a file is also compared before it is replaced.
type manifest struct {
	Pipeline string              `json:"pipeline"`
	By       string              `json:"by"`
	Days     map[civil.Day]stamp `json:"days"`
}

type stamp struct {
	Inputs   string `json:"inputs"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"`
}

func (e *exporter) dayPath(day civil.Day) string {
	return filepath.Join(e.Path, "ds="+day.Format("20060102"), "uv."+string(e.Format))
}

func (e *exporter) toFolder(ctx context.Context) error {
	s, path := e.state, filepath.Join(e.Path, "_rolltop_"+string(e.Format)+".manifest")
	m := manifest{s.Shell.Pipeline, e.By, map[civil.Day]stamp{}}
	if data, err := os.ReadFile(path); err == nil {
		_ = json.Unmarshal(data, &m)
	}
	if m.Pipeline != s.Shell.Pipeline || m.By != e.By {
		return wording.FolderIsTaken(e.Path, m.Pipeline, m.By, path)
	}
	if err := os.MkdirAll(e.Path, 0o777); err != nil {
		return cannotWrite(e.Path, err)
	}
	before := maps.Clone(m.Days)
	if m.Days == nil {
		m.Days = map[civil.Day]stamp{}
	}
	err := e.updateDays(ctx, m.Days)
	if maps.Equal(before, m.Days) {
		return err
	}
	_, saveErr := replaceFile(path, e.Path, func(to io.Writer) error { return json.NewEncoder(to).Encode(m) })
	return cmp.Or(err, saveErr)
}

func (e *exporter) updateDays(ctx context.Context, stamps map[civil.Day]stamp) error {
	v := e.state.View
	shared, err := e.state.Shared()
	if err != nil {
		return err
	}
	for day := range cmp.Or(e.Days, v.Calendar).Intersect(v.Calendar).All() {
		switch err := e.updateDay(ctx, day, e.inputsOf(day, shared), stamps); {
		case errors.Is(err, fault.ErrPruned) && e.Days.Len() == 0: // retention does that every day, and the day's file stays
		case fault.IsUnavailable(err):
			e.Skipped = append(e.Skipped, day)
		case err != nil:
			return err
		}
	}
	// A day that has left the calendar, as after a retraction, would otherwise stay wrong downstream.
	for _, day := range slices.Sorted(maps.Keys(stamps)) {
		if v.Calendar.Contains(day) || e.Days.Len() > 0 && !e.Days.Contains(day) {
			continue
		}
		if err := os.Remove(e.dayPath(day)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return cannotWrite(e.dayPath(day), err)
		}
		_ = os.Remove(filepath.Dir(e.dayPath(day))) // unless it holds something else
		delete(stamps, day)
		e.Removed = append(e.Removed, day)
	}
	return nil
}

func (e *exporter) updateDay(ctx context.Context, day civil.Day, inputs string, stamps map[civil.Day]stamp) (err error) {
	if err := cmp.Or(ctx.Err(), require.Rolling(e.state, day)); err != nil {
		return err
	}
	path, changed := e.dayPath(day), false
	if stamps[day] != stampOf(path, inputs) {
		if changed, err = replaceFile(path, e.Path, func(to io.Writer) error { return e.write(ctx, to, day) }); err != nil {
			return err
		}
		stamps[day] = stampOf(path, inputs)
	}
	if changed {
		e.Written = append(e.Written, day)
	} else {
		e.Unchanged = append(e.Unchanged, day)
	}
	return nil
}

func stampOf(path, inputs string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{Inputs: inputs}
	}
	return stamp{inputs, info.Size(), info.ModTime().UnixNano()}
}

// inputsOf differs whenever a day's table might.
func (e *exporter) inputsOf(day civil.Day, shared *catalog.Shared) string {
	v, sum := e.state.View, xxh3.New()
	_, _ = fmt.Fprint(sum, cmp.Or(shared.Products, &catalog.Products{}).Fingerprint, cmp.Or(v.Rolling(day), &catalog.Rolling{}).BuiltAt)
	for _, window := range slices.Backward(v.Settings.Standing()) {
		totals := v.Totals(window.Ending(day))
		_, _ = fmt.Fprint(sum, " ", window, totals.Fingerprint, totals.Pending > 0, e.state.Health.Trust(day, window, false))
		if count := v.Rolling(day).Count(window); count != nil {
			_, _ = fmt.Fprint(sum, " ", count.Figures)
		}
	}
	return strconv.FormatUint(sum.Sum64(), 16)
}
