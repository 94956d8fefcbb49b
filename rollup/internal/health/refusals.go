package health

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/source"
	"rolltop/rollup/model"
	"rolltop/rollup/text"
)

// DaysOfRefusal returns the days that a refusal shows, or else the latest that has ended and any after it.
func DaysOfRefusal(v *catalog.View, refusal *catalog.Refusal) []model.Day {
	if len(refusal.Days) > 0 {
		return refusal.Days
	}
	return v.Select(model.Range{First: min(v.Calendar.Last, v.Today-1), Last: v.Calendar.Last},
		func(model.Day) bool { return true })
}

// OpenRefusals lists, in order, the paths that were refused or are unfinished, and that nobody has accepted.
func OpenRefusals(v *catalog.View) []string {
	return lists.Filter(slices.Sorted(maps.Keys(v.Refusals)), func(path string) bool {
		return !v.Refusals[path].Accepted
	})
}

// Refusals lists the open refusals of files that are no longer being written.
func (r *Report) Refusals() []model.Refusal {
	refusals := []model.Refusal{}
	for _, path := range OpenRefusals(r.view) {
		stored := r.view.Refusals[path]
		refusal := model.Refusal{Path: path, Error: stored.Error, Days: model.Span(DaysOfRefusal(r.view, stored))}
		if stored.Rewrite {
			refusal.Rewrite = withItsPartition(path)
		}
		if !stored.IsUnfinished() {
			refusals = append(refusals, refusal)
		}
	}
	return refusals
}

// withItsPartition returns the partition folder that a file is judged with, or else the file.
func withItsPartition(path string) string {
	return cmp.Or(source.PartitionOf(source.Parent(path)), path)
}

// refused makes one problem of the files that have one error, as the parts of a rerun do.
func (r *Report) refused(window model.Range, evenWithoutDays bool) []finding {
	var causes []string
	paths, days := map[string][]string{}, map[string][]model.Day{}
	for _, path := range OpenRefusals(r.view) {
		refusal := r.view.Refusals[path]
		own, cause := lists.Filter(DaysOfRefusal(r.view, refusal), window.Contains), refusal.Error
		if refusal.IsUnfinished() || len(own) == 0 && !evenWithoutDays {
			continue
		}
		if paths[cause] == nil {
			causes = append(causes, cause)
		}
		paths[cause], days[cause] = append(paths[cause], path), append(days[cause], own...)
	}
	return lists.Map(causes, func(cause string) finding {
		return r.refusal(paths[cause], lists.SortedSet(days[cause]))
	})
}

func (r *Report) refusal(paths []string, days []model.Day) finding {
	path, refusal := paths[0], r.view.Refusals[paths[0]]
	f := model.Finding{
		Kind: model.ProblemRefused, Lowers: model.TrustPartial, Path: path, Message: "refused: " + refusal.Error,
		Brief:   source.Base(path) + " was refused",
		Dismiss: r.shell.Suggest(model.Skip{Patterns: []string{path}}),
	}
	if len(paths) > 1 && len(days) > 0 {
		f.Brief, f.Dismiss = text.Count(len(paths), "file")+" were refused, from "+source.Base(path), r.accept(days)
		paths = slices.Compact(lists.Map(paths, withItsPartition))
	}
	f.Fix = r.shell.SuggestPlan(model.Job{Op: model.OpRun, Paths: paths})
	if refusal.Rewrite {
		f.Brief = source.Base(path) + " rewrites an earlier file"
		f.Fix = r.shell.Suggest(model.Job{
			Op: model.OpRun, Paths: []string{withItsPartition(path)}, OnRewrite: model.Replace,
		})
	}
	return on(days, f)
}

func (r *Report) unfinished(window model.Range) (problems []finding) {
	for _, path := range OpenRefusals(r.view) {
		refusal := r.view.Refusals[path]
		if days := lists.Filter(refusal.Days, window.Contains); refusal.IsUnfinished() && len(days) > 0 {
			problems = append(problems, on(days, model.Finding{
				Kind: model.ProblemUnfinished, Lowers: model.TrustPartial, Path: path,
				Brief:   source.Base(path) + " is unfinished",
				Message: fmt.Sprintf("%s is unfinished, so %s lacks its rows", path, model.DayList(days)),
				Advice:  "run again once it is written; if its job is dead, remove it or accept the day",
				Fix:     r.shell.Suggest(r.reread(path)), Dismiss: r.accept(days),
			}))
		}
	}
	return problems
}
