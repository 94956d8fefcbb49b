package warehouse

import (
	"context"
	"maps"
	"slices"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/warehouse/spark"
	"rolltop/rollup/internal/warehouse/statement"
)

// Look says which days of raw to observe, and what is already known of them.
type Look struct {
	Days civil.Range
	// Files is what the last look found. A day whose files are unchanged is not scanned.
	Files map[civil.Day]Files
}

// Observation is a day of raw as a scan found it.
type Observation struct {
	Files Files
	engine.RawContent
	Nulls, Bad, Filtered, Excluded int64
	// FilteredValues holds a few COLUMN=VALUE, on the last day of a scan in which no row passed the filter.
	FilteredValues []string
	Hours          [24]int64
}

// Survey is raw as it is now.
type Survey struct {
	Unchanged []civil.Day
	Scanned   map[civil.Day]Observation
	// Begins is the earliest day that has a partition, even if that was not asked about. It is zero if that is not known.
	Begins civil.Day
}

// Observe finds the days that raw has, and scans those whose files have changed.
func (e *Engine) Observe(ctx context.Context, look Look) (survey Survey, err error) {
	survey.Scanned = map[civil.Day]Observation{}
	err = e.connected(ctx, func(l link) error {
		raw, err := l.listRaw(ctx)
		if err != nil {
			return err
		}
		if raw.days == nil {
			return e.excluding(ctx, l, func(l link) error {
				return l.census(ctx, l.sql.CensusSince(look.Days.First), look.Days, survey.Scanned)
			})
		}
		survey.Begins = raw.narrow(look.Days)
		// The files are listed first, so that any that change during the scan will differ next time.
		files, err := l.findFiles(ctx, raw, look.Files)
		if err != nil {
			return err
		}
		var changed []civil.Day
		for _, day := range slices.Sorted(maps.Keys(files)) {
			if files[day].Same(look.Files[day]) {
				survey.Unchanged = append(survey.Unchanged, day)
			} else {
				survey.Scanned[day], changed = Observation{Files: files[day]}, append(changed, day)
			}
		}
		if len(changed) == 0 {
			return nil
		}
		return e.excluding(ctx, l, func(l link) error { return l.census(ctx, l.sql.Census(changed), look.Days, survey.Scanned) })
	})
	return survey, err
}

// census adds a scan's rows to the observations.
func (l link) census(ctx context.Context, query string, wanted civil.Range, days map[civil.Day]Observation) error {
	err := l.Query(ctx, query, func(row *spark.Row) {
		day, kind, hour, rows := l.dayOf(row.Text(0)), row.Text(1), row.Int(2), row.Int(3)
		if !wanted.Contains(day) {
			return
		}
		seen := days[day]
		switch kind {
		case statement.Counted:
			seen.Rows, seen.Fingerprint = seen.Rows+rows, addFingerprint(seen.Fingerprint, row.Int(4))
		case statement.Null:
			seen.Nulls += rows
		case statement.Bad:
			seen.Bad += rows
		case statement.Filtered:
			seen.Filtered += rows
		case statement.OfExcluded:
			seen.Excluded += rows
		}
		if (kind == statement.Counted || kind == statement.Null) && hour >= 0 && hour < int64(len(seen.Hours)) {
			seen.Hours[hour] += rows
		}
		days[day] = seen
	})
	if err != nil {
		return err
	}
	return l.sampleFiltered(ctx, days)
}

// sampleFiltered finds what the filter's columns hold, if no row of a scan passed it.
func (l link) sampleFiltered(ctx context.Context, days map[civil.Day]Observation) error {
	const most = 8
	var last civil.Day
	for day, seen := range days {
		if seen.Rows+seen.Nulls+seen.Excluded > 0 {
			return nil
		}
		if seen.Filtered > 0 {
			last = max(last, day)
		}
	}
	for i := 0; i < len(l.sql.Where) && last != 0; i++ {
		seen, column := days[last], l.sql.Where[i].Name
		err := l.Query(ctx, l.sql.ValuesOf(column, last, most), func(row *spark.Row) {
			seen.FilteredValues = append(seen.FilteredValues, column+"="+row.Text(0))
		})
		if err != nil {
			return err
		}
		days[last] = seen
	}
	return nil
}
