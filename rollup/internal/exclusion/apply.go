package exclusion

import (
	"context"
	"slices"
	"sync"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/codec"
	"rolltop/rollup/internal/embedded"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/model"
)

// Piece names one day of a delivery.
type Piece struct {
	Delivery catalog.DeliveryID
	Day      model.Day
}

// CatchUp applies the exclusions to the users that a pipeline has gained, and to some pieces whose rows were just stored.
// It also applies them to the days that were damaged when an exclusion was made, once those can be read.
func CatchUp(ctx context.Context, p *txn.Pipeline, pieces ...Piece) error {
	c := p.Catalog()
	if len(p.Tx.Shared.Exclusions)+len(c.Rulings) == 0 || c.Settings.Warehouse != nil {
		return nil
	}
	before := sync.OnceValue(func() *catalog.View { return p.View().WithEarlyDays() })
	for day, record := range c.Days {
		if record.Frozen != nil && before().Raw(day).Readable() {
			pieces = append(pieces, piecesOf(c, func(of model.Day) bool { return of == day })...)
			p.Apply(catalog.Thaw{Day: day})
		}
	}
	if len(p.Tx.Shared.Exclusions) == 0 || len(pieces) == 0 && c.ExcludedUsers.UpTo == c.Users.Issued {
		return nil
	}
	users, err := codec.ReadIDSet(ctx, p.Tx.Writer, c.ExcludedUsers.Set)
	if err != nil {
		return err
	}
	added, err := match(ctx, p.Tx.Writer, c.Users, c.ExcludedUsers.UpTo, active(p.Tx.Shared)...)
	if err != nil {
		return err
	}
	now := catalog.ExcludedUsers{Set: c.ExcludedUsers.Set, UpTo: c.Users.Issued}
	if !added.IsZero() {
		users.AddSet(added)
		if now.Set, err = users.Write(ctx, p.Tx.Writer); err != nil {
			return err
		}
	}
	p.Apply(catalog.SetExcludedUsers{Users: now})
	return tally(ctx, p, users, pieces)
}

// piecesOf lists the pieces that have their rows, whether or not they count, as a retracted one may come back.
func piecesOf(c *catalog.Catalog, wanted func(model.Day) bool) (pieces []Piece) {
	for id, delivery := range c.EachDelivery() {
		for _, piece := range delivery.Pieces {
			if len(piece.Chunks) > 0 && wanted(piece.Day) {
				pieces = append(pieces, Piece{id, piece.Day})
			}
		}
	}
	return pieces
}

// StoredShare is a share as the catalog keeps it.
func StoredShare(share embedded.Share) catalog.Share {
	return catalog.Share{Rows: share.Rows, Fingerprint: share.Fingerprint, Hours: catalog.PackHours([24]int64(share.Hours[:]))}
}

func tally(ctx context.Context, p *txn.Pipeline, users *codec.IDSet, pieces []Piece) error {
	for _, at := range pieces {
		piece := p.Catalog().Delivery(at.Delivery).Piece(at.Day)
		share, err := embedded.ShareOfRaw(ctx, p.Tx.Writer, piece.Chunks, users)
		if err != nil {
			return err
		}
		if share.Rows != piece.Excluded.Rows || share.Fingerprint != piece.Excluded.Fingerprint {
			p.Apply(catalog.SetExcludedRows{Delivery: at.Delivery, Day: at.Day, Share: StoredShare(share)})
		}
	}
	return nil
}

// effect is what making or undoing an exclusion did to one pipeline.
type effect struct {
	rows            int64
	days, unapplied []model.Day
}

// apply brings an embedded pipeline in line with an exclusion that was just made or undone.
func apply(ctx context.Context, p *txn.Pipeline, id catalog.ExclusionID) (done effect, err error) {
	before, ruling := p.View().WithEarlyDays(), rulingOf(p, id)
	earlier, err := codec.ReadIDSet(ctx, p.Tx.Writer, before.ExcludedUsers.Set)
	if err != nil {
		return done, err
	}
	users, err := match(ctx, p.Tx.Writer, before.Users, 0, active(p.Tx.Shared)...)
	if err != nil {
		return done, err
	}
	if !slices.Equal(users.AppendTo(nil), earlier.AppendTo(nil)) {
		set, err := users.Write(ctx, p.Tx.Writer)
		if err != nil {
			return done, err
		}
		p.Apply(catalog.SetExcludedUsers{Users: catalog.ExcludedUsers{Set: set, UpTo: before.Users.Issued}})
		if err := tally(ctx, p, users, piecesOf(p.Catalog(), func(day model.Day) bool { return before.Raw(day).Readable() })); err != nil {
			return done, err
		}
	}
	after := p.View().WithEarlyDays()
	for day := range before.Calendar.All() {
		if rows := after.Raw(day).Excluded - before.Raw(day).Excluded; rows != 0 {
			rows = max(rows, -rows)
			p.Apply(catalog.NoteChange{Day: day, Exclusion: id, Change: catalog.Change{At: p.Tx.Now(), Kind: ruling.Kind, Rows: rows}})
			done.rows, done.days = done.rows+rows, append(done.days, day)
		}
	}
	done.unapplied, err = Rule(ctx, p, ruling)
	return done, err
}

func rulingOf(p *txn.Pipeline, id catalog.ExclusionID) catalog.Ruling {
	if p.Tx.Shared.Exclusion(id).IsActive() {
		return catalog.Ruling{Kind: catalog.Excluded, Exclusion: id}
	}
	return catalog.Ruling{Kind: catalog.Included, Exclusion: id}
}

// Rule records a ruling that was just applied to all the rows that can be read. It returns the days that may not reflect it.
func Rule(ctx context.Context, p *txn.Pipeline, ruling catalog.Ruling) (unapplied []model.Day, err error) {
	v := p.View().WithEarlyDays()
	gone := v.Select(v.Calendar, func(day model.Day) bool { return !v.Raw(day).Readable() })
	p.Apply(catalog.AddRuling{Ruling: ruling, Unreachable: gone})
	excluded, err := codec.ReadIDSet(ctx, p.Tx.Writer, v.ExcludedUsers.Set)
	if err != nil {
		return nil, err
	}
	// A 1d that is still in the store can show that nobody in it is excluded. An erasure has already rewritten it.
	for _, day := range gone {
		if !v.HasPairs(day) || v.Daily(day).Pairs.ID == 0 && v.Daily(day).Rows > 0 {
			continue
		}
		share, err := embedded.ShareOfDaily(ctx, p.Tx.Writer, v.Daily(day).Pairs, excluded)
		if err != nil {
			return nil, err
		}
		if share.Rows == 0 {
			p.Apply(catalog.CheckFrozen{Day: day})
		}
	}
	return unappliedDays(p.View(), ruling), nil
}

func unappliedDays(v *catalog.View, ruling catalog.Ruling) []model.Day {
	return v.Select(v.Calendar, func(day model.Day) bool { return slices.Contains(v.Unapplied(day), ruling) })
}
