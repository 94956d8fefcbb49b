package db

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/fxamacker/cbor/v2"
	"github.com/zeebo/xxh3"
	bolt "go.etcd.io/bbolt"

	"rolltop/db/internal/pages"
)

var (
	metaBucket    = []byte("meta")
	recordsBucket = []byte("records")
	objectsBucket = []byte("objects")
	logBucket     = []byte("log")
	allBuckets    = [][]byte{metaBucket, recordsBucket, objectsBucket, logBucket}

	formatKey = []byte("format")
)

const (
	rootName = "root"
	// copies is how often the root and each record are stored, since all else is lost without them.
	copies   = 2
	sealSize = 8
)

// root lists all that the store holds, so that whatever bbolt fails to find is known to be missing.
type root struct {
	Generation uint64            `cbor:"1,keyasint"`
	NextObject uint64            `cbor:"2,keyasint"`
	FirstEntry uint64            `cbor:"3,keyasint"`
	NextEntry  uint64            `cbor:"4,keyasint"`
	Records    map[string]listed `cbor:"5,keyasint"`
	// format is stored beside the root and not in it, so that any release can read it.
	format int
}

// listed is the root's line on one record.
type listed struct {
	Generation uint64 `cbor:"1,keyasint"`
	// Objects holds the ascending ids as varint deltas. Only writers unpack it.
	Objects []byte `cbor:"2,keyasint"`
}

func listObjects(objects []Object) []byte {
	ids := make([]uint64, len(objects))
	for i, object := range objects {
		ids[i] = object.ID
	}
	slices.Sort(ids)
	var packed []byte
	var previous uint64
	for _, id := range slices.Compact(ids) {
		if id != 0 {
			packed, previous = binary.AppendUvarint(packed, id-previous), id
		}
	}
	return packed
}

// liveObjects returns the ids of the objects that any record lists.
func (r root) liveObjects() map[uint64]bool {
	live := map[uint64]bool{}
	for _, record := range r.Records {
		var id uint64
		for rest := record.Objects; ; {
			delta, n := binary.Uvarint(rest)
			if n <= 0 {
				break
			}
			id, rest = id+delta, rest[n:]
			live[id] = true
		}
	}
	return live
}

// seal prefixes a value with a checksum that also covers its key and its generation.
func seal(key []byte, generation uint64, body []byte) []byte {
	sum := xxh3.HashSeed(body, xxh3.HashSeed(key, generation))
	return append(binary.LittleEndian.AppendUint64(make([]byte, 0, sealSize+len(body)), sum), body...)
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

func unseal(key []byte, generation uint64, value []byte) (body []byte, ok bool) {
	if len(value) < sealSize {
		return nil, false
	}
	body = value[sealSize:]
	return body, binary.LittleEndian.Uint64(value) == xxh3.HashSeed(body, xxh3.HashSeed(key, generation))
}

func copyKey(name string, n int) []byte { return fmt.Appendf(nil, "%d/%s", n, name) }

func (s *session) getCopied(bucketName []byte, name string, generation uint64) ([]byte, error) {
	bucket, err := s.bucket(bucketName)
	if err != nil {
		return nil, err
	}
	for n := range copies {
		if body, ok := s.getSealed(bucket, copyKey(name, n), generation); ok {
			return bytes.Clone(body), nil
		}
	}
	return nil, pages.Damagef("no copy of record %q is whole", name)
}

func (s *session) putCopied(bucketName []byte, name string, generation uint64, body []byte) error {
	bucket, err := s.bucket(bucketName)
	for n := 0; n < copies && err == nil; n++ {
		key := copyKey(name, n)
		err = bucket.Put(key, seal(key, generation, body))
	}
	return err
}

func (s *session) deleteCopied(bucketName []byte, name string) error {
	bucket, err := s.bucket(bucketName)
	for n := 0; n < copies && err == nil; n++ {
		err = bucket.Delete(copyKey(name, n))
	}
	return err
}

func (s *session) root() (root, error) {
	meta, err := s.bucket(metaBucket)
	if err != nil {
		return root{}, pages.Damagef("the file is not a store, or its top pages are lost")
	}
	stated := meta.Get(formatKey)
	format, _ := strconv.Atoi(string(stated[:min(len(stated), 9)]))
	if format > Format {
		return root{}, fmt.Errorf("%w: it has format %d, and this release reads up to format %d", ErrNewer, format, Format)
	}
	if format < 1 {
		return root{}, pages.Damagef("the file states no format")
	}
	body, err := s.getCopied(metaBucket, rootName, 0)
	if err != nil {
		return root{}, err
	}
	r := root{format: format}
	if err := cbor.Unmarshal(body, &r); err != nil {
		return root{}, pages.Damagef("the root cannot be decoded (%v)", err)
	}
	return r, nil
}

func (s *session) putRoot(r root) error {
	body, err := cbor.Marshal(r)
	if err != nil {
		return err
	}
	if err := s.putCopied(metaBucket, rootName, 0, body); err != nil {
		return err
	}
	return s.tx.Bucket(metaBucket).Put(formatKey, []byte(strconv.Itoa(r.format)))
}

// Snapshot is the store as of one commit.
type Snapshot struct {
	// Generation grows with every commit.
	Generation uint64
	// Format is the version that the file states.
	Format int
	// LastEntry is the Seq of the log's latest entry, or zero.
	LastEntry uint64
	// Names lists all the records, in order.
	Names []string
	// Record is the one that was asked for, or nil if there is none.
	Record []byte
}

// Read returns the named record.
func (s *Store) Read(ctx context.Context, name string) (snapshot Snapshot, err error) {
	err = s.view(ctx, func(s *session) error {
		r, err := s.root()
		if err != nil {
			return err
		}
		snapshot = Snapshot{Generation: r.Generation, Format: r.format, LastEntry: r.NextEntry - 1, Names: slices.Sorted(maps.Keys(r.Records))}
		if record, ok := r.Records[name]; ok {
			snapshot.Record, err = s.getCopied(recordsBucket, name, record.Generation)
		}
		return err
	})
	return snapshot, err
}

// Entry is an entry of the log. One that was lost to damage has no Body.
type Entry struct {
	Seq  uint64
	Body []byte
}

// Log returns up to limit entries that come before the given one, newest first. Zero stands for the end of the log.
func (s *Store) Log(ctx context.Context, before uint64, limit int) (entries []Entry, err error) {
	if before == 0 {
		before = math.MaxUint64
	}
	err = s.view(ctx, func(s *session) error {
		r, err := s.root()
		if err == nil {
			entries = s.log(r, before, limit)
		}
		return err
	})
	return entries, err
}

// log gives a nil Body to an entry that is damaged now, and an empty one to an entry that a salvage gave up.
func (s *session) log(r root, before uint64, limit int) []Entry {
	var entries []Entry
	bucket, err := s.bucket(logBucket)
	for seq := min(before, r.NextEntry) - 1; seq >= r.FirstEntry && len(entries) < limit; seq-- {
		entry := Entry{Seq: seq}
		if err == nil {
			if body, ok := s.getSealed(bucket, numberKey(seq), 0); ok {
				entry.Body = append([]byte{}, body...)
			}
		}
		entries = append(entries, entry)
	}
	return entries
}

func numberKey(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

// keyNumber gives zero for a key that numberKey did not make.
func keyNumber(key []byte) uint64 {
	if len(key) != 8 {
		return 0
	}
	return binary.BigEndian.Uint64(key)
}
