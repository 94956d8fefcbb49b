package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"rolltop/db"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/runlog"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// overwrite runs the build of a partition, and records its failure. Where the engine writes in place, it first
// commits the partition as failed, so that nothing reads half-written pairs however the job ends.
func overwrite(ctx context.Context, p *txn.Pipeline, s *txn.State, partition engine.Partition, build func() error) error {
	if s.Engine.Traits().InPlace && !p.Tx.Dry {
		LosePairs(p, wording.BeingRebuilt, partition)
		if err := p.Tx.Commit(ctx); err != nil {
			return err
		}
	}
	err := build()
	if altered := engine.Altered(err); altered != nil {
		LosePairs(p, wording.AlteredElsewhere, altered.Partitions...)
	}
	if err != nil {
		return markFailed(ctx, p, partition, err)
	}
	return nil
}

// LosePairs records that some partitions' pairs cannot be read. Without a failure they count as pruned.
func LosePairs(p *txn.Pipeline, failure string, partitions ...engine.Partition) {
	for _, partition := range partitions {
		record := cmp.Or(p.Catalog().Days[partition.Day], &catalog.Day{})
		if partition.Rolling && record.Rolling != nil || !partition.Rolling && record.Daily != nil {
			p.Apply(catalog.Drop{Slot: catalog.PairsOf(partition), Failure: failure})
		}
	}
}

// markFailed keeps the steps before a failed one where it can, and records the failure on the partition.
// A cancellation, damage and a full disk are no fault of the partition's.
func markFailed(ctx context.Context, p *txn.Pipeline, partition engine.Partition, failure error) error {
	tx := p.Tx
	ofTheStore := errors.Is(failure, db.ErrDamaged) || errors.Is(failure, db.ErrBusy) || errors.Is(failure, db.ErrReplaced) || model.IsDiskFull(failure)
	if tx.Dry || ctx.Err() != nil || ofTheStore {
		return failure
	}
	if tx.Commit(ctx) != nil && tx.RollBack(ctx) != nil {
		return failure
	}
	cause, _, _ := strings.Cut(failure.Error(), "\n")
	p.Apply(catalog.Fail{Partition: partition, Cause: cause})
	tx.Journal.Touch(partition.Day)
	_ = tx.Commit(ctx)
	op := runlog.Rollup
	if partition.Rolling {
		op = runlog.Merge
	}
	return fmt.Errorf("%s %s: %w", op, partition.Day, failure)
}

func finishSteps(ctx context.Context, tx *txn.Tx, steps ...runlog.Step) error {
	for _, step := range steps {
		tx.Journal.Steps = append(tx.Journal.Steps, step)
		tx.Journal.Touch(step.Day)
	}
	return tx.CommitIfDue(ctx)
}
