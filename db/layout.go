package db

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"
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

func (c current) buckets() []string { return append(c.objectBuckets(), "copy 0", "copy 1") }

// objectBuckets keeps twins apart, as they have consecutive ids.
func (current) objectBuckets() []string { return []string{"objects", "odd objects"} }

// placesOf gives each value a bucket of its own, since bbolt rewrites all the values that share a page.
func placesOf(name string) [copies]place {
	return [copies]place{{"copy 0", []byte(name)}, {"copy 1", []byte(name)}}
}

func (c current) readRoot() (r root, err error) {
	err = c.getCBOR(placesOf(rootName), rootName, 0, &r)
	return r, err
}

func (c current) shelf(i int) (held shelf, err error) {
	if held = (shelf{}); c.root.Shelves[i] != 0 {
		err = c.getCBOR(placesOf(shelfName(i)), shelfName(i), c.root.Shelves[i], &held)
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

func (c current) record(name string) (record, error) {
	held, err := c.shelf(shelfOf(name))
	if held[name] == 0 {
		return record{}, err
	}
	value, err := c.getCopied(placesOf(recordName(name)), recordName(name), held[name])
	if err != nil {
		return record{}, err
	}
	end := 4 + binary.LittleEndian.Uint32(value)
	return record{value[4:end], value[end:]}, nil
}

func (c current) store(records map[string]*record) (err error) {
	generation, changed := c.root.Generation, map[int]shelf{}
	// bbolt takes quadratic time over keys that are out of order.
	for _, name := range slices.Sorted(maps.Keys(records)) {
		i, r, places := shelfOf(name), records[name], placesOf(recordName(name))
		if changed[i] == nil {
			if changed[i], err = c.shelf(i); err != nil {
				return err
			}
		}
		if r == nil {
			delete(changed[i], name)
			err = cmp.Or(c.remove(places[0]), c.remove(places[1]))
		} else {
			value := slices.Concat(binary.LittleEndian.AppendUint32(nil, uint32(len(r.Objects))), r.Objects, r.Body)
			changed[i][name], err = generation, c.putCopied(places, recordName(name), generation, value)
		}
		if err != nil {
			return err
		}
	}
	for i, held := range changed {
		c.root.Shelves[i] = generation
		err = cmp.Or(err, c.putCBOR(placesOf(shelfName(i)), shelfName(i), generation, held))
	}
	return cmp.Or(err, c.putCBOR(placesOf(rootName), rootName, 0, c.root))
}
