package statement

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"regexp"
	"strconv"
	"sync"
)

// IDs is a query that gives id and number, from wherever the server can find some [NumberedIDs].
type IDs string

// as gives the ids under a name.
func (ids IDs) as(name string) string {
	return lines("SELECT id AS "+name+", number", from(string(ids)))
}

// NumberedIDs is a table of ids, each with a number, that travels as one literal. Spark plans a million literals
// for minutes, and one long one at once.
type NumberedIDs struct {
	packed []byte
	count  int
}

// Add appends a row. Base64 keeps an id apart from the separators, and from anything that a parser could act on.
func (n *NumberedIDs) Add(id []byte, number uint32) {
	n.packed = append(strconv.AppendUint(append(base64.StdEncoding.AppendEncode(n.packed, id), ':'), uint64(number), 10), ',')
	n.count++
}

// Len counts the rows.
func (n *NumberedIDs) Len() int { return n.count }

// Digest names the table by its content.
func (n *NumberedIDs) Digest() string { return fmt.Sprintf("%.16x", sha256.Sum256(n.packed)) }

// Parts cuts the table into pieces of about so many bytes.
func (n *NumberedIDs) Parts(size int) (parts []IDs) {
	for rest := n.packed; len(rest) > 0; {
		end := min(size, len(rest)-1)
		end += bytes.IndexByte(rest[end:], ',') + 1
		parts, rest = append(parts, inline(rest[:end])), rest[end:]
	}
	return parts
}

// Inline carries the table within the statement that reads it.
func (n *NumberedIDs) Inline() IDs { return inline(n.packed) }

func inline(packed []byte) IDs {
	return IDs(lines(
		"SELECT CAST(unbase64(substring_index(item, ':', 1)) AS STRING) AS id, CAST(substring_index(item, ':', -1) AS BIGINT) AS number",
		"FROM (SELECT explode(split('"+string(packed)+"', ',')) AS item)",
		"WHERE item != ''"))
}

// WithoutIDs takes the packed ids out of a statement that is to be logged, or out of a server's echo of it.
func WithoutIDs(text string) string { return packedIDs().ReplaceAllString(text, "…") }

var packedIDs = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([A-Za-z0-9+/=]+:[0-9]+,)+`) })

// TemporaryView returns the statements that make and drop a view of some ids in the session, and the way to read it.
func TemporaryView(name string, ids IDs) (create, drop string, view IDs) {
	return "CREATE TEMPORARY VIEW " + quoted(name) + " AS " + string(ids), "DROP VIEW " + quoted(name), IDs("SELECT id, number FROM " + quoted(name))
}
