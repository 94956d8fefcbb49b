package db

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

func TestAWriterLeavesARestoredBackupUntouched(t *testing.T) {
	for name, restore := range map[string]func(backup, store string) error{
		"moved":  os.Rename,
		"copied": func(backup, store string) error { return os.WriteFile(store, readFile(t, backup), 0o600) },
	} {
		s, backup := newStore(t), newStore(t)
		w := lock(t, s)
		old := build(t, w, 2, 5000)
		keep(t, w, old)
		check(t, s.Backup(t.Context(), backup.Path, false))
		keep(t, w, old, build(t, w, 3, 5000))
		restored := readFile(t, backup.Path)
		check(t, restore(backup.Path, s.Path))

		_, openErr := w.Open(t.Context(), AllKeys, old)
		for act, err := range map[string]error{
			"open":    openErr,
			"compact": w.Compact(t.Context()),
			"salvage": w.Salvage(t.Context(), func(*Writer) ([]Record, error) { return nil, nil }),
			"commit":  w.Commit(t.Context(), Change{Records: []Record{{Name: "r"}}}),
		} {
			if !errors.Is(err, ErrReplaced) {
				t.Errorf("%s, then %s: %v", name, act, err)
			}
		}
		if !bytes.Equal(readFile(t, s.Path), restored) {
			t.Errorf("%s: the backup was changed", name)
		}
	}
}

func TestOfTwoWritersWithoutALockFileOneStops(t *testing.T) {
	s := newStore(t)
	first := lock(t, s)
	steady := build(t, first, 2, 100)
	keep(t, first, steady)
	unfinished := build(t, first, 70, 100_000)
	check(t, os.Remove(s.Path+jobSuffix))

	second := lock(t, s)
	keep(t, second, steady, build(t, second, 3, 100))
	first.Abandon()
	change := Change{Records: []Record{{"r", nil, []Object{unfinished}}}}
	if err := first.Commit(t.Context(), change); !errors.Is(err, ErrReplaced) {
		t.Errorf("the first writer got %v", err)
	}
	wantBlocks(t, s, 5)
}

func TestNeighboursWithTheNamesOfSideFilesAreLeftAlone(t *testing.T) {
	for _, suffix := range []string{".new", damageSuffix, jobSuffix, gateSuffix, scratchInfix + "1"} {
		s := newStore(t)
		neighbour := &Store{Path: s.Path + suffix}
		w := lock(t, neighbour)
		keep(t, w, build(t, w, 2, 100))
		w.Close()
		before := readFile(t, neighbour.Path)

		w, err := s.Lock(t.Context(), true, nil)
		if (err != nil) != (suffix == jobSuffix) {
			t.Fatalf("%s: %v", suffix, err)
		}
		if err == nil {
			s.NoteDamage()
			check(t, w.Salvage(t.Context(), func(*Writer) ([]Record, error) { return nil, nil }))
			w.Close()
		}
		if !bytes.Equal(readFile(t, neighbour.Path), before) {
			t.Errorf("%s was changed", suffix)
		}
	}
}

func TestTheNextWriterRemovesAKilledOnesScratchFile(t *testing.T) {
	s := newStore(t)
	scratch := s.Path + scratchInfix + strings.Repeat("0", 24)
	check(t, os.WriteFile(scratch, nil, storeMode))
	lock(t, s)
	if _, err := os.Stat(scratch); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the scratch file: %v", err)
	}
}

func TestAKilledBackupLeavesNoCopyThatCannotBeFound(t *testing.T) {
	// Beside a store with the longer name, no pointer can be written.
	for name, named := range map[string]int{"s.db": 1, strings.Repeat("s", 220): 0} {
		s, elsewhere := &Store{Path: filepath.Join(t.TempDir(), name)}, t.TempDir()
		w := lock(t, s)
		keep(t, w, build(t, w, 2, 100))
		wantLeft := func(when string, want int) {
			if left, _ := os.ReadDir(elsewhere); len(left) != want {
				t.Fatalf("%s, the folder has %v", when, left)
			}
		}
		killed := errors.New("killed")
		s.Failpoint = func() error {
			if named > 0 || runtime.GOOS == "linux" {
				check(t, s.removeScratches(false))
				wantLeft("after an ordinary job", named)
				check(t, w.RemoveScratches())
				wantLeft("once the scratch files are removed", 0)
			}
			return killed
		}
		backup := &Store{Path: filepath.Join(elsewhere, "copy.db")}
		if err := s.Backup(t.Context(), backup.Path, false); !errors.Is(err, killed) {
			t.Fatal(err)
		}
		s.Failpoint = nil
		check(t, s.Backup(t.Context(), backup.Path, false))
		wantBlocks(t, backup, 2)
		wantLeft("after a whole backup", 1)
	}
}

func TestAnAnnouncementAvoidsTheLockedByte(t *testing.T) {
	s := newStore(t)
	lock(t, s).Announce([]byte("busy"))
	if board := readFile(t, s.Path+jobSuffix); string(board) != "\x00busy" {
		t.Errorf("the lock file holds %q", board)
	}
}

func TestADroppedRecordTakesItsObjectsAlong(t *testing.T) {
	s := newStore(t)
	w := lock(t, s)
	keep(t, w, build(t, w, 2, 100))
	check(t, w.Commit(t.Context(), Change{Drop: []string{"r"}}))
	names, err := s.Names(t.Context())
	if err != nil || len(names) > 0 || storedObjects(t, s) > 0 {
		t.Errorf("got %v, %v", names, err)
	}
}
