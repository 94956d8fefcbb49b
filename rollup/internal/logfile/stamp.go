package logfile

import (
	"bytes"
	"strings"
	"time"

	"rolltop/rollup/civil"
)

const maxOffsetHours = 14

// stamp is a date and time as written.
type stamp struct {
	year, month, date    int
	hour, minute, second int
	offset               int    // seconds east
	zoneName             []byte // counts only without an offset
	yearFirst            bool
	hasClock, hasOffset  bool
}

func (s *stamp) day() civil.Day { return civil.Date(s.year, time.Month(s.month), s.date) }

func (s *stamp) in(zone *time.Location) time.Time {
	return time.Date(s.year, time.Month(s.month), s.date, s.hour, s.minute, min(s.second, 59), 0, zone)
}

func (s *stamp) exists() bool {
	return s.month >= 1 && s.month <= 12 && s.date >= 1 && s.hour <= 23 && s.minute <= 59 && s.second <= 60 &&
		(s.date <= 28 || s.in(time.UTC).Day() == s.date)
}

// compactStamp reads yyyymmdd, alone or followed by HH, HHMM, HHMMSS or HHMMSS and milliseconds.
func compactStamp(digits []byte) (s stamp, ok bool) {
	if n := len(digits); n != 8 && n != 10 && n != 12 && n != 14 && n != 17 {
		return s, false
	}
	s.setCompactDate(digits)
	s.setCompactClock(digits[8:])
	return s, s.year >= 1900 && s.year < 2100 && s.exists()
}

func (s *stamp) setCompactDate(digits []byte) {
	s.year, s.month, s.date = int(numberOf(digits[:4])), int(numberOf(digits[4:6])), int(numberOf(digits[6:8]))
	s.yearFirst = true
}

func (s *stamp) setCompactClock(digits []byte) {
	var parts [3]int
	for i := range min(len(digits)/2, len(parts)) {
		parts[i] = twoDigits(digits[2*i], digits[2*i+1])
	}
	s.hour, s.minute, s.second, s.hasClock = parts[0], parts[1], parts[2], len(digits) > 0
}

// stampScanner reads the usual spellings of a date, a time of day and a zone.
type stampScanner struct {
	stamp
	rest []byte
}

func scanStamp(text []byte) (stamp, error) {
	if len(text) > 2 && text[0] == '[' && text[len(text)-1] == ']' { // as web servers write it
		text = text[1 : len(text)-1]
	}
	s := stampScanner{rest: text}
	dateErr := s.scanDate()
	if dateErr == errUnreadable || !s.scanClockAndZone() {
		return s.stamp, errUnreadable
	}
	if s.year == 0 && dateErr == nil { // the date command puts the year last
		if s.skipSpaces(); !s.number(&s.year, 4, 4) {
			return s.stamp, errUnreadable
		}
	}
	switch {
	case len(s.rest) > 0:
		return s.stamp, errUnreadable
	case !s.exists():
		return s.stamp, errNoSuchDate
	}
	return s.stamp, dateErr
}

// bareHour returns the hour of a time of day, alone or after a date whose order is in doubt.
func bareHour(text []byte) Hour {
	if s, err := scanStamp(text); err == errNeedsFormat && s.hasClock && !s.hasOffset && s.zoneName == nil {
		return Hour(s.hour)
	}
	s := stampScanner{rest: text}
	if bytes.IndexByte(text, ':') > 0 && s.scanClock() && len(s.rest) == 0 && s.hour <= 23 {
		return Hour(s.hour)
	}
	return NoHour
}

func (s *stampScanner) scanDate() error {
	if s.weekday() {
		s.skipAny(",. ")
	}
	var first, second int
	switch digits := countDigits(s.rest); {
	case digits == 8:
		s.setCompactDate(s.rest)
		s.rest = s.rest[digits:]
		return nil
	case digits == 4:
		s.yearFirst = true
		if s.number(&s.year, 4, 4) && s.year > 0 && s.separator("年") && (s.number(&s.month, 1, 2) || s.monthName()) &&
			s.separator("月") && s.number(&s.date, 1, 2) {
			s.skip("日")
			return nil
		}
	case s.monthName():
		if s.separator("") && s.dayOfMonth() && s.separator("") {
			if n := countDigits(s.rest); n <= 2 && n < len(s.rest) && s.rest[n] == ':' {
				return nil
			}
			return s.lastYear()
		}
	case s.dayOfMonth() && s.separator(""):
		if first = s.date; s.monthName() && s.separator("") {
			return s.lastYear()
		}
		if s.number(&second, 1, 2) && s.separator("") {
			s.month, s.date = min(first, second), max(first, second)
			if err := s.lastYear(); err != nil || first == second || s.date > 12 {
				return err
			}
			return errNeedsFormat
		}
	}
	return errUnreadable
}

// lastYear reads the year that ends a date. Two digits there could as well be the day.
func (s *stampScanner) lastYear() error {
	switch {
	case s.number(&s.year, 4, 4) && s.year > 0:
		return nil
	case s.number(&s.year, 2, 2):
		return errNeedsFormat
	}
	return errUnreadable
}

func (s *stampScanner) dayOfMonth() bool {
	if !s.number(&s.date, 1, 2) {
		return false
	}
	_ = s.skip("st") || s.skip("nd") || s.skip("rd") || s.skip("th")
	return true
}

