package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestWalk(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{
		"logs/b.csv", "logs/a.csv", "logs/ds=20260101/hr=1/part-0", "logs/ds=20260101/_SUCCESS", "logs/ds=20260101/.part-0.crc",
		"logs/q.csv.metadata", "logs/manifest", "logs/_temporary/x", "other/c.csv", "unrelated.csv", "_named.csv", "hollow/_SUCCESS",
	} {
		writeUnder(t, root, name, "x")
	}
	for link, target := range map[string]string{
		"logs/up": "..", "logs/same.csv": "a.csv", "logs/linked": "../other", "other/back": "../logs", "logs/dt=20260102": "ds=20260101",
	} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Skip(err)
		}
	}
	t.Chdir(root)
	listing := List(t.Context(), []string{"logs", "-", "logs/b.csv", "_named.csv", "-", "logs", "gone.csv", "hollow"}, strings.NewReader(""), nil)
	files, failures := listing.Files, listing.Failures

	var got []string
	for _, f := range files {
		line := fmt.Sprintf("%s %d %v %s", f.Path, f.Size, f.Named, f.Partition())
		got = append(got, filepath.ToSlash(strings.ReplaceAll(line, root, "")))
	}
	want := []string{
		"/logs/a.csv 1 false ",
		"/logs/b.csv 1 true ",
		"/logs/ds=20260101/hr=1/part-0 1 false /logs/ds=20260101",
		"/logs/dt=20260102/hr=1/part-0 1 false /logs/dt=20260102",
		"/logs/linked/c.csv 1 false ",
		"- 0 true ",
		"/_named.csv 1 true ",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
	if len(failures) != 2 || !errors.Is(failures[0].Err, fs.ErrNotExist) || !strings.Contains(failures[1].Error(), "hollow: the folder has no files") {
		t.Errorf("failures %v", failures)
	}
}

func writeUnder(tb testing.TB, folder, name, content string) string {
	tb.Helper()
	path := filepath.Join(folder, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		tb.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		tb.Fatal(err)
	}
	return path
}

func TestNothingInATableIsRead(t *testing.T) {
	for marker, kind := range map[string]string{
		"_delta_log/0.json": "Delta", ".hoodie/hoodie.properties": "Hudi",
		"metadata/v1.metadata.json": "Iceberg", "metadata/v1.metadata.json.gz": "Iceberg",
	} {
		root := t.TempDir()
		for _, name := range []string{"t/" + marker, "t/data/ds=1/a", "t/data/ds=1/b", "t2/a", "t2/metadata/notes.json"} {
			writeUnder(t, root, "lake/"+name, "x")
		}
		t.Chdir(root)
		if err := os.Symlink("lake/t/data/ds=1/a", "link"); err != nil {
			t.Skip(err)
		}
		for named, want := range map[string]struct {
			refused string
			files   int
		}{
			"lake": {"t", 2}, "lake/t": {"t", 0}, "lake/t/data/ds=1": {"ds=1", 0}, "lake/t/data/ds=1/a": {"a", 0},
			"link": {"link", 0},
		} {
			l := List(t.Context(), []string{named}, nil, Patterns{"*.gz"})
			if len(l.Files) != want.files || len(l.Failures) != 1 || Base(l.Failures[0].Path) != want.refused ||
				!strings.Contains(l.Failures[0].Error(), kind+" table") {
				t.Errorf("%s in %s: %d files, and failures %v", named, kind, len(l.Files), l.Failures)
			}
		}
	}
}
