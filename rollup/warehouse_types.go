package rollup

import "rolltop/rollup/model"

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
	// Plaintext lets a password be sent without TLS.
	Plaintext bool `json:"plaintext"`
	// A table is NAME, DATABASE.NAME or CATALOG.DATABASE.NAME.
	RawTable     string `json:"raw_table"`
	DailyTable   string `json:"1d_table"`
	RollingTable string `json:"nd_table"`
	// PartitionColumn holds the day.
	PartitionColumn string          `json:"partition_col"`
	PartitionFormat PartitionFormat `json:"partition_format"`
	// FirstDay, when given, is the same as [Settings.FirstDay]. Either may be changed.
	FirstDay model.Day `json:"first_day"`
	// KeepRolling is how many of the newest nd partitions stay in their table. Zero keeps them all.
	KeepRolling int `json:"keep_nd"`
	// Watch means that someone else builds 1d and nd, and that the pipeline only reads them.
	Watch bool `json:"watch"`
	// DailyColumns is SKU,USER or SKU,USER,PV, and RollingColumns is SKU,USER. They are for Watch, which finds the usual names itself.
	DailyColumns   string `json:"1d_cols"`
	RollingColumns string `json:"nd_cols"`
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
