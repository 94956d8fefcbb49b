package operate

import (
	"fmt"
	"slices"
	"time"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/health"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/require"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// MarkEmpty says that nothing happened on those of the days that have no data.
func MarkEmpty(p *txn.Pipeline, days model.Range, note string) error {
	v, journal := p.View(), p.Tx.Journal
	if days.First < model.Date(1990, time.January, 1) || days.Last > v.Today {
		return fmt.Errorf("%s cannot be marked empty: only days from 1990 to today, %s, can", days, v.Today)
	}
	var marked, arrived []model.Day
	for day := range days.All() {
		if v.Raw(day).Arrived() {
			arrived = append(arrived, day)
		} else {
			marked = append(marked, day)
			p.Apply(catalog.MarkEmpty{Day: day, Note: note})
		}
	}
	if len(marked) == 0 {
		return wording.NotEmpty(p.Shell, v, days)
	}
	journal.Touch(marked...)
	journal.Note(wording.MarkedEmpty(marked))
	journal.SummariseByNotes()
	if len(arrived) > 0 {
		journal.Note(wording.NotMarked(arrived))
	}
	return nil
}

// Unmark undoes [MarkEmpty].
func Unmark(p *txn.Pipeline, days model.Range) error {
	v, journal := p.View(), p.Tx.Journal
	marked := v.Select(days, func(day model.Day) bool { return v.Record(day).MarkedEmpty })
	if len(marked) == 0 {
		return model.Errorf(model.ErrNotFound, "%s is not marked empty", days)
	}
	for _, day := range marked {
		p.Apply(catalog.MarkEmpty{Day: day, Undo: true})
	}
	journal.Touch(marked...)
	journal.Note(wording.Unmarked(marked))
	journal.SummariseByNotes()
	return nil
}

// Ack accepts the warnings of some days until their data changes, and closes their refusals until those files change.
func Ack(p *txn.Pipeline, days model.Range, note string) error {
	s, journal := p.State(), p.Tx.Journal
	v := s.View
	accepted := v.Select(days, func(day model.Day) bool { return len(s.Health.Warnings(day)) > 0 })
	for _, day := range accepted {
		p.Apply(catalog.Accept{Day: day, Version: v.Raw(day).Version, Note: note})
		for _, warning := range s.Health.Warnings(day) {
			journal.Note(wording.AcceptedOn(day, wording.OfDoubt(s.Shell, v, day, warning.Doubt).Message))
		}
	}
	for _, path := range health.OpenRefusals(v) {
		refusal := *v.Refusals[path]
		if own := lists.Filter(health.DaysOfRefusal(v, &refusal), days.Contains); len(own) > 0 {
			refusal.Accepted, accepted = true, append(accepted, own...)
			p.Apply(catalog.SetRefusal{Path: path, Refusal: &refusal})
			journal.Note(wording.AcceptedOn(own[0], wording.RowsAbsent(path)))
		}
	}
	if len(accepted) == 0 {
		journal.Note(wording.NothingToAccept(days))
		return require.InCalendar(s, days)
	}
	slices.Sort(accepted)
	journal.Touch(accepted...)
	journal.Summary = wording.Accepted(slices.Compact(accepted), note)
	return nil
}
