package db

import (
	"cmp"
	"maps"
	"slices"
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

// together puts both copies in one bucket.
func together(bucket string) [copies]place { return [copies]place{{bucket: bucket}, {bucket: bucket}} }

func (f *format2) readRoot() (root, error) {
	var r format2Root
	err := f.getCBOR(together(metaBucket), rootName, 0, &r)
	maps.Copy(f.listed, r.Records)
	return root{r.Generation, r.NextObject, r.FirstEntry, r.NextEntry, [shelfCount]uint64{}}, err
}

func (f *format2) names() ([]string, error) { return slices.Collect(maps.Keys(f.listed)), nil }

func (f *format2) record(name string) (r record, err error) {
	if listing, ok := f.listed[name]; ok {
		r.Objects = listing.Objects
		r.Body, err = f.getCopied(together(format2Records), name, listing.Generation)
	}
	return r, err
}

func (f *format2) store(records map[string]*record) (err error) {
	r := f.root
	for name, stored := range records {
		f.listed[name] = format2Listing{r.Generation, stored.Objects}
		err = cmp.Or(err, f.putCopied(together(format2Records), name, r.Generation, stored.Body))
	}
	next := format2Root{r.Generation, r.NextObject, r.FirstEntry, r.NextEntry, f.listed}
	return cmp.Or(err, f.putCBOR(together(metaBucket), rootName, 0, next))
}

// migrate gives a store the current layout, and returns the records that must now be stored in it. No block is copied.
// It must come before the transaction puts any block, since bbolt loses the changes to a bucket that is then moved.
func (s *session) migrate() (map[string]*record, error) {
	records, err := s.allRecords()
	if err == nil {
		err = s.setFormat(Format)
	}
	if err != nil {
		return nil, err
	}
	ids, err := s.objectsFrom(format2Objects, 0)
	for _, id := range ids {
		if to := s.placeOf(id).bucket; to != format2Objects && err == nil {
			err = s.edited[format2Objects].MoveBucket(numberKey(id), s.edited[to])
		}
	}
	for n := range copies {
		err = cmp.Or(err, s.edited[metaBucket].Delete(copyKey(rootName, n)))
	}
	return records, cmp.Or(err, s.tx.DeleteBucket([]byte(format2Records)))
}
