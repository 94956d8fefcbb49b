package db

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/fxamacker/cbor/v2"
	bolt "go.etcd.io/bbolt"
)

func layoutOf(s *session, format int) layout {
	if format <= 2 {
		return &format2{session: s, listed: map[string]format2Listing{}}
	}
	return current{s}
}

// format2 is the layout of formats 1 and 2, which are released and never change. It is written only by a backup, which
// must leave both files readable by the release that made them.
type format2 struct {
	*session
	listed map[string]format2Listing
}

type format2Root struct {
	Generation uint64                    `cbor:"1,keyasint"`
	NextObject uint64                    `cbor:"2,keyasint"`
	FirstEntry uint64                    `cbor:"3,keyasint"`
	NextEntry  uint64                    `cbor:"4,keyasint"`
	Records    map[string]format2Listing `cbor:"5,keyasint"`
}

type format2Listing struct {
	Generation uint64 `cbor:"1,keyasint"`
	Objects    []byte `cbor:"2,keyasint"`
}

const format2Records, format2Objects = "records", "objects"

func (*format2) buckets() []string       { return []string{format2Records, format2Objects} }
func (*format2) objectBuckets() []string { return []string{format2Objects} }

func (f *format2) home(bucket string) home {
	return func(int) (*bolt.Bucket, error) { return f.bucket(bucket) }
}

func (f *format2) readRoot() (root, error) {
	var r format2Root
	body, err := f.getCopied(f.home(metaBucket), rootName, 0)
	if err == nil && cbor.Unmarshal(body, &r) != nil {
		err = lostf("the root cannot be decoded")
	}
	maps.Copy(f.listed, r.Records)
	return root{r.Generation, r.NextObject, r.FirstEntry, r.NextEntry, [shelfCount]uint64{}}, err
}

func (f *format2) names() ([]string, error) { return slices.Collect(maps.Keys(f.listed)), nil }

func (f *format2) record(name string) (record, error) {
	listing, ok := f.listed[name]
	if !ok {
		return record{}, nil
	}
	body, err := f.getCopied(f.home(format2Records), name, listing.Generation)
	return record{Objects: listing.Objects, Body: bytes.Clone(body)}, err
}

func (f *format2) put(records map[string]*record) error {
	r := f.root
	for name, stored := range records {
		f.listed[name] = format2Listing{r.Generation, stored.Objects}
		if err := putCopied(f.home(format2Records), name, r.Generation, stored.Body); err != nil {
			return err
		}
	}
	body, err := cbor.Marshal(format2Root{r.Generation, r.NextObject, r.FirstEntry, r.NextEntry, f.listed})
	return cmp.Or(err, putCopied(f.home(metaBucket), rootName, 0, body))
}

// migrate gives a store the current layout. It must come before the transaction's other changes, since bbolt loses
// the changes to a bucket that is then moved. No block is copied.
func (s *session) migrate() error {
	records, err := s.allRecords()
	if err != nil {
		return err
	}
	if err := cmp.Or(s.setFormat(Format), s.tx.DeleteBucket([]byte(format2Records))); err != nil {
		return err
	}
	for n := range copies {
		err = cmp.Or(err, s.tx.Bucket([]byte(metaBucket)).Delete(copyKey(rootName, n)))
	}
	ids, listErr := s.objectsFrom(format2Objects, 0)
	for _, id := range ids {
		if to := s.bucketOf(id); to != format2Objects && err == nil {
			err = s.tx.Bucket([]byte(format2Objects)).MoveBucket(numberKey(id), s.tx.Bucket([]byte(to)))
		}
	}
	s.root.Generation++
	return cmp.Or(err, listErr, s.layout.put(records))
}
