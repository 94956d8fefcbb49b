package statement

import (
	"fmt"
	"slices"
	"strings"

	"rolltop/rollup/internal/lists"
)

// Glob names some folders in one path, as /log/ds=20260131/hour={00,01}. It is empty if they cannot be named so.
type Glob string

// GlobOf joins folders.
func GlobOf(folders []string) Glob {
	special := `*?[]{}\`
	if len(folders) > 1 {
		special += ","
	}
	if len(folders) == 0 || slices.ContainsFunc(folders, func(f string) bool { return !Quotable(f) || strings.ContainsAny(f, special) }) {
		return ""
	}
	shared := folders[0]
	if len(folders) == 1 {
		return Glob(shared)
	}
	for _, folder := range folders {
		for !strings.HasPrefix(folder, shared) || folder == shared {
			shared = shared[:strings.LastIndexAny(shared[:len(shared)-1], "/=")+1]
		}
	}
	return Glob(shared + "{" + joined(folders, ",", func(folder string) string { return folder[len(shared):] }) + "}")
}

// Folders is the reverse of [GlobOf].
func (g Glob) Folders() []string {
	shared, rests, _ := strings.Cut(strings.TrimSuffix(string(g), "}"), "{")
	return lists.Map(strings.Split(rests, ","), func(rest string) string { return shared + rest })
}

// Files gives, for each glob that has files: its position, a fingerprint of their names, sizes and times, the latest
// of those times in milliseconds, and how many folders have any. Spark opens no file when its content is not asked for,
// so one task is enough.
func Files(globs []Glob) string {
	parts := make([]string, len(globs))
	for i, glob := range globs {
		parts[i] = fmt.Sprintf("SELECT %dL AS place, path, length, modificationTime FROM binaryFile.%s", i, quoted(string(glob)))
	}
	return lines(
		"SELECT place, bit_xor(xxhash64(path, length, modificationTime)), unix_millis(max(modificationTime)),",
		"       CAST(size(collect_set(regexp_replace(path, '/[^/]*$', ''))) AS BIGINT)",
		from(lines("SELECT /*+ COALESCE(1) */ *", from(strings.Join(parts, "\nUNION ALL\n")))), "GROUP BY place")
}
