package statement

import (
	"fmt"
	"strings"
)

// Partitions gives each partition of a table, as ds=20260131 or ds=20260131/hour=07.
func Partitions(table Table) string { return "SHOW PARTITIONS " + table.sql() }

// Properties gives a table's properties, as key and value.
func Properties(table Table) string { return "SHOW TBLPROPERTIES " + table.sql() }

// Setting is one column's value in a partition's name.
type Setting struct{ Column, Value string }

// Describe gives the columns of a table, and then what else is known of it or of one partition, as name and value.
// Spark takes only quoted values here, so it gives up on one that needs more.
func Describe(table Table, partition ...Setting) (statement string, ok bool) {
	statement, ok = "DESCRIBE EXTENDED "+table.sql(), true
	if len(partition) > 0 {
		statement += " PARTITION (" + joined(partition, ", ", func(s Setting) string {
			ok = ok && Quotable(s.Column) && strings.HasPrefix(Literal(s.Value), "'")
			return quoted(s.Column) + " = " + Literal(s.Value)
		}) + ")"
	}
	return statement, ok
}

// Listable reports whether [Files] would take a folder for itself and not for a pattern.
func Listable(folder string) bool { return Quotable(folder) && !strings.ContainsAny(folder, `*?[]{}\`) }

// Files gives, for each folder that has files, its position and a fingerprint of their names, sizes and times.
// Spark opens no file when their content is not asked for.
func Files(folders []string) string {
	parts := make([]string, len(folders))
	for i, folder := range folders {
		parts[i] = fmt.Sprintf("SELECT %dL AS folder, xxhash64(path, length, modificationTime) AS file FROM binaryFile.%s", i, quoted(folder))
	}
	return lines("SELECT folder, bit_xor(file)", from(strings.Join(parts, "\nUNION ALL\n")), "GROUP BY folder")
}

// InZone makes the session read times as a pipeline does.
func InZone(zone string) string { return "SET TIME ZONE " + Literal(zone) }

// HasDatabase fails if a table's database is not there.
func HasDatabase(table Table) string { return "DESCRIBE DATABASE " + table[:len(table)-1].sql() }
