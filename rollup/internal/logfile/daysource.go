package logfile

import (
	"fmt"
	"slices"
	"strings"

	"rolltop/rollup/internal/logfile/times"
	"rolltop/rollup/internal/source"
	"rolltop/rollup/model"
)

// chooseDay takes the first of: --day, a ds column, a ds= folder, the producer's own day, the time column, a folder
// such as date=, a doubtful time column, a date in the file's name. With DayFromTime, the time column comes straight
// after --day. It returns the time column.
func (r *reading) chooseDay(c *Columns) (choice, error) {
	if _, err := c.Named(r.opts.TimeColumn, ""); r.opts.TimeColumn != "" && isMissing(err) {
		if folder := r.folderNamed(r.opts.TimeColumn); folder != "" {
			if found, err := r.usePartition(c); found || err != nil {
				return noChoice, err
			}
			return noChoice, r.useTimeFolder(folder)
		}
	}
	time, err := c.choose(timeRole, r.opts.TimeColumn, r.opts.Settled.Time, c.producer.time, r.opts.Settled)
	return time, r.useTime(c, time.column, err)
}

func (r *reading) useTime(c *Columns, timeColumn int, timeErr error) error {
	l, fromTime := &r.layout, r.opts.DayFrom == model.DayFromTime
	// Where something else gives the day, a doubtful time column only costs the hours.
	l.hour = timeColumn
	if clock := c.clockColumn(); clock != absent && isDateName(c.nameOf(timeColumn)) {
		l.hour = clock
	}
	hasTime := timeColumn != absent || timeErr != nil
	if r.opts.Day != 0 || !fromTime || !hasTime {
		if found, err := r.usePartition(c); found || err != nil {
			return err
		}
	}
	folderDay, folder := r.datedFolder()
	switch guessed, ownDay := r.opts.TimeColumn == "" && !fromTime, c.firstOf(c.producer.day); {
	case guessed && ownDay != absent:
		r.useDayColumn(c, ownDay)
		return nil
	case folderDay != 0 && (!hasTime || guessed && c.producer.time == "" && !c.hasOwnTime()):
		l.hour = absent // such a column may well tell when something else happened
		return r.declareDay(folderDay, folder)
	case timeErr != nil:
		return timeErr
	case timeColumn != absent:
		l.folderDay = folderDay
		r.useDayColumn(c, timeColumn)
		return nil
	}
	return r.useDateInName(*c)
}

// usePartition tries --day, a ds column and a ds= folder.
func (r *reading) usePartition(c *Columns) (found bool, err error) {
	if r.opts.Day == 0 {
		column, err := c.best(partitionRole, c.usual(partitionRole))
		if err != nil {
			return false, err
		}
		if column != absent {
			r.layout.dayIsPartition = true
			r.useDayColumn(c, column)
			return true, nil
		}
	}
	day, from := r.declaredDay()
	if day == 0 {
		return false, nil
	}
	r.layout.dayIsPartition = r.opts.Day == 0
	return true, r.declareDay(day, from)
}

// hasOwnTime reports whether some time column is neither nested nor the last choice among the usual names.
func (c Columns) hasOwnTime() bool {
	return slices.ContainsFunc(c.names, func(name string) bool {
		m := meaningOf(name)
		return m.role == timeRole && m.rank < len(usualNames[timeRole])-1
	})
}

func (r *reading) useTimeFolder(folder string) error {
	day := source.DayOfFolder(folder)
	if _, value, _ := source.KeyValue(folder); day == 0 || r.opts.TimeFormat != "" {
		clock := r.clock()
		if at, err := clock.Read([]byte(value)); err == nil {
			day = at.Day
		} else if day == 0 {
			return fmt.Errorf("the folder %q: %w", source.Base(folder), clock.Explain([]byte(value), err))
		}
	}
	return r.declareDay(day, "folder "+source.Base(folder))
}

func (r *reading) useDateInName(c Columns) error {
	if partition := source.PartitionOf(source.Parent(r.path)); partition != "" && source.DayOfFolder(partition) == 0 {
		return fmt.Errorf("the folder %q names no day, and there is no time column among %s: use --time-col or --day",
			source.Base(partition), c)
	}
	days := times.DaysInName(source.Base(r.path))
	if len(days) == 0 { // an archive's name serves its parts too
		days = times.DaysInName(source.Base(r.file.Path))
	}
	switch len(days) {
	case 0:
		return c.lacks(timeRole, r.opts.Settled.Time)
	case 1:
		return r.fixDay(days[0], "file's name")
	}
	return fmt.Errorf("the file's name has more than one date, and there is no time column among %s: "+
		"use --time-col or --day", c)
}

func isDateName(name string) bool {
	name = foldName(name)
	return strings.HasSuffix(name, "date") || strings.HasSuffix(name, "日期") || name == "day"
}

func (r *reading) useDayColumn(c *Columns, column int) {
	r.layout.day, r.report.DaySource = column, "column "+c.names[column]
	if r.layout.hour == column {
		r.layout.hour = absent
	}
}

// clockColumn finds a column that may hold just the time of day.
func (c Columns) clockColumn() int {
	return slices.IndexFunc(c.names, func(name string) bool {
		return slices.Contains(strings.Fields(clockNames), foldName(name))
	})
}

// declaredDay returns the day of --day or of a ds= folder, or 0.
func (r *reading) declaredDay() (day model.Day, from string) {
	if r.opts.Day != 0 {
		return r.opts.Day, "--day"
	}
	folder := source.PartitionOf(source.Parent(r.path))
	key, value, _ := source.KeyValue(folder)
	days := times.NewClock(times.Settings{Zone: r.opts.Zone, Today: r.opts.Today, Format: r.opts.TimeFormat})
	at, _ := days.Read([]byte(value))
	if at.Day == 0 || !source.IsDayKey(key) { // such as ds=__HIVE_DEFAULT_PARTITION__, or a whole month
		return 0, ""
	}
	return at.Day, "folder " + source.Base(folder)
}

// datedFolder returns the day of the nearest folder such as date=2026-01-31, or 0.
func (r *reading) datedFolder() (day model.Day, from string) {
	folder := r.folderNamed("date", "day", "event_date", "pt")
	return source.DayOfFolder(folder), "folder " + source.Base(folder)
}

// folderNamed returns the nearest key=value folder that has one of some keys, in any case or spacing.
func (r *reading) folderNamed(keys ...string) string {
	for folder := source.Parent(r.path); strings.Contains(folder, "="); folder = source.Parent(folder) {
		key, _, ok := source.KeyValue(folder)
		if ok && slices.ContainsFunc(keys, func(wanted string) bool { return sameName(wanted, key) }) {
			return folder
		}
	}
	return ""
}

// DaysInPath returns the days that a file's folder, or else its name, shows.
func DaysInPath(path string) []model.Day {
	if day := source.DayOfFolder(source.PartitionOf(path)); day != 0 {
		return []model.Day{day}
	}
	return slices.Sorted(slices.Values(times.DaysInName(source.Base(path))))
}

// declareDay gives every row a day, which has arrived even if there are no rows.
func (r *reading) declareDay(day model.Day, from string) error {
	r.report.Declared = day
	return r.fixDay(day, from)
}

func (r *reading) fixDay(day model.Day, from string) error {
	r.layout.fixedDay, r.report.DaySource = day, from
	if err := times.CheckDay(day, r.opts.Today); err != nil {
		return fmt.Errorf("the day %s, from %s, %w", day.Format("2006-01-02"), from, err)
	}
	return nil
}
