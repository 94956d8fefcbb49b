package restate

import (
	"context"
	"math"
	"slices"

	"rolltop/db"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/codec"
	"rolltop/rollup/internal/health"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/model"
)

// Record is a stretch of a pipeline's restatements, in order.
type Record struct {
	state *txn.State
	parts []part
	upTo  catalog.RunID
}

// Present is a run that comes after all others.
const Present catalog.RunID = math.MaxUint64

type part struct {
	catalog.Restatement
	summary
}

// Read returns the restatements that came after one run, up to another.
func Read(ctx context.Context, s *txn.State, after, upTo catalog.RunID) (Record, error) {
	r := Record{state: s, upTo: upTo}
	var summaries []db.Object
	for _, restatement := range s.View.Restatements {
		if restatement.Run > after && restatement.Run <= upTo {
			r.parts, summaries = append(r.parts, part{Restatement: restatement}), append(summaries, restatement.Summary)
		}
	}
	err := db.EachBlock(ctx, s.Source, db.AllKeys, summaries, func(i int, _ db.Keys, data []byte) error { return catalog.Unmarshal(data, &r.parts[i].summary) })
	return r, err
}

// LastRun returns the latest run that changed a figure, or zero.
func LastRun(ctx context.Context, s *txn.State) (catalog.RunID, error) {
	for _, restatement := range slices.Backward(s.View.Restatements) {
		r, err := Read(ctx, s, restatement.Run-1, restatement.Run)
		if err != nil || slices.ContainsFunc(r.parts, part.movesAny) {
			return restatement.Run, err
		}
	}
	return 0, nil
}

func (p part) movesAny() bool {
	return slices.ContainsFunc(p.Sections, func(s section) bool { return s.Moves > 0 && !s.Withdrawn })
}

// Account says why one run changed figures.
type Account struct {
	Run    catalog.RunID
	At     catalog.Time
	Causes []health.Staleness
}

func (r Record) causesOf(p part, within model.Range) (causes []health.Staleness) {
	for _, c := range p.Causes {
		if within.Contains(c.Day) {
			causes = append(causes, health.ChangeTo(r.state.View, c.Day, c.Change, c.Exclusion))
		}
	}
	return causes
}

// Accounts has an entry for each run that changed a figure.
func (r Record) Accounts() (accounts []Account) {
	for _, p := range lists.Filter(r.parts, part.movesAny) {
		if n := len(accounts); n == 0 || accounts[n-1].Run != p.Run {
			accounts = append(accounts, Account{Run: p.Run, At: p.At})
		}
		account := &accounts[len(accounts)-1]
		known := map[health.Staleness]bool{}
		for _, c := range account.Causes {
			known[c] = true
		}
		account.Causes = append(account.Causes, lists.Filter(r.causesOf(p, model.AllTime.Ending(math.MaxInt32)), func(c health.Staleness) bool { return !known[c] })...)
	}
	return accounts
}

// step is one section, with the part that it is in.
type step struct {
	section
	part  *part
	moves codec.Figures
}

// steps reads the history of each of the places that are wanted.
func (r Record) steps(ctx context.Context, keys db.Keys, wanted func(Place) bool) (map[Place][]*step, error) {
	type location struct {
		part int
		key  uint32
	}
	byPlace, byLocation := map[Place][]*step{}, map[location]*step{}
	objects := make([]db.Object, len(r.parts))
	for i := range r.parts {
		for _, s := range r.parts[i].Sections {
			if wanted(s.Place) {
				found := &step{section: s, part: &r.parts[i], moves: make(codec.Figures, 0, s.Moves)}
				byPlace[s.Place], byLocation[location{i, s.key()}], objects[i] = append(byPlace[s.Place], found), found, r.parts[i].Moves
			}
		}
	}
	var codec codec.FigureCodec
	return byPlace, db.EachBlock(ctx, r.state.Source, keys, objects, func(i int, keys db.Keys, data []byte) (err error) {
		if s := byLocation[location{i, keys.First}]; s != nil {
			s.moves, err = codec.Decode(s.moves, data)
		}
		return err
	})
}

// Before says what a place had published before the record's first restatement. It is nil if there is no trace of the place.
func (r Record) Before(place Place) *catalog.Published {
	for _, p := range r.parts {
		if i := slices.IndexFunc(p.Sections, func(s section) bool { return s.Place == place }); i >= 0 {
			return &p.Sections[i].Before
		}
	}
	if count := r.state.View.Count(place.Day, place.Window); count != nil {
		return &count.Published
	}
	return nil
}

// Windows lists those that a day has had since the record began, the shortest first.
func (r Record) Windows(day model.Day) (windows []model.Window) {
	if record := r.state.View.Days[day]; record != nil && record.Rolling != nil {
		windows = lists.Map(record.Rolling.Counts, func(c catalog.Count) model.Window { return c.Window })
	}
	for _, p := range r.parts {
		for _, s := range p.Sections {
			if s.Day == day {
				windows = append(windows, s.Window)
			}
		}
	}
	return slices.Compact(slices.SortedFunc(slices.Values(windows), catalog.CompareWindows))
}

// FiguresBefore returns a place's UVs before the record's first restatement. The record must reach to the present.
func (r Record) FiguresBefore(ctx context.Context, place Place) (codec.Figures, error) {
	steps, err := r.steps(ctx, db.Keys{First: place.key(), Last: place.key()}, func(p Place) bool { return p == place })
	if err != nil {
		return nil, err
	}
	now, err := r.current(ctx, place)
	return undo(now, steps[place]), err
}

func (r Record) current(ctx context.Context, place Place) (codec.Figures, error) {
	if count := r.state.View.Count(place.Day, place.Window); count != nil {
		return codec.ReadFigures(ctx, r.state.Source, count.Figures)
	}
	return nil, nil
}

// undo takes steps back from a table, the latest first.
func undo(table codec.Figures, steps []*step) codec.Figures {
	for _, s := range slices.Backward(steps) {
		if s.Withdrawn {
			table = nil
		}
		earlier := make(codec.Figures, 0, len(table))
		codec.JoinFigures(table, s.moves, func(sku uint32, row, move codec.Figure) {
			if move.Sku != 0 {
				row.UV = uint32(move.Detail)
			}
			if row.UV > 0 {
				earlier = append(earlier, codec.Figure{Sku: sku, UV: row.UV})
			}
		})
		table = earlier
	}
	return table
}
