//go:build spark

package enginetest

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"rolltop/rollup/internal/warehouse"
	"rolltop/rollup/internal/warehouse/spark"
	"rolltop/rollup/model"
)

// database feeds a warehouse pipeline, as the jobs upstream of it would.
type database struct {
	t    testing.TB
	name string
}

var databases atomic.Int32

func newDatabase(t testing.TB) database {
	d := database{t, fmt.Sprint("shop", databases.Add(1))}
	d.send(nil, "CREATE DATABASE "+d.name)
	return d
}

func (d database) succeeds(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

// send runs statements in one session, and visits the rows of the last unless visit is nil.
func (d database) send(visit func(warehouse.Row), statements ...string) {
	d.t.Helper()
	login := server.mode.login
	login.Address, login.User = server.address, "etl"
	conn, err := spark.Dialect{}.Open(context.Background(), login)
	d.succeeds(err)
	defer conn.Close()
	for i, text := range statements {
		if statement := (warehouse.Statement{Text: text}); visit != nil && i == len(statements)-1 {
			d.succeeds(conn.Query(d.t.Context(), statement, visit))
		} else {
			d.succeeds(conn.Exec(d.t.Context(), statement))
		}
	}
}

func (d database) url() string { return "hive2://etl@" + server.address + "/" + d.name }

// folder is where the server keeps a table, or a partition of one.
func (d database) folder(table string, partition ...string) string {
	return filepath.Join(server.folder, "spark-warehouse", d.name+".db", table, filepath.Join(partition...))
}

func (d database) exec(statements ...string) {
	d.t.Helper()
	d.send(nil, append([]string{"USE " + d.name}, statements...)...)
}

// column gives a query's first column, which must be text.
func (d database) column(query string) (values []string) {
	d.t.Helper()
	d.send(func(row warehouse.Row) { values = append(values, row.Text(0)) }, "USE "+d.name, query)
	return values
}

func ds(day model.Day) string { return day.Format("20060102") }

func (c cell) sql() string {
	if c.written == nil {
		return "NULL"
	}
	return fmt.Sprintf("string(unhex('%x'))", *c.written)
}

func values(rows []visit) string {
	written := make([]string, len(rows))
	for i, row := range rows {
		written[i] = "(" + row.sku.sql() + ", " + row.user.sql() + ")"
	}
	return strings.Join(written, ", ")
}

func (d database) add(day model.Day, rows []visit) {
	d.exec("INSERT INTO dwd_log_vst_di PARTITION (ds = '" + ds(day) + "') VALUES " + values(rows))
}

func (d database) drop(day model.Day) {
	d.exec("ALTER TABLE dwd_log_vst_di DROP PARTITION (ds = '" + ds(day) + "')")
}

const createRaw = "CREATE TABLE dwd_log_vst_di (sku_code STRING, user_id STRING, ds STRING) USING PARQUET PARTITIONED BY (ds)"

// newWarehouse gives a pipeline on the default tables of a new database.
func newWarehouse(t *testing.T) (*shop, database) {
	server.share(t)
	return newWarehouseAsServed(t)
}

// newWarehouseAsServed is newWarehouse on whichever server is up.
func newWarehouseAsServed(t *testing.T) (*shop, database) {
	d := newDatabase(t)
	d.exec(createRaw)
	s := newShop(t, d)
	s.configure(func(to *model.Settings) {
		to.Window, to.Warehouse = window, &model.Warehouse{URL: d.url(), Auth: server.mode.login.Auth}
	})
	return s, d
}

func (s *shop) fails(err error, with ...string) {
	s.Helper()
	if err == nil {
		s.Fatalf("no error, where one should say %q", with)
	}
	for _, words := range with {
		if !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "\n") {
			s.Errorf("the error should be one line that says %q: %v", words, err)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestContractOnSpark(t *testing.T) {
	s, d := newWarehouse(t)
	tellStory(s, func(s *shop) feed { return database{s.T, d.name} })
	same(s, "the 1d table after days were emptied", d.column("SHOW PARTITIONS dwd_sku_user_1d"),
		[]string{"ds=" + ds(day(1)), "ds=" + ds(day(2)), "ds=" + ds(day(6)), "ds=" + ds(day(7)), "ds=" + ds(day(8)), "ds=" + ds(day(9))})
}
