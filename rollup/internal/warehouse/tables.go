package warehouse

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/warehouse/hive"
	"rolltop/rollup/internal/warehouse/statement"
)

// ownTable is one of the two tables that a pipeline writes.
type ownTable struct {
	name    statement.Table
	columns []statement.Column
	flag    string
	rolling bool
}

func (l link) dailyTable() ownTable {
	return ownTable{l.sql.Daily, l.sql.DailyColumns(), "--1d-table", false}
}

func (l link) rollingTable() ownTable {
	return ownTable{l.sql.Rolling, l.sql.RollingColumns(), "--nd-table", true}
}

func (l link) ownTables() []ownTable { return []ownTable{l.dailyTable(), l.rollingTable()} }

// refused reports whether the server turned a statement down, and so is still there.
func refused(err error) bool {
	var refusal *hive.Refusal
	return errors.As(err, &refusal)
}

func noSuchTable(err error) bool {
	var refusal *hive.Refusal
	return errors.As(err, &refusal) && refusal.Class == "TABLE_OR_VIEW_NOT_FOUND"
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
	return fmt.Sprintf("%s %s, so it is left alone; give `rolltop config` another table with %s, or --adopt to let this pipeline overwrite it", e.table.name, maker, e.table.flag)
}

func (l link) checkOwner(ctx context.Context, table ownTable) error {
	var owner string
	err := l.Query(ctx, statement.Properties(table.name), func(row *hive.Row) {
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
	err := l.checkOwner(ctx, table)
	if noSuchTable(err) {
		if err = l.Exec(ctx, l.sql.Create(table.name, table.columns)); err == nil {
			err = l.checkOwner(ctx, table)
		}
	}
	if err != nil {
		return err
	}
	return l.Exec(ctx, statements...)
}

// description is what the server knows of a table or of one partition.
type description struct {
	columns, partitionedBy []statement.Column
	folder                 string
}

func (l link) describe(ctx context.Context, table statement.Table, partition ...statement.Setting) (d description, err error) {
	query, ok := statement.Describe(table, partition...)
	if !ok {
		return d, nil
	}
	var section string
	err = l.Query(ctx, query, func(row *hive.Row) {
		switch column := (statement.Column{Name: row.Text(0), Type: strings.ToUpper(row.Text(1))}); {
		case column.Name == "" || column.Name == "# col_name":
		case strings.HasPrefix(column.Name, "# ") && column.Type == "":
			section = column.Name
		case section == "":
			d.columns = append(d.columns, column)
		case section == "# Partition Information":
			d.partitionedBy = append(d.partitionedBy, column)
		case column.Name == "Location" && strings.HasPrefix(section, "# Detailed"):
			d.folder = row.Text(1)
		}
	})
	return d, err
}

func columnList(columns []statement.Column) string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = strings.ToLower(column.Name + " " + column.Type)
	}
	return strings.Join(names, ", ")
}

// Probe checks that the settings fit the server. It changes nothing there, except that with adopt it takes over
// the 1d and nd tables, and says which of them were another's.
func (e *Engine) Probe(ctx context.Context, adopt bool) (tookDaily, tookRolling bool, err error) {
	err = e.connected(ctx, func(l link) error {
		if err := l.probeRaw(ctx); err != nil {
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
				err, adoptions = l.checkColumns(ctx, table), append(adoptions, l.sql.Adopt(table.name))
				tookDaily, tookRolling = tookDaily || !table.rolling, tookRolling || table.rolling
			}
			if err != nil {
				return err
			}
		}
		return l.Exec(ctx, adoptions...)
	})
	return tookDaily, tookRolling, err
}

func (l link) probeRaw(ctx context.Context) error {
	raw, err := l.describe(ctx, l.sql.Raw)
	if noSuchTable(err) {
		return fmt.Errorf("the warehouse has no table %s; check the database in --warehouse, and name the log's table with --raw-table", l.sql.Raw)
	}
	if err != nil {
		return err
	}
	for _, wanted := range []struct{ column, flag string }{
		{l.sql.Sku, "--sku-col"}, {l.sql.User, "--user-col"}, {l.sql.Time, "--time-col"}, {l.sql.Partition, "--partition-col"}, {l.sql.WhereColumn, "--where"},
	} {
		if wanted.column != "" && !slices.ContainsFunc(raw.columns, func(c statement.Column) bool { return strings.EqualFold(c.Name, wanted.column) }) {
			return fmt.Errorf("%s has no column %q; name one of these with %s: %s", l.sql.Raw, wanted.column, wanted.flag, columnList(raw.columns))
		}
	}
	_, err = l.partitions(ctx, l.sql.Raw)
	if refused(err) || errors.Is(err, errNotByDay) {
		return nil
	}
	return err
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

// Held returns the partitions that the 1d and nd tables have.
func (e *Engine) Held(ctx context.Context) (held map[Partition]bool, err error) {
	err = e.connected(ctx, func(l link) error {
		held, err = l.held(ctx)
		return err
	})
	return held, err
}

func (l link) held(ctx context.Context) (map[Partition]bool, error) {
	held := map[Partition]bool{}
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
			held[Partition{day, table.rolling}] = true
		}
	}
	return held, nil
}

// Drop takes partitions out of the 1d and nd tables, and returns how many of them were still there.
func (e *Engine) Drop(ctx context.Context, partitions []Partition) (dropped int, err error) {
	const atOnce = 100
	err = e.connected(ctx, func(l link) error {
		held, err := l.held(ctx)
		if err != nil {
			return err
		}
		for _, table := range l.ownTables() {
			var days []civil.Day
			for _, p := range partitions {
				if p.Rolling == table.rolling && held[p] {
					days = append(days, p.Day)
				}
			}
			for some := range slices.Chunk(days, atOnce) {
				if err := l.write(ctx, table, l.sql.Drop(table.name, some)); err != nil {
					return err
				}
				dropped += len(some)
			}
		}
		return nil
	})
	return dropped, err
}
