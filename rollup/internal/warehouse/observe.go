package warehouse

import (
	"context"
	"maps"
	"slices"

	"rolltop/rollup/internal/engine"
	"rolltop/rollup/model"
)

// Look says which days of raw to observe, and what is already known of them.
type Look struct {
	Days model.Range
	// Files is what the last look found. A day whose files are unchanged is not scanned.
	Files map[model.Day]Files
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
	Unchanged []model.Day
	Scanned   map[model.Day]Observation
	// Begins is the earliest day that has a partition, even if that was not asked about. It is zero if unknown.
	Begins model.Day
}

// Observe finds the days that raw has, and scans those whose files have changed.
func (e *Engine) Observe(ctx context.Context, look Look) (Survey, error) {
	survey := Survey{Scanned: map[model.Day]Observation{}}
	err := e.connected(ctx, func(s session) error {
		census := func(where string) error {
			return e.excluding(ctx, s, func(s session) error { return s.census(ctx, where, look.Days, survey.Scanned) })
		}
		raw, err := s.listRaw(ctx)
		if err != nil {
			return err
		}
		if raw == nil {
			return census(s.ds() + " >= " + s.day(look.Days.First))
		}
		survey.Begins = raw.narrow(look.Days)
		// The versions are read first, so that a day that changes during the scan will differ next time.
		files, err := s.Versions(ctx, s.Raw, raw, look.Files)
		var changed []model.Day
		for _, day := range slices.Sorted(maps.Keys(files)) {
			if files[day].Same(look.Files[day]) {
				survey.Unchanged = append(survey.Unchanged, day)
			} else {
				survey.Scanned[day], changed = Observation{Files: files[day]}, append(changed, day)
			}
		}
		if err != nil || len(changed) == 0 {
			return err
		}
		return census(s.onlyOn(changed...))
	})
	return survey, err
}

// censusQuery gives a day, a kind of row, an hour or -1, how many such rows there are, and the sum of their hashes.
func (s Schema) censusQuery(where string) Statement {
	hour := "CAST(-1 AS BIGINT)"
	if s.Time != "" {
		hour = s.Hour(s.Time, s.Zone)
	}
	more := SQL(", %s AS part, %s AS passes, %s AS hour", s.asText(s.Partition), s.passesFilter(), hour).Text
	rows, isExcluded := s.from(s.tidyRows(s.Raw, s.Sku, s.User, more, where)), s.matchesAny(s.excluded.patterns)
	if s.excluded.users.count > 0 {
		listed := nested(SQL("SELECT DISTINCT id AS excluded_id\n%s", s.from(s.excluded.query)))
		rows = SQL("%s\nLEFT JOIN %s listed ON user_id = excluded_id", rows, listed)
		isExcluded += " OR excluded_id IS NOT NULL"
	}
	return SQL(`SELECT part, CASE WHEN NOT coalesce(passes, false) THEN 'filtered'
		WHEN %s OR %s THEN 'bad'
		WHEN NOT coalesce(%s AND %s, false) THEN 'null'
		WHEN %s THEN 'excluded' ELSE 'counted' END, hour, count(*), %s
		%s
		GROUP BY 1, 2, 3`,
		s.isBad("sku_code"), s.isBad("user_id"), s.isID("sku_code"), s.isID("user_id"), isExcluded,
		s.hashSum(s.PairHash), rows)
}

// census scans raw, and adds its rows to the observations of the wanted days.
func (s session) census(ctx context.Context, where string, wanted model.Range, days map[model.Day]Observation) error {
	err := s.Query(ctx, s.censusQuery(where), func(row Row) {
		day, kind, hour, rows := s.dayOf(row.Text(0)), row.Text(1), row.Int(2), row.Int(3)
		if !wanted.Contains(day) {
			return
		}
		seen := days[day]
		switch kind {
		case "counted":
			seen.Rows += rows
			addHashes(&seen.Fingerprint, row.Int(4))
		case "null":
			seen.Nulls += rows
		case "bad":
			seen.Bad += rows
		case "filtered":
			seen.Filtered += rows
		case "excluded":
			seen.Excluded += rows
		}
		if (kind == "counted" || kind == "null") && hour >= 0 && hour < int64(len(seen.Hours)) {
			seen.Hours[hour] += rows
		}
		days[day] = seen
	})
	if err != nil {
		return err
	}
	return s.sampleFiltered(ctx, days)
}

// sampleFiltered finds what the filter's columns hold, if no row of a scan passed it.
func (s session) sampleFiltered(ctx context.Context, days map[model.Day]Observation) (err error) {
	const most = 8
	var last model.Day
	for day, seen := range days {
		if seen.Rows+seen.Nulls+seen.Excluded > 0 {
			return nil
		}
		if seen.Filtered > 0 {
			last = max(last, day)
		}
	}
	for i := 0; i < len(s.Where) && last != 0 && err == nil; i++ {
		seen, column := days[last], s.Where[i].Name
		values := SQL("SELECT DISTINCT coalesce(%s, '')\n%s\nORDER BY 1%s",
			s.trimmed(column), s.scan(s.Raw, last), s.Page(0, most))
		err = s.Query(ctx, values, func(row Row) {
			seen.FilteredValues = append(seen.FilteredValues, column+"="+row.Text(0))
		})
		days[last] = seen
	}
	return err
}
