package job

import (
	"context"
	"fmt"
	"os"
	"strings"

	"rolltop/rollup/internal/build"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/engines"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/mirror"
	"rolltop/rollup/internal/query"
	"rolltop/rollup/internal/repair"
	"rolltop/rollup/internal/require"
	"rolltop/rollup/internal/rerun"
	"rolltop/rollup/internal/runlog"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// runWatched looks at the tables, and audits the latest nd if that is called for.
func runWatched(ctx context.Context, p *txn.Pipeline) error {
	// Figures that are found damaged are marked as failed, and so the look scans their partitions again.
	if err := repair.DespiteDamage(ctx, p.Tx, func() error { return repair.Patrol(ctx, p.State()) }); err != nil {
		return err
	}
	if err := lookAgain(ctx, p); err != nil {
		return err
	}
	if err := mirror.AuditLatest(ctx, p); err != nil {
		return err
	}
	summariseByLastNote(p.Tx.Journal)
	if keep := p.Catalog().Settings.Keep; keep != (catalog.Retention{}) {
		return repair.DespiteDamage(ctx, p.Tx, func() error { return build.DropOld(ctx, p, keep) })
	}
	return nil
}

// Audit looks at a watched pipeline's tables, and compares one day's nd with a recount. A zero day is the latest.
func Audit(ctx context.Context, p *txn.Pipeline, day model.Day) (query.Audit, error) {
	if !p.Catalog().Settings.IsWatched() {
		return query.Audit{}, wording.NothingToAudit(p.Shell)
	}
	if err := lookAgain(ctx, p); err != nil {
		return query.Audit{}, err
	}
	found, err := mirror.Audit(ctx, p, day)
	summariseByLastNote(p.Tx.Journal)
	return found, err
}

// summariseByLastNote gives the run log an audit's outcome, which comes after all that the look found.
func summariseByLastNote(journal *runlog.Journal) {
	journal.Summary = strings.Join(lists.Last(journal.Notes, 1), "")
}

// rerunDays has the team's own program build each day in turn, and then looks at what it made. It stops at the first
// failure. The program is read from the environment each time, so that opening someone's store runs nothing.
func rerunDays(ctx context.Context, p *txn.Pipeline, op runlog.Op, days model.Range) error {
	if err := require.InCalendar(p.State(), days); err != nil {
		return err
	}
	days = days.Intersect(p.View().Calendar)
	name := os.Getenv(wording.RerunVariable)
	if name == "" {
		return refuseRerun(p, op, days)
	}
	program, err := rerun.Find(name)
	if err != nil {
		return fmt.Errorf("cannot run %q (%w); set $%s to the path of a program, with no arguments", name, err, wording.RerunVariable)
	}
	for day := range days.All() {
		p.Tx.Report(txn.Progress{Op: op, Days: model.Only(day), Done: int64(day - days.First), Total: int64(days.Len())})
		if err := rerunDay(ctx, p, program, runlog.Step{Op: op, Day: day}); err != nil {
			return err
		}
	}
	if p.Tx.Dry {
		return nil
	}
	if err := lookAgain(ctx, p); err != nil {
		return err
	}
	return mirror.AuditLatest(ctx, p)
}

func rerunDay(ctx context.Context, p *txn.Pipeline, program string, step runlog.Step) error {
	journal, args := p.Tx.Journal, []string{string(step.Op), step.Day.String(), p.Name}
	line := wording.RerunLine(append([]string{program}, args...))
	if p.Tx.Dry {
		journal.Steps = append(journal.Steps, step)
		journal.Note(wording.WouldRerun(line))
		return nil
	}
	output, err := rerun.Run(ctx, program, args...)
	journal.Touch(step.Day)
	journal.Note(wording.Reran(line, output, err)...)
	if err == nil {
		journal.Steps = append(journal.Steps, step)
	}
	// What the program has done cannot be rolled back, so its account stays whatever comes next.
	journal.Save()
	if err != nil && ctx.Err() == nil {
		return wording.RerunFailed(p.Shell, line, output, err, p.Tx.Entry.ID)
	}
	return err
}

func refuseRerun(p *txn.Pipeline, op runlog.Op, days model.Range) error {
	v := p.View()
	sql, err := engines.Target(v.Settings, "").Schema()
	if err != nil {
		return err
	}
	if op == runlog.Merge {
		return wording.NoRerun(p.Shell, true, days, sql.RightRolling(v.TheirWindow(days.First)))
	}
	return wording.NoRerun(p.Shell, false, days, sql.RightDaily(days.First))
}
