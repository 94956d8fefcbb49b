package wording

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/health"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/source"
	"rolltop/rollup/model"
)

// Problem is a problem in words.
type Problem struct {
	// Kind is a value of the public type ProblemKind.
	Kind string
	// Brief is Message without its asides, for a narrow screen. It is empty if Message has none.
	Message, Brief, Advice string
	// Fix repairs or investigates it, and Dismiss only silences it.
	Fix, Dismiss string
	// Lasting means that Fix changes a setting.
	Lasting bool
}

// OfProblem puts a problem into words.
func OfProblem(sh Shell, v *catalog.View, p health.Problem) Problem {
	inWarehouse, days := v.Settings.Warehouse != nil, Days(p.Days)
	switch fact := p.Fact.(type) {
	case health.NoData:
		if inWarehouse {
			return Problem{Kind: "no_data", Message: "the pipeline has seen no raw partition", Fix: sh.Command("run")}
		}
		return Problem{Kind: "no_data", Message: "the pipeline has no data", Fix: sh.Command("run", "LOGS")}
	case health.DamagedRaw:
		message := fmt.Sprintf("raw %s is damaged: delivery %d must be sent again", days, fact.Delivery)
		return Problem{Kind: "damaged", Message: message, Fix: Resend(sh, v.Delivery(fact.Delivery))}
	case health.NotCurrent:
		return notCurrent(sh, v, p.Days, fact)
	case health.Unbuildable:
		return Problem{
			Kind: "pruned", Message: fmt.Sprintf("nd %s is out of date and cannot be built, as part of its window is pruned or damaged", days),
			Advice: "unless those rows can be sent again, this lasts until the latest window has moved past it",
		}
	case health.Missing:
		problem := Problem{Kind: "missing", Message: days + " is missing", Advice: "ingest its log, or mark it empty if nothing happened", Fix: supply(sh, v), Dismiss: sh.Command("mark-empty", days)}
		if inWarehouse {
			problem.Advice = "load its raw partition, or mark it empty if nothing happened"
		}
		if fact.Overdue {
			problem.Message, problem.Brief = days+" is overdue (due at "+v.Settings.Due+" the next day)", days+" is overdue"
		}
		return problem
	case health.ShutWeekdays:
		brief := "every " + english.WordSeries(lists.Map(fact.Weekdays, time.Weekday.String), "and") + " is missing"
		return Problem{
			Kind: "missing", Message: brief + " (" + days + ")", Brief: brief, Advice: "ingest them, or say that the shop is shut then",
			Fix: sh.Command("config", "--closed", Weekdays(slices.Concat(fact.Weekdays, v.Settings.Closed))), Lasting: true,
		}
	case health.Refused:
		return refused(sh, p.Days, fact)
	case health.Unfinished:
		return Problem{
			Kind: "unfinished", Message: fmt.Sprintf("%s is unfinished, so %s lacks its rows", fact.Path, days), Brief: source.Base(fact.Path) + " is unfinished",
			Advice: "run again once it is written; if its job is dead, remove it or accept the day", Fix: reread(sh, v, fact.Path), Dismiss: ack(sh, p.Days),
		}
	case health.ReadEarly:
		return Problem{Kind: "read_early", Message: days + " was last read before it ended", Fix: supply(sh, v)}
	case health.Unaudited:
		return unaudited(sh, v, p.Days[0])
	case health.Differs:
		return differs(sh, v, p.Days, fact)
	case health.WrongDaily:
		return wrongDaily(sh, p.Days, fact)
	case health.Warned:
		return warned(sh, v, p.Days, fact)
	}
	panic(fmt.Sprintf("%T has no wording", p.Fact))
}

// supply is the command that takes in a day's log.
func supply(sh Shell, v *catalog.View) string {
	if v.Settings.Source != "" || v.Settings.Warehouse != nil {
		return sh.Command("run")
	}
	return sh.Command("run", "FILE")
}

// reread is the command that reads a path again.
func reread(sh Shell, v *catalog.View, path string, flags ...string) string {
	return sh.Command(slices.Concat([]string{"run"}, PathsToReread(v, path), flags)...)
}

