package operate

import (
	"maps"
	"slices"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/source"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// Skip has the pipeline never read some paths or globs, and closes their refusals. With undo, it reads them again.
func Skip(p *txn.Pipeline, texts []string, undo bool) error {
	c, journal := p.Catalog(), p.Tx.Journal
	var patterns source.Patterns
	for _, text := range texts {
		pattern, err := source.NewPattern(text)
		if err != nil {
			return model.Invalidf("%w", err)
		}
		if undo && !slices.Contains(c.Skips, pattern) {
			return model.Errorf(model.ErrNotFound, "%s is not skipped; `%s` lists what is", pattern, p.Shell.Command("skip"))
		}
		patterns = append(patterns, pattern)
	}
	defer journal.SummariseByNotes()
	others := lists.Filter(c.Skips, func(pattern string) bool { return !slices.Contains(patterns, pattern) })
	if undo {
		p.Apply(catalog.SetSkips{Patterns: others})
		journal.Note(wording.NoLongerSkipping(patterns))
		return nil
	}
	p.Apply(catalog.SetSkips{Patterns: append(others, patterns...)})
	closed := lists.Filter(slices.Collect(maps.Keys(c.Refusals)), patterns.Match)
	for _, path := range closed {
		journal.Touch(c.Refusals[path].Days...)
		p.Apply(catalog.SetRefusal{Path: path})
	}
	journal.Note(wording.Skipping(patterns, len(closed)))
	for id, d := range c.EachDelivery() {
		if patterns.Match(d.Path) && slices.ContainsFunc(d.Pieces, d.Counts) {
			journal.Note(wording.SkippedStillCounts(p.Shell, id, d.Path))
			break
		}
	}
	return nil
}

// Drop removes the pipeline from the store. Its entries stay in the run log.
func Drop(p *txn.Pipeline) error {
	var bytes int64
	for _, object := range p.Catalog().Objects() {
		bytes += object.Bytes
	}
	p.Tx.Journal.Note(wording.PipelineDropped(p.Name, p.View(), bytes))
	p.Tx.Journal.SummariseByNotes()
	p.Remove()
	return nil
}
