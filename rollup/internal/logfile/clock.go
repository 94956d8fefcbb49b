package logfile

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"time"

	"rolltop/rollup/civil"
)

const (
	secondsPerHour = 60 * 60
	secondsPerDay  = 24 * secondsPerHour

	firstDay civil.Day = 7305 // 1990-01-01
)

// These finish the sentence "the time X ...".
var (
	errNoTime      = errors.New("is empty")
	errUnreadable  = errors.New("is not a readable date: if it is one, describe it with --time-format")
	errNoSuchDate  = errors.New("is not a date and time that exists")
	errTooEarly    = errors.New("is before 1990")
	errTooLate     = errors.New("is after tomorrow")
	errExcelSerial = errors.New("looks like a spreadsheet's day number: format the column as dates and export it again")
	errZoneName    = errors.New("has a zone abbreviation, which can mean several zones: set the pipeline to that zone with config --tz, " +
		"or spell the letters out in --time-format to take the time as written")
	// errNeedsFormat is never let through as a bad row: the rows that it hits are good ones.
	errNeedsFormat = errors.New("could be read with day, month and year in more than one order: " +
		"say which with --time-format, such as '%d/%m/%Y %H:%M' or '%m/%d/%y'")
)

// moment is when a row happened, in the pipeline's zone.
type moment struct {
	day  civil.Day
	hour Hour
}

// clock reads the times of one column.
type clock struct {
	zone   *time.Location
	today  civil.Day
	format *timeFormat // nil without --time-format

	// The last text read, and its outcome. Logs repeat a time over many rows.
	text   []byte
	moment moment
	err    error

	// The last ISO date read.
	isoDate [len(time.DateOnly)]byte
	isoDay  civil.Day

	// The zone's offset between two of its changes.
	offsetFrom, offsetUntil, offset int64

	namedZone *time.Location // the last one that a time spelled out
}

func newClock(opts Options) clock {
	c := clock{zone: opts.Zone, today: opts.Today, err: errNoTime}
	if opts.TimeFormat != "" {
		c.format = newTimeFormat(opts.TimeFormat)
	}
	return c
}

func (c *clock) remembers(text []byte) bool { return string(text) == string(c.text) }

// read leaves the outcome in c.moment and c.err.
func (c *clock) read(text []byte) {
	c.text = append(c.text[:0], text...)
	if c.moment, c.err = c.parse(text); c.err == nil {
		c.err = checkDay(c.moment.day, c.today)
	}
}

func explainTime(text []byte, err error) error {
	if err == errNoTime {
		return errors.New("the row has no time")
	}
	return fmt.Errorf("the time %s %w", shown(bytes.TrimSpace(text)), err)
}

// hourOf returns the hour of a time or of a bare time of day, if it has a readable one.
func (c *clock) hourOf(text []byte) Hour {
	if !c.remembers(text) {
		if c.read(text); c.err != nil {
			c.moment.hour = bareHour(bytes.TrimSpace(text))
		}
	} else if len(text) == 0 {
		return NoHour
	}
	return c.moment.hour
}

func checkDay(day, today civil.Day) error {
	switch {
	case day < firstDay:
		return errTooEarly
	case day > today+1:
		return errTooLate
	}
	return nil
}

func (c *clock) parse(text []byte) (moment, error) {
	if at, ok := c.parseISO(text); ok {
		return at, nil
	}
	if text = bytes.TrimSpace(text); len(text) == 0 {
		return moment{}, errNoTime
	}
	if c.format != nil {
		return c.parseFormatted(text)
	}
	if n := countDigits(text); n == len(text) || n > 4 && text[n] == '.' && allDigits(text[n+1:]) {
		return c.parseNumber(text[:n])
	}
	s, err := scanStamp(text)
	if err != nil {
		return moment{}, err
	}
	if s.yearFirst && len(text) >= len(c.isoDate) && text[4] == '-' && text[7] == '-' && isDigit(text[9]) {
		c.isoDate, c.isoDay = [len(c.isoDate)]byte(text), s.day()
	}
	return c.place(s)
}

// parseISO is the quick way for 2026-01-31 23:59:59, with any fraction and Z, on the last date read.
func (c *clock) parseISO(text []byte) (moment, bool) {
	if len(text) < len(time.DateTime) || [len(c.isoDate)]byte(text) != c.isoDate || c.isoDay == 0 ||
		text[10] != ' ' && text[10] != 'T' || text[13] != ':' || text[16] != ':' {
		return moment{}, false
	}
	hour, minute, second := twoDigits(text[11], text[12]), twoDigits(text[14], text[15]), twoDigits(text[17], text[18])
	if hour > 23 || minute > 59 || second > 59 {
		return moment{}, false
	}
	rest := text[len(time.DateTime):]
	if len(rest) > 1 && rest[0] == '.' && isDigit(rest[1]) {
		rest = rest[1+countDigits(rest[1:]):]
	}
	if len(rest) == 0 {
		return moment{c.isoDay, Hour(hour)}, true
	}
	offset, ok := isoOffset(rest)
	if !ok {
		return moment{}, false
	}
	return c.instant(int64(c.isoDay)*secondsPerDay + int64(hour*secondsPerHour+minute*60+second-offset)), true
}

