package rollup

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/warehouse"
)

// Warehouse says where a pipeline's tables are when its jobs run as SQL on Spark. An empty field takes its default.
// Raw's columns are those of [Input], and default to sku_code and user_id.
type Warehouse struct {
	// URL is hive2://user@host:10000/database.
	URL  string `json:"url"`
	Auth Auth   `json:"auth"`
	// PasswordFile is read for each ldap login. Without one, $ROLLTOP_WAREHOUSE_PASSWORD is.
	PasswordFile string `json:"password_file"`
	TLS          bool   `json:"tls"`
	// CAFile holds, as PEM, the authorities to trust in place of the system's. It implies TLS.
	CAFile string `json:"tls_ca"`
	// A table is NAME or DATABASE.NAME.
	RawTable     string `json:"raw_table"`
	DailyTable   string `json:"1d_table"`
	RollingTable string `json:"nd_table"`
	// PartitionColumn holds the day.
	PartitionColumn string          `json:"partition_col"`
	PartitionFormat PartitionFormat `json:"partition_format"`
	// FirstDay, when given, is the earliest raw partition that counts.
	FirstDay civil.Day `json:"first_day"`
	// KeepRolling is how many of the newest nd partitions stay in their table. Zero keeps them all.
	KeepRolling int `json:"keep_nd"`
	// Adopt has one call of [Pipeline.Configure] take over 1d and nd tables that the pipeline did not make. It is not stored.
	Adopt bool `json:"-"`
}

// Auth is a Thrift server's way of logging in.
type Auth string

// The ways to log in.
const (
	AuthNone   Auth = "none" // the default: SASL, with no password
	AuthNoSASL Auth = "nosasl"
	AuthLDAP   Auth = "ldap"
)

// PartitionFormat is how a day is written in a partition's name.
type PartitionFormat string

// The formats, both of which sort as their days do.
const (
	PartitionDigits PartitionFormat = "yyyymmdd" // the default
	PartitionISO    PartitionFormat = "yyyy-mm-dd"
)

func publicWarehouse(w *catalog.Warehouse) *Warehouse {
	if w == nil {
		return nil
	}
	return &Warehouse{
		URL: w.URL, Auth: Auth(w.Auth), PasswordFile: w.PasswordFile, TLS: w.TLS, CAFile: w.CAFile,
		RawTable: w.RawTable, DailyTable: w.DailyTable, RollingTable: w.RollingTable,
		PartitionColumn: w.PartitionColumn, PartitionFormat: PartitionFormat(w.PartitionFormat),
		FirstDay: w.FirstDay, KeepRolling: w.KeepRolling,
	}
}

func (w *Warehouse) stored() *catalog.Warehouse {
	if w == nil {
		return nil
	}
	return &catalog.Warehouse{
		URL: w.URL, Auth: string(w.Auth), PasswordFile: w.PasswordFile, TLS: w.TLS, CAFile: w.CAFile,
		RawTable: w.RawTable, DailyTable: w.DailyTable, RollingTable: w.RollingTable,
		PartitionColumn: w.PartitionColumn, PartitionFormat: string(w.PartitionFormat),
		FirstDay: w.FirstDay, KeepRolling: w.KeepRolling,
	}
}

func (w *Warehouse) withDefaults() *Warehouse {
	filled := publicWarehouse(new(warehouse.WithDefaults(*w.stored())))
	filled.Adopt = w.Adopt
	return filled
}

func (s *Settings) normaliseWarehouse() (err error) {
	w := s.Warehouse
	if w == nil {
		return nil
	}
	*w = *w.withDefaults()
	for _, path := range []*string{&w.PasswordFile, &w.CAFile} {
		if *path != "" { // cron runs from another folder
			if *path, err = filepath.Abs(*path); err != nil {
				return err
			}
		}
	}
	forFiles := Input{NoHeader: s.Input.NoHeader, Delimiter: s.Input.Delimiter, TimeFormat: s.Input.TimeFormat, Encoding: s.Input.Encoding}.flags()
	forFiles.text("--source", s.Source)
	forFiles.number("--max-bad", s.MaxBad)
	forFiles.number("--keep-raw", s.Keep.Raw)
	forFiles.toggle("--"+string(s.OnRewrite), s.OnRewrite != "")
	switch _, err := warehouse.SchemaOf(s.stored(), ""); {
	case err != nil:
		return errorf(ErrInvalid, "%w", err)
	case len(forFiles) > 0:
		return errorf(ErrInvalid, "%s makes no sense with --warehouse: rolltop reads no files there, and never changes raw", forFiles[0])
	case w.KeepRolling < 0 || w.KeepRolling == 1:
		return errorf(ErrInvalid, "--keep-nd must be 2 or more, as a merge reads the nd before it; 0 keeps all")
	case w.PasswordFile != "" && w.Auth != AuthLDAP:
		return errorf(ErrInvalid, "--password-file is only for --auth ldap")
	}
	return nil
}

