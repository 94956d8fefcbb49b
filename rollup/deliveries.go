package rollup

import (
	"context"

	"rolltop/db"
	"rolltop/rollup/civil"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/engine"
)

// Deliveries lists every file that was ingested, oldest first.
func (p *Pipeline) Deliveries(ctx context.Context) ([]Delivery, error) {
	return query(ctx, p, func(s *state) ([]Delivery, error) {
		return s.deliveries(func(*catalog.Delivery) bool { return true }), nil
	})
}

func (s *state) deliveries(wanted func(*catalog.Delivery) bool) []Delivery {
	list := []Delivery{}
	for i, stored := range s.Deliveries {
		if !wanted(stored) {
			continue
		}
		d := Delivery{
			ID: DeliveryID(i + 1), Path: stored.Path, State: Active, At: stored.At.In(s.Zone), Format: stored.Format,
			BadRows: stored.Undated, Superseded: []civil.Day{},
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

// BadRows returns the rows of a delivery that were let through uncounted. They are kept for as long as its raw.
func (p *Pipeline) BadRows(ctx context.Context, id DeliveryID) ([]BadRow, error) {
	return query(ctx, p, func(s *state) ([]BadRow, error) {
		delivery, err := s.delivery(id)
		if err != nil {
			return nil, err
		}
		reader, err := s.source.Open(ctx, db.AllKeys, delivery.BadRows)
		if err != nil {
			return nil, err
		}
		defer func() { _ = reader.Close() }()
		rows := []BadRow{}
		for _, block := range reader.Blocks(delivery.BadRows) {
			var stored []catalog.BadRow
			data, err := reader.Read(block, nil)
			if err == nil {
				err = catalog.Unmarshal(data, &stored)
			}
			if err != nil {
				return nil, err
			}
			rows = append(rows, convert(stored, func(r catalog.BadRow) BadRow { return BadRow{r.Line, r.Cause, r.Text} })...)
		}
		return rows, nil
	})
}

// Day returns all that is known of one day.
func (p *Pipeline) Day(ctx context.Context, day civil.Day) (DayDetail, error) {
	const heaviestUsers, latestRuns = 10, 20
	return query(ctx, p, func(s *state) (detail DayDetail, err error) {
		if err := s.requireInCalendar(civil.Only(day)); err != nil {
			return detail, err
		}
		detail = DayDetail{
			DayStatus:  s.dayStatus(day, s.warnings()[day]),
			Deliveries: s.deliveries(func(d *catalog.Delivery) bool { return d.Piece(day) != nil }),
			RowsByHour: s.Raw(day).Hours(),
		}
		detail.showRunning(p, p.store.holder())
		var heaviest []engine.Heavy
		if daily := s.Daily(day); daily != nil && !daily.NoPairs {
			if heaviest, err = s.engine().Heaviest(ctx, day, heaviestUsers); err != nil {
				return detail, err
			}
		}
		detail.Heaviest = convert(heaviest, func(h engine.Heavy) HeavyUser { return HeavyUser(h) })
		detail.Runs, err = p.runs(ctx, latestRuns, func(run Run) bool { return run.Days.Contains(day) })
		return detail, err
	})
}
