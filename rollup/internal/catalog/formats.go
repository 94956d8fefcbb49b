package catalog

import (
	"rolltop/db"
	"rolltop/rollup/internal/codec/fingerprint"
)

// formats lists each version of the store, with what turns a catalog of the version before into one of that version.
// A reader does this in memory only. The first commit of a job stores the result for every pipeline.
var formats = [db.Format + 1]struct {
	upgrade func(c *Catalog, lastRun RunID)
}{
	1: {},
	2: {upgradeTo2},
	3: {func(*Catalog, RunID) {}}, // only the buckets changed, which package db migrates
}

func (c *Catalog) upgrade(lastRun RunID) {
	for ; c.Format < db.Format; c.Format++ {
		formats[c.Format+1].upgrade(c, lastRun)
	}
}

type format1File struct {
	_           struct{} `cbor:",toarray"`
	SizeAndTime fingerprint.Sum
	Partition   string
	Versions    []DeliveryID
}

// upgradeTo2 rewrites the records of files, which could take no new field, makes each nd's one window a list, and moves
// the first day out of the warehouse's settings. The record of changes begins now.
// Every other new field has a zero value that means what format 1 meant.
func upgradeTo2(c *Catalog, lastRun RunID) {
	c.RecordedAfter = lastRun
	for path, old := range c.Format1Files {
		file := &File{SizeAndTime: old.SizeAndTime, Versions: old.Versions}
		// In a partition folder, only a part that had gone could be replaced.
		latest := c.Delivery(file.Latest())
		file.Gone = old.Partition != "" && latest != nil && latest.Superseded()
		c.Files[path] = file
	}
	c.Format1Files = nil
	for day, record := range c.Days {
		if r := record.Rolling; r != nil {
			r.Counts, r.BaseDay = []Count{{Window: r.Window, Source: r.Format1Source, Follows: r.Format1Follows, Figures: r.Format1Figures}}, day
			r.Format1Source, r.Format1Follows, r.Format1Figures = 0, 0, db.Object{}
		}
	}
	if w := c.Settings.Warehouse; w != nil {
		c.Settings.FirstDay, w.Format1FirstDay = w.Format1FirstDay, 0
	}
	if c.Settings.Source != "" {
		c.Roots = []Root{{Path: c.Settings.Source}}
	}
}
