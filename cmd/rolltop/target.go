package main

import (
	"cmp"
	"os"
	"time"

	"rolltop/rollup"
)

const defaultStore = "rolltop.db"

// target is the store and the pipelines that the flags choose.
type target struct {
	path, pipelineName string
	wait               time.Duration
	// all means every pipeline.
	all bool
}

func (t *target) storePath() string { return cmp.Or(t.path, os.Getenv("ROLLTOP_DB"), defaultStore) }

func (t *target) store() *rollup.Store {
	return rollup.Open(t.storePath(), rollup.Options{Wait: t.wait, NameInCommands: t.path != ""})
}

func (t *target) pipeline() *rollup.Pipeline { return t.store().Pipeline(t.pipelineName) }
