package logfile

import (
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"rolltop/rollup/civil"
)

// chooseDay takes the first of: --day, a ds column, a ds= folder, the time column, a date in the file's name.
func (r *reading) chooseDay(c columns) error {
	l := &r.layout
	timeColumn, timeErr := c.find(timeRole, r.opts.TimeColumn, "time", "--time-col")
	// Where something else gives the day, a doubtful time column only costs the hours.
	l.hour = timeColumn
	if clock := c.clockColumn(); clock != absent && r.opts.TimeColumn == "" && timeColumn != absent && isDateName(c.names[timeColumn]) {
		l.hour = clock
	}
	if r.opts.Day == 0 {
		partitionColumn, err := c.find(partitionRole, "", "day", "--day")
		if err != nil {
			return err
		}
		if partitionColumn != absent {
			r.useDayColumn(c, partitionColumn)
			return nil
		}
	}

	var err error
	if l.fixedDay, r.report.DaySource, err = r.declaredDay(); err != nil || l.fixedDay != 0 {
		r.report.Declared = l.fixedDay
		return err
	}
	switch {
	case timeErr != nil:
		return timeErr
	case timeColumn != absent:
		r.useDayColumn(c, timeColumn)
		return nil
	case r.file.Partition != "":
		return fmt.Errorf("the folder %q names no day, and there is no time column among %s: use --time-col or --day", filepath.Base(r.file.Partition), c)
	}

	switch days := daysInName(filepath.Base(r.file.Path)); len(days) {
	case 0:
		return fmt.Errorf("no time column among %s: name it with --time-col, or give every row's day with --day", c)
	case 1:
		l.fixedDay, r.report.DaySource = days[0], "the file's name"
		return r.checkFixedDay(days[0], r.report.DaySource)
	default:
		return fmt.Errorf("the file's name has more than one date, and there is no time column among %s: use --time-col or --day", c)
	}
}

func isDateName(name string) bool {
	name = foldName(name)
	return strings.HasSuffix(name, "date") || strings.HasSuffix(name, "日期") || name == "day"
}

func (r *reading) useDayColumn(c columns, column int) {
	r.layout.day, r.report.DaySource = column, "column "+c.names[column]
	if r.layout.hour == column {
		r.layout.hour = absent
	}
}

// declaredDay returns the day of --day or of the partition folder, or 0.
func (r *reading) declaredDay() (day civil.Day, source string, err error) {
	if r.opts.Day != 0 {
		return r.opts.Day, "--day", r.checkFixedDay(r.opts.Day, "--day")
	}
	folder := filepath.Base(r.file.Partition)
	_, value, _ := strings.Cut(folder, "=")
	if unescaped, err := url.PathUnescape(value); err == nil { // Hive writes a colon as %3A
		value = unescaped
	}
	days := newClock(r.opts)
	at, err := days.parse([]byte(value))
	if err != nil { // such as ds=__HIVE_DEFAULT_PARTITION__, or a whole month
		return 0, "", nil
	}
	source = "folder " + folder
	return at.day, source, r.checkFixedDay(at.day, source)
}

func (r *reading) checkFixedDay(day civil.Day, source string) error {
	if err := checkDay(day, r.opts.Today); err != nil {
		return fmt.Errorf("the day %s, from %s, %w", day.Format("2006-01-02"), source, err)
	}
	return nil
}

// daysInName finds the different dates in a file name: 2026-01-31, 2026_01_31, 20260131 or 20260131235959.
func daysInName(name string) (days []civil.Day) {
	if strings.HasPrefix(name, "part-0") { // the rest is a job's random id
		return nil
	}
	numbers := strings.FieldsFunc(name, func(c rune) bool { return c < '0' || c > '9' })
	for i, number := range numbers {
		if len(number) == 4 && i+2 < len(numbers) && len(numbers[i+1]) == 2 && len(numbers[i+2]) == 2 {
			number += numbers[i+1] + numbers[i+2]
		}
		if s, ok := compactStamp([]byte(number)); ok && !slices.Contains(days, s.day()) {
			days = append(days, s.day())
		}
	}
	return days
}
