package warehouse

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"rolltop/rollup/internal/codec"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

// Dialect is one kind of server: how to reach it, and how it writes what standard SQL leaves open.
type Dialect interface {
	// ParseURL fills in the default port and database. Its error never repeats the text, which may hold a password.
	ParseURL(text string) (*url.URL, error)
	// NeedsPassword fails for an --auth that the server does not have.
	NeedsPassword(auth model.Auth) (bool, error)
	Open(context.Context, Login) (Conn, error)

	// Quote writes a name that CanQuote accepts, Literal any text, and Regexp a pattern in Go's syntax.
	Quote(name string) string
	CanQuote(name string) bool
	Literal(text string) string
	Regexp(pattern string) string
	Phrasebook() Phrases
	// Hour gives a time's hour in a zone as a BIGINT, or -1. A time that has no zone is read as it is written.
	Hour(column, zone string) string
	// Page follows an ORDER BY. A zero limit is all.
	Page(offset, limit int) string

	// Create makes a table unless it is there, and marks it with its owner, if any. Adopt changes that mark.
	Create(table Definition, owner string) []Statement
	Adopt(table Table, owner string) []Statement
	// Redacts reports whether the server would hide an owner's mark, so that it never matches.
	Redacts(owner string) bool
	// Replace makes a query's rows, even none, the only rows of a day, or of a table that has no partitions.
	// The query gives every column but the partition's, and may read other days of the table.
	Replace(table Definition, day string, query Statement) []Statement
	Drop(table Definition, days []string) []Statement
}

// Conn is one session. It runs a statement at a time, and cancels that on the server if the context ends.
// Each statement sees the tables that it reads as they were when the session first read them, or later.
type Conn interface {
	// Exec runs statements in turn, in one transaction if the server has those.
	Exec(context.Context, ...Statement) error
	// Query fails unless visit has had all of the rows.
	Query(ctx context.Context, query Statement, visit func(Row)) error
	// Stage gives work a short way to read the rows of a long query.
	Stage(ctx context.Context, query Statement, work func(staged Statement) error) error
	Close()

	Describe(context.Context, Table) (Description, error)
	OwnerOf(context.Context, Table) (string, error)
	// CheckDatabase fails if a table's database is absent, and TablesBeside lists the tables in that database.
	CheckDatabase(context.Context, Table) error
	TablesBeside(context.Context, Table) ([]string, error)
	Partitions(ctx context.Context, table Table, dayColumn string) ([]Partition, error)
	// Versions describes each of some days without reading its rows. known is what the last call found.
	Versions(ctx context.Context, table Table, days Listing, known map[model.Day]Files) (map[model.Day]Files, error)
}

// The failures of a [Conn] that the engine acts on, matched with [errors.Is].
var (
	ErrNoTable      = errors.New("no such table")
	ErrNoPartitions = errors.New("the table's format does not list its partitions")
)

// Row is one row of a result. A null reads as the zero value, and reading a column as the wrong type fails the query.
type Row interface {
	Text(column int) string
	Int(column int) int64
}

// Login says where to connect, and as whom.
type Login struct {
	Address, User, Password string
	Auth                    model.Auth
	// TLS is nil for a plain connection.
	TLS *tls.Config
}

// Censor takes the password and packed ids out of a statement or a server's answer, before an error repeats it.
func (l Login) Censor(text string) string {
	text = packedIDs().ReplaceAllString(text, "…")
	if l.Password == "" {
		return text
	}
	return strings.ReplaceAll(text, l.Password, "***")
}

// Phrases are the small pieces of SQL in which servers differ. The comments give each one's arguments.
type Phrases struct {
	TextType string
	// Alias follows a subquery that needs no name, for a server that wants one even so.
	Alias string
	// PairHash is a hash of sku_code and user_id, in a type whose sum cannot overflow.
	PairHash string

	SelectIDs     Phrase // two expressions, to be named sku_code and user_id
	If            Phrase // condition, value, other value
	CountIf       Phrase // condition
	Matches       Phrase // text, pattern
	KeepGroup     Phrase // text, pattern: the pattern's first group if it matches, or else the text
	Trim          Phrase // text, the characters to take off its ends
	Bytes         Phrase // text: its length in UTF-8
	TryInteger    Phrase // value: a BIGINT, or null
	Modulo        Phrase // number, modulus: never negative
	DayNumber     Phrase // a day as yyyymmdd or yyyy-mm-dd: the days since 1970
	Unpack        Phrase // text of the form BASE64:NUMBER,BASE64:NUMBER,: a query for id and number
	WhereUnlisted Phrase // subquery, condition: keeps the rows that pass and whose user_id is no excluded_id
}

// Phrase is SQL with the verbs of package fmt. It has its own type so that no user's text becomes one by accident.
type Phrase string

// Of fills in an expression. What reads a table goes through [SQL] instead.
func (p Phrase) Of(parts ...any) string { return SQL(p, parts...).Text }

// Statement is SQL, or a part of some, with the tables whose rows it reads.
type Statement struct {
	Text  string
	Reads []Table
}

func (s Statement) String() string { return s.Text }

// SQL fills in a phrase, leaving out the tabs that indent it in Go. The result reads whatever its parts read.
func SQL(phrase Phrase, parts ...any) Statement {
	whole := Statement{Text: fmt.Sprintf(strings.ReplaceAll(string(phrase), "\t", ""), parts...)}
	for _, part := range parts {
		if inner, is := part.(Statement); is {
			whole.Reads = append(whole.Reads, inner.Reads...)
		}
	}
	return whole
}

// Table is a table's name in parts.
type Table []string

// String is the name as a person writes it.
func (t Table) String() string { return strings.Join(t, ".") }

// Quoted is the name as a statement has it.
func (t Table) Quoted(d Dialect) string { return strings.Join(lists.Map(t, d.Quote), ".") }

// Column has its type as the server names it, in upper case.
type Column struct{ Name, Type string }

// Description lists a table's columns, and again those of them that it is partitioned by.
type Description struct{ Columns, PartitionedBy []Column }

// Definition is a table that rolltop writes. It is partitioned by its last column, or not at all.
type Definition struct {
	Name Table
	Description
}

// Partition has the server's name for it, and its value in the day's column.
type Partition struct{ Name, Day string }

// Listing has the names of each day's partitions.
type Listing map[model.Day][]string

// Files is the version of one day of a table.
type Files struct {
	// Sum changes whenever the rows may have. It is zero if the server cannot tell.
	Sum codec.Fingerprint
	// Folders is the dialect's own note of where it found the day.
	Folders string
	// WrittenAt is the time of the last write, in milliseconds since 1970.
	WrittenAt int64
}

// Same reports whether the day is known not to have changed.
func (f Files) Same(earlier Files) bool { return f.Sum != 0 && f.Sum == earlier.Sum }
