package rollup

import (
	"context"
	"errors"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/catalog"
)

// Status returns the state of every day of the calendar. It reads the catalog and nothing else.
func (p *Pipeline) Status(ctx context.Context) (Status, error) {
	return query(ctx, p, func(s *state) (Status, error) {
		status := Status{
			Pipeline: p.name, Window: s.Settings.Window, Settings: publicSettings(s.Settings),
			Today: s.Today, Latest: s.Latest(), Job: p.store.holder(), Days: make([]DayStatus, 0, s.Calendar.Len()),
		}
		status.ObservedAt = s.ObservedAt.In(s.Zone)
		if status.Latest != 0 {
			status.AgeDays = int(s.Today - status.Latest)
		}
		warnings := s.warnings()
		for day := range s.Calendar.All() {
			status.Days = append(status.Days, s.dayStatus(day, warnings[day]))
		}
		status.Problems = s.problems(status.Days)
		status.Healthy = len(status.Problems) == 0
		for i := range status.Days {
			status.Days[i].showRunning(p, status.Job)
		}
		return status, nil
	})
}

// showRunning goes by the job's lock and not by the catalog, so nothing stays running once its process is dead.
func (d *DayStatus) showRunning(p *Pipeline, job *Holder) {
	if job == nil || job.Pipeline != p.name || !job.Progress.Days.Contains(d.Day) {
		return
	}
	if job.Progress.Op == OpRollup {
		d.Daily.State, d.Daily.Cause = Running, ""
	} else {
		d.Rolling.State, d.Rolling.Cause = Running, ""
	}
}

func (s *state) dayStatus(day civil.Day, warnings []Warning) DayStatus {
	status := DayStatus{Day: day, Raw: s.rawStatus(day), Daily: s.dailyStatus(day), Rolling: s.rollingStatus(day), Warnings: orEmpty(warnings)}
	if s.Accepted(day) || s.Empty(day) {
		status.Note = s.Record(day).Note
	}
	// A stale partition's ratios are to the rows that it was built from, as others would look right and be wrong.
	if daily := s.Daily(day); daily != nil {
		status.Ratios.RawToDaily = ratio(daily.RawRows, daily.Rows)
	}
	if rolling := s.Rolling(day); rolling != nil {
		rawRows := rolling.RawRows
		if s.Faithful(day) { // late rows may have come that needed no merge
			rawRows = s.Totals(rolling.Window.Ending(day)).RawRows
		}
		status.Ratios.DailyToRolling, status.Ratios.RawToRolling = ratio(rolling.DailyRows, rolling.Rows), ratio(rawRows, rolling.Rows)
	}
	return status
}

func ratio(rows, reducedTo int64) *float64 {
	if reducedTo == 0 {
		return nil
	}
	return new(float64(rows) / float64(reducedTo))
}

func (s *state) rawStatus(day civil.Day) RawStatus {
	raw := s.Raw(day)
	status := RawStatus{
		Partition: Partition{State: OK, Rows: raw.Rows}, NullRows: raw.Nulls, BadRows: raw.Bad,
		Deliveries: convert(raw.Pieces, func(p catalog.Held) DeliveryID { return DeliveryID(p.Delivery) }),
	}
	for _, run := range raw.Runs() {
		status.Bytes += run.Bytes
	}
	switch {
	case raw.Damaged:
		status.State, status.Cause = Damaged, s.rawIsGone(day).Error()
	case raw.Pruned:
		status.State = Pruned
	case s.Missing(day):
		status.State = Missing
	case s.Empty(day) && s.Record(day).MarkedEmpty:
		status.State, status.Cause = Empty, "marked empty"
	case s.Empty(day):
		status.State, status.Cause = Empty, "closed on "+day.Weekday().String()+"s"
	}
	return status
}

func (s *state) dailyStatus(day civil.Day) DailyStatus {
	status := DailyStatus{Partition: Partition{State: None}}
	daily := s.Daily(day)
	if daily != nil {
		status = DailyStatus{Partition{State: OK, Rows: daily.Rows, Bytes: daily.Pairs.Bytes}, daily.BuiltAt.In(s.Zone)}
	}
	switch failure := s.Record(day).DailyFailure; {
	case failure != "" && s.Raw(day).Rows > 0:
		status.State, status.Cause = Failed, failure
	case daily != nil && s.Pending(day):
		status.State, status.Cause = Stale, s.dailyStaleness(civil.Only(day))
	case daily != nil && daily.NoPairs:
		status.State = Pruned
	}
	return status
}

func (s *state) rollingStatus(day civil.Day) RollingStatus {
	status, window := RollingStatus{Partition: Partition{State: None}}, s.Settings.Window
	rolling := s.Rolling(day)
	if rolling != nil {
		window = rolling.Window
		status.Partition = Partition{State: OK, Rows: rolling.Rows, Bytes: rolling.Pairs.Bytes, Cause: s.rollingStaleness(day)}
		status.BuiltAt, status.Window, status.Trust = rolling.BuiltAt.In(s.Zone), window, s.trust(Scope{day, window}, status.Cause != "")
	}
	status.DaysCovered = s.Window(day, window).Len()
	status.WarmingUp = status.DaysCovered < int(window)
	switch failure := s.Record(day).RollingFailure; {
	case failure != "":
		status.State, status.Cause = Failed, failure
	case rolling != nil && errors.Is(s.requireRolling(day), ErrPruned):
		status.State, status.Cause, status.Trust = Pruned, "", ""
	case status.Cause != "":
		status.State = Stale
	}
	if status.State != OK && status.State != Pruned && !s.CanMerge(day) {
		if status.Cause != "" {
			status.Cause += "; "
		}
		status.Cause += "it cannot be built, as part of its window is pruned or damaged"
	}
	return status
}
