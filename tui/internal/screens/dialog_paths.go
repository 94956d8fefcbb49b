package screens

import (
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"
)

// ExpandHome does to a typed path what a shell would do to its leading tilde.
func ExpandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	return path
}

func folderOf(typed string) string {
	folder, _ := filepath.Split(typed)
	return folder
}

// listFolder gives paths as they would be typed. A folder that cannot be read has nothing to offer.
func listFolder(folder string) []string {
	entries, _ := os.ReadDir(ExpandHome(folder) + ".")
	var paths []string
	for _, entry := range entries {
		path := folder + entry.Name()
		if entry.IsDir() {
			path += string(filepath.Separator)
		}
		if !strings.HasPrefix(entry.Name(), ".") {
			paths = append(paths, path)
		}
	}
	return paths
}

func commonPrefix(paths []string) string {
	prefix := paths[0]
	for _, path := range paths[1:] {
		for !strings.HasPrefix(path, prefix) {
			_, size := utf8.DecodeLastRuneInString(prefix)
			prefix = prefix[:len(prefix)-size]
		}
	}
	return prefix
}
