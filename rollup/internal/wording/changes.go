package wording

import (
	"fmt"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/health"
	"rolltop/rollup/model"
)

// Restated is the line of totals that ends a repair.
func Restated(sh Shell, values int64, skus, days int) string {
	return fmt.Sprintf("%s changed: %s on %s; see `%s`", Count(values, "figure"), Count(skus, "sku"), Count(days, "day"), sh.Command("changes"))
}

// NoRun says that the run log lacks an id.
func NoRun(sh Shell, id catalog.RunID) error {
	return model.Errorf(model.ErrNotFound, "the run log has no run %d; `%s` lists those that it has", id, sh.Command("runs"))
}

// RunOfAnother says that a run changed nothing in this pipeline, since it was on another.
func RunOfAnother(sh Shell, id catalog.RunID, pipeline string) error {
	return model.Errorf(model.ErrNotFound, "run %d was on pipeline %s; `%s` lists what it changed", id, pipeline, sh.For(pipeline).Command("changes", "--run", fmt.Sprint(id)))
}

// BeforeTheRecord says that earlier figures were not kept, or were pruned with the run log.
func BeforeTheRecord(sh Shell, first catalog.RunID) error {
	return model.Errorf(model.ErrPruned, "that is before the record of changes begins, which is at the end of run %d; `%s` gives its time", first, sh.Command("runs", "--limit", "0"))
}

// NotPublishedThen says that a day had no such figures as of a run.
func NotPublishedThen(run catalog.RunID, day model.Day, window model.Window, windows []model.Window) error {
	switch {
	case day == 0:
		return model.Errorf(model.ErrNotBuilt, "no nd had been built as of run %d; give a later run or time", run)
	case len(windows) == 0:
		return model.Errorf(model.ErrNotBuilt, "as of run %d, %s had no nd, or its figures have been pruned since; give another day, or a later run or time", run, day)
	}
	return model.Errorf(model.ErrNotBuilt, "as of run %d, %s had figures for --window %s, and none for %s", run, day, Windows(windows), window)
}

// builtWith is the reason of figures that are shown with the trust that they were built with.
func builtWith(trust health.Trust) string {
	if trust == health.Exact {
		return ""
	}
	return "it was " + string(trust) + " when it was built"
}
