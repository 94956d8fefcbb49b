package warehouse

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/warehouse/spark"
	"rolltop/rollup/internal/warehouse/statement"
)

// ownTable is one of the tables that a pipeline writes.
type ownTable struct {
	name    statement.Table
	columns []statement.Column
	flag    string
	rolling bool
}

func (l link) dailyTable() ownTable {
	return ownTable{l.sql.Daily, l.sql.Writer().DailyColumns(), "--1d-table", false}
}

func (l link) rollingTable() ownTable {
	return ownTable{l.sql.Rolling, l.sql.Writer().RollingColumns(), "--nd-table", true}
}

func (l link) ownTables() []ownTable { return []ownTable{l.dailyTable(), l.rollingTable()} }

// NewOwner returns a mark for a pipeline's tables. It is hexadecimal, so that it has no word for a server to redact.
func NewOwner() string {
	var random [16]byte
	_, _ = rand.Read(random[:])
	return hex.EncodeToString(random[:])
}

// IsRedacted reports whether a server would hide a mark that was made in another way, so that it never matches.
func IsRedacted(owner string) bool {
	return strings.Contains(owner, "URL") || strings.Contains(owner, "TOKEN")
}

// foreignError means that a table is there and is not the pipeline's own.
type foreignError struct {
	table ownTable
	owner string
}

func (e *foreignError) Error() string {
	maker := "was not made by rolltop"
	if e.owner != "" {
		maker = "belongs to another pipeline"
	}
	return fmt.Sprintf("%s %s, so it is left alone; give `rolltop config` --watch to only read it, another table with %s, or --adopt to let this pipeline overwrite it", e.table.name, maker, e.table.flag)
}

func (l link) checkOwner(ctx context.Context, table ownTable) error {
	var owner string
	err := l.Query(ctx, statement.Properties(table.name), func(row *spark.Row) {
		if row.Text(0) == statement.OwnerProperty {
			owner = row.Text(1)
		}
	})
	if err == nil && (owner == "" || owner != l.sql.Owner) {
		return &foreignError{table, owner}
	}
	return err
}

// write is the only way that a table's rows are changed. It makes the table if need be, and refuses another's.
func (l link) write(ctx context.Context, table ownTable, statements ...string) error {
	if l.sql.Watched != nil {
		return errOnlyWatched
	}
	err := l.checkOwner(ctx, table)
	if noSuchTable(err) {
		if err = l.Exec(ctx, l.sql.Writer().Create(table.name, table.columns)); err == nil {
			err = l.checkOwner(ctx, table)
		}
	}
	if err != nil {
		return err
	}
	return l.Exec(ctx, statements...)
}

// Probe checks that the settings fit the server. It changes nothing there, except that with adopt it takes over
// the 1d and nd tables, and says which of them were another's.
func (e *Engine) Probe(ctx context.Context, adopt bool) (tookDaily, tookRolling bool, err error) {
	err = e.connected(ctx, func(l link) error {
		if _, err := l.listRaw(ctx); err != nil {
			return err
		}
		var adoptions []string
		for _, table := range l.ownTables() {
			var foreign *foreignError
			err := l.checkOwner(ctx, table)
			switch {
			case noSuchTable(err):
				err = l.Exec(ctx, statement.HasDatabase(table.name))
			case adopt && errors.As(err, &foreign):
				err, adoptions = l.checkColumns(ctx, table), append(adoptions, l.sql.Writer().Adopt(table.name))
				tookDaily, tookRolling = tookDaily || !table.rolling, tookRolling || table.rolling
			}
			if err != nil {
				return err
			}
		}
		// The list of excluded users goes with the 1d table.
		if foreign, is := errors.AsType[*foreignError](l.checkOwner(ctx, l.excludedTable())); adopt && is && foreign.owner != "" {
			adoptions = append(adoptions, l.sql.Writer().Adopt(l.sql.ExcludedTable()))
		}
		return l.Exec(ctx, adoptions...)
	})
	return tookDaily, tookRolling, err
}

func (l link) checkColumns(ctx context.Context, table ownTable) error {
	found, err := l.describe(ctx, table.name)
	wanted := columnList(table.columns)
	if err == nil && (columnList(found.columns) != wanted || columnList(found.partitionedBy) != columnList(table.columns[len(table.columns)-1:])) {
		return fmt.Errorf("%s cannot be adopted: it has (%s), and needs (%s) partitioned by the last alone; name a new table with %s",
			table.name, columnList(found.columns), wanted, table.flag)
	}
	return err
}

// Present returns the partitions that the 1d and nd tables have.
func (e *Engine) Present(ctx context.Context) (present map[engine.Partition]bool, err error) {
	err = e.connected(ctx, func(l link) error {
		present, err = l.present(ctx)
		return err
	})
	return present, err
}

func (l link) present(ctx context.Context) (map[engine.Partition]bool, error) {
	present := map[engine.Partition]bool{}
	for _, table := range l.ownTables() {
		err := l.checkOwner(ctx, table)
		if noSuchTable(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		days, err := l.partitions(ctx, table.name)
		if err != nil {
			return nil, err
		}
		for day := range days {
			present[engine.Partition{Day: day, Rolling: table.rolling}] = true
		}
	}
	return present, nil
}

// Drop takes partitions out of the 1d and nd tables, and returns how many of them were still there.
func (e *Engine) Drop(ctx context.Context, partitions []engine.Partition) (dropped int, err error) {
	const atOnce = 100
	err = e.connected(ctx, func(l link) error {
		present, err := l.present(ctx)
		if err != nil {
			return err
		}
		for _, table := range l.ownTables() {
			var days []civil.Day
			for _, p := range partitions {
				if p.Rolling == table.rolling && present[p] {
					days = append(days, p.Day)
				}
			}
			for some := range slices.Chunk(days, atOnce) {
				if err := l.write(ctx, table, l.sql.Writer().Drop(table.name, some)); err != nil {
					return err
				}
				dropped += len(some)
			}
		}
		return nil
	})
	return dropped, err
}
