package wording

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/text"
)

// DefaultPipeline is the one that a command line need not name.
const DefaultPipeline = "visits"

// Shell writes command lines that can be pasted, for one store and one pipeline.
type Shell struct {
	// Store is empty unless commands must name it.
	Store    string
	Pipeline string
}

// Command writes a command line. Words after a "--" are ids, and that stays only if one could pass for a flag.
func (s Shell) Command(words ...string) string {
	var ids []string
	if i := slices.Index(words, "--"); i >= 0 {
		words, ids = words[:i], words[i+1:]
	}
	words = slices.Clone(words)
	if slices.ContainsFunc(ids, func(id string) bool { return strings.HasPrefix(id, "-") && id != "-" }) {
		ids = slices.Insert(slices.Clone(ids), 0, "--")
	} else {
		words, ids = slices.Insert(words, 1, ids...), nil
	}
	if s.Pipeline != "" && s.Pipeline != DefaultPipeline {
		words = append(words, "--pipeline", s.Pipeline)
	}
	if s.Store != "" {
		words = append(words, "--db", s.Store)
	}
	return "rolltop " + quoted(append(words, ids...))
}

// For returns the shell of another pipeline or, with no name, of the whole store.
func (s Shell) For(pipeline string) Shell { return Shell{s.Store, pipeline} }

func quoted(words []string) string { return strings.Join(lists.Map(words, shellWord), " ") }

func shellWord(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:=,+@%"
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	if text.Terminal(word) == word {
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	// A terminal cannot show this word as it is, so the shell must put it together from escapes.
	escaped := "$'"
	for _, b := range []byte(word) {
		if strings.IndexByte(plain+" ", b) >= 0 {
			escaped += string(rune(b))
		} else {
			escaped += fmt.Sprintf(`\%03o`, b)
		}
	}
	return escaped + "'"
}

// Flags is part of a command line. Its methods leave out a flag that has its zero value.
type Flags []string

// Text adds a flag with a value.
func (f *Flags) Text(name, value string) {
	if value != "" {
		*f = append(*f, name, value)
	}
}

// Number adds a flag with a count.
func (f *Flags) Number(name string, value int) {
	if value != 0 {
		*f = append(*f, name, strconv.Itoa(value))
	}
}

// Toggle adds a flag that takes no value.
func (f *Flags) Toggle(name string, on bool) {
	if on {
		*f = append(*f, name)
	}
}

// InputFlags says how files are read.
func InputFlags(in catalog.Input) (flags Flags) {
	flags.Text("--sku-col", in.SkuColumn)
	flags.Text("--user-col", in.UserColumn)
	flags.Text("--time-col", in.TimeColumn)
	flags.Toggle("--no-header", in.NoHeader)
	flags.Text("--delimiter", in.Delimiter)
	flags.Text("--time-format", in.TimeFormat)
	flags.Text("--input-tz", in.Zone)
	flags.Text("--encoding", in.Encoding)
	flags.Text("--day-from", string(in.DayFrom))
	for _, word := range in.Nulls {
		flags = append(flags, "--null", word)
	}
	return flags
}

// Resend is the command that heals a delivery. A file's flags are known by its path, but those of a pipe are not.
func Resend(sh Shell, delivery *catalog.Delivery) string {
	words := Flags{"run", delivery.Path}
	if r := delivery.Reading; delivery.Size == 0 {
		words.Text("--day", r.Day.String())
		words.Number("--max-bad", r.MaxBad)
		words = append(words, InputFlags(r.Input)...)
	}
	return sh.Command(words...)
}
