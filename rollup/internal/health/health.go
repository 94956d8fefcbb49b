// Package health judges a pipeline from its catalog. Everything doubtful is a [model.Finding] of certain days, and both
// the pipeline's health and each count's trust follow from those.
// Each finding is worded where it is found, with its repair.
package health

import (
	"cmp"
	"slices"
	"sync"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/source"
	"rolltop/rollup/model"
)

// Report answers questions about one view. It works out only what it is asked, and remembers that.
type Report struct {
	view  *catalog.View
	shell model.Shell
	// repair is the run that builds whatever is stale.
	repair model.Suggestion
	// feed and builder hold all that depends on the kind of pipeline.
	feed    feed
	builder builder

	absences   func() []catalog.Absence
	replaced   func() map[model.Day][]catalog.DeliveredPiece
	unmatched  func() *finding
	outdated   func() map[lag]model.DeliveryID
	copiedDays func() map[model.Day]bool

	// verdicts holds those of the calendar's first days.
	verdicts []*catalog.Verdict
	profiles map[model.Day]*profile
	streams  source.Streams
	warnings map[model.Day][]finding
	// known holds the doubts of the days from knownFrom on, once [Report.Trust] has needed them.
	known     []finding
	knownFrom model.Day
	// holds says which skus the figure in question counts. It is nil for all.
	holds func(sku string) bool
}

// About returns the report for a figure that counts only some skus, and so is not doubted for the others' sake.
func (r *Report) About(holds func(sku string) bool) *Report {
	if holds == nil {
		return r
	}
	narrowed := *r
	narrowed.holds, narrowed.known, narrowed.verdicts = holds, nil, slices.Clip(r.verdicts)
	return &narrowed
}

// DoubtedSkus lists those that have a warning of their own on some days.
func (r *Report) DoubtedSkus(days model.Range) (skus []string) {
	for day := range days.Intersect(r.view.Calendar).All() {
		for _, spike := range currentDaily(r.view, day).Spikes {
			if !r.view.Accepted(day) {
				skus = append(skus, spike.Sku)
			}
		}
	}
	return lists.SortedSet(skus)
}

// Of returns the report on a view, whose findings suggest commands for a shell. It is not safe for concurrent use.
func Of(v *catalog.View, shell model.Shell) *Report {
	r := &Report{view: v, shell: shell, warnings: map[model.Day][]finding{}, profiles: map[model.Day]*profile{}}
	r.repair = shell.Suggest(model.Repair)
	if r.feed, r.builder = r.feedOf(v.Settings), (builtByUs{r}); v.Settings.IsWatched() {
		r.builder = builtByThem{r}
	}
	r.absences, r.copiedDays = sync.OnceValue(v.Absences), sync.OnceValue(v.CopiedDays)
	r.replaced = sync.OnceValue(func() map[model.Day][]catalog.DeliveredPiece { return replacedPieces(v) })
	r.outdated = sync.OnceValue(func() map[lag]model.DeliveryID { return findOutdated(v) })
	r.unmatched = sync.OnceValue(r.findUnmatched)
	return r
}

// finding is a [model.Finding] with what it takes to group it.
type finding struct {
	model.Finding
	// days are in ascending order, and may have gaps.
	days []model.Day
	// habit is equal for warnings on several days that one repair settles. Those on consecutive days are one problem.
	habit string
	// standing means that a day without the habit does not part them.
	standing bool
	// isOddity means that it comes of comparing the day with others. All such warnings of a day are one problem.
	isOddity bool
	// isShortage means that rows which are still to come could end it.
	isShortage bool
	// silenced means that it lowers trust, and raises no alarm.
	silenced bool
	// dimension is set if it doubts only the breakdowns by that.
	dimension string
}

// on makes a finding of some ascending days. With none, it is no finding, and [ofSomeDays] drops it.
func on(days []model.Day, f model.Finding) finding {
	f.Days, f.Brief = model.Span(days), cmp.Or(f.Brief, f.Message)
	return finding{Finding: f, days: days}
}

func ofSomeDays(findings ...finding) []finding {
	return lists.Filter(findings, func(f finding) bool { return len(f.days) > 0 })
}

func public(findings []finding) []model.Finding {
	return lists.Map(findings, func(f finding) model.Finding { return f.Finding })
}

// builder is whoever builds the pipeline's 1d and nd.
type builder interface {
	// problems lists what is wrong with the partitions of some days.
	problems(days model.Range) []finding
	// ofRolling returns what speaks against one nd alone, and not against the windows after it.
	ofRolling(day model.Day, window model.Window) []finding
	// staleness names the latest change to those of the days that matter.
	staleness(days model.Range, matters func(model.Day) bool) Staleness
	// canBuild reports whether a day's nd can be built.
	canBuild(day model.Day) bool
	// notBuilt refuses to read a layer that some days lack.
	notBuilt(layer model.Layer, days []model.Day) error
}

// feed says how rows come into a pipeline.
type feed struct {
	// noData says that none have, and begin brings in the first.
	noData string
	begin  model.Suggestion
	// supply brings in a day's rows, after the operator has followed missingAdvice.
	supply        model.Suggestion
	missingAdvice string
	// inspect is the command that shows where a day's rows came from.
	inspect func(model.Day) []string
}

func (r *Report) feedOf(s model.Settings) feed {
	if s.Warehouse != nil {
		week := func(day model.Day) []string {
			return []string{"status", "--days", model.Range{First: day - 7, Last: day}.String()}
		}
		return feed{"has seen no raw partition", r.repair, r.repair, "load its raw partition", week}
	}
	files := func(day model.Day) []string { return []string{"deliveries", "--day", day.String()} }
	f := feed{"has no data", r.shell.Hint("run", "LOGS"), r.shell.Hint("run", "FILE"), "ingest its log", files}
	if s.Source != "" {
		f.supply = r.repair
	}
	return f
}

func (r *Report) configure(setting string, values ...string) model.Suggestion {
	return r.shell.Suggest(model.Config{Flags: model.Flags{setting: values}})
}

func (r *Report) accept(days []model.Day) model.Suggestion {
	return r.shell.Suggest(model.Ack{Days: model.Span(days)})
}

// reread is the run that reads a path again. It names the folder that the path was found in, unless that is the source.
func (r *Report) reread(path string) model.Job {
	job := model.Job{Op: model.OpRun, Paths: []string{path}}
	for _, root := range r.view.Roots {
		if inside := source.IsBelow(root.Path, path); inside && root.Path == r.view.Settings.Source {
			return model.Repair
		} else if inside {
			job.Paths[0] = root.Path
		}
	}
	return job
}
