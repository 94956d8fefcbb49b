package db

import (
	"bytes"
	"sort"
)

// A small bucket lies inline: its one page is a value in its parent's leaf. bbolt copies that to the heap and trusts it,
// so a flipped bit would send it into other memory, which the garbage collector may take for a fatal error.

const (
	bucketHeaderSize = 16
	deepestTree      = 32
	// longestLeaf is in pages. bbolt splits a leaf of more than four entries, and inlines up to a quarter of a page.
	longestLeaf = 4
)

// checkInline makes sure that an inline bucket stays within its value. One that is not yet in the file passes.
func (f pageFile) checkInline(parentRoot uint64, key []byte) error {
	if parentRoot == 0 { // its parent has no page yet either
		return nil
	}
	value, err := f.find(parentRoot, key)
	if err != nil || value == nil {
		return err
	}
	if len(value) >= bucketHeaderSize+pageHeaderSize {
		head := value[bucketHeaderSize:]
		p := page{kind: native.Uint16(head[8:]), count: int(native.Uint16(head[10:])), head: head}
		whole := p.kind == leafPage && p.holdsItsElements()
		for i := 0; whole && i < p.count; i++ {
			whole = p.value(i) != nil
		}
		if whole {
			return nil
		}
	}
	return damagef("the page of bucket %x is broken", key)
}

// find searches a tree as bbolt does. It returns nil if there is no such key.
func (f pageFile) find(id uint64, key []byte) ([]byte, error) {
	for range deepestTree {
		p, err := f.read(id)
		if err != nil {
			return nil, err
		}
		if !p.holdsItsElements() || p.count == 0 && p.kind != leafPage {
			break
		}
		if p.overflow > 0 {
			p.head = make([]byte, int64(min(p.overflow+1, longestLeaf))*f.pageSize)
			if _, err := f.file.ReadAt(p.head, int64(id)*f.pageSize); err != nil {
				return nil, err
			}
		}
		i := sort.Search(p.count, func(i int) bool { return bytes.Compare(p.key(i), key) >= 0 })
		found := i < p.count && bytes.Equal(p.key(i), key)
		switch {
		case p.kind == branchPage && found:
			id = p.child(i)
		case p.kind == branchPage:
			id = p.child(max(i-1, 0))
		case !found:
			return nil, nil
		case p.value(i) == nil:
			return nil, damagef("page %d has a broken element", id)
		default:
			return p.value(i), nil
		}
	}
	return nil, damagef("page %d is not a page of a tree", id)
}
