package rollup

import (
	"context"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/health"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/query"
	"rolltop/rollup/internal/require"
	"rolltop/rollup/internal/runlog"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// Deliveries lists every file that was ingested, oldest first.
func (p *Pipeline) Deliveries(ctx context.Context) ([]Delivery, error) {
	return read(ctx, p, func(s *txn.State) ([]Delivery, error) {
		return deliveriesOf(s.View, func(*catalog.Delivery) bool { return true }), nil
	})
}

func deliveriesOf(v *catalog.View, wanted func(*catalog.Delivery) bool) []Delivery {
	list := []Delivery{}
	for id, stored := range v.EachDelivery() {
		if !wanted(stored) {
			continue
		}
		d := Delivery{
			ID: DeliveryID(id), Path: stored.Path, State: Active, At: stored.At.In(v.Zone), Format: stored.Format,
			BadRows: stored.Undated, Superseded: []model.Day{},
		}
		if stored.Retracted || stored.Superseded() {
			d.State = Retracted
		}
		for _, piece := range stored.Pieces {
			d.Days, d.Rows, d.NullRows, d.BadRows = d.Days.Extend(piece.Day), d.Rows+piece.Rows, d.NullRows+piece.Nulls, d.BadRows+piece.Bad
			d.Damaged, d.Pruned = d.Damaged || piece.Damaged, d.Pruned || piece.Pruned
			if piece.SupersededBy != 0 {
				d.Superseded = append(d.Superseded, piece.Day)
			}
		}
		list = append(list, d)
	}
	return list
}

// Refusals lists the files that were refused and that nobody has skipped or accepted, in order of path.
func (p *Pipeline) Refusals(ctx context.Context) ([]Refusal, error) {
	return read(ctx, p, func(s *txn.State) ([]Refusal, error) {
		refusals := []Refusal{}
		for _, path := range health.OpenRefusals(s.View) {
			stored := s.View.Refusals[path]
			refusal := Refusal{Path: path, Error: stored.Error, Days: wording.Span(health.DaysOfRefusal(s.View, stored))}
			if stored.Rewrite {
				refusal.Rewrite = wording.RewrittenPath(path)
			}
			if !stored.IsUnfinished() {
				refusals = append(refusals, refusal)
			}
		}
		return refusals, nil
	})
}

// Skips lists the paths and globs that the pipeline never reads.
func (p *Pipeline) Skips(ctx context.Context) ([]string, error) {
	return read(ctx, p, func(s *txn.State) ([]string, error) { return lists.OrEmpty(s.View.Skips), nil })
}

// BadRows returns the first 1,000 rows of a delivery that were let through uncounted. They are kept for as long as its raw.
func (p *Pipeline) BadRows(ctx context.Context, id DeliveryID) ([]BadRow, error) {
	return read(ctx, p, func(s *txn.State) ([]BadRow, error) {
		delivery, err := require.Delivery(s, catalog.DeliveryID(id))
		if err != nil {
			return nil, err
		}
		rows, err := catalog.ReadBadRows(ctx, s.Source, delivery.BadRows)
		return lists.Map(rows, func(r catalog.BadRow) BadRow { return BadRow{r.Line, r.Cause, r.Text} }), err
	})
}

// Day returns all that is known of one day.
func (p *Pipeline) Day(ctx context.Context, day model.Day) (DayDetail, error) {
	const heaviestUsers, latestRuns = 10, 20
	return read(ctx, p, func(s *txn.State) (detail DayDetail, err error) {
		if err := require.InCalendar(s, model.Only(day)); err != nil {
			return detail, err
		}
		detail = DayDetail{
			DayStatus:  dayStatus(s, day),
			Deliveries: deliveriesOf(s.View, func(d *catalog.Delivery) bool { return d.Piece(day) != nil }),
			RowsByHour: s.View.Raw(day).Hours(),
		}
		detail.showRunning(p, publicHolder(p.store.txn.Holder()))
		heaviest, err := query.Heaviest(ctx, s, day, heaviestUsers)
		if err != nil {
			return detail, err
		}
		detail.Heaviest = lists.Map(heaviest, func(h engine.Heavy) HeavyUser { return HeavyUser(h) })
		detail.Runs, err = p.runs(ctx, latestRuns, func(e runlog.Entry) bool { return e.Days().Contains(day) })
		return detail, err
	})
}
