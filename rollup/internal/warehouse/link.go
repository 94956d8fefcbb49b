package warehouse

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/warehouse/spark"
	"rolltop/rollup/internal/warehouse/statement"
)

// link is an open session, with the statements for it. It allows for what a server may do without saying so:
// answer from a cache, and cut a result short.
type link struct {
	session *spark.Session
	sql     statement.Schema
	*assurances
}

// assurances are what a session has been found to be good for.
type assurances struct {
	// These are by table. A table's columns and folder are not expected to change during a session.
	refreshed map[string]bool
	described map[string]description
	// mostRows is the longest result that has arrived whole.
	mostRows int
}

func (e *Engine) connected(ctx context.Context, work func(link) error) error {
	schema, err := e.Target.Schema()
	if err != nil {
		return err
	}
	server, err := e.server()
	if err != nil {
		return err
	}
	server.Censor = statement.WithoutIDs
	session, err := spark.Open(ctx, server)
	if err != nil {
		return err
	}
	defer session.Close()
	return work(link{session, schema, &assurances{refreshed: map[string]bool{}, described: map[string]description{}}})
}

// Exec runs statements in turn.
func (l link) Exec(ctx context.Context, statements ...string) error {
	for _, each := range statements {
		if err := l.Query(ctx, each, nil); err != nil {
			return err
		}
	}
	return nil
}

// Query runs a statement on the tables as they are now, and fails unless visit has had all of its rows.
func (l link) Query(ctx context.Context, query string, visit func(*spark.Row)) error {
	for _, table := range l.sql.Tables() {
		if table.IsReadBy(query) {
			if err := l.refresh(ctx, table); err != nil {
				return err
			}
		}
	}
	if visit == nil {
		return l.session.Exec(ctx, query)
	}
	rows := 0
	if err := l.session.Query(ctx, query, func(row *spark.Row) { rows++; visit(row) }); err != nil {
		return err
	}
	return l.checkWhole(ctx, rows)
}

// refresh also goes by the table's folder, since only that reaches the files behind another session's CACHE TABLE.
func (l link) refresh(ctx context.Context, table statement.Table) error {
	if l.refreshed[table.String()] {
		return nil
	}
	found, err := l.describe(ctx, table)
	if err != nil {
		return err
	}
	l.refreshed[table.String()] = true
	if found.isView {
		if err := l.refreshBeneath(ctx, table); err != nil {
			return err
		}
	}
	return l.session.Exec(ctx, statement.Refresh(table, found.folder)...)
}

// refreshBeneath reaches the tables behind a view, which a refresh of the view leaves in the cache.
func (l link) refreshBeneath(ctx context.Context, view statement.Table) error {
	var plan string
	err := l.session.Query(ctx, statement.Plan(view), func(row *spark.Row) { plan += row.Text(0) + "\n" })
	for _, table := range statement.TablesInPlan(plan) {
		if err == nil || refused(err) {
			err = l.refresh(ctx, table)
		}
	}
	if refused(err) { // a view may be all that its user is allowed to see
		return nil
	}
	return err
}

// checkWhole proves that a result was not cut at a server's limit, by counting the rows of a longer one.
// That works for SHOW and DESCRIBE too, which cannot be asked for their own count.
func (l link) checkWhole(ctx context.Context, rows int) error {
	const shortestProof = 1000
	if rows == 0 || rows < l.mostRows {
		return nil
	}
	l.mostRows = 0
	if err := l.session.Query(ctx, statement.Numbers(rows+rows/8+shortestProof), func(*spark.Row) { l.mostRows++ }); err != nil {
		return err
	}
	if l.mostRows <= rows {
		return fmt.Errorf("the warehouse cuts every result at %d rows, so rolltop cannot trust this one; have that limit lifted for its user"+
			" (on Kyuubi, kyuubi.operation.result.max.rows or spark.sql.watchdog.forcedMaxOutputRows)", l.mostRows)
	}
	return nil
}

// refused reports whether the server turned a statement down, and so is still there.
func refused(err error) bool {
	var refusal *spark.Refusal
	return errors.As(err, &refusal)
}

// hasClass reports whether the server refused with one of Spark's error classes, or with a subclass of it.
func hasClass(err error, class string) bool {
	var refusal *spark.Refusal
	return errors.As(err, &refusal) && strings.HasPrefix(refusal.Class+".", class+".")
}

func noSuchTable(err error) bool { return hasClass(err, "TABLE_OR_VIEW_NOT_FOUND") }

// dayOf gives zero for a value that is not a day in the pipeline's format.
func (l link) dayOf(value string) civil.Day {
	t, err := time.Parse(l.sql.Layout, value)
	if err != nil || t.Unix() <= 0 {
		return 0
	}
	return civil.DayOf(t)
}