// isoOffset reads Z or +08:00, as seconds east.
func isoOffset(text []byte) (int, bool) {
	if len(text) != len("+08:00") || text[3] != ':' {
		return 0, string(text) == "Z"
	}
	hours, minutes := twoDigits(text[1], text[2]), twoDigits(text[4], text[5])
	offset := hours*secondsPerHour + minutes*60
	if text[0] == '-' {
		offset = -offset
	}
	return offset, (text[0] == '+' || text[0] == '-') && hours <= maxOffsetHours && minutes < 60
}

// twoDigits returns more than 99 for other bytes.
func twoDigits(tens, ones byte) int {
	if !isDigit(tens) || !isDigit(ones) {
		return 100
	}
	return int(tens-'0')*10 + int(ones-'0')
}

// parseNumber tells 20260131 and 20260131235959 from epoch times by size: from 1990 on they do not overlap,
// except for yyyymmddHH, which as seconds lies after 2032.
func (c *clock) parseNumber(digits []byte) (moment, error) {
	if len(digits) > len("9223372036854775807") {
		return moment{}, errUnreadable
	}
	n := numberOf(digits)
	if len(digits) != len("2026013123") || n/secondsPerDay > uint64(c.today)+2 {
		if s, ok := compactStamp(digits); ok {
			return c.place(s)
		}
	}
	switch len(digits) {
	case 5:
		return moment{}, errExcelSerial
	case 8, 14, 17:
		if string(digits[:2]) == "20" || string(digits[:2]) == "19" {
			return moment{}, errNoSuchDate
		}
	case 9, 10:
		return c.instant(int64(n)), nil
	case 12, 13:
		return c.instant(int64(n / 1e3)), nil
	case 15, 16:
		return c.instant(int64(n / 1e6)), nil
	case 18, 19:
		return c.instant(int64(n / 1e9)), nil
	}
	return moment{}, errUnreadable
}

// plainEpoch is the quick way for the seconds and milliseconds that cannot be mistaken for a date.
func (c *clock) plainEpoch(n int64) (moment, bool) {
	if n >= 1e12 && n < 1e13 {
		return c.instant(n / 1e3), true
	}
	if n >= 1e9 && n < 1900_00_00_00 {
		return c.instant(n), true
	}
	return moment{}, false
}

func numberOf(digits []byte) (n uint64) {
	for _, digit := range digits {
		n = n*10 + uint64(digit-'0')
	}
	return n
}

// place puts a written date and time on the pipeline's calendar.
func (c *clock) place(s stamp) (moment, error) {
	if !s.hasClock {
		return moment{s.day(), NoHour}, nil
	}
	wall := int64(s.day())*secondsPerDay + int64(s.hour*secondsPerHour+s.minute*60+min(s.second, 59))
	switch {
	case s.hasOffset:
		return c.instant(wall - int64(s.offset)), nil
	case bytes.IndexByte(s.zoneName, '/') > 0:
		if c.namedZone == nil || c.namedZone.String() != string(s.zoneName) {
			zone, err := time.LoadLocation(string(s.zoneName))
			if err != nil {
				return moment{}, errUnreadable
			}
			c.namedZone = zone
		}
		return c.instant(s.in(c.namedZone).Unix()), nil
	case len(s.zoneName) > 0 && !c.isOwnAbbreviation(s):
		return moment{}, errZoneName
	}
	return wallMoment(wall), nil
}

// isOwnAbbreviation looks an hour either way too, for the hour that repeats when clocks go back.
func (c *clock) isOwnAbbreviation(s stamp) bool {
	t := s.in(c.zone)
	for _, shift := range [...]time.Duration{0, -time.Hour, time.Hour} {
		if name, _ := t.Add(shift).Zone(); name == string(s.zoneName) {
			return true
		}
	}
	return false
}

// instant converts seconds since the epoch to the pipeline's zone.
func (c *clock) instant(unix int64) moment {
	if unix < c.offsetFrom || unix >= c.offsetUntil {
		c.findOffset(unix)
	}
	return wallMoment(unix + c.offset)
}

func (c *clock) findOffset(unix int64) {
	t := time.Unix(unix, 0).In(c.zone)
	_, offset := t.Zone()
	from, until := t.ZoneBounds()
	c.offset, c.offsetFrom, c.offsetUntil = int64(offset), from.Unix(), until.Unix()
	if until.IsZero() {
		c.offsetUntil = math.MaxInt64
	}
}

// wallMoment reads seconds since 1970-01-01 on a wall clock. Absurd values stay too early or too late.
func wallMoment(seconds int64) moment {
	within := uint64(min(max(seconds, 0), math.MaxInt32*secondsPerDay))
	return moment{civil.Day(within / secondsPerDay), Hour(within % secondsPerDay / secondsPerHour)}
}
