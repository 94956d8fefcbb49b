package warehouse

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/user"
	"slices"
	"strings"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/logfile"
	"rolltop/rollup/internal/warehouse/hive"
	"rolltop/rollup/internal/warehouse/statement"
)

// PasswordVariable holds the password of a pipeline that names no file for it.
const PasswordVariable = "ROLLTOP_WAREHOUSE_PASSWORD"

// WithDefaults fills in the settings that were not given.
func WithDefaults(w catalog.Warehouse) catalog.Warehouse {
	w.Auth = strings.ToLower(cmp.Or(w.Auth, string(hive.None)))
	w.TLS = w.TLS || w.CAFile != ""
	w.RawTable = cmp.Or(w.RawTable, "dwd_log_vst_di")
	w.DailyTable = cmp.Or(w.DailyTable, "dwd_sku_user_1d")
	w.RollingTable = cmp.Or(w.RollingTable, "dwd_log_vst_nd")
	w.PartitionColumn = cmp.Or(w.PartitionColumn, "ds")
	w.PartitionFormat = strings.ToLower(cmp.Or(w.PartitionFormat, "yyyymmdd"))
	return w
}

// layouts has only formats that sort as their days do.
var layouts = map[string]string{"yyyymmdd": "20060102", "yyyy-mm-dd": "2006-01-02"}

type address struct{ user, host, port, database string }

// parseURL never repeats the URL in an error, as a mistaken one may hold a password.
func parseURL(text string) (address, error) {
	u, err := url.Parse(strings.TrimPrefix(text, "jdbc:"))
	if err != nil || u.Scheme != "hive2" || u.Hostname() == "" || strings.Count(u.Path, "/") > 1 || strings.Contains(u.Path, "@") {
		return address{}, errors.New("write --warehouse as hive2://user@host:10000/database")
	}
	if _, given := u.User.Password(); given || strings.ContainsAny(text, ";?#") {
		return address{}, fmt.Errorf("--warehouse is stored and shown, so it takes no password and no options: use $%s or --password-file, --auth and --tls", PasswordVariable)
	}
	return address{u.User.Username(), u.Hostname(), cmp.Or(u.Port(), "10000"), cmp.Or(strings.TrimPrefix(u.Path, "/"), "default")}, nil
}

// SchemaOf names a pipeline's tables and columns. One on the embedded engine gets the default tables.
func SchemaOf(settings catalog.Settings, owner string) (statement.Schema, error) {
	var w catalog.Warehouse
	var at address
	if settings.Warehouse != nil {
		var err error
		w = *settings.Warehouse
		if at, err = parseURL(w.URL); err != nil {
			return statement.Schema{}, err
		}
	}
	w = WithDefaults(w)
	in := settings.Input
	if in.NoHeader { // its columns are positions
		in.SkuColumn, in.UserColumn, in.TimeColumn = "", "", ""
	}
	if in.Nulls == nil {
		in.Nulls = logfile.UsualNulls()
	}
	column, value, _ := strings.Cut(settings.Where, "=")
	s := statement.Schema{
		Raw: statement.TableIn(at.database, w.RawTable), Daily: statement.TableIn(at.database, w.DailyTable), Rolling: statement.TableIn(at.database, w.RollingTable),
		Sku: cmp.Or(in.SkuColumn, "sku_code"), User: cmp.Or(in.UserColumn, "user_id"), Time: in.TimeColumn,
		Partition: w.PartitionColumn, Layout: layouts[w.PartitionFormat],
		WhereColumn: strings.TrimSpace(column), WhereValue: strings.TrimSpace(value), Nulls: in.Nulls, Owner: owner,
	}
	if s.Layout == "" {
		return s, fmt.Errorf("%q is not a partition format: use yyyymmdd or yyyy-mm-dd", w.PartitionFormat)
	}
	if !slices.Contains([]hive.Auth{hive.None, hive.NoSASL, hive.LDAP}, hive.Auth(w.Auth)) {
		return s, fmt.Errorf("%q is not a mode that rolltop can log in with: use none, nosasl or ldap", w.Auth)
	}
	return s, checkNames(s)
}

func checkNames(s statement.Schema) error {
	names := []string{s.Sku, s.User, s.Partition, cmp.Or(s.Time, s.Sku), cmp.Or(s.WhereColumn, s.Sku)}
	for _, name := range slices.Concat(names, s.Raw, s.Daily, s.Rolling) {
		if !statement.Quotable(name) {
			return fmt.Errorf("%q cannot name a table or column: it is empty, or has ${ or a control character", name)
		}
	}
	// Two parts at most, so that no table has a second spelling to slip past the next check.
	if len(s.Raw) > 2 || len(s.Daily) > 2 || len(s.Rolling) > 2 {
		return errors.New("write a table as NAME or DATABASE.NAME")
	}
	same := func(a, b statement.Table) bool { return slices.EqualFunc(a, b, strings.EqualFold) }
	if same(s.Raw, s.Daily) || same(s.Raw, s.Rolling) || same(s.Daily, s.Rolling) {
		return errors.New("--raw-table, --1d-table and --nd-table must be three different tables")
	}
	return nil
}

// serverOf reads the password and the certificates afresh, so that neither is ever stored.
func serverOf(w catalog.Warehouse) (hive.Server, error) {
	at, err := parseURL(w.URL)
	if err != nil {
		return hive.Server{}, err
	}
	server := hive.Server{Address: net.JoinHostPort(at.host, at.port), Auth: hive.Auth(w.Auth), User: at.user}
	if server.User == "" {
		current, err := user.Current()
		if err != nil {
			return server, fmt.Errorf("cannot tell who you are (%w); name the user, as in hive2://user@%s", err, server.Address)
		}
		server.User = current.Username
	}
	if server.Auth == hive.LDAP {
		if server.Password, err = password(w.PasswordFile); err != nil {
			return server, err
		}
	}
	if w.TLS {
		server.TLS = &tls.Config{ServerName: at.host, MinVersion: tls.VersionTLS12}
	}
	if w.CAFile != "" {
		pem, err := os.ReadFile(w.CAFile)
		if err != nil {
			return server, fmt.Errorf("cannot read --tls-ca: %w", err)
		}
		if server.TLS.RootCAs = x509.NewCertPool(); !server.TLS.RootCAs.AppendCertsFromPEM(pem) {
			return server, fmt.Errorf("%s has no certificate in PEM form, which --tls-ca needs", w.CAFile)
		}
	}
	return server, nil
}

func password(file string) (string, error) {
	secret := os.Getenv(PasswordVariable)
	if file != "" {
		content, err := os.ReadFile(file)
		if err != nil {
			return "", fmt.Errorf("cannot read --password-file: %w", err)
		}
		secret = strings.TrimRight(string(content), "\r\n")
	}
	if secret == "" {
		return "", fmt.Errorf("--auth ldap needs a password: put it in $%s, or in a file named with `rolltop config --password-file`", PasswordVariable)
	}
	return secret, nil
}
