package erasure

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"rolltop/rollup/internal/runlog"
	"rolltop/rollup/internal/wording"
)

// mark takes the place of a forgotten id in a text.
const mark = "(forgotten)"

// redactWords replaces each id that is one word of a text, or a few in a row. A word is letters and digits.
func redactWords(text string, isID func(string) bool) string {
	const mostWords = 16
	var edges []int // where a word starts or ends, and around everything else
	inWord := false
	for i, r := range text {
		isPart := unicode.IsLetter(r) || unicode.IsDigit(r)
		if !isPart || !inWord {
			edges = append(edges, i)
		}
		inWord = isPart
	}
	edges = append(edges, len(text))
	var out strings.Builder
	for i := 0; i+1 < len(edges); {
		end := min(i+2*mostWords, len(edges)-1)
		for end > i && !isID(text[edges[i]:edges[end]]) {
			end--
		}
		if end > i {
			out.WriteString(mark)
			i = end
		} else {
			out.WriteString(text[edges[i]:edges[i+1]])
			i++
		}
	}
	return out.String()
}

// redactor takes known ids out of texts.
type redactor struct {
	// spellings holds each id as it is, and as JSON, CSV, Go and a shell would quote it.
	spellings map[string]bool
	// lengths are those of the distinctive spellings, the longest first.
	lengths []int
}

// isDistinctive is true of an id that no text has by chance, as it has "7" or "20260101".
func isDistinctive(id string) bool {
	return len(id) >= 10 || len(id) >= 6 && strings.Trim(id, "0123456789") != ""
}

func newRedactor(users []string) *redactor {
	r, lengths := &redactor{spellings: map[string]bool{}}, map[int]bool{}
	for _, id := range users {
		asJSON, _ := json.Marshal(id)
		asGo := strconv.Quote(id)
		for _, spelling := range []string{
			id, string(asJSON[1 : len(asJSON)-1]), asGo[1 : len(asGo)-1], strings.ReplaceAll(id, `"`, `""`), strings.ReplaceAll(id, "'", `'\''`),
		} {
			if r.spellings[spelling] = true; isDistinctive(spelling) {
				lengths[len(spelling)] = true
			}
		}
	}
	r.lengths = slices.Sorted(maps.Keys(lengths))
	slices.Reverse(r.lengths)
	return r
}

// anywhere replaces the distinctive ids, even within a longer word. It suits any text, also a path.
func (r *redactor) anywhere(text string) string {
	var out strings.Builder
	for text != "" {
		i := slices.IndexFunc(r.lengths, func(n int) bool { return n <= len(text) && r.spellings[text[:n]] && isDistinctive(text[:n]) })
		if i >= 0 {
			out.WriteString(mark)
			text = text[r.lengths[i]:]
		} else {
			out.WriteByte(text[0])
			text = text[1:]
		}
	}
	return out.String()
}

// quoting replaces the short ids too, where they stand alone. It is for a text that may quote a row or an operator.
func (r *redactor) quoting(text string) string {
	return redactWords(r.anywhere(text), func(word string) bool { return r.spellings[word] })
}

// entry redacts an entry of the run log, and reports whether that changed it.
func (r *redactor) entry(e *runlog.Entry) (changed bool) {
	redact := r.anywhere
	if e.Op == runlog.Exclude || strings.Contains(e.Command, " --note ") {
		redact = r.quoting
	}
	replace := func(text *string, with string) { *text, changed = with, changed || with != *text }
	replace(&e.Error, r.quoting(e.Error))
	replace(&e.Command, redact(e.Command))
	replace(&e.Summary, r.anywhere(e.Summary))
	for i, note := range e.Notes {
		if wording.IsOperatorsNote(note) {
			replace(&e.Notes[i], r.quoting(note))
		} else {
			replace(&e.Notes[i], r.anywhere(note))
		}
	}
	return changed
}
