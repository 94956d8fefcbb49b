package rollup

import (
	"context"
	"io"

	"rolltop/rollup/internal/audit"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/engines"
	"rolltop/rollup/internal/health"
	"rolltop/rollup/internal/job"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/query"
	"rolltop/rollup/internal/runlog"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// AuditQuery asks for a file of another system's UVs to be compared with a pipeline's.
type AuditQuery struct {
	Scope
	// Path is a table in any log format with one row for each sku, or "-" for Stdin.
	Path  string
	Stdin io.Reader
	// SkuColumn and UVColumn are found by their usual names if they are empty.
	SkuColumn, UVColumn string
}

// Audit is another system's UVs beside ours. Its Coverage says how far ours can be trusted.
type Audit struct {
	Coverage
	Agrees bool `json:"agrees"`
	// Skus counts those that were compared.
	Skus      int `json:"skus"`
	Differing int `json:"differing"`
	// Cause is empty if they agree.
	Cause       AuditCause `json:"cause"`
	Explanation string     `json:"explanation"`
	// SQL holds, for watched tables that differ, the queries that give what their partitions should hold.
	SQL []Script `json:"sql,omitempty"`
	// Rows holds the skus that differ, the widest gap first.
	Rows []AuditRow `json:"rows"`
}

// AuditRow is one sku's UV on both sides.
type AuditRow struct {
	Sku    string `json:"sku"`
	Theirs int64  `json:"theirs"`
	Ours   int64  `json:"ours"`
}

// AuditCause is the mistake that explains nearly all of an audit's differences.
type AuditCause string

// The causes, each with what their figures are. Of several that fit equally, the first is given.
const (
	CauseNeverExpires AuditCause = "never_expires" // distinct users since the log began, or since long before the window
	CauseOtherWindow  AuditCause = "other_window"  // right for a window that is a little longer, or shorter
	CauseOtherDay     AuditCause = "other_day"     // right for a day within a week
	CauseSummedDays   AuditCause = "summed_days"   // daily UVs added up
	CauseCountsVisits AuditCause = "counts_visits" // rows instead of users
	CauseDayLeftOut   AuditCause = "day_left_out"  // right without one day
	CauseUnknown      AuditCause = "unknown"       // none of these
)

// AuditFile compares the skus that a file lists with the pipeline's count, and changes nothing.
// A difference is in the result, and is not an error.
func (p *Pipeline) AuditFile(ctx context.Context, q AuditQuery) (Audit, error) {
	settings, err := p.Settings(ctx)
	if err != nil {
		return Audit{}, err
	}
	rows, err := audit.Read(ctx, q.Path, q.Stdin, audit.Columns{Sku: q.SkuColumn, UV: q.UVColumn}, settings.Input.Nulls)
	if err != nil {
		return Audit{}, err
	}
	return read(ctx, p, func(s *txn.State) (Audit, error) {
		found, err := query.AuditFigures(ctx, s, query.Scope(q.Scope), rows)
		return publicAudit(s, found), err
	})
}

// AuditTables is the job that compares a watched pipeline's nd with a recount on the cluster. A zero day is the latest.
// The outcome sets the trust of that nd, unless dryRun keeps it from being stored. progress is as for [Pipeline.Do].
func (p *Pipeline) AuditTables(ctx context.Context, day model.Day, dryRun bool, progress func(Progress)) (result Audit, err error) {
	words := wording.Flags{string(OpAudit)}
	words.Text("--day", day.String())
	task := job.Task{
		Intent: txn.Intent{Op: runlog.Audit, Pipeline: p.name, Command: p.shell().Command(words...)},
		Work: func(ctx context.Context, _ *txn.Tx, p *txn.Pipeline) error {
			found, err := job.Audit(ctx, p, day)
			if err != nil {
				return err
			}
			s := p.State()
			result = publicAudit(s, found)
			if !result.Agrees {
				result.SQL, err = rightSQL(s.View, found.Day, lists.Last(health.WrongDailies(s.View, found.Days), 1))
			}
			return err
		},
	}
	if progress != nil {
		task.Progress = func(now txn.Progress) { progress(publicProgress(now)) }
	}
	perform := job.Perform
	if dryRun {
		perform = job.Plan
	}
	_, err = perform(ctx, p.store.txn, task)
	return result, p.store.public(err)
}

func publicAudit(s *txn.State, found query.Audit) Audit {
	finding := wording.Finding{
		Day: found.Day, Window: found.Window, LogBegan: s.View.LogBegan(), Skus: found.Skus, Differing: len(found.Rows), Diagnosis: found.Diagnosis,
	}
	return Audit{
		Coverage: publicCoverage(s, found.Coverage), Agrees: len(found.Rows) == 0, Skus: found.Skus, Differing: len(found.Rows),
		Cause: AuditCause(found.Diagnosis.Mistake.Cause), Explanation: finding.Explanation(),
		Rows: lists.Map(found.Rows, func(row audit.Row) AuditRow { return AuditRow(row) }),
	}
}

// rightSQL gives the queries for what a watched pipeline's 1d of some days, and its nd of one, should hold.
func rightSQL(v *catalog.View, day model.Day, dailies []model.Day) (scripts []Script, err error) {
	sql, err := engines.Target(v.Settings, "").Schema()
	if err != nil {
		return nil, model.Invalidf("%w", err)
	}
	for _, daily := range dailies {
		scripts = append(scripts, Script{ScriptRollup, "the rows that the 1d of " + daily.String() + " should hold, from its raw", []string{sql.RightDaily(daily)}})
	}
	window := v.TheirWindow(day)
	about := "the rows that the nd of " + day.String() + " should hold, from the 1d of " + window.String()
	return append(scripts, Script{ScriptFullMerge, about, []string{sql.RightRolling(window)}}), nil
}
