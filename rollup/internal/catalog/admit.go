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
}

// NewAdmission indexes the catalog. exists tells whether a file is still there.
func (c *Catalog) NewAdmission(exists func(path string) bool) *Admission {
	a := &Admission{c, exists, map[Identity]DeliveryID{}, map[string][]string{}}
	for i, delivery := range c.Deliveries {
		a.byIdentity[delivery.Identity] = DeliveryID(i + 1)
	}
	for path, file := range c.Files {
		if file.Partition != "" {
			a.byPartition[file.Partition] = append(a.byPartition[file.Partition], path)
		}
	}
	return a
}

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

// Overlaps returns the deliveries that a file would rewrite: those that its path held before, and those of
// files that have gone from its ds= folder. twin is the delivery that the file is itself, if it is one.
func (a *Admission) Overlaps(path, partition string, pieces []*Piece, twin DeliveryID) (overlaps []Overlap) {
	var earlier, present []DeliveryID
	if file := a.catalog.Files[path]; file != nil {
		earlier = append(earlier, file.Held...)
	}
	for _, sibling := range a.byPartition[partition] {
		switch file := a.catalog.Files[sibling]; {
		case sibling == path:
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
		if len(overlap.Shared) > 0 {
			overlaps = append(overlaps, overlap)
		}
	}
	return overlaps
}

// InPartition reports whether a file of a ds= folder has ever been the delivery.
func (a *Admission) InPartition(partition string, id DeliveryID) bool {
	return slices.ContainsFunc(a.byPartition[partition], func(path string) bool { return slices.Contains(a.catalog.Files[path].Held, id) })
}

// Add makes a delivery.
func (a *Admission) Add(delivery *Delivery) DeliveryID {
	c := a.catalog
	c.Deliveries = append(c.Deliveries, delivery)
	id := DeliveryID(len(c.Deliveries))
	a.byIdentity[delivery.Identity] = id
	c.Tick()
	for _, piece := range delivery.Pieces {
		c.NoteChange(Added, id, piece, delivery.At)
	}
	return id
}

// Supersede takes the overlaps' shared days out of the counts, in favour of a delivery.
func (a *Admission) Supersede(overlaps []Overlap, by DeliveryID, at Time) {
	c := a.catalog
	for _, overlap := range overlaps {
		for _, day := range overlap.Shared {
			c.Delivery(overlap.Delivery).Piece(day).SupersededBy = by
			c.NoteChange(Replaced, by, c.Delivery(by).Piece(day), at)
		}
	}
}

// Remember records what a path holds now.
func (a *Admission) Remember(path, partition string, stamp Print, id DeliveryID) {
	file := a.catalog.Files[path]
	if file == nil {
		file = &File{Partition: partition}
		a.catalog.Files[path] = file
		if partition != "" {
			a.byPartition[partition] = append(a.byPartition[partition], path)
		}
	}
	if file.Stamp != stamp || file.Latest() != id {
		file.Stamp = stamp
		file.Held = append(slices.DeleteFunc(file.Held, func(held DeliveryID) bool { return held == id }), id)
		a.catalog.Tick()
	}
}
