package pages

import (
	"io"
	"slices"

	"github.com/zeebo/xxh3"
)

// bbolt's list of free pages has no checksum, and it writes over whatever that list names. So a checksum is added after
// each commit, in the room that bbolt always leaves after the list. A list without the right one is not known to be
// damaged, as the writer may have been killed, but it must be checked against the trees.

const (
	freelistOffset = pageHeaderSize + 32
	longFreelist   = 0xFFFF
)

// Freelist is the free pages as of one commit.
type Freelist struct {
	page page
	ids  []uint64
	// sum is the checksum that belongs at the offset end.
	sum uint64
	end int64
	// Sealed means that it is as a commit wrote it.
	Sealed bool
}

// Freelist reads the list.
func (f File) Freelist() (list Freelist, err error) {
	header := make([]byte, 8)
	if _, err := f.Bytes.ReadAt(header, int64(f.Transaction%2)*f.PageSize+freelistOffset); err != nil {
		return list, err
	}
	if list.page, err = f.read(native.Uint64(header)); err != nil {
		return list, err
	}
	p := list.page
	skip, count := uint64(pageHeaderSize), uint64(p.count)
	if count == longFreelist {
		skip, count = skip+8, native.Uint64(p.head[pageHeaderSize:])
	}
	if p.kind != freelistPage || count >= ((p.overflow+1)*uint64(f.PageSize)-skip)/8 {
		return list, Damagef("the list of free pages has a broken header")
	}
	size := skip + 8*count
	stored := make([]byte, size+8)
	if _, err := f.Bytes.ReadAt(stored, int64(p.id)*f.PageSize); err != nil {
		return list, err
	}
	for id := range slices.Chunk(stored[skip:size], 8) {
		list.ids = append(list.ids, native.Uint64(id))
	}
	list.sum, list.end = xxh3.HashSeed(stored[:size], uint64(f.Transaction)), int64(p.id)*f.PageSize+int64(size)
	list.Sealed = list.sum == native.Uint64(stored[size:])
	return list, nil
}

// Seal vouches for the list that a commit has just made from a sound one. It refuses if the commit freed anything but
// whole nodes, as bbolt does when a node's length has a flipped bit.
func (f File) Seal(to io.WriterAt, before Freelist) error {
	list, err := f.Freelist()
	var next uint64
	for i := 0; i < len(list.ids) && err == nil; i++ {
		id := list.ids[i]
		if _, wasFree := slices.BinarySearch(before.ids, id); !wasFree && id >= next {
			freed := before.page
			if id != freed.id {
				freed, err = f.node(id)
			}
			next = id + freed.overflow + 1
		}
	}
	if err == nil {
		_, err = to.WriteAt(native.AppendUint64(nil, list.sum), list.end)
	}
	return err
}

// CheckRest makes sure that the free pages are exactly those that no tree has claimed.
func (f File) CheckRest(used Set) error {
	list, err := f.Freelist()
	if err != nil {
		return err
	}
	total := uint64(f.Size / f.PageSize)
	for _, id := range list.ids {
		if id >= total || used.claim(page{id: id}) != nil {
			return Damagef("page %d is wrongly listed as free", id)
		}
	}
	if err := used.claim(list.page); err != nil || uint64(len(used)) == total {
		return err
	}
	return Damagef("%d are neither free nor in use", total-uint64(len(used)))
}
