package embedded

import (
	"rolltop/rollup/internal/packed"
	"rolltop/rollup/internal/pairs"
)

// idSet is a bit for each id, in pages that exist only where ids do.
type idSet struct{ pages []*idPage }

const pageBits = 21

type idPage [1 << pageBits / 64]uint64

func wordOf(id uint32) uint32 { return id & (1<<pageBits - 1) / 64 }

func (s *idSet) page(id uint32) *idPage {
	n := int(id >> pageBits)
	if n >= len(s.pages) || s.pages[n] == nil {
		s.pages = append(s.pages, make([]*idPage, max(0, n+1-len(s.pages)))...)
		s.pages[n] = (*idPage)(packed.Zeros[uint64](len(idPage{})))
	}
	return s.pages[n]
}

// add returns how many of the ids were already there.
func (s *idSet) add(ids ...uint32) (repeats int) {
	pages := s.pages
	for _, id := range ids {
		n := int(id >> pageBits)
		if n >= len(pages) || pages[n] == nil {
			s.page(id)
			pages = s.pages
		}
		word := &pages[n][wordOf(id)]
		repeats += int(*word >> (id & 63) & 1)
		*word |= 1 << (id & 63)
	}
	return repeats
}

func (s *idSet) has(id uint32) bool { return s.page(id)[wordOf(id)]>>(id&63)&1 == 1 }

// distinct counts the users of some runs. The set must be empty, and is left so.
func (s *idSet) distinct(runs []pairs.Run) (count int) {
	if len(runs) == 1 {
		return len(runs[0].Users)
	}
	for i := range runs {
		count += len(runs[i].Users) - s.add(runs[i].Users...)
	}
	pages := s.pages
	if count > len(pages)*len(idPage{})/16 { // so many that wiping the pages is quicker than finding each again
		for _, page := range pages {
			if page != nil {
				clear(page[:])
			}
		}
		return count
	}
	for i := range runs {
		for _, id := range runs[i].Users {
			pages[id>>pageBits][wordOf(id)] = 0
		}
	}
	return count
}
