// Package erasure takes people out of the store's bytes for good, and keeps a resent log from bringing them back.
package erasure

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"time"

	"rolltop/db"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/model"
	"rolltop/rollup/text"
)

// hash stands for a forgotten id. The id cannot be read from it, though a guess can be checked by whoever has the store.
type hash [16]byte

// Forgotten tells the people who were erased. It is safe for concurrent use.
type Forgotten struct {
	key []byte
	// erasedAt holds the latest erasure of each.
	erasedAt map[hash]catalog.Time
	zone     *time.Location
	// lastDay is that of the latest erasure of all.
	lastDay model.Day
}

const entrySize = len(hash{}) + 8

// Load reads the store's hashes.
func Load(ctx context.Context, source db.Source, stored *catalog.Forgotten, zone *time.Location) (*Forgotten, error) {
	f := &Forgotten{erasedAt: map[hash]catalog.Time{}, zone: zone}
	if stored == nil {
		return f, nil
	}
	f.key = stored.Key
	return f, db.EachBlock(ctx, source, db.AllKeys, stored.Hashes[:1], func(_ int, _ db.Keys, data []byte) error {
		for ; len(data) >= entrySize; data = data[entrySize:] {
			at := catalog.Time(binary.LittleEndian.Uint64(data[len(hash{}):]))
			f.erasedAt[hash(data)], f.lastDay = at, max(f.lastDay, model.DayOf(at.In(zone)))
		}
		return nil
	})
}

func (f *Forgotten) hashOf(id []byte) hash {
	var room [128]byte
	sum := sha256.Sum256(append(append(room[:0], f.key...), id...))
	return hash(sum[:])
}

// RowFilter returns the test for a row that must not be stored: its user was erased on its day or later. It is nil if nobody was.
func (f *Forgotten) RowFilter() func(day model.Day, user []byte) bool {
	if len(f.erasedAt) == 0 {
		return nil
	}
	return func(day model.Day, user []byte) bool {
		if day > f.lastDay {
			return false
		}
		at := f.erasedAt[f.hashOf(user)]
		return at != 0 && day <= model.DayOf(at.In(f.zone))
	}
}

// remember adds some ids, and stores the hashes twice, since nothing else could make them again.
func remember(ctx context.Context, tx *txn.Tx, users []string) error {
	f, err := Load(ctx, tx.Writer, tx.Shared.Forgotten, time.UTC)
	if err != nil {
		return err
	}
	if f.key == nil {
		f.key = []byte(rand.Text())
	}
	for _, user := range users {
		f.erasedAt[f.hashOf([]byte(user))] = tx.Now()
	}
	var data []byte
	for h, at := range f.erasedAt {
		data = binary.LittleEndian.AppendUint64(append(data, h[:]...), uint64(at))
	}
	stored := catalog.Forgotten{Key: f.key}
	for i, out := range tx.Writer.NewTwins() {
		for block := range slices.Chunk(data, 4096*entrySize) {
			if err := out.Add(ctx, db.Keys{}, block); err != nil {
				return err
			}
		}
		stored.Hashes[i] = out.Finish()
	}
	tx.Shared.Apply(catalog.SetForgotten{Forgotten: stored})
	return nil
}

// MayBeIn reports whether a file could have rows that must not be stored, going by its ascending days, which may be unknown.
func (f *Forgotten) MayBeIn(days []model.Day) bool {
	return f.lastDay != 0 && (len(days) == 0 || days[0] <= f.lastDay)
}

// Message drops the excerpts from a message about a file, if a forgotten person may be in it.
func (f *Forgotten) Message(days []model.Day, message string) string {
	if f.MayBeIn(days) {
		return text.DropExcerpts(message)
	}
	return message
}

// BadRows is [Forgotten.Message] for a file's sample of bad rows.
func (f *Forgotten) BadRows(days []model.Day, rows []catalog.BadRow) []catalog.BadRow {
	if f.MayBeIn(days) {
		return withoutExcerpts(rows)
	}
	return rows
}
