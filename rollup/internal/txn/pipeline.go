package txn

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"time"
	"unicode"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/engines"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// Pipeline is one pipeline within a job. The job edits its own copy of the catalog, which each commit stores.
type Pipeline struct {
	Tx   *Tx
	Name string
	// Shell writes the commands that messages suggest.
	Shell wording.Shell
	// IsNew means that the store did not have it when the job began.
	IsNew bool

	mayCreate, removed bool
	catalog            *catalog.Catalog
	zone               *time.Location
	// storedSeq is the catalog's Seq as of the last commit, and stateSeq that of the cached state.
	storedSeq, stateSeq uint64
	state               *State
}

// CheckName refuses a name that a new pipeline cannot have.
func CheckName(name string) error {
	const longest = 64
	if len(name) > longest || strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	}) {
		return model.Invalidf("%q cannot name a pipeline: use up to %d letters, digits, dots, dashes and underscores", name, longest)
	}
	return nil
}

// load starts again from the last commit.
func (p *Pipeline) load(ctx context.Context) error {
	c, err := p.Tx.Store.Catalog(ctx, p.Name)
	p.IsNew = p.mayCreate && (errors.Is(err, model.ErrNoPipeline) || p.Tx.Dry && errors.Is(err, fs.ErrNotExist))
	if p.IsNew {
		c, err = catalog.New(), CheckName(p.Name)
	}
	if err != nil {
		return err
	}
	p.catalog, p.storedSeq, p.state, p.removed = c, c.Seq, nil, false
	p.zone, err = zoneOf(c, p.Name)
	return err
}

// Catalog returns the catalog for reading.
func (p *Pipeline) Catalog() *catalog.Catalog { return p.catalog }

// Apply edits the catalog.
func (p *Pipeline) Apply(edits ...catalog.Edit) { p.catalog.Apply(edits...) }

// State returns the pipeline with every edit so far. It costs a pass over the calendar after an edit,
// so a loop that edits each day should ask once, before it starts.
func (p *Pipeline) State() *State {
	if p.state == nil || p.stateSeq != p.catalog.Seq {
		p.state, p.stateSeq = newState(p.catalog.View(p.Tx.Store.Now().In(p.zone)), p.EngineSetup()), p.catalog.Seq
	}
	return p.state
}

// View returns the view of [Pipeline.State].
func (p *Pipeline) View() *catalog.View { return p.State().View }

// EngineSetup returns what an engine needs in order to work within the job.
func (p *Pipeline) EngineSetup() engines.Setup {
	return engines.Setup{Source: p.Tx.Writer, Shell: p.Shell, Dry: p.Tx.Dry, Shared: func() (*catalog.Shared, error) { return p.Tx.Shared, nil }}
}

// Revision differs from an earlier one if the pipeline's stored catalog has changed since. It is never zero.
func (p *Pipeline) Revision() uint64 { return p.storedSeq + 1 }

// IsEdited reports whether the catalog has edits that are not stored.
func (p *Pipeline) IsEdited() bool { return p.catalog.Seq != p.storedSeq }

// Remove has the next commit delete the pipeline.
func (p *Pipeline) Remove() { p.removed, p.catalog, p.state = true, catalog.New(), nil }
