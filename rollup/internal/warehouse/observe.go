package warehouse

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/warehouse/hive"
	"rolltop/rollup/internal/warehouse/statement"
)

// Survey is raw as it is now.
type Survey struct {
	Days map[civil.Day]catalog.Observation
	// Unstamped counts the days that had to be scanned because their files could not be listed.
	Unstamped int
}

// Observe looks at the days that the pipeline manages. It scans only those whose files have changed, unless full.
func (e *Engine) Observe(ctx context.Context, full bool) (survey Survey, err error) {
	survey.Days = map[civil.Day]catalog.Observation{}
	managed := e.View.Managed()
	err = e.connected(ctx, func(l link) error {
		partitions, err := l.partitions(ctx, l.sql.Raw)
		if refused(err) && !noSuchTable(err) || errors.Is(err, errNotByDay) { // a view, say
			err = e.census(ctx, l, l.sql.CensusSince(managed.First), survey.Days)
			survey.Unstamped = len(survey.Days)
			return err
		}
		if err != nil {
			return err
		}
		maps.DeleteFunc(partitions, func(day civil.Day, _ []partitionName) bool { return !managed.Contains(day) })
		// Stamps come first: files that change during the scan then differ from them next time.
		stamps, err := e.stamps(ctx, l, partitions, full)
		if err != nil {
			return err
		}
		var changed []civil.Day
		for _, day := range slices.Sorted(maps.Keys(partitions)) {
			if survey.Days[day] = e.View.Observed(day); full || stamps[day] == 0 || stamps[day] != survey.Days[day].Stamp {
				survey.Days[day], changed = catalog.Observation{Stamp: stamps[day]}, append(changed, day)
			}
		}
		if len(changed) > 0 {
			err = e.census(ctx, l, l.sql.Census(changed), survey.Days)
		}
		for _, day := range changed {
			if seen := survey.Days[day]; seen.Stamp == 0 && seen.Rows > 0 {
				survey.Unstamped++
			}
		}
		return err
	})
	return survey, err
}

// census adds a scan's rows to the observations.
func (e *Engine) census(ctx context.Context, l link, query string, days map[civil.Day]catalog.Observation) error {
	if err := l.Exec(ctx, statement.InZone(e.View.Settings.Zone)); err != nil {
		return err
	}
	return l.Query(ctx, query, func(row *hive.Row) {
		day, kind, hour, rows := l.dayOf(row.Text(0)), row.Text(1), row.Int(2), row.Int(3)
		if !e.View.Managed().Contains(day) {
			return
		}
		seen := days[day]
		switch kind {
		case statement.Counted:
			seen.Rows, seen.Print = seen.Rows+rows, addPrint(seen.Print, row.Int(4))
		case statement.Null:
			seen.Nulls += rows
		case statement.Bad:
			seen.Bad += rows
		}
		var hours [24]int64
		if (kind == statement.Counted || kind == statement.Null) && hour >= 0 && hour < int64(len(hours)) {
			hours[hour] = rows
			seen.Hours.AddTo(&hours)
			seen.Hours = catalog.PackHours(hours)
		}
		days[day] = seen
	})
}

// partitionName is a partition as the server lists it, which is also its usual folder: ds=20260131/hour=07.
type partitionName string

func (p partitionName) settings() (settings []statement.Setting) {
	for part := range strings.SplitSeq(string(p), "/") {
		column, value, _ := strings.Cut(part, "=")
		if unescaped, err := url.PathUnescape(value); err == nil {
			value = unescaped
		}
		settings = append(settings, statement.Setting{Column: column, Value: value})
	}
	return settings
}

var errNotByDay = errors.New("the table is partitioned by other columns than the day's")

// partitions lists a table by day, leaving out what is not a day.
func (l link) partitions(ctx context.Context, table statement.Table) (map[civil.Day][]partitionName, error) {
	var names []partitionName
	if err := l.Query(ctx, statement.Partitions(table), func(row *hive.Row) { names = append(names, partitionName(row.Text(0))) }); err != nil {
		return nil, err
	}
	days := map[civil.Day][]partitionName{}
	for _, name := range names {
		settings := name.settings()
		i := slices.IndexFunc(settings, func(s statement.Setting) bool { return strings.EqualFold(s.Column, l.sql.Partition) })
		if i < 0 {
			return nil, errNotByDay
		}
		if day := l.dayOf(settings[i].Value); day != 0 {
			days[day] = append(days[day], name)
		}
	}
	if len(days) == 0 && len(names) > 0 {
		return nil, fmt.Errorf("no partition of %s is a day such as %s (one is %s); set --partition-col and --partition-format",
			table, civil.Date(2026, 1, 31).Format(l.sql.Layout), names[0])
	}
	return days, nil
}
