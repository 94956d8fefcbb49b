package logfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

const (
	maxRowShown   = 200
	maxValueShown = 60
)

// errTooManyBad only stops a worker. The message comes from [faults.verdict].
var errTooManyBad = errors.New("too many bad rows")

// lineError fails the file at a line, whatever --max-bad allows.
type lineError struct {
	line  int64
	cause error
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %v", e.line, e.cause) }
func (e *lineError) Unwrap() error { return e.cause }

// faults gathers the workers' bad rows and failures.
type faults struct {
	maxBad int
	unit   string // what a BadRow's Line counts

	mu      sync.Mutex
	bad     []BadRow
	failure error
}

func (f *faults) addBad(row BadRow) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.bad = append(f.bad, row)
}

func (f *faults) tooMany() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.bad) > f.maxBad
}

func (f *faults) fail(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err != errTooManyBad && (f.failure == nil || lineOf(err) < lineOf(f.failure)) {
		f.failure = err
	}
}

// verdict returns the failure that a single worker would have met first.
func (f *faults) verdict() error {
	slices.SortFunc(f.bad, func(a, b BadRow) int { return cmp.Compare(a.Line, b.Line) })
	if len(f.bad) <= f.maxBad || f.failure != nil && lineOf(f.failure) < f.bad[f.maxBad].Line {
		if at, ok := f.failure.(*lineError); ok {
			return fmt.Errorf("%s %d: %w", f.unit, at.line, at.cause)
		}
		return f.failure
	}
	advice := "--max-bad N lets up to N bad rows through uncounted"
	if f.maxBad > 0 {
		advice = fmt.Sprintf("the first of more bad rows than --max-bad %d allows", f.maxBad)
	}
	return fmt.Errorf("%s %d: %s (%s)", f.unit, f.bad[0].Line, f.bad[0].Cause, advice)
}

// sinkError is the sink's own failure, which outranks anything wrong with the file.
type sinkError struct{ error }

func (e sinkError) Unwrap() error { return e.error }

// lineOf orders failures. One without a line came from reading on, after every part that was parsed.
func lineOf(err error) int64 {
	switch err := err.(type) {
	case sinkError:
		return 0
	case *lineError:
		return err.line
	}
	return math.MaxInt64
}

// shownRow cuts a row to a readable length of valid text.
func shownRow(row []byte) string { return cut(bytes.TrimRight(row, "\r\n"), maxRowShown) }

// shown quotes a value for a message, with control characters escaped.
func shown(value []byte) string { return strconv.Quote(cut(value, maxValueShown)) }

func cut(text []byte, size int) string {
	if len(text) > size {
		return strings.ToValidUTF8(string(text[:size]), "") + "…"
	}
	return strings.ToValidUTF8(string(text), string(unicode.ReplacementChar))
}
