package warehouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"rolltop/db"
	"rolltop/rollup/civil"
	"rolltop/rollup/internal/codec/dict"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/warehouse/spark"
	"rolltop/rollup/internal/warehouse/statement"
)

// Exclusions says whose rows of raw do not count.
type Exclusions struct {
	Lists    []dict.Dictionary
	Patterns []string
	// EverListed counts the users of all lists, those that were undone too.
	EverListed int64
}

// mostInline is the longest list of ids that goes within a statement. Spark sends a statement's text to each of its
// tasks, and keeps it in its history.
const mostInline = 10_000

// Listed reads the users whom the exclusions list.
func (x Exclusions) Listed(ctx context.Context, source db.Source) (*statement.NumberedIDs, error) {
	var users statement.NumberedIDs
	for _, list := range x.Lists {
		if err := list.Each(ctx, source, 0, func(_ uint32, name []byte) { users.Add(name, 0) }); err != nil {
			return nil, err
		}
	}
	return &users, nil
}

// excluding runs work with statements that leave the excluded users out of raw. A job keeps a long list in a table.
func (e *Engine) excluding(ctx context.Context, l link, work func(link) error) error {
	if l.sql.Watched != nil {
		return work(l)
	}
	exclusions, err := e.Exclusions()
	if err != nil {
		return err
	}
	users, err := exclusions.Listed(ctx, e.Source)
	if err != nil {
		return err
	}
	workWith := func(ids statement.IDs) error {
		l.sql.Excluded.Patterns = exclusions.Patterns
		if users.Len() > 0 {
			l.sql.Excluded.Users = ids
		}
		return work(l)
	}
	if users.Len() <= mostInline {
		if e.InJob && exclusions.EverListed > mostInline {
			if err := l.dropOwn(ctx, l.excludedTable()); err != nil {
				return err
			}
		}
		return workWith(users.Inline())
	}
	digest := users.Digest()
	uploaded, err := l.hasUploaded(ctx, digest, users.Len())
	switch {
	case err != nil:
		return err
	case !uploaded && !e.InJob:
		return l.sending(ctx, users, workWith)
	case !uploaded:
		const partBytes = 2 << 20
		if err := l.write(ctx, l.excludedTable(), l.sql.Writer().Upload(digest, users.Parts(partBytes))...); err != nil {
			return err
		}
	}
	if err := workWith(l.sql.Uploaded(digest)); err != nil {
		return err
	}
	delete(l.refreshed, l.sql.ExcludedTable().String())
	if uploaded, err = l.hasUploaded(ctx, digest, users.Len()); err == nil && !uploaded {
		err = fmt.Errorf("%s changed while it was read; try again", l.sql.ExcludedTable())
	}
	return err
}

func (l link) excludedTable() ownTable {
	return ownTable{name: l.sql.ExcludedTable(), columns: statement.ExcludedColumns(), flag: "--1d-table"}
}

func (l link) hasUploaded(ctx context.Context, digest string, users int) (whole bool, err error) {
	err = l.Query(ctx, l.sql.Uploaded(digest).Count(), func(row *spark.Row) { whole = row.Int(0) == int64(users) })
	if noSuchTable(err) {
		return false, nil
	}
	return whole, err
}

// dropOwn leaves a table alone if it is absent or another's.
func (l link) dropOwn(ctx context.Context, table ownTable) error {
	err := l.checkOwner(ctx, table)
	if _, foreign := errors.AsType[*foreignError](err); foreign || noSuchTable(err) {
		return nil
	}
	if err != nil {
		return err
	}
	return l.Exec(ctx, statement.DropTable(table.name))
}

// sending gives work a way to read some ids. Many go into a temporary view, except where nothing may be created.
func (l link) sending(ctx context.Context, ids *statement.NumberedIDs, work func(statement.IDs) error) error {
	if ids.Len() <= mostInline || l.sql.Watched != nil {
		return work(ids.Inline())
	}
	create, drop, view := statement.TemporaryView("rolltop_"+NewOwner(), ids.Inline())
	if err := l.Exec(ctx, create); err != nil {
		return err
	}
	// A single-session server would keep the view for good, so it is dropped after a cancellation too.
	return cmp.Or(work(view), l.Exec(context.WithoutCancel(ctx), drop))
}

// CountMatching counts the users of some 1d whom any of the patterns covers, and all of their users.
func (e *Engine) CountMatching(ctx context.Context, dailies []engine.Daily, patterns []string) (matched, all int64, err error) {
	err = e.readDailies(ctx, dailies, func(l link, days []civil.Day) error {
		return l.Query(ctx, l.sql.CountMatching(days, patterns), func(row *spark.Row) { matched, all = row.Int(0), row.Int(1) })
	})
	return matched, all, err
}
