package catalog

import (
	"slices"

	"rolltop/rollup/civil"
)

// Admission decides what each file of one ingest is to the deliveries before it.
type Admission struct {
	catalog *Catalog
	exists  func(path string) bool

	byIdentity  map[Identity]DeliveryID
	byPartition map[string][]string
	badAtSize   map[int64]int
}

// NewAdmission indexes the catalog. exists tells whether a file is still there.
func (c *Catalog) NewAdmission(exists func(path string) bool) *Admission {
	a := &Admission{c, exists, map[Identity]DeliveryID{}, map[string][]string{}, map[int64]int{}}
	for i, delivery := range c.Deliveries {
		a.index(DeliveryID(i+1), delivery)
	}
	for path, file := range c.Files {
		if file.Partition != "" {
			a.byPartition[file.Partition] = append(a.byPartition[file.Partition], path)
		}
	}
	return a
}

func (a *Admission) index(id DeliveryID, delivery *Delivery) {
	a.byIdentity[delivery.Identity] = id
	a.badAtSize[delivery.Size] = max(a.badAtSize[delivery.Size], delivery.Reading.MaxBad)
}

// BadRowsAtSize returns the most bad rows that were let through in a file of that size.
func (a *Admission) BadRowsAtSize(size int64) int { return a.badAtSize[size] }

// Twin returns the delivery with that identity, or zero.
func (a *Admission) Twin(identity Identity) DeliveryID { return a.byIdentity[identity] }

// Latest returns the delivery that the file was when last read, or zero.
func (f *File) Latest() DeliveryID {
	if f == nil || len(f.Held) == 0 {
		return 0
	}
	return f.Held[len(f.Held)-1]
}

// Overlap is an earlier delivery that a file rewrites.
type Overlap struct {
	Delivery DeliveryID
	// Shared are its days that the file has too, and Staying its other days.
	Shared, Staying []civil.Day
}

// Place is where a file is.
type Place struct {
	// Path is as it was reached, and RealPath with its links followed. A rewrite may keep either.
	Path, RealPath string
	// Partition is the ds= folder that it is in.
	Partition string
}

// Overlaps returns the earlier deliveries, with rows that still count, that a file could be rewriting: those that its
// path held before, and those of files that have gone from its ds= folder. twin is the delivery that the file is
// itself, if it is one.
func (a *Admission) Overlaps(at Place, pieces []*Piece, twin DeliveryID) (overlaps []Overlap) {
	var earlier, present []DeliveryID
	for _, path := range []string{at.Path, at.RealPath} {
		if file := a.catalog.Files[path]; file != nil {
			earlier = append(earlier, file.Held...)
		}
	}
	for _, sibling := range a.byPartition[at.Partition] {
		switch file := a.catalog.Files[sibling]; {
		case sibling == at.Path:
		case a.exists(sibling):
			// A rerun may write the same part under another name.
			present = append(present, file.Latest())
		default:
			earlier = append(earlier, file.Held...)
		}
	}
	slices.Sort(earlier)
	arriving := Delivery{Pieces: pieces}
	for _, id := range slices.Compact(earlier) {
		delivery := a.catalog.Delivery(id)
		if delivery == nil || id == twin || slices.Contains(present, id) {
			continue
		}
		overlap := Overlap{Delivery: id}
		for _, piece := range delivery.Pieces {
			switch {
			case !delivery.Counts(piece):
			case arriving.Piece(piece.Day) != nil:
				overlap.Shared = append(overlap.Shared, piece.Day)
			default:
				overlap.Staying = append(overlap.Staying, piece.Day)
			}
		}
		if len(overlap.Shared)+len(overlap.Staying) > 0 {
			overlaps = append(overlaps, overlap)
		}
	}
	return overlaps
}

// Knows reports whether any file of a ds= folder was ever ingested.
func (a *Admission) Knows(partition string) bool { return len(a.byPartition[partition]) > 0 }

// InPartition reports whether a file of a ds= folder has ever been the delivery.
func (a *Admission) InPartition(partition string, id DeliveryID) bool {
	return slices.ContainsFunc(a.byPartition[partition], func(path string) bool { return slices.Contains(a.catalog.Files[path].Held, id) })
}

// Add makes a delivery.
func (a *Admission) Add(delivery *Delivery) DeliveryID {
	c := a.catalog
	c.Deliveries = append(c.Deliveries, delivery)
	id := DeliveryID(len(c.Deliveries))
	a.index(id, delivery)
	c.Tick()
	for _, piece := range delivery.Pieces {
		c.NoteChange(Added, id, piece, delivery.At)
	}
	return id
}

// Supersede takes an overlap's shared days out of the counts, in favour of a delivery.
func (a *Admission) Supersede(overlap Overlap, by DeliveryID, at Time) {
	c := a.catalog
	for _, day := range overlap.Shared {
		c.Delivery(overlap.Delivery).Piece(day).SupersededBy = by
		c.NoteChange(Replaced, by, c.Delivery(by).Piece(day), at)
	}
}

// Remember records what a file holds now.
func (a *Admission) Remember(at Place, stamp Print, id DeliveryID) {
	a.remember(at.Path, at.Partition, stamp, id)
	a.remember(at.RealPath, "", stamp, id)
}

func (a *Admission) remember(path, partition string, stamp Print, id DeliveryID) {
	file := a.catalog.Files[path]
	if file == nil {
		file = &File{}
		a.catalog.Files[path] = file
	}
	if file.Partition == "" && partition != "" {
		file.Partition, a.byPartition[partition] = partition, append(a.byPartition[partition], path)
	}
	if file.Stamp != stamp || file.Latest() != id {
		file.Stamp = stamp
		file.Held = append(slices.DeleteFunc(file.Held, func(held DeliveryID) bool { return held == id }), id)
		a.catalog.Tick()
	}
}
