package db

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
)

const (
	metaBucket = "meta"
	logBucket  = "log"
	// formatKey is in the same place in every format, so that any release can read it.
	formatKey = "format"
	rootName  = "root"
)

// root is what each commit rewrites. It leads to all that the store holds, so whatever bbolt fails to find is known to
// be missing.
type root struct {
	Generation uint64 `cbor:"1,keyasint"`
	NextObject uint64 `cbor:"2,keyasint"`
	FirstEntry uint64 `cbor:"3,keyasint"`
	NextEntry  uint64 `cbor:"4,keyasint"`
	// Shelves has the generation of each shelf, or zero for one that was never written.
	Shelves [shelfCount]uint64 `cbor:"6,keyasint"`
}

// layout is where one format keeps the root, the records and the objects.
type layout interface {
	// buckets lists the top-level buckets, apart from the two that every format has.
	buckets() []string
	// objectBuckets lists those of them that hold objects. An object is in the one at its id modulo their number.
	objectBuckets() []string
	readRoot() (root, error)
	// names lists the records, in any order.
	names() ([]string, error)
	// record returns the zero record if there is none.
	record(name string) (record, error)
	// store writes the session's root, and some records of its generation. A nil record is deleted.
	store(records map[string]*record) error
}

// record is a [Record] as it is stored.
type record struct {
	// Objects holds the ascending ids as varint differences. Only writers unpack it.
	Objects []byte
	Body    []byte
}

func (r Record) stored() *record {
	ids := make([]uint64, len(r.Objects))
	for i, object := range r.Objects {
		ids[i] = object.ID
	}
	slices.Sort(ids)
	stored, previous := &record{Body: r.Body}, uint64(0)
	for _, id := range ids {
		if id != previous {
			stored.Objects, previous = binary.AppendUvarint(stored.Objects, id-previous), id
		}
	}
	return stored
}

// idSet holds the ids of objects.
type idSet map[uint64]bool

func objectsOf(records map[string]*record) idSet {
	ids := idSet{}
	for _, r := range records {
		for id, at := uint64(0), 0; r != nil; {
			difference, size := binary.Uvarint(r.Objects[at:])
			if size <= 0 {
				break
			}
			id, at = id+difference, at+size
			ids[id] = true
		}
	}
	return ids
}

// readRoot finds the file's format, and with it the layout and the root.
func (s *session) readRoot() error {
	stated, err := s.get(place{bucket: metaBucket}, []byte(formatKey))
	format, _ := strconv.Atoi(string(stated[:min(len(stated), 9)]))
	switch {
	case err != nil:
		return err
	case format > Format:
		return fmt.Errorf("%w: it has format %d, and this release reads up to format %d", ErrNewer, format, Format)
	case format < 1:
		return lostf("the file is not a store, or its top page is lost")
	}
	s.format, s.layout = format, layoutOf(s, format)
	s.root, err = s.layout.readRoot()
	return err
}

// setFormat states a format in the file, and makes its buckets.
func (s *session) setFormat(format int) error {
	s.format, s.layout = format, layoutOf(s, format)
	for _, name := range append(s.layout.buckets(), logBucket) {
		if _, err := s.edit(place{bucket: name}); err != nil {
			return err
		}
	}
	return s.put(place{bucket: metaBucket}, []byte(formatKey), []byte(strconv.Itoa(format)))
}

// records reads some records. One that does not exist is empty.
func (s *session) records(names []string) (map[string]*record, error) {
	records := make(map[string]*record, len(names))
	for _, name := range names {
		r, err := s.layout.record(name)
		if err != nil {
			return nil, err
		}
		records[name] = &r
	}
	return records, nil
}

func (s *session) allRecords() (map[string]*record, error) {
	names, err := s.layout.names()
	if err != nil {
		return nil, err
	}
	return s.records(names)
}

// Snapshot is the store as of one commit.
type Snapshot struct {
	// Generation grows with every commit.
	Generation uint64
	// Format is the version that the file states.
	Format int
	// LastEntry is the Seq of the log's latest entry, or zero.
	LastEntry uint64
	// Record is the one that was asked for, or nil if there is none.
	Record []byte
}

// Read returns the named record.
func (s *Store) Read(ctx context.Context, name string) (snapshot Snapshot, err error) {
	err = s.view(ctx, func(s *session) error {
		r, err := s.layout.record(name)
		snapshot = Snapshot{s.root.Generation, s.format, s.root.NextEntry - 1, r.Body}
		return err
	})
	return snapshot, err
}

// Names lists all the records, in order.
func (s *Store) Names(ctx context.Context) (names []string, err error) {
	err = s.view(ctx, func(s *session) error {
		names, err = s.layout.names()
		return err
	})
	slices.Sort(names)
	return names, err
}
