package wording

import (
	"context"
	"errors"
	"fmt"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/health"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

// RerunVariable names the program that starts a watched pipeline's own jobs.
const RerunVariable = "ROLLTOP_RERUN"

func layerName(rolling bool) string {
	if rolling {
		return "nd"
	}
	return "1d"
}

// Summarised tells of what a refresh found in a watched table.
func Summarised(rolling bool, changed, repeating []model.Day, unlisted int) (notes []string) {
	layer := layerName(rolling)
	if len(changed) > 0 {
		notes = append(notes, fmt.Sprintf("%s is new or rewritten for %s", layer, Days(changed)))
	}
	if len(repeating) > 0 {
		notes = append(notes, fmt.Sprintf("%s %s has several rows for one pair, so its UV is count(DISTINCT user) and not count(*)", layer, Days(repeating)))
	}
	if unlisted > 0 {
		notes = append(notes, fmt.Sprintf("the files of %s cannot be listed, so each refresh scans them, and their age is not known", Count(unlisted, layer+" day")))
	}
	return notes
}

func unaudited(sh Shell, v *catalog.View, day model.Day) Problem {
	problem := Problem{Kind: "unaudited", Message: "nd " + day.String() + " has not been audited", Fix: sh.Command("audit", "--day", day.String())}
	if !v.CanAudit(day) {
		problem.Message, problem.Brief, problem.Fix = CannotAudit(v, day).Error(), "nd "+day.String()+" cannot be audited", ""
	}
	return problem
}

func differs(sh Shell, v *catalog.View, days []model.Day, fact health.Differs) Problem {
	last := days[len(days)-1]
	f := findingOf(v, last, *fact.Audit)
	brief := "nd " + last.String() + " " + f.brief()
	problem := Problem{
		Kind: "differs", Message: brief + " (" + f.Tally() + ")", Brief: brief,
		Advice: "mend their job by the SQL that the audit shows, and run it again", Fix: sh.Command("audit", "--day", last.String()),
	}
	if len(days) > 1 {
		problem.Message += "; so too " + Days(days[:len(days)-1])
	}
	return problem
}

func wrongDaily(sh Shell, days []model.Day, fact health.WrongDaily) Problem {
	last, brief := days[len(days)-1], "1d "+Days(days)+" differs from raw"
	return Problem{
		Kind: "differs", Message: fmt.Sprintf("%s, for %s on %s", brief, Count(fact.Skus, "sku"), last), Brief: brief,
		Advice: "compare their job with this SQL, and run it again; if it filters raw, give --where", Fix: sh.Command("sql", last.String(), "--step", "rollup"),
	}
}

// theirJob is the command that has a watched pipeline's own job build some days.
func theirJob(sh Shell, rolling bool, days []model.Day) string {
	if rolling {
		return sh.Command("merge", Span(days).String())
	}
	return sh.Command("rollup", Span(days).String())
}

// NoRerun refuses a build in a watched pipeline that has no program for it, and shows what the first day should hold.
func NoRerun(sh Shell, rolling bool, days model.Range, sql string) error {
	return fmt.Errorf("pipeline %s is only watched, so rolltop builds nothing; set $%s to a program that starts your own job, or run that yourself and then `%s`.\n"+
		"This gives the rows that %s %s should hold:\n%s;", sh.Pipeline, RerunVariable, sh.Command("refresh"), layerName(rolling), days.First, sql)
}

// RerunLine is the command line of one rerun.
func RerunLine(words []string) string { return quoted(words) }

// OnlyWatched refuses a setting or a flag that would need rolltop to write to the tables.
func OnlyWatched(flag string) error {
	return model.Invalidf("%s makes no sense with --watch, which only reads the tables as they are", flag)
}

// WouldRerun tells of a rerun that a plan leaves undone.
func WouldRerun(line string) string { return "would run " + line }

// Reran tells how a rerun ended, and repeats its output.
func Reran(line string, output []string, failure error) []string {
	outcome := "exit status 0"
	if errors.Is(failure, context.Canceled) {
		outcome = "cancelled"
	} else if failure != nil {
		outcome = failure.Error()
	}
	return append([]string{line + ": " + outcome}, lists.Map(output, func(said string) string { return "  | " + said })...)
}

// RerunFailed gives a rerun's last words, and says where the rest are.
func RerunFailed(sh Shell, line string, output []string, failure error, run catalog.RunID) error {
	said := ""
	if len(output) > 0 {
		said = fmt.Sprintf(", saying %.200q", output[len(output)-1])
	}
	return fmt.Errorf("%s ended with %w%s; `%s` has its output", line, failure, said, sh.Command("runs", fmt.Sprint(run)))
}
