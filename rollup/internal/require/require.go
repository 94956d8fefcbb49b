// Package require checks that a pipeline has what a job or a query is about to read.
package require

import (
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// InCalendar needs one of the days to be in the calendar.
func InCalendar(s *txn.State, days model.Range) error {
	if days.Intersect(s.View.Calendar).Len() == 0 {
		return wording.OutsideCalendar(s.Shell, s.View, days)
	}
	return nil
}

// Raw needs all the days' rows to be readable.
func Raw(s *txn.State, days model.Range) error {
	for day := range days.Intersect(s.View.Calendar).All() {
		if !s.View.Raw(day).Readable() {
			return wording.RawIsGone(s.Shell, s.View, day)
		}
	}
	return nil
}

// Daily needs each of the days that has rows to have a 1d with pairs. A stale one will do.
func Daily(s *txn.State, days model.Range) error {
	v := s.View
	lacking := v.Select(days, func(day model.Day) bool { return v.Raw(day).Rows > 0 && (v.Daily(day) == nil || v.Daily(day).NoPairs) })
	if len(lacking) > 0 {
		return wording.NoDaily(s.Shell, v, lacking)
	}
	return nil
}

// Rolling needs the day to have an nd with figures. A stale one will do.
func Rolling(s *txn.State, day model.Day) error {
	if rolling := s.View.Rolling(day); rolling == nil || rolling.NoFigures {
		return wording.NoRolling(s.Shell, s.View, day)
	}
	return nil
}

// Delivery returns a delivery that must exist.
func Delivery(s *txn.State, id catalog.DeliveryID) (*catalog.Delivery, error) {
	if delivery := s.View.Delivery(id); delivery != nil {
		return delivery, nil
	}
	return nil, wording.NoDelivery(s.Shell, id)
}
