package warehouse

import (
	"cmp"
	"context"
	"errors"

	"rolltop/db"
	"rolltop/rollup/civil"
	"rolltop/rollup/internal/codec/fingerprint"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/warehouse/spark"
	"rolltop/rollup/internal/warehouse/statement"
)

// errOnlyWatched is the last guard of tables that someone else builds. Jobs refuse earlier, with a fix.
var errOnlyWatched = errors.New("a watched pipeline writes nothing to the warehouse")

// watchedTable is one of the two tables that someone else builds.
type watchedTable struct {
	name              statement.Table
	columns           statement.PairColumns
	flag, columnsFlag string
	rolling           bool
}

func (l link) watchedTables() []watchedTable {
	return []watchedTable{
		{l.sql.Daily, l.sql.Watched.Daily, "--1d-table", "--1d-cols", false},
		{l.sql.Rolling, l.sql.Watched.Rolling, "--nd-table", "--nd-cols", true},
	}
}

func (l link) listWatched(ctx context.Context, table watchedTable) (listedTable, error) {
	c := table.columns
	return l.list(ctx, table.name, table.flag, neededColumn{c.Sku, table.columnsFlag}, neededColumn{c.User, table.columnsFlag}, neededColumn{c.Visits, table.columnsFlag})
}

// ProbeWatched checks that the settings fit the server, and returns the columns to read of 1d and nd.
// Where none were given, it looks for raw's names, and then for the usual ones.
func (e *Engine) ProbeWatched(ctx context.Context) (daily, rolling statement.PairColumns, err error) {
	err = e.connected(ctx, func(l link) error {
		if _, err := l.listRaw(ctx); err != nil {
			return err
		}
		for _, table := range l.watchedTables() {
			found, err := l.describeNeeded(ctx, table.name, table.flag)
			if err != nil {
				return err
			}
			table.columns = cmp.Or(table.columns, l.usualColumns(found, table.rolling))
			if _, err := l.listWatched(ctx, table); err != nil {
				return err
			}
			if table.rolling {
				rolling = table.columns
			} else {
				daily = table.columns
			}
		}
		return nil
	})
	return daily, rolling, err
}

func (l link) usualColumns(table description, rolling bool) statement.PairColumns {
	firstOf := func(names ...string) string {
		for _, name := range names {
			if column, has := named(table.columns, name); has {
				return column.Name
			}
		}
		return ""
	}
	columns := statement.PairColumns{Sku: cmp.Or(firstOf(l.sql.Sku, "sku_code"), l.sql.Sku), User: cmp.Or(firstOf(l.sql.User, "user_id"), l.sql.User)}
	if !rolling {
		columns.Visits = firstOf("pv")
	}
	return columns
}

// Inventory is the partitions that the 1d and nd tables have.
type Inventory struct {
	Files map[engine.Partition]Files
	// Begins is the earliest day of either table, even if that was not asked about.
	Begins civil.Day
}

// TakeInventory lists the files of some days' 1d and nd. It reads no row, unless a table has no partitions to list.
func (e *Engine) TakeInventory(ctx context.Context, days civil.Range, known map[engine.Partition]Files) (Inventory, error) {
	inventory, span := Inventory{Files: map[engine.Partition]Files{}}, civil.Range{}
	err := e.connected(ctx, func(l link) error {
		for _, table := range l.watchedTables() {
			earlier := map[civil.Day]Files{}
			for partition, files := range known {
				if partition.Rolling == table.rolling {
					earlier[partition.Day] = files
				}
			}
			found, begins, err := l.findWatched(ctx, table, days, earlier)
			if err != nil {
				return err
			}
			for day, files := range found {
				inventory.Files[engine.Partition{Day: day, Rolling: table.rolling}] = files
			}
			if begins != 0 {
				span = span.Extend(begins)
			}
		}
		return nil
	})
	inventory.Begins = span.First
	return inventory, err
}

func (l link) findWatched(ctx context.Context, table watchedTable, days civil.Range, known map[civil.Day]Files) (found map[civil.Day]Files, begins civil.Day, err error) {
	listed, err := l.listWatched(ctx, table)
	if err != nil {
		return nil, 0, err
	}
	if listed.days != nil {
		begins = listed.narrow(days)
		found, err = l.findFiles(ctx, listed, known)
		return found, begins, err
	}
	found, listed.days = map[civil.Day]Files{}, map[civil.Day][]partitionName{}
	err = l.Query(ctx, l.sql.Theirs().DaysWithRows(table.name), func(row *spark.Row) {
		if day := l.dayOf(row.Text(0)); day != 0 {
			listed.days[day] = nil
		}
	})
	begins = listed.narrow(days)
	for day := range listed.days {
		found[day] = Files{}
	}
	return found, begins, err
}

// Summary is a partition that someone else built, as a scan found it.
type Summary struct {
	// Rows counts all of its rows, and Repeats those whose pair another row has too.
	Rows, Repeats int64
	// Users counts its distinct users, and Fingerprint covers its pairs.
	Users       int64
	Fingerprint fingerprint.Sum
	Figures     db.Object
	// Differing counts the skus of a 1d whose UV is not what the day's raw gives.
	Differing int
}

// Summarise scans some ascending days of their 1d or nd, and writes the per-sku figures to the store.
func (e *Engine) Summarise(ctx context.Context, w *db.Writer, rolling bool, days []civil.Day) (map[civil.Day]*Summary, error) {
	summaries, skus := map[civil.Day]*Summary{}, map[civil.Day]*namedRows{}
	for _, day := range days {
		summaries[day], skus[day] = &Summary{}, &namedRows{}
	}
	err := e.connected(ctx, func(l link) error {
		sizes, query := l.sql.Sizes(days, nil), l.sql.Theirs().FiguresOfDaily(days)
		if rolling {
			sizes, query = l.sql.Sizes(nil, days), l.sql.Theirs().FiguresOfRolling(days)
		}
		err := l.Query(ctx, sizes, func(row *spark.Row) {
			if summary := summaries[l.dayOf(row.Text(1))]; summary != nil {
				summary.Rows = row.Int(2)
			}
		})
		if err != nil {
			return err
		}
		return l.Query(ctx, query, func(row *spark.Row) {
			day, sku, uv, pv := l.dayOf(row.Text(0)), row.Text(1), row.Int(2), row.Int(3)
			switch summary := summaries[day]; {
			case summary == nil:
			case sku == "":
				summary.Users, summary.Repeats = uv, pv
			default:
				skus[day].add(sku, uv, pv)
				summary.Fingerprint = addFingerprint(summary.Fingerprint, row.Int(4))
				if !rolling && row.Int(5) != uv {
					summary.Differing++
				}
			}
		})
	})
	for i := 0; i < len(days) && err == nil; i++ {
		summaries[days[i]].Figures, err = e.store(ctx, w, *skus[days[i]])
	}
	return summaries, err
}
