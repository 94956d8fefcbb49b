package health

import (
	"cmp"
	"fmt"
	"slices"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/source"
	"rolltop/rollup/model"
	"rolltop/rollup/text"
)

// This file has the problems of rows that are known to be absent: refused, held and unfinished files, and a dead feed.

// DaysOfAbsence returns the days that an absence shows, or else the latest that has ended and any after it.
func DaysOfAbsence(v *catalog.View, a catalog.Absence) []model.Day {
	if len(a.Days) > 0 {
		return a.Days
	}
	return v.Select(model.Range{First: min(v.Calendar.Last, v.Today-1), Last: v.Calendar.Last},
		func(model.Day) bool { return true })
}

// Refusals lists the refused files that are still there, and that nobody has accepted.
func (r *Report) Refusals() []model.Refusal {
	refusals := []model.Refusal{}
	for _, a := range r.absences() {
		refusal := model.Refusal{Path: a.Path, Error: a.Error, Days: model.Span(DaysOfAbsence(r.view, a)), Held: a.Held}
		if a.Rewrite {
			refusal.Rewrite = withItsPartition(a.Path)
		}
		if !a.IsUnfinished() && !a.Silenced && !a.Gone {
			refusals = append(refusals, refusal)
		}
	}
	return refusals
}

// withItsPartition returns the partition folder that a file is judged with, or else the file.
func withItsPartition(path string) string {
	return cmp.Or(source.PartitionOf(source.Parent(path)), path)
}

// Dismissal says that some absent rows should not count.
func (r *Report) Dismissal(absences ...catalog.Absence) model.Suggestion {
	if absences[0].Gone {
		return r.shell.Suggest(model.Retract{Deliveries: heldIn(absences)})
	}
	return r.shell.Suggest(model.Skip{Once: true,
		Patterns: lists.Map(absences, func(a catalog.Absence) string { return a.Path })})
}

func heldIn(absences []catalog.Absence) []model.DeliveryID {
	return slices.DeleteFunc(lists.Map(absences, func(a catalog.Absence) model.DeliveryID { return a.Held }),
		func(id model.DeliveryID) bool { return id == 0 })
}

// absent makes one problem of the files that have one error, as the parts of a rerun do. Those that show no day in
// the window have no days.
func (r *Report) absent(window model.Range) (problems []finding) {
	var refused []catalog.Absence
	daysOf := func(files ...catalog.Absence) (days []model.Day) {
		for _, a := range files {
			days = append(days, lists.Filter(DaysOfAbsence(r.view, a), window.Contains)...)
		}
		return lists.SortedSet(days)
	}
	for _, a := range r.absences() {
		if !a.IsUnfinished() {
			refused = append(refused, a)
			continue
		}
		f := r.unfinished(a.Path, " is unfinished", daysOf(a))
		f.silenced, f.Dismiss = a.Silenced, r.Dismissal(a)
		problems = append(problems, f)
	}
	causeOf := func(a catalog.Absence) string { return fmt.Sprint(a.Gone, a.Silenced, a.Error) }
	for _, files := range lists.GroupBy(refused, causeOf) {
		problems = append(problems, r.refusal(files, daysOf(files...)))
	}
	return problems
}

func (r *Report) refusal(files []catalog.Absence, days []model.Day) finding {
	const mostListed = 4
	a, held, folder := files[0], heldIn(files), withItsPartition(files[0].Path)
	name, paths := source.Base(a.Path), lists.Map(files, func(a catalog.Absence) string { return a.Path })
	f := on(days, model.Finding{
		Kind: model.ProblemRefused, Lowers: model.TrustPartial, Path: a.Path, Message: "refused: " + a.Error,
		Brief: name + " was refused", Dismiss: r.Dismissal(files...),
	})
	if f.silenced = a.Silenced; len(files) > 1 {
		f.Brief, paths = text.Count(len(files), "file")+" were refused, from "+name,
			slices.Compact(lists.Map(paths, withItsPartition))
	}
	if len(files) > mostListed && len(days) > 0 && !a.Gone {
		f.Dismiss = r.accept(days)
	}
	hold := catalog.Hold{}
	if len(held) > 0 {
		hold = *r.view.Delivery(held[0]).Held
	}
	var policy model.Rewrite
	if a.Rewrite || len(hold.Rewrites) > 0 { // the rows that count may be the wrong ones, so this is no lower bound
		if policy, f.Lowers = model.Replace, model.TrustSuspect; hold.AddsTo {
			policy = model.Append
		}
	}
	if a.Rewrite {
		f.Brief = name + " rewrites an earlier file"
	}
	restore := r.shell.Suggest(model.Restore{Deliveries: held, OnRewrite: policy})
	if a.Gone {
		f.Subject, f.Message = fmt.Sprint(held), fmt.Sprintf("%s is held, and its file has gone or changed; it was %s",
			r.named(held[0]), f.Message)
	}
	switch {
	case a.Gone && hold.Overtaken && r.hasShrunk(held[0]):
		f.Fix = restore
		f.Advice = "the later version of the file lacks many of its rows; if that is the right one, leave these out"
	case a.Gone && hold.Overtaken:
		f.Fix, f.Dismiss = f.Dismiss, model.Suggestion{}
		f.Advice = "a later version of the file has come; if this one should count too, use `" + restore.Line + "`"
	case a.Gone:
		f.Fix = restore
	case hold.IsCut && (policy != "" || r.view.Delivery(held[0]).LastLine != model.CutLine):
		f.Fix, f.Advice = r.shell.Suggest(r.reread(a.Path)), "it is cut short, so fetch it whole and run again"
	case a.Rewrite:
		f.Fix = r.shell.Suggest(model.Job{Op: model.OpRun, Paths: []string{folder}, OnRewrite: policy})
	case len(held) == len(files):
		f.Fix, f.Advice = restore, "mend the file and run again, or count the rows that can be read"
	default:
		f.Fix = r.shell.SuggestPlan(model.Job{Op: model.OpRun, Paths: paths})
	}
	return f
}

