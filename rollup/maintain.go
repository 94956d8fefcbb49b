package rollup

import (
	"context"

	"rolltop/rollup/internal/job"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/repair"
)

// Fault is one damaged thing in a store.
type Fault struct {
	// Pipeline is empty for a fault of the file as a whole.
	Pipeline string `json:"pipeline"`
	What     string `json:"what"`
	Fix      string `json:"fix"`
	// Delivery is the one to send again, if any.
	Delivery DeliveryID `json:"delivery,omitzero"`
}

// Checkup is the outcome of reading a whole store.
type Checkup struct {
	Whole  bool    `json:"whole"`
	Bytes  int64   `json:"bytes_checked"`
	Faults []Fault `json:"faults"`
}

// Check reads every checksum in the store and changes nothing in it. If it finds damage, the next job mends what it can.
func (s *Store) Check(ctx context.Context) (Checkup, error) {
	found, err := repair.Check(ctx, s.txn)
	if err != nil {
		return Checkup{}, s.public(err)
	}
	faults := lists.Map(found.Faults, func(f repair.Fault) Fault { return Fault{f.Pipeline, f.What, f.Fix, DeliveryID(f.Delivery)} })
	return Checkup{Whole: len(faults) == 0, Bytes: found.Bytes, Faults: faults}, nil
}

// Sizes are a store's bytes and those of the copy that was made of it.
type Sizes struct {
	Before int64 `json:"bytes_before"`
	After  int64 `json:"bytes_after"`
}

// Compact gives the store's free space back to the disk, by replacing the file with a copy. It is a job like any other,
// readers go on meanwhile, and it needs room for that copy.
func (s *Store) Compact(ctx context.Context) (Sizes, error) {
	sizes, err := job.Compact(ctx, s.txn)
	return Sizes(sizes), s.public(err)
}

// Backup writes a whole, checked store to path, as of one moment. It needs only read access and holds up no job.
// Unless overwrite is set, a file that is already there gives [io/fs.ErrExist].
func (s *Store) Backup(ctx context.Context, path string, overwrite bool) (Sizes, error) {
	sizes, err := job.Backup(ctx, s.txn, path, overwrite)
	return Sizes(sizes), s.public(err)
}
