package terminal

import (
	"bytes"
	"io"
	"regexp"
	"time"
	"unicode/utf8"
)

const (
	// escapeWait is how long a lone escape byte waits for the rest of a sequence before it counts as the key.
	escapeWait = 50 * time.Millisecond
	// longestSequence bounds what is held back, so that noise on the line cannot swallow keys for long.
	longestSequence = 32
	escape          = "\x1b"
)

var (
	unfinishedSequence  = regexp.MustCompile(`(?s)\x1b(\[M.{0,2}|\[[0-?]*[ -/]*|O)?$`)
	sequenceAfterEscape = regexp.MustCompile(`^(\[[0-?A-Z]|O[A-Z])`)
)

// wholeReads ends no read in the middle of an escape sequence or a character, whose halves bubbletea would take
// for typed keys.
type wholeReads struct {
	input io.Reader
	// moreWithin reports whether there is something to read before the time is up.
	moreWithin func(time.Duration) bool

	held []byte
	// gaveEscape means that the last byte was a lone escape, whose sequence a slow link may yet deliver.
	gaveEscape bool
}

func (w *wholeReads) Read(p []byte) (int, error) {
	// bubbletea waits for more after a full buffer, and one byte may be put back in front.
	n, err := w.input.Read(p[:len(p)-len(w.held)-2])
	data := append(w.held, p[:n]...)
	if w.gaveEscape && sequenceAfterEscape.Match(data) {
		data = append([]byte(escape), data...)
	}
	// bubbletea would pair the two escapes, and type the rest of the mouse's report.
	data = bytes.ReplaceAll(data, []byte(escape+escape+"[<"), []byte(escape+"[<"))
	whole := wholePart(data)
	w.gaveEscape = string(data[whole:]) == escape && !w.moreWithin(escapeWait)
	if w.gaveEscape {
		whole++
	}
	w.held = data[whole:]
	return copy(p, data[:whole]), err
}

// wholePart is the length of data without an unfinished sequence or character at its end.
func wholePart(data []byte) int {
	from := max(0, len(data)-longestSequence)
	if at := unfinishedSequence.FindIndex(data[from:]); at != nil {
		return from + at[0]
	}
	for start := max(0, len(data)-utf8.UTFMax+1); start < len(data); start++ {
		if !utf8.FullRune(data[start:]) {
			return start
		}
	}
	return len(data)
}
