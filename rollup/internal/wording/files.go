package wording

import (
	"fmt"
	"slices"
	"strings"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/source"
	"rolltop/rollup/model"
)

// These tell what became of the files of an ingest.

// Rewrite is a file that is another version of an earlier delivery.
type Rewrite struct {
	Path     string
	Earlier  catalog.DeliveryID
	Delivery *catalog.Delivery
	Days     []model.Day
	// These count the rows that those days would have.
	RowsIfReplaced, RowsIfAppended int64
}

// UnsettledRewrite refuses a rewrite that no flag settles.
func UnsettledRewrite(r Rewrite) error {
	return fmt.Errorf("%s rewrites delivery %d (%s) on %s; give --replace to supersede those rows, which leaves %s, or --append to count both, which leaves %s",
		r.Path, r.Earlier, source.Base(r.Delivery.Path), Days(r.Days), Count(r.RowsIfReplaced, "row"), Count(r.RowsIfAppended, "row"))
}

// BringsBack refuses a file that would undo an operator's decision.
func BringsBack(r Rewrite) error {
	return fmt.Errorf("%s still has the rows of delivery %d (%s) on %s, which were taken out of the counts; mend the file, or give --replace on the command line to count them again",
		r.Path, r.Earlier, source.Base(r.Delivery.Path), Days(r.Days))
}

// KeepsItsRows refuses a file for another's sake. what is the folder or file that would have been rewritten, if there is one.
func KeepsItsRows(what, failed string) error {
	if what == "" {
		return fmt.Errorf("nothing is overwritten, as %s failed", source.Base(failed))
	}
	return fmt.Errorf("%s keeps the rows that it had, as %s failed", what, source.Base(failed))
}

// MostlyNotLogs refuses a whole folder. example is the refusal of one of its files.
func MostlyNotLogs(sh Shell, files int, example error) error {
	return fmt.Errorf("most of its %s cannot be read as logs, so none was read; name the folder that has the logs, or leave the others out with `%s`. For example, %v",
		Count(files, "file"), sh.Command("skip", "PATTERN"), example)
}

// EveryRowIsBad refuses a file that --max-bad would let through with nothing in it.
func EveryRowIsBad(path string, line int64, cause string) error {
	return fmt.Errorf("%s: every row is bad; line %d: %s", path, line, cause)
}

// TooOld refuses rows for days that are pruned.
func TooOld(path string, rows int64, days []model.Day, maxBad int64) error {
	return fmt.Errorf("%s has %s on %s, whose raw is pruned, so they cannot be counted; --max-bad %d ingests the rest", path, Count(rows, "row"), Days(days), maxBad)
}

// OnPrunedDay is the cause that stands for such rows among the bad ones.
func OnPrunedDay(rows int64, day model.Day) string {
	return fmt.Sprintf("%s on %s, which is pruned", Count(rows, "row"), day)
}

// WithRememberedFlags adds the flags that a refused file was read with, since the operator did not type them.
func WithRememberedFlags(refusal error, in catalog.Input) error {
	if flags := InputFlags(in); len(flags) > 0 {
		return fmt.Errorf("%w (the pipeline remembers %s)", refusal, quoted(flags))
	}
	return refusal
}

// filesRefused has a shorter text for the run log, so that a file which is refused every hour takes no room there.
type filesRefused struct {
	error
	logged string
}

func (e filesRefused) Unwrap() error  { return e.error }
func (e filesRefused) Logged() string { return e.logged }

// FilesRefused gives the errors of all refused files. The run log gets only the first of those that are fresh.
func FilesRefused(sh Shell, all, fresh []string) error {
	const mostLogged = 20
	logged := fresh[:min(len(fresh), mostLogged)]
	lines := slices.Compact(slices.Clone(logged))
	if rest := len(all) - len(logged); rest > 0 && len(lines) == 0 {
		lines = append(lines, fmt.Sprintf("%s still refused; `%s` says why", Count(rest, "file"), sh.Command("deliveries")))
	} else if rest > 0 {
		lines = append(lines, fmt.Sprintf("and %s; `%s` lists them", Count(rest, "more refused file"), sh.Command("deliveries")))
	}
	return filesRefused{model.Errorf(model.ErrFilesFailed, "%s", strings.Join(slices.Compact(all), "\n")), strings.Join(lines, "\n")}
}

// PassedOver tells of rows that a later version of a file repeats on pruned days.
func PassedOver(path string, days []model.Day) string {
	return fmt.Sprintf("the rows of %s on %s are left out: those days are pruned, and keep the counts that they have", path, Days(days))
}

// NoRowsCount tells of a file that adds nothing.
func NoRowsCount(path string) string { return path + " has no rows that count" }

// NothingToReplace warns that --replace has only added a file.
func NothingToReplace(path string, days []model.Day) string {
	if path == source.StdinPath {
		path = "standard input"
	}
	return fmt.Sprintf("%s has no earlier version to replace, so it is added to the rows of %s; --overwrite makes it the whole of its days", path, Days(days))
}

// StaysRetracted tells of a retracted file that came again.
func StaysRetracted(sh Shell, path string, id catalog.DeliveryID) string {
	return fmt.Sprintf("%s is delivery %d, which stays retracted; `%s` puts it back", path, id, sh.Command("restore", fmt.Sprint(id)))
}

// Grew tells of a file that has more rows than before.
func Grew(by, earlier catalog.DeliveryID) string {
	return fmt.Sprintf("delivery %d has grown from delivery %d, and takes its place", by, earlier)
}

// Replaces tells of a rewrite that superseded an earlier delivery on some days.
func Replaces(by, earlier catalog.DeliveryID, days, staying []model.Day) string {
	note := fmt.Sprintf("delivery %d replaces delivery %d on %s", by, earlier, Days(days))
	if len(staying) == 0 {
		return note
	}
	return note + "; its rows on " + Days(staying) + " stay"
}

// Skipped says why a file that was named is not read.
func Skipped(sh Shell, path string) string {
	return fmt.Sprintf("%s is not read, as a pattern of `%s` matches it", path, sh.Command("skip"))
}
