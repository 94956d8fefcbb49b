package store

import (
	"context"
	"math"
	"slices"

	"rolltop/db"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/codec"
	"rolltop/rollup/internal/health"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

// ChangeLog is a stretch of a pipeline's restatements, in order.
type ChangeLog struct {
	state *State
	parts []recordPart
	upTo  model.RunID
}

// Present is a run that comes after all others.
const Present model.RunID = math.MaxUint64

type recordPart struct {
	catalog.Restatement
	recordSummary
}

// ReadChangeLog returns the restatements that came after one run, up to another.
func ReadChangeLog(ctx context.Context, s *State, after, upTo model.RunID) (ChangeLog, error) {
	r := ChangeLog{state: s, upTo: upTo}
	var summaries []db.Object
	for _, restatement := range s.View.Restatements {
		if restatement.Run > after && restatement.Run <= upTo {
			r.parts = append(r.parts, recordPart{Restatement: restatement})
			summaries = append(summaries, restatement.Summary)
		}
	}
	err := db.EachBlock(ctx, s.Source, db.AllKeys, summaries, func(i int, _ db.Keys, data []byte) error {
		return catalog.Unmarshal(data, &r.parts[i].recordSummary)
	})
	return r, err
}

// LastChangingRun returns the latest run that changed a figure, or zero.
func LastChangingRun(ctx context.Context, s *State) (model.RunID, error) {
	for _, restatement := range slices.Backward(s.View.Restatements) {
		r, err := ReadChangeLog(ctx, s, restatement.Run-1, restatement.Run)
		if err != nil || slices.ContainsFunc(r.parts, recordPart.movesAny) {
			return restatement.Run, err
		}
	}
	return 0, nil
}

func (p recordPart) movesAny() bool {
	return slices.ContainsFunc(p.Sections, func(s section) bool { return s.Moves > 0 && !s.Withdrawn })
}

// causesOf says why some parts of one run changed the figures over some days.
func (r ChangeLog) causesOf(days model.Range, parts ...recordPart) model.RunCauses {
	v, known := r.state.View, map[string]bool{}
	run := model.RunCauses{Run: parts[0].Run, At: parts[0].At.In(v.Zone)}
	for _, part := range parts {
		for _, c := range lists.Filter(part.Causes, func(c cause) bool { return days.Contains(c.Day) }) {
			if why := health.ChangeTo(v, c.Day, c.Change, c.Exclusion).Why; !known[why] {
				run.Causes, known[why] = append(run.Causes, why), true
			}
		}
	}
	if len(run.Causes) == 0 {
		run.Causes = []string{health.InputsChanged.Why}
	}
	return run
}

// Causes has an entry for each run that changed a figure.
func (r ChangeLog) Causes() []model.RunCauses {
	runs := []model.RunCauses{}
	for parts := lists.Filter(r.parts, recordPart.movesAny); len(parts) > 0; {
		n := 1
		for n < len(parts) && parts[n].Run == parts[0].Run {
			n++
		}
		runs, parts = append(runs, r.causesOf(model.AllTime.Ending(math.MaxInt32), parts[:n]...)), parts[n:]
	}
	return runs
}

// recordStep is one section, with the part that it is in.
type recordStep struct {
	section
	part  *recordPart
	moves codec.Figures
}

// steps reads the history of each of the places that are wanted.
func (r ChangeLog) steps(ctx context.Context, keys db.Keys, wanted func(Place) bool) (map[Place][]*recordStep, error) {
	type location struct {
		part int
		key  uint32
	}
	byPlace, byLocation := map[Place][]*recordStep{}, map[location]*recordStep{}
	objects := make([]db.Object, len(r.parts))
	for i := range r.parts {
		for _, s := range r.parts[i].Sections {
			if wanted(s.Place) {
				found := &recordStep{section: s, part: &r.parts[i], moves: make(codec.Figures, 0, s.Moves)}
				byPlace[s.Place] = append(byPlace[s.Place], found)
				byLocation[location{i, s.key()}], objects[i] = found, r.parts[i].Moves
			}
		}
	}
	var codec codec.FigureCodec
	return byPlace,
		db.EachBlock(ctx, r.state.Source, keys, objects, func(i int, keys db.Keys, data []byte) (err error) {
			if s := byLocation[location{i, keys.First}]; s != nil {
				s.moves, err = codec.Decode(s.moves, data)
			}
			return err
		})
}

// Before says what a place had published before the record's first restatement.
// It is nil if there is no trace of the place.
func (r ChangeLog) Before(place Place) *catalog.Published {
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
func (r ChangeLog) Windows(day model.Day) (windows []model.Window) {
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
	return model.SortedWindows(windows)
}

// FiguresBefore returns a place's UVs before the record's first restatement. The record must reach to the present.
func (r ChangeLog) FiguresBefore(ctx context.Context, place Place) (codec.Figures, error) {
	steps, err := r.steps(ctx, db.Keys{First: place.key(), Last: place.key()}, func(p Place) bool { return p == place })
	if err != nil {
		return nil, err
	}
	now, err := r.current(ctx, place)
	return undo(now, steps[place]), err
}

func (r ChangeLog) current(ctx context.Context, place Place) (codec.Figures, error) {
	if count := r.state.View.Count(place.Day, place.Window); count != nil {
		return codec.ReadFigures(ctx, r.state.Source, count.Figures)
	}
	return nil, nil
}

// undo takes steps back from a table, the latest first.
func undo(table codec.Figures, steps []*recordStep) codec.Figures {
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
