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

	"rolltop/rollup/internal/filter"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/logfile"
	"rolltop/rollup/internal/warehouse/spark"
	"rolltop/rollup/internal/warehouse/statement"
)

// PasswordVariable holds the password of a pipeline that names no file for it.
const PasswordVariable = "ROLLTOP_WAREHOUSE_PASSWORD"

// Target says where a pipeline's tables are, and how its raw is read. An empty field takes its default.
type Target struct {
	// URL is empty for a pipeline that only wants to see its SQL.
	URL, Auth, PasswordFile, CAFile    string
	TLS, Plaintext                     bool
	RawTable, DailyTable, RollingTable string
	PartitionColumn, PartitionFormat   string
	SkuColumn, UserColumn, TimeColumn  string
	Where, Zone                        string
	Nulls                              []string
	KeepRolling                        int
	// Owner marks the tables that the pipeline may overwrite.
	Owner string
	// Watch means that someone else builds 1d and nd, whose columns are as [statement.ParsePairColumns] reads them.
	Watch                        bool
	DailyColumns, RollingColumns string
}

// WithDefaults fills in what was not given of the login and the tables.
func (t Target) WithDefaults() Target {
	t.Auth = strings.ToLower(cmp.Or(t.Auth, string(spark.None)))
	t.TLS = t.TLS || t.CAFile != ""
	t.RawTable = cmp.Or(t.RawTable, "dwd_log_vst_di")
	t.DailyTable = cmp.Or(t.DailyTable, "dwd_sku_user_1d")
	t.RollingTable = cmp.Or(t.RollingTable, "dwd_log_vst_nd")
	t.PartitionColumn = cmp.Or(t.PartitionColumn, "ds")
	t.PartitionFormat = strings.ToLower(cmp.Or(t.PartitionFormat, "yyyymmdd"))
	return t
}

// CheckURL refuses a URL that is absent or malformed.
func (t Target) CheckURL() error {
	_, err := parseURL(t.URL)
	return err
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

// Schema names the tables and columns.
func (t Target) Schema() (statement.Schema, error) {
	var at address
	if t.URL != "" {
		var err error
		if at, err = parseURL(t.URL); err != nil {
			return statement.Schema{}, err
		}
	}
	t = t.WithDefaults()
	if t.Nulls == nil {
		t.Nulls = logfile.UsualNulls()
	}
	where, err := filter.Parse(t.Where)
	if err != nil {
		return statement.Schema{}, err
	}
	s := statement.Schema{
		Raw: statement.TableIn(at.database, t.RawTable), Daily: statement.TableIn(at.database, t.DailyTable), Rolling: statement.TableIn(at.database, t.RollingTable),
		Sku: cmp.Or(t.SkuColumn, "sku_code"), User: cmp.Or(t.UserColumn, "user_id"), Time: t.TimeColumn,
		Partition: t.PartitionColumn, Layout: layouts[t.PartitionFormat],
		Where: where, Nulls: t.Nulls, Zone: cmp.Or(t.Zone, "UTC"), Owner: t.Owner,
	}
	if s.Layout == "" {
		return s, fmt.Errorf("%q is not a partition format: use yyyymmdd or yyyy-mm-dd", t.PartitionFormat)
	}
	if !slices.Contains([]spark.Auth{spark.None, spark.NoSASL, spark.LDAP}, spark.Auth(t.Auth)) {
		return s, fmt.Errorf("%q is not a mode that rolltop can log in with: use none, nosasl or ldap", t.Auth)
	}
	if t.Watch {
		daily, dailyFits := statement.ParsePairColumns(t.DailyColumns)
		rolling, rollingFits := statement.ParsePairColumns(t.RollingColumns)
		if !dailyFits || !rollingFits || rolling.Visits != "" {
			return s, errors.New("write --1d-cols as SKU,USER or SKU,USER,PV, and --nd-cols as SKU,USER")
		}
		s.Watched = &statement.Watched{Daily: daily, Rolling: rolling}
	}
	return s, checkNames(s)
}

func checkNames(s statement.Schema) error {
	names := []string{s.Sku, s.User, s.Partition, cmp.Or(s.Time, s.Sku)}
	for _, column := range s.Where {
		names = append(names, column.Name)
	}
	for _, name := range slices.Concat(names, s.Raw, s.Daily, s.Rolling) {
		if !statement.Quotable(name) {
			return fmt.Errorf("%q cannot name a table or column: it is empty, or has ${ or a control character", name)
		}
	}
	if max(len(s.Raw), len(s.Daily), len(s.Rolling)) > 3 {
		return errors.New("write a table as NAME, DATABASE.NAME or CATALOG.DATABASE.NAME")
	}
	// Catalogs are not compared, since two of them may be views of one metastore.
	same := func(a, b statement.Table) bool {
		return slices.EqualFunc(lists.Last(a, 2), lists.Last(b, 2), strings.EqualFold)
	}
	if same(s.Raw, s.ExcludedTable()) || same(s.Rolling, s.ExcludedTable()) {
		return fmt.Errorf("%s is where rolltop keeps long lists of excluded users; give --1d-table another name", s.ExcludedTable())
	}
	if same(s.Raw, s.Daily) || same(s.Raw, s.Rolling) || same(s.Daily, s.Rolling) {
		return errors.New("--raw-table, --1d-table and --nd-table must be three different tables")
	}
	return nil
}

// server reads the password and the certificates afresh, so that neither is ever stored.
func (e *Engine) server() (spark.Server, error) {
	t := e.Target
	at, err := parseURL(t.URL)
	if err != nil {
		return spark.Server{}, err
	}
	server := spark.Server{Address: net.JoinHostPort(at.host, at.port), Auth: spark.Auth(t.Auth), User: at.user}
	if server.User == "" {
		current, err := user.Current()
		if err != nil {
			return server, fmt.Errorf("cannot tell who you are (%w); name the user, as in hive2://user@%s", err, server.Address)
		}
		server.User = current.Username
	}
	if server.Auth == spark.LDAP {
		if !t.TLS && !t.Plaintext {
			return server, fmt.Errorf("the password would go to %s unencrypted; add TLS, as in `%s`, or allow that with `%s`",
				server.Address, e.Command("config", "--tls"), e.Command("config", "--plaintext"))
		}
		if server.Password, err = password(t.PasswordFile); err != nil {
			return server, err
		}
	}
	if t.TLS {
		server.TLS = &tls.Config{ServerName: at.host, MinVersion: tls.VersionTLS12}
	}
	if t.CAFile != "" {
		pem, err := os.ReadFile(t.CAFile)
		if err != nil {
			return server, fmt.Errorf("cannot read --tls-ca: %w", err)
		}
		if server.TLS.RootCAs = x509.NewCertPool(); !server.TLS.RootCAs.AppendCertsFromPEM(pem) {
			return server, fmt.Errorf("%s has no certificate in PEM form, which --tls-ca needs", t.CAFile)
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