// PathsToReread gives the folder that a path was found in, or else the path. The pipeline's source need not be named.
func PathsToReread(v *catalog.View, path string) []string {
	paths := []string{path}
	for _, root := range v.Roots {
		if inside := source.IsBelow(root.Path, path); inside && root.Path == v.Settings.Source {
			return nil
		} else if inside {
			paths[0] = root.Path
		}
	}
	return paths
}

func ack(sh Shell, days []model.Day) string {
	return sh.Command("ack", Span(days).String(), "--note", "REASON")
}

func refused(sh Shell, days []model.Day, fact health.Refused) Problem {
	path := fact.Paths[0]
	problem := Problem{
		Kind: "refused", Message: "refused: " + fact.Refusal.Error, Brief: source.Base(path) + " was refused",
		Fix: sh.Command("ingest", path, "--dry-run"), Dismiss: sh.Command("skip", path),
	}
	if len(fact.Paths) > 1 && len(days) > 0 {
		problem.Brief, problem.Dismiss = Count(len(fact.Paths), "file")+" were refused, from "+source.Base(path), ack(sh, days)
	}
	if fact.Refusal.Rewrite {
		problem.Brief, problem.Fix = source.Base(path)+" rewrites an earlier file", sh.Command("run", RewrittenPath(path), "--replace")
	}
	return problem
}

// RewrittenPath is what must be given to settle a rewrite: the file, or the whole of its partition folder.
func RewrittenPath(path string) string { return cmp.Or(source.PartitionOf(source.Parent(path)), path) }

func warned(sh Shell, v *catalog.View, days []model.Day, fact health.Warned) Problem {
	last := days[len(days)-1]
	warnings := lists.Map(fact.Doubts, func(d health.Doubt) Warning { return OfDoubt(sh, v, last, d) })
	message := strings.Join(lists.Map(warnings, func(w Warning) string { return w.Message }), "; ")
	brief := strings.Join(lists.Map(warnings, func(w Warning) string { return w.Brief }), ", ")
	problem := Problem{Kind: "warning", Message: Days(days) + ": " + message, Brief: Days(days) + ": " + brief, Advice: warnings[0].Advice, Fix: warnings[0].Fix, Dismiss: ack(sh, days)}
	if stray, is := fact.Doubts[0].(health.Stray); is {
		problem.Message, problem.Brief, problem.Dismiss = message, brief, ack(sh, []model.Day{stray.Days.First, stray.Days.Last})
	}
	return problem
}

func notCurrent(sh Shell, v *catalog.View, days []model.Day, fact health.NotCurrent) Problem {
	partitions, fix := Count(len(days), "partition"), sh.Command("run")
	if v.Settings.IsWatched() {
		partitions, fix = Count(len(days), layerName(fact.OfRolling)+" partition"), theirJob(sh, fact.OfRolling, days)
	}
	if fact.State == catalog.None {
		return Problem{Kind: "unbuilt", Message: partitions + " not built: " + Days(slices.Compact(slices.Clone(days))), Fix: fix}
	}
	problem := Problem{Kind: string(fact.State), Message: fmt.Sprintf("%s %s: %s", partitions, fact.State, Cause(v, fact)), Fix: fix}
	if cause := fact.Staleness; cause.Path != "" {
		problem.Brief = partitions + " stale: " + deliveryChange(cause, "")
	}
	return problem
}

// Cause says why a partition has failed or is stale, or nothing.
func Cause(v *catalog.View, fact health.NotCurrent) string {
	return cmp.Or(fact.Failure, Staleness(v, fact.Staleness))
}

// RollingCause is [Cause] for a day's nd, which may also be beyond repair.
func RollingCause(v *catalog.View, day model.Day, fact health.NotCurrent) string {
	cause := Cause(v, fact)
	if fact.State == catalog.OK || fact.State == catalog.Pruned || v.CanMerge(day) || v.Settings.IsWatched() {
		return cause
	}
	return strings.TrimPrefix(cause+"; it cannot be built, as part of its window is pruned or damaged", "; ")
}

// RawCause says why a day's raw is damaged or empty, or nothing.
func RawCause(sh Shell, v *catalog.View, day model.Day) string {
	switch state := v.RawState(day); {
	case state == catalog.Damaged:
		return RawIsGone(sh, v, day).Error()
	case state == catalog.Empty && v.Record(day).MarkedEmpty:
		return "marked empty"
	case state == catalog.Empty:
		return "closed on " + day.Weekday().String() + "s"
	}
	return ""
}

