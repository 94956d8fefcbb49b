package embedded

import (
	"maps"
	"slices"

	"rolltop/rollup/internal/codec"
	"rolltop/rollup/internal/logfile"
	"rolltop/rollup/model"
)

// takeLinks returns the memory that the batch's new links need.
func (l *Loader) takeLinks(w *worker) (grown int) {
	const bytesPerLink = 48
	if len(w.linkShares) == 0 {
		return 0
	}
	grown = l.users.AddAll(&w.linked)
	for i, to := range w.linkShares {
		if to.links == nil {
			to.links = map[uint64]int32{}
		}
		to.linksHash += rowHash(w.linked.Hashes[2*i], w.linked.Hashes[2*i+1])
		known := len(to.links)
		to.links[uint64(w.linked.Numbers[2*i])<<32|uint64(w.linked.Numbers[2*i+1])]++
		grown += bytesPerLink * (len(to.links) - known)
	}
	return grown
}

// siftAnonymous notes a row's link, or makes its anonymous id its user if it has no other.
func (l *Loader) siftAnonymous(w *worker, r *logfile.Row, to *share) {
	start := len(w.marked)
	w.marked = append(append(w.marked, model.AnonymousName("")...), r.Anonymous...)
	switch name := w.marked[start:]; {
	case len(r.User) == 0:
		r.User = name
	case l.IsForgotten != nil && (l.IsForgotten(r.Day, r.User) || l.IsForgotten(r.Day, name)):
		to.linksHash += rowHash(codec.HashName(name), codec.HashName(r.User))
	default:
		w.linked.Names, w.linkShares = append(w.linked.Names, name, r.User), append(w.linkShares, to)
	}
}

// sharedRows counts the signed-in rows of the anonymous ids that look like a till's.
func (b *buffer) sharedRows() (rows int64) {
	const mostUsers = 20
	var links []uint64
	for i := range b.shares {
		links = slices.AppendSeq(links, maps.Keys(b.shares[i].links))
	}
	slices.Sort(links)
	links = slices.Compact(links)
	for start, end := 0, 1; start < len(links); end++ {
		if end < len(links) && links[end]>>32 == links[start]>>32 {
			continue
		}
		for i := 0; i < len(b.shares) && end-start > mostUsers; i++ {
			for _, link := range links[start:end] {
				rows += int64(b.shares[i].links[link])
			}
		}
		start = end
	}
	return rows
}