func (s *stampScanner) scanClockAndZone() bool {
	if len(s.rest) == 0 {
		return true
	}
	dashed := s.skip("-")
	if !dashed && !s.skip("T") && !s.skip("t") && !s.skip(":") && !s.skip("_") {
		s.skip(",")
		s.skipSpaces()
		s.skip("at ")
	}
	if dashed && len(s.rest) == len("05:00") && s.rest[2] == ':' { // XML's date with an offset
		return false
	}
	return s.scanClock() && s.scanZone()
}

func (s *stampScanner) scanClock() bool {
	morning, afternoon := s.skip("上午"), s.skip("下午")
	s.skipSpaces()
	before := len(s.rest)
	if digits := countDigits(s.rest); digits == 4 && s.year != 0 || digits == 6 {
		s.setCompactClock(s.rest[:digits])
		s.rest = s.rest[digits:]
	} else if !s.number(&s.hour, 1, 2) {
		return false
	} else if s.clockPart(&s.minute, "时") && s.clockPart(&s.second, "分") {
		s.skip("秒")
	} else if hourOnly := len(s.rest) == before-digits; hourOnly && s.skip("-") {
		return false // 10-05 is a time as often as an hour and an offset
	}
	s.hasClock = true
	if len(s.rest) > 1 && strings.IndexByte(".,:", s.rest[0]) >= 0 && isDigit(s.rest[1]) {
		s.rest = s.rest[1+countDigits(s.rest[1:]):]
	}
	s.skipSpaces()
	morning = morning || s.skipFolded("am") || s.skipFolded("a.m.")
	afternoon = afternoon || s.skipFolded("pm") || s.skipFolded("p.m.")
	switch {
	case morning && s.hour > 12:
		return false
	case morning:
		s.hour %= 12
	case afternoon && s.hour < 12:
		s.hour += 12
	}
	return true
}

func (s *stampScanner) clockPart(into *int, chineseUnit string) bool {
	if s.skip(chineseUnit) {
		return s.number(into, 1, 2)
	}
	if len(s.rest) < 2 || s.rest[0] != ':' && s.rest[0] != '.' || countDigits(s.rest[1:]) == 0 || countDigits(s.rest[1:]) > 2 {
		return false
	}
	s.rest = s.rest[1:]
	return s.number(into, 1, 2)
}

func (s *stampScanner) scanZone() bool {
	s.skipSpaces()
	s.hasOffset = s.skipFolded("z") || s.skipFolded("utc") || s.skipFolded("gmt")
	if west := s.skip("-"); west || s.skip("+") {
		var hours, minutes int
		if s.number(&hours, 4, 4) {
			hours, minutes = hours/100, hours%100
		} else if !s.number(&hours, 1, 2) || s.skip(":") && !s.number(&minutes, 2, 2) {
			return false
		}
		if s.hasOffset, s.offset = true, hours*secondsPerHour+minutes*60; west {
			s.offset = -s.offset
		}
		if hours > maxOffsetHours || minutes > 59 {
			return false
		}
		// A name after the offset adds nothing: +0800 CST, +08:00[Asia/Shanghai], GMT+0800 (China Standard Time).
		if s.skipSpaces(); s.skip("[") || s.skip("(") {
			s.rest = nil
		}
	} else if s.hasOffset {
		return true
	}
	if len(s.rest) > 0 && s.rest[0] >= 'A' && s.rest[0] <= 'Z' {
		s.zoneName, s.rest, _ = bytes.Cut(s.rest, []byte(" "))
	}
	return true
}

func (s *stampScanner) weekday() bool {
	for day := time.Sunday; day <= time.Saturday && s.letters() > 0; day++ {
		if s.skipName(day.String()) {
			return true
		}
	}
	return false
}

func (s *stampScanner) monthName() bool {
	for month := time.January; month <= time.December && s.letters() > 0; month++ {
		if s.skipName(month.String()) {
			s.month = int(month)
			return true
		}
	}
	return false
}

// skipName skips a word that is the first three or more letters of name.
func (s *stampScanner) skipName(name string) bool {
	n := s.letters()
	return n >= 3 && n <= len(name) && s.skipFolded(name[:n])
}

func (s *stampScanner) letters() (n int) {
	for n < len(s.rest) && s.rest[n]|0x20-'a' < 26 {
		n++
	}
	return n
}

// number reads a run of digits, if it has between least and most of them.
func (s *stampScanner) number(into *int, least, most int) bool {
	n := countDigits(s.rest)
	if n < least || n > most {
		return false
	}
	*into, s.rest = int(numberOf(s.rest[:n])), s.rest[n:]
	return true
}

func (s *stampScanner) separator(chineseUnit string) bool {
	return s.skipAny("-/.,_ ") || chineseUnit != "" && s.skip(chineseUnit)
}

func (s *stampScanner) skipAny(set string) bool {
	before := len(s.rest)
	for len(s.rest) > 0 && strings.IndexByte(set, s.rest[0]) >= 0 {
		s.rest = s.rest[1:]
	}
	return len(s.rest) < before
}

func (s *stampScanner) skipSpaces() { s.rest = bytes.TrimSpace(s.rest) }

func (s *stampScanner) skip(prefix string) (found bool) {
	if found = len(s.rest) >= len(prefix) && string(s.rest[:len(prefix)]) == prefix; found {
		s.rest = s.rest[len(prefix):]
	}
	return found
}

// skipFolded skips a whole word in any case.
func (s *stampScanner) skipFolded(word string) (found bool) {
	if found = len(s.rest) >= len(word) && s.letters() <= len(word) && bytes.EqualFold(s.rest[:len(word)], []byte(word)); found {
		s.rest = s.rest[len(word):]
	}
	return found
}
