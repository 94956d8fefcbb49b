package db

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/fxamacker/cbor/v2"
	"github.com/zeebo/xxh3"
	bolt "go.etcd.io/bbolt"
)

// current is the layout of [Format]. The root lists shelves, a shelf lists records, and a record lists its objects,
// so a commit rewrites only the path to what it changes. Each copy has a tree of its own, so no page holds both.
type current struct{ *session }

const shelfCount = 64

// shelf gives the generation of each record whose name hashes to it.
type shelf map[string]uint64

func shelfOf(name string) int { return int(xxh3.HashString(name) % shelfCount) }

func shelfName(i int) string { return fmt.Sprint("shelf ", i) }

func recordName(name string) string { return "record " + name }

func copyBucket(n int) string { return fmt.Sprint("copy ", n) }

func (c current) buckets() []string { return append(c.objectBuckets(), copyBucket(0), copyBucket(1)) }

// objectBuckets keeps twins apart, as they have consecutive ids.
func (current) objectBuckets() []string { return []string{"objects", "odd objects"} }

func (c current) readRoot() (r root, err error) {
	err = c.get(rootName, 0, &r)
	return r, err
}

func (c current) shelf(i int) (held shelf, err error) {
	if held = (shelf{}); c.root.Shelves[i] != 0 {
		err = c.get(shelfName(i), c.root.Shelves[i], &held)
	}
	return held, err
}

func (c current) names() (names []string, err error) {
	for i := range shelfCount {
		held, err := c.shelf(i)
		if err != nil {
			return nil, err
		}
		names = slices.AppendSeq(names, maps.Keys(held))
	}
	return names, nil
}

func (c current) record(name string) (r record, err error) {
	held, err := c.shelf(shelfOf(name))
	if generation, ok := held[name]; ok {
		err = c.get(recordName(name), generation, &r)
	}
	return r, err
}

func (c current) put(records map[string]*record) (err error) {
	generation, changed := c.root.Generation, map[int]shelf{}
	// bbolt takes quadratic time over keys that are out of order.
	for _, name := range slices.Sorted(maps.Keys(records)) {
		i := shelfOf(name)
		if changed[i] == nil {
			if changed[i], err = c.shelf(i); err != nil {
				return err
			}
		}
		if records[name] != nil {
			changed[i][name], err = generation, c.set(recordName(name), generation, records[name])
		} else if _, exists := changed[i][name]; exists {
			delete(changed[i], name)
			err = c.remove(recordName(name))
		}
		if err != nil {
			return err
		}
	}
	for i, held := range changed {
		c.root.Shelves[i], err = generation, cmp.Or(err, c.set(shelfName(i), generation, held))
	}
	return cmp.Or(err, c.set(rootName, 0, c.root))
}

// home gives each value a bucket of its own, since bbolt rewrites all the values that share a page.
func (c current) home(name string, create bool) home {
	return func(n int) (*bolt.Bucket, error) {
		parent, err := c.bucket(copyBucket(n))
		if err == nil && create {
			_, err = parent.CreateBucketIfNotExists([]byte(name))
		}
		if err != nil {
			return nil, err
		}
		return c.child(parent, []byte(name))
	}
}

func (c current) get(name string, generation uint64, value any) error {
	body, err := c.getCopied(c.home(name, false), name, generation)
	if err == nil && cbor.Unmarshal(body, value) != nil {
		return lostf("%s cannot be decoded", name)
	}
	return err
}

func (c current) set(name string, generation uint64, value any) error {
	body, err := cbor.Marshal(value)
	if err != nil {
		return err
	}
	return putCopied(c.home(name, true), name, generation, body)
}

func (c current) remove(name string) (err error) {
	for n := 0; n < copies && err == nil; n++ {
		err = c.deleteChild(copyBucket(n), []byte(name))
	}
	return err
}
