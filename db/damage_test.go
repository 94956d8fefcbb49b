package db

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
)

// What these tests know of bbolt's pages, in order to break them.
const (
	pageHeaderSize, pageElementSize = 16, 16
	branchPage, freelistPage        = 0x01, 0x10
)

var native, pageSize = binary.NativeEndian, os.Getpagesize()

// smallStore has inline objects, one with a branch page, and free pages.
func smallStore(t testing.TB) (s *Store, whole []byte, blocks int) {
	s = newStore(t)
	w := lock(t, s)
	keep(t, w, build(t, w, 3, 3000))
	keep(t, w, build(t, w, 1, 20), build(t, w, 8, 2500), build(t, w, 2, 30))
	check(t, w.Commit(t.Context(), Change{}))
	w.Close()
	whole, err := os.ReadFile(s.Path)
	check(t, err)
	return s, whole, 11
}

// judge fails unless the file reads rightly or says that it is damaged.
func judge(t *testing.T, s *Store, blocks int, what string, args ...any) (noticed bool) {
	got, err := readAll(t.Context(), s)
	if err == nil && got != blocks || err != nil && !errors.Is(err, ErrDamaged) && !errors.Is(err, ErrNewer) {
		t.Fatalf(what+": read %d blocks, %v", append(args, got, err)...)
	}
	faults, frameErr := s.CheckFrame(t.Context())
	return err != nil || frameErr != nil || len(faults) > 0
}

// The start of a page holds bbolt's own numbers, where a flipped bit sends it astray rather than fails a checksum.
func TestNoFlippedBitInAPageHeadIsMisread(t *testing.T) {
	s, whole, blocks := smallStore(t)
	file, err := os.OpenFile(s.Path, os.O_WRONLY, 0)
	check(t, err)
	defer func() { _ = file.Close() }()
	noticed := 0
	for page := 0; page < len(whole); page += pageSize {
		if native.Uint64(whole[page:]) != uint64(page/pageSize) {
			continue
		}
		for at := page; at < page+64; at++ {
			for _, bit := range []byte{1, 2, 4, 128} {
				_, err := file.WriteAt([]byte{whole[at] ^ bit}, int64(at))
				check(t, err)
				if judge(t, s, blocks, "bit %d of byte %d", bit, at) {
					noticed++
				}
			}
			_, err := file.WriteAt(whole[at:at+1], int64(at))
			check(t, err)
		}
	}
	if noticed < 500 {
		t.Errorf("only %d flips mattered", noticed)
	}
}

func TestABranchThatPointsAtItselfIsDamage(t *testing.T) {
	s, whole, _ := smallStore(t)
	for page := 2 * pageSize; page < len(whole); page += pageSize {
		if native.Uint16(whole[page+8:]) == branchPage {
			copy(whole[page+pageHeaderSize+pageElementSize+8:], whole[page:page+8])
		}
	}
	check(t, os.WriteFile(s.Path, whole, 0o600))
	if _, err := readAll(t.Context(), s); !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

// A writer must either refuse a flipped bit in bbolt's own numbers, or do no harm with it.
func TestNoFlippedBitMakesAWriterOverwriteWhatIsInUse(t *testing.T) {
	t.Parallel()
	s, whole, blocks := smallStore(t)
	var flips []int
	for page := 2 * pageSize; page < len(whole); page += pageSize {
		switch kind, count := native.Uint16(whole[page+8:]), int(native.Uint16(whole[page+10:])); {
		case native.Uint64(whole[page:]) != uint64(page/pageSize):
		case kind == freelistPage:
			for id := range count {
				flips = append(flips, page+pageHeaderSize+8*id)
			}
			fallthrough
		default:
			flips = append(flips, page+10, page+12) // the count of elements, and of further pages
		}
	}
	refused := 0
	for _, at := range flips {
		for _, bit := range []byte{1, 2} {
			damaged := slices.Clone(whole)
			damaged[at] ^= bit
			check(t, os.WriteFile(s.Path, damaged, 0o600))
			if _, err := readAll(t.Context(), s); err != nil {
				continue
			}
			w, err := s.Lock(t.Context(), false, nil)
			check(t, err)
			for i := 0; i < 3 && err == nil; i++ {
				other := Record{Name: fmt.Sprint(i), Objects: []Object{build(t, w, 1, 3000), build(t, w, 1, 9000)}}
				err = w.Commit(t.Context(), Change{Records: []Record{other}})
			}
			if errors.Is(err, ErrDamaged) {
				refused++
				check(t, w.Salvage(t.Context(), func(*Writer) ([]Record, error) { return nil, nil }))
				err = w.Commit(t.Context(), Change{})
			}
			check(t, err)
			w.Close()
			if got, err := readAll(t.Context(), s); got != blocks {
				t.Fatalf("after bit %d of byte %d was flipped, %d blocks are left: %v", bit, at, got, err)
			}
		}
	}
	if refused < 10 {
		t.Errorf("only %d flips were refused", refused)
	}
}

// The seal is what spares a job the walk through every tree.
func TestEachCommitSealsTheFreePages(t *testing.T) {
	s := newStore(t)
	w := lock(t, s)
	for blocks := range 12 {
		keep(t, w, build(t, w, 1+blocks*7%40, 200_000), build(t, w, 1, 10))
		check(t, s.view(t.Context(), func(s *session) error {
			list, err := s.pages.Freelist()
			if !list.Sealed {
				t.Errorf("commit %d left no seal", blocks)
			}
			return err
		}))
	}
}

func FuzzDamagedFile(f *testing.F) {
	_, whole, blocks := smallStore(f)
	f.Add(uint32(8192+10), []byte{0xff, 0xff})
	f.Add(uint32(3*4096+16), []byte{1, 0, 0, 0, 0xff, 0xff, 0xff, 0x7f})
	f.Add(uint32(5*4096), make([]byte, 4096))
	f.Fuzz(func(t *testing.T, at uint32, junk []byte) {
		s, damaged := newStore(t), append([]byte{}, whole...)
		copy(damaged[int(at)%len(whole):], junk)
		check(t, os.WriteFile(s.Path, damaged, 0o600))
		judge(t, s, blocks, "%x at %d", junk, at)
	})
}
