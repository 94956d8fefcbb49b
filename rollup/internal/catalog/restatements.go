package catalog

import (
	"slices"

	"rolltop/db"
	"rolltop/rollup/model"
)

// Restatement is what one merge of some days did to figures that were already published.
type Restatement struct {
	_   struct{} `cbor:",toarray"`
	Run model.RunID
	At  Time
	// Summary says which days and windows changed, and why. Moves holds their skus' earlier and later UVs.
	Summary, Moves db.Object
}

// AddRestatement appends to [Catalog.Restatements].
type AddRestatement struct{ Restatement Restatement }

func (e AddRestatement) applyTo(c *Catalog) { c.Restatements = append(c.Restatements, e.Restatement) }

// DropRestatements forgets what a run, and all before it, changed.
type DropRestatements struct{ UpTo model.RunID }

func (e DropRestatements) applyTo(c *Catalog) {
	c.Restatements = slices.DeleteFunc(c.Restatements, func(r Restatement) bool { return r.Run <= e.UpTo })
	c.RecordedAfter = max(c.RecordedAfter, e.UpTo)
}