func (r *Report) unfinished(path, state string, days []model.Day) finding {
	return on(days, model.Finding{
		Kind: model.ProblemUnfinished, Lowers: model.TrustPartial, Path: path,
		Brief:   source.Base(path) + " is unfinished",
		Message: fmt.Sprintf("%s%s, so %s lacks some rows", path, state, model.DayList(days)),
		Advice:  "run again once it is written; if its job is dead, say that those rows will not come",
		Fix:     r.shell.Suggest(r.reread(path)), Dismiss: r.accept(days),
	})
}

// unfinishedOn lists what counts on a day although it is still being written, unless the day is accepted: the files
// that end in the middle of a line, and a warehouse's partitions.
func (r *Report) unfinishedOn(day model.Day) (problems []finding) {
	v, days := r.view, []model.Day{day}
	if v.Accepted(day) {
		return nil
	}
	for _, piece := range v.Raw(day).Pieces {
		if d := v.Delivery(piece.Delivery); d.LastLine == model.CutLine && d.Days().Last == day {
			problems = append(problems, r.unfinished(d.Path, " ends in the middle of a line", days))
		}
	}
	for _, layer := range v.UnfinishedLayers(day) {
		brief := fmt.Sprintf("%s %s is unfinished", layer, day)
		problems = append(problems, on(days, model.Finding{
			Kind: model.ProblemUnfinished, Lowers: model.TrustPartial, Brief: brief,
			Message: brief + ": it has a staging folder, or lacks the _SUCCESS that its neighbours have",
			Advice:  "run again once it is written; if its job is dead, remove what that left or accept the day",
			Fix:     r.feed.supply, Dismiss: r.accept(days),
		}))
	}
	return problems
}

// silence is the problem of a feed that was live, has no due time, and has brought nothing for two open days.
func (r *Report) silence() []finding {
	const days = 2
	v, last, isLive := r.view, catalog.Time(0), false
	brought := func(day model.Day, at catalog.Time) {
		last, isLive = max(last, at), isLive || at != 0 && model.DayOf(at.In(v.Zone)) <= day+days
	}
	for _, d := range v.Deliveries {
		brought(d.Days().Last, d.At)
	}
	for day, record := range v.Days {
		if record.Observed != nil {
			brought(day, record.Change.At)
		}
	}
	since := model.Range{First: v.Calendar.Last + 1, Last: v.Today - 1}
	open := slices.DeleteFunc(slices.Collect(since.All()), v.IsClosed)
	if !isLive || v.Settings.Due != "" || len(open) < days || v.Now.Before(last.In(v.Zone).AddDate(0, 0, days)) {
		return nil
	}
	return []finding{on(open, model.Finding{
		Kind: model.ProblemSilent, Brief: "nothing since " + v.Calendar.Last.String(),
		Message: fmt.Sprintf("the feed has brought nothing since %s, when it had reached %s", when(v, last),
			v.Calendar.Last),
		Advice: "see to the job that writes the logs, and to the one that runs rolltop",
		Fix:    r.feed.supply, Dismiss: r.configure("due", model.Never),
	})}
}

// hasShrunk reports whether the version that overtook a held one lacks over a tenth of its rows on some day.
func (r *Report) hasShrunk(held model.DeliveryID) bool {
	d := r.view.Delivery(held)
	later := r.view.Delivery(r.view.Files[d.Path].Latest())
	return later != nil && slices.ContainsFunc(d.Pieces, func(p *catalog.Piece) bool {
		return d.Stands(p) && 10*cmp.Or(later.Piece(p.Day), &catalog.Piece{}).Rows < 9*p.Rows
	})
}
