package warehouse

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/warehouse/spark"
	"rolltop/rollup/internal/warehouse/statement"
)

// description is what the server knows of a table or of one partition.
type description struct {
	columns, partitionedBy []statement.Column
	folder                 string
	isView                 bool
}

func (l link) describe(ctx context.Context, table statement.Table) (description, error) {
	if found, known := l.described[table.String()]; known {
		return found, nil
	}
	found, err := l.askAbout(ctx, table)
	if err == nil {
		l.described[table.String()] = found
	}
	return found, err
}

func (l link) askAbout(ctx context.Context, table statement.Table, partition ...statement.Setting) (d description, err error) {
	query, ok := statement.Describe(table, partition...)
	if !ok {
		return d, nil
	}
	var section string
	err = l.Query(ctx, query, func(row *spark.Row) {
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
		case column.Name == "Type" && strings.HasPrefix(section, "# Detailed"):
			d.isView = column.Type == "VIEW"
		}
	})
	return d, err
}

func columnList(columns []statement.Column) string {
	return strings.Join(lists.Map(columns, func(c statement.Column) string { return strings.ToLower(c.Name + " " + c.Type) }), ", ")
}

// named returns the column with a name in any case, as Spark finds it.
func named(columns []statement.Column, name string) (found statement.Column, ok bool) {
	i := slices.IndexFunc(columns, func(c statement.Column) bool { return strings.EqualFold(c.Name, name) })
	if i < 0 {
		return found, false
	}
	return columns[i], true
}

// neededColumn is a column that a table must have, with the flag that names it. An empty one is not needed.
type neededColumn struct{ name, flag string }

// describeNeeded fails for a table that is absent or lacks a column, and names those that there are.
func (l link) describeNeeded(ctx context.Context, table statement.Table, flag string, needs ...neededColumn) (description, error) {
	found, err := l.describe(ctx, table)
	if noSuchTable(err) || hasClass(err, "SCHEMA_NOT_FOUND") {
		return found, l.explainAbsent(ctx, table, flag)
	}
	for _, need := range needs {
		if _, has := named(found.columns, need.name); err == nil && need.name != "" && !has {
			return found, fmt.Errorf("%s has no column %q; name one of these with %s: %s", table, need.name, need.flag, columnList(found.columns))
		}
	}
	return found, err
}

func (l link) explainAbsent(ctx context.Context, table statement.Table, flag string) error {
	const most = 40
	var others []string
	if err := l.Query(ctx, statement.Tables(table), func(row *spark.Row) { others = append(others, row.Text(1)) }); err != nil || len(others) == 0 {
		return fmt.Errorf("the warehouse has no table %s; check the database in --warehouse, and name the table with %s", table, flag)
	}
	if len(others) > most {
		others = append(others[:most], fmt.Sprintf("and %d more", len(others)-most))
	}
	return fmt.Errorf("the warehouse has no table %s; name one of these with %s: %s", table, flag, strings.Join(others, ", "))
}

// partitionName is a partition as the server lists it, which is also its usual folder: ds=20260131/hour=07.
type partitionName string

func (p partitionName) settings() (settings []statement.Setting) {
	for part := range strings.SplitSeq(string(p), "/") {
		column, value, _ := strings.Cut(part, "=")
		if unescaped, err := url.PathUnescape(value); err == nil {
			value = unescaped
		}
		settings = append(settings, statement.Setting{Column: column, Value: value})
	}
	return settings
}

// listedTable is a table's partitions by day. It has no days if they cannot be listed, as those of a view cannot.
type listedTable struct {
	name   statement.Table
	folder string
	days   map[civil.Day][]partitionName
}

// narrow leaves out the other days, and returns the earliest day that the table has.
func (t listedTable) narrow(days civil.Range) (begins civil.Day) {
	for day := range t.days {
		if begins == 0 || day < begins {
			begins = day
		}
		if !days.Contains(day) {
			delete(t.days, day)
		}
	}
	return begins
}

// list tells a table that has no partitions to list from one that the user may not list, which is an error.
func (l link) list(ctx context.Context, table statement.Table, flag string, needs ...neededColumn) (listedTable, error) {
	found, err := l.describeNeeded(ctx, table, flag, append(needs, neededColumn{l.sql.Partition, "--partition-col"})...)
	listed := listedTable{name: table, folder: found.folder}
	if _, byDay := named(found.partitionedBy, l.sql.Partition); err != nil || !byDay {
		return listed, err
	}
	listed.days, err = l.partitions(ctx, table)
	if hasClass(err, "INVALID_PARTITION_OPERATION") { // the table's format keeps its partitions to itself
		return listed, nil
	}
	return listed, err
}

func (l link) listRaw(ctx context.Context) (listedTable, error) {
	needs := []neededColumn{{l.sql.Sku, "--sku-col"}, {l.sql.User, "--user-col"}, {l.sql.Time, "--time-col"}}
	for _, column := range l.sql.Where {
		needs = append(needs, neededColumn{column.Name, "--where"})
	}
	return l.list(ctx, l.sql.Raw, "--raw-table", needs...)
}

// partitions lists a table by day, leaving out what is not a day.
func (l link) partitions(ctx context.Context, table statement.Table) (map[civil.Day][]partitionName, error) {
	var names []partitionName
	if err := l.Query(ctx, statement.Partitions(table), func(row *spark.Row) { names = append(names, partitionName(row.Text(0))) }); err != nil {
		return nil, err
	}
	days := map[civil.Day][]partitionName{}
	for _, name := range names {
		for _, setting := range name.settings() {
			if day := l.dayOf(setting.Value); day != 0 && strings.EqualFold(setting.Column, l.sql.Partition) {
				days[day] = append(days[day], name)
			}
		}
	}
	if len(days) == 0 && len(names) > 0 {
		return nil, fmt.Errorf("no partition of %s is a day such as %s (one is %s); set --partition-col and --partition-format",
			table, civil.Date(2026, 1, 31).Format(l.sql.Layout), names[0])
	}
	return days, nil
}