// Staleness says why something is stale, or nothing.
func Staleness(v *catalog.View, s health.Staleness) string {
	switch {
	case !s.IsStale():
		return ""
	case s.Kind == health.WindowChanged:
		return fmt.Sprintf("the window changed from %s to %s on %s", Window(s.From), Window(s.To), when(s.At, v.Zone))
	case s.Kind == health.InputsChanged:
		return "its inputs changed"
	case s.Change.Kind == catalog.Excluded:
		return fmt.Sprintf("exclusion %d (%s) took %s from %s", s.Exclusion, when(s.Change.At, v.Zone), Count(s.Change.Rows, "row"), s.Day)
	case s.Change.Kind == catalog.Included:
		return fmt.Sprintf("undoing exclusion %d (%s) gave %s back to %s", s.Exclusion, when(s.Change.At, v.Zone), Count(s.Change.Rows, "row"), s.Day)
	case s.Change.Kind == catalog.Erased:
		return fmt.Sprintf("an erasure (%s) took %s from %s", when(s.Change.At, v.Zone), Count(s.Change.Rows, "row"), s.Day)
	case s.Kind == health.DailyUnbuilt:
		return "1d " + s.Day.String() + " is not built"
	case s.Kind == health.DailyOlder:
		return "1d " + s.Day.String() + " is older than its raw"
	case s.Kind == health.RollingOlder:
		return "1d " + s.Day.String() + " was written after the nd"
	case s.Path != "":
		return deliveryChange(s, fmt.Sprintf(" (%s, %s)", filepath.Base(s.Path), when(s.Change.At, v.Zone)))
	}
	found := map[catalog.ChangeKind]string{catalog.Added: "new, with", catalog.Replaced: "rewritten, with", catalog.Retracted: "dropped, and had"}
	return fmt.Sprintf("on %s raw %s was found %s %s", when(s.Change.At, v.Zone), s.Day, cmp.Or(found[s.Change.Kind], "changed by"), Count(s.Change.Rows, "row"))
}

func deliveryChange(s health.Staleness, aside string) string {
	delivery, rows := fmt.Sprintf("delivery %d%s", s.Change.Delivery, aside), Count(s.Change.Rows, "row")
	switch s.Change.Kind {
	case catalog.Replaced:
		return fmt.Sprintf("%s replaced %s with %s", delivery, s.Day, rows)
	case catalog.Retracted:
		return fmt.Sprintf("retracting %s took %s from %s", delivery, rows, s.Day)
	case catalog.Restored:
		return fmt.Sprintf("restoring %s gave %s back to %s", delivery, rows, s.Day)
	}
	return fmt.Sprintf("%s added %s to %s", delivery, rows, s.Day)
}

// Reason lists all that keeps a count from being exact.
func Reason(sh Shell, v *catalog.View, verdict health.Verdict) string {
	const most = 6
	if verdict.AsBuilt {
		return builtWith(verdict.Trust)
	}
	var reasons []string
	if verdict.Staleness.IsStale() {
		reasons = append(reasons, Staleness(v, verdict.Staleness))
	}
	if len(verdict.Missing) > 0 {
		reasons = append(reasons, "no data for "+Days(verdict.Missing))
	}
	if verdict.Unended != 0 {
		reasons = append(reasons, verdict.Unended.String()+" has not ended")
	}
	// What makes it a lower bound comes before what only casts doubt on it.
	for _, level := range []health.Trust{health.Partial, health.Suspect} {
		for _, p := range verdict.Problems {
			switch p.Fact.(type) {
			case health.Missing, health.ShutWeekdays:
			default:
				if p.Fact.Lowers() == level {
					words := OfProblem(sh, v, p)
					reasons = append(reasons, cmp.Or(words.Brief, words.Message))
				}
			}
		}
	}
	if len(reasons) > most {
		reasons = append(reasons[:most], fmt.Sprintf("and %d more", len(reasons)-most))
	}
	return strings.Join(reasons, "; ")
}
