package rollup

import (
	"context"

	"rolltop/rollup/internal/txn"
	"rolltop/rollup/internal/wording"
)

// Pipeline is one log with its settings. It is safe for concurrent use.
type Pipeline struct {
	store *Store
	name  string
}

// Pipeline names a pipeline without touching the store. An empty name is [DefaultPipeline].
func (s *Store) Pipeline(name string) *Pipeline {
	if name == "" {
		name = DefaultPipeline
	}
	return &Pipeline{s, name}
}

// Name returns the pipeline's name.
func (p *Pipeline) Name() string { return p.name }

func (p *Pipeline) shell() wording.Shell { return p.store.txn.Shell.For(p.name) }

// read runs work on one consistent state of the pipeline.
func read[T any](ctx context.Context, p *Pipeline, work func(*txn.State) (T, error)) (result T, err error) {
	err = p.store.txn.Read(ctx, p.name, func(s *txn.State) (err error) {
		result, err = work(s)
		return err
	})
	return result, p.store.public(err)
}
