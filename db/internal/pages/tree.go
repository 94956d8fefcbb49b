package pages

import (
	"bytes"
	"sort"
)

const deepestTree = 32

// Tree searches a bucket as bbolt does, but reads the file in place of its map. To touch a mapped page costs five times
// as much, and brings in its neighbours, so that memory would grow with all that is looked for.
type Tree struct {
	file File
	root uint64
	// path holds the pages of the last search, which the next one mostly shares.
	path []page
}

// Tree takes the root of a bucket that is not inline.
func (f File) Tree(root uint64) *Tree { return &Tree{file: f, root: root} }

// Find returns where a key's value lies in the file. The size is zero if there is no such key.
func (t *Tree) Find(key []byte) (offset, size int64, err error) {
	id := t.root
	for depth := range deepestTree {
		if depth == len(t.path) || t.path[depth].id != id {
			p, err := t.file.read(id)
			if err != nil {
				return 0, 0, err
			}
			t.path = append(t.path[:depth], p)
		}
		p := t.path[depth]
		if !p.isNode() {
			break
		}
		// The key is at the last element that is not above it, or else nowhere.
		var found bool
		i := max(0, sort.Search(p.count, func(i int) bool {
			var held []byte
			if err == nil {
				held, err = t.keyOf(p, i, len(key))
			}
			found = found || bytes.Equal(held, key)
			return bytes.Compare(held, key) > 0
		})-1)
		switch {
		case err != nil || p.kind == leafPage && !found:
			return 0, 0, err
		case p.kind == leafPage:
			start, keySize, size := p.element(i)
			return int64(id)*t.file.PageSize + start + keySize, size, t.checkElement(p, i)
		}
		id = p.child(i)
	}
	return 0, 0, Damagef("page %d is not a page of a tree", id)
}

// keyOf returns enough of a key to compare it with one of some length.
func (t *Tree) keyOf(p page, i, length int) ([]byte, error) {
	if key := p.key(i); key != nil {
		return key, nil
	}
	if err := t.checkElement(p, i); err != nil {
		return nil, err
	}
	start, size, _ := p.element(i)
	key := make([]byte, min(size, int64(length)+1))
	_, err := t.file.Bytes.ReadAt(key, int64(p.id)*t.file.PageSize+start)
	return key, err
}

func (t *Tree) checkElement(p page, i int) error {
	if start, keySize, valueSize := p.element(i); start+keySize+valueSize > int64(p.overflow+1)*t.file.PageSize {
		return Damagef("page %d has a broken element", p.id)
	}
	return nil
}

// Value returns a copy of a key's value, or nil if there is no such key.
func (t *Tree) Value(key []byte) ([]byte, error) {
	offset, size, err := t.Find(key)
	if err != nil || size == 0 {
		return nil, err
	}
	value := make([]byte, size)
	_, err = t.file.Bytes.ReadAt(value, offset)
	return value, err
}
