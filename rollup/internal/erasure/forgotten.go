// Package erasure takes people out of the store's bytes for good, and keeps a resent log from bringing them back.
package erasure

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"rolltop/db"
	"rolltop/rollup/civil"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/codec/blocks"
	"rolltop/rollup/internal/txn"
)

// hash stands for a forgotten id. The id cannot be read from it, though a guess can be checked by whoever has the store.
type hash [16]byte

// Forgotten tells the people who were erased. It is safe for concurrent use.
type Forgotten struct {
	key []byte
	// erasedAt holds the latest erasure of each.
	erasedAt map[hash]catalog.Time
}

const entrySize = len(hash{}) + 8

// Load reads the store's hashes.
func Load(ctx context.Context, source db.Source, stored *catalog.Forgotten) (*Forgotten, error) {
	f := &Forgotten{erasedAt: map[hash]catalog.Time{}}
	if stored == nil {
		return f, nil
	}
	f.key = stored.Key
	return f, blocks.Each(ctx, source, db.AllKeys, stored.Hashes[:1], func(_ int, _ db.Keys, data []byte) error {
		for ; len(data) >= entrySize; data = data[entrySize:] {
			f.erasedAt[hash(data)] = catalog.Time(binary.LittleEndian.Uint64(data[len(hash{}):]))
		}
		return nil
	})
}

func (f *Forgotten) hashOf(id []byte) hash {
	var room [128]byte
	sum := sha256.Sum256(append(append(room[:0], f.key...), id...))
	return hash(sum[:])
}

func (f *Forgotten) has(id string) bool { return f.erasedAt[f.hashOf([]byte(id))] != 0 }

// RowFilter returns the test for a row that must not be stored: its user was erased on its day or later. It is nil if nobody was.
func (f *Forgotten) RowFilter(zone *time.Location) func(day civil.Day, user []byte) bool {
	if len(f.erasedAt) == 0 {
		return nil
	}
	lastDay := civil.DayOf(slices.Max(slices.Collect(maps.Values(f.erasedAt))).In(zone))
	return func(day civil.Day, user []byte) bool {
		if day > lastDay {
			return false
		}
		at := f.erasedAt[f.hashOf(user)]
		return at != 0 && day <= civil.DayOf(at.In(zone))
	}
}

// Redact takes forgotten ids out of a row, or a message that quotes one. It finds those that stand between separators.
func (f *Forgotten) Redact(text string) string {
	if len(f.erasedAt) == 0 {
		return text
	}
	return redactWords(text, f.has)
}

// remember adds some ids, and stores the hashes twice, since nothing else could make them again.
func remember(ctx context.Context, tx *txn.Tx, users []string) error {
	f, err := Load(ctx, tx.Writer, tx.Shared.Forgotten)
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
	for i := range stored.Hashes {
		out := tx.Writer.NewObject()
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
