package mirror

import (
	"context"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/query"
	"rolltop/rollup/internal/runlog"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// Audit compares a watched nd with a recount on the cluster, and records the outcome. A zero day is the latest.
func Audit(ctx context.Context, p *txn.Pipeline, day model.Day) (query.Audit, error) {
	p.Tx.Report(txn.Progress{Op: runlog.Audit})
	s := p.State()
	found, err := query.AuditTables(ctx, s, day)
	if err != nil {
		return found, err
	}
	outcome := catalog.Audit{Basis: s.View.AuditBasis(found.Day), Skus: found.Skus, Differing: len(found.Rows), Diagnosis: found.Diagnosis}
	p.Apply(catalog.SetAudit{Day: found.Day, Audit: outcome})
	p.Tx.Journal.Touch(found.Day)
	p.Tx.Journal.Note(wording.Audited(s.View, found.Day, outcome))
	return found, nil
}

// AuditLatest audits the latest nd of a day that has ended, unless neither that nor its raw has changed since it last was.
func AuditLatest(ctx context.Context, p *txn.Pipeline) error {
	v := p.View()
	day := v.Latest()
	if day == 0 || day >= v.Today || v.Audit(day) != nil || !v.CanAudit(day) {
		return nil
	}
	_, err := Audit(ctx, p, day)
	if model.IsUnavailable(err) {
		p.Tx.Journal.Note(err.Error())
		return nil
	}
	return err
}
