package job

import (
	"context"
	"fmt"

	"rolltop/rollup/internal/build"
	"rolltop/rollup/internal/erasure"
	"rolltop/rollup/internal/repair"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/internal/wording"
)

// Forget erases some users, rebuilds the counts, and then compacts the file, which is what takes their bytes out of it.
// A rerun after a kill goes through every stage again, so it succeeds only once that is done.
func Forget(ctx context.Context, tx *txn.Tx, users []string) error {
	if err := repair.DespiteDamage(ctx, tx, func() error { return erasure.Erase(ctx, tx, users) }); err != nil {
		return err
	}
	tx.Journal.Summary = wording.Forgot(len(users))
	defer tx.Journal.Note(wording.CopiesRemain)
	if tx.Dry {
		return nil
	}
	pipelines, buildErr := tx.EveryPipeline(ctx)
	for _, p := range pipelines {
		if buildErr == nil && p.Catalog().Settings.Warehouse == nil {
			buildErr = repair.DespiteDamage(ctx, tx, func() error { return build.All(ctx, p) })
		}
	}
	// A pipeline that cannot be rebuilt is no reason to leave the ids in the file.
	if buildErr != nil {
		_ = tx.RollBack(ctx)
	} else if err := tx.Commit(ctx); err != nil {
		return err
	}
	if err := repair.DespiteDamage(ctx, tx, func() error { return tx.Writer.Compact(ctx) }); err != nil {
		return err
	}
	if err := tx.Writer.RemoveScratches(); err != nil {
		return err
	}
	if buildErr != nil {
		return fmt.Errorf("they are erased, but the counts could not be rebuilt: %w", buildErr)
	}
	return nil
}
