package main

import (
	"go/build"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// documentedLevels reads the table of packages in docs/architecture.md.
func documentedLevels(t *testing.T, root string) map[string]int {
	page, err := os.ReadFile(filepath.Join(root, "docs", "architecture.md"))
	if err != nil {
		t.Fatal(err)
	}
	levels := map[string]int{}
	for _, row := range regexp.MustCompile(`(?m)^\| (\d+) \| (.*?) \|`).FindAllStringSubmatch(string(page), -1) {
		for name := range strings.SplitSeq(strings.ReplaceAll(row[2], "`", ""), ", ") {
			if _, err := os.Stat(filepath.Join(root, name)); err != nil {
				name = "rollup/internal/" + name
			}
			levels[name], _ = strconv.Atoi(row[1])
		}
	}
	return levels
}

func TestImportsFollowTheLevels(t *testing.T) {
	const root = "../.."
	levels := documentedLevels(t, root)
	if levels["cmd/rolltop"] == 0 {
		t.Fatalf("the table of levels lacks this package: %v", levels)
	}
	for name, level := range levels {
		pkg, err := build.ImportDir(filepath.Join(root, name), 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range pkg.Imports {
			if other, ours := strings.CutPrefix(path, "rolltop/"); ours && (levels[other] == 0 || levels[other] >= level) {
				t.Errorf("%s, on level %d, imports %s, on level %d", name, level, other, levels[other])
			}
		}
	}
}
