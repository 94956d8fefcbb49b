package db

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"
	bolt "go.etcd.io/bbolt"
)

const (
	metaBucket = "meta"
	logBucket  = "log"
	// formatKey is in the same place in every format, so that any release can read it.
	formatKey = "format"
	rootName  = "root"
	// copies is how often the root and each record are stored, since all else is lost without them.
	copies   = 2
	sealSize = 8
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
	// objectBuckets are dealt the objects in turn, by id.
	objectBuckets() []string
	readRoot() (root, error)
	// names lists the records, in any order.
	names() ([]string, error)
	// record returns the zero record if there is none.
	record(name string) (record, error)
	// put stores the session's root, and some records of its generation. A nil record is deleted.
	put(records map[string]*record) error
}

// record is a [Record] as it is stored.
type record struct {
	_ struct{} `cbor:",toarray"`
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

// seal prefixes a value with a checksum that also covers its key and its generation.
func seal(key []byte, generation uint64, body []byte) []byte {
	sum := xxh3.HashSeed(body, xxh3.HashSeed(key, generation))
	return append(binary.LittleEndian.AppendUint64(make([]byte, 0, sealSize+len(body)), sum), body...)
}

func unseal(key []byte, generation uint64, value []byte) (body []byte, ok bool) {
	if len(value) < sealSize {
		return nil, false
	}
	body = value[sealSize:]
	return body, binary.LittleEndian.Uint64(value) == xxh3.HashSeed(body, xxh3.HashSeed(key, generation))
}

// getSealed reads a sealed value. The result is valid for as long as the session.
func (s *session) getSealed(bucket *bolt.Bucket, key []byte, generation uint64) (body []byte, ok bool) {
	_ = survive(func() error {
		if value := bucket.Get(key); int64(len(value)) <= s.pages.Size {
			body, ok = unseal(key, generation, value)
		}
		return nil
	})
	return body, ok
}

// home opens the bucket that holds copy n of a value.
type home func(n int) (*bolt.Bucket, error)

func copyKey(name string, n int) []byte { return fmt.Appendf(nil, "%d/%s", n, name) }

// getCopied returns the first whole copy of a value. The result is valid for as long as the session.
func (s *session) getCopied(in home, name string, generation uint64) (whole []byte, err error) {
	for n := 0; n < copies && (whole == nil || s.onBadCopy != nil); n++ {
		var body []byte
		var ok bool
		if bucket, err := in(n); err == nil {
			body, ok = s.getSealed(bucket, copyKey(name, n), generation)
		}
		if ok {
			whole = body
		} else if s.onBadCopy != nil {
			s.onBadCopy(name, n)
		}
	}
	if whole == nil {
		return nil, lostf("no copy of %s is whole", name)
	}
	return whole, nil
}

func putCopied(in home, name string, generation uint64, body []byte) error {
	for n := range copies {
		bucket, err := in(n)
		if key := copyKey(name, n); err == nil {
			err = bucket.Put(key, seal(key, generation, body))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readRoot finds the file's format, and with it the layout and the root.
func (s *session) readRoot() error {
	err := s.pages.CheckBranches(uint64(s.tx.Cursor().Bucket().Root()))
	if err != nil {
		return err
	}
	meta, err := s.bucket(metaBucket)
	if err != nil {
		return lostf("the file is not a store, or its top page is lost")
	}
	stated := meta.Get([]byte(formatKey))
	format, _ := strconv.Atoi(string(stated[:min(len(stated), 9)]))
	if format > Format {
		return fmt.Errorf("%w: it has format %d, and this release reads up to format %d", ErrNewer, format, Format)
	}
	if format < 1 {
		return lostf("the file states no format")
	}
	s.format, s.layout = format, layoutOf(s, format)
	s.root, err = s.layout.readRoot()
	return err
}

// setFormat states a format in the file, and makes its buckets.
func (s *session) setFormat(format int) error {
	s.format, s.layout = format, layoutOf(s, format)
	for _, name := range append(s.layout.buckets(), metaBucket, logBucket) {
		if _, err := s.tx.CreateBucketIfNotExists([]byte(name)); err != nil {
			return err
		}
	}
	return s.tx.Bucket([]byte(metaBucket)).Put([]byte(formatKey), []byte(strconv.Itoa(format)))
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