// settleWarehouse refuses new settings that the pipeline's history or its server does not fit.
func (j *session) settleWarehouse(ctx context.Context, before, after Settings) error {
	if before.Warehouse == nil && after.Warehouse == nil {
		return nil
	}
	adopt := after.Warehouse != nil && after.Warehouse.Adopt
	another := "make another with `" + j.pipeline.store.command("config", "--pipeline", "NAME") + "`"
	if len(j.Deliveries) > 0 {
		return fmt.Errorf("pipeline %s has deliveries, so it cannot move to a warehouse; %s", j.pipeline.name, another)
	}
	was, _ := warehouse.SchemaOf(before.stored(), "")
	is, _ := warehouse.SchemaOf(after.stored(), "")
	otherHours := was.Time != is.Time || before.Zone != after.Zone
	was.Time = is.Time
	otherRows := !reflect.DeepEqual(was, is) || (before.Warehouse == nil) != (after.Warehouse == nil)
	for _, record := range j.Days {
		switch {
		case otherRows && (record.Daily != nil || record.Rolling != nil):
			return fmt.Errorf("pipeline %s was built from its warehouse, tables, columns, --where and --null, so those cannot change; %s, and give that --adopt to reuse the tables",
				j.pipeline.name, another)
		case otherRows:
			record.Observed, j.ObservedAt = nil, 0
		case otherHours && record.Observed != nil:
			record.Observed.Stamp = 0
		}
	}
	if after.Warehouse == nil || !adopt && !otherRows && !otherHours && before.Warehouse.login() == after.Warehouse.login() {
		return nil
	}
	if j.Owner == "" {
		j.Owner = rand.Text()
	}
	trial := *j.Catalog
	trial.Settings = after.stored()
	tookDaily, tookRolling, err := (&warehouse.Engine{View: &catalog.View{Catalog: &trial}}).Probe(ctx, adopt)
	const overwritten = "its table was another's for a time"
	for day, record := range j.Days {
		if tookDaily && record.Daily != nil && !record.Daily.NoPairs {
			j.losePairs(warehouse.Partition{Day: day}, overwritten)
		}
		if tookRolling && record.Rolling != nil && record.Rolling.HasPairs {
			j.losePairs(warehouse.Partition{Day: day, Rolling: true}, overwritten)
		}
	}
	return err
}

func (w *Warehouse) login() Warehouse {
	return Warehouse{URL: w.URL, Auth: w.Auth, PasswordFile: w.PasswordFile, TLS: w.TLS, CAFile: w.CAFile}
}

// changedFrom returns the flags that turn the earlier warehouse into this one. Either may be nil.
func (w *Warehouse) changedFrom(before *Warehouse) (flags flagList) {
	if w == nil {
		if before != nil {
			flags = append(flags, "--warehouse", "")
		}
		return flags
	}
	if before == nil {
		before = new(Warehouse).withDefaults()
	}
	old := before.flags()
	for _, flag := range w.flags() {
		if !slices.Contains(old, flag) {
			flags = append(flags, flag)
		}
	}
	return flags
}

func (w *Warehouse) flags() []string {
	return []string{
		"--warehouse=" + w.URL, "--auth=" + string(w.Auth), "--password-file=" + w.PasswordFile, "--tls=" + strconv.FormatBool(w.TLS), "--tls-ca=" + w.CAFile,
		"--raw-table=" + w.RawTable, "--1d-table=" + w.DailyTable, "--nd-table=" + w.RollingTable,
		"--partition-col=" + w.PartitionColumn, "--partition-format=" + string(w.PartitionFormat),
		"--first-day=" + w.FirstDay.String(), "--keep-nd=" + strconv.Itoa(w.KeepRolling), "--adopt=" + strconv.FormatBool(w.Adopt),
	}
}
