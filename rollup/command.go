package rollup

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// command writes a command line that can be pasted into a shell.
func (s *Store) command(words ...string) string {
	if s.options.NameInCommands {
		words = append(slices.Clip(words), "--db", s.Path())
	}
	return "rolltop " + strings.Join(convert(words, shellWord), " ")
}

func (p *Pipeline) command(words ...string) string {
	if p.name != DefaultPipeline {
		words = append(slices.Clip(words), "--pipeline", p.name)
	}
	return p.store.command(words...)
}

func shellWord(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:=,+@%"
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// words is the job as the command line would give it, apart from how files are read.
func (j Job) words() []string {
	words := append([]string{string(j.Op)}, j.Paths...)
	if j.Days.Len() > 0 {
		words = append(words, j.Days.String())
	}
	for _, id := range j.Deliveries {
		words = append(words, strconv.Itoa(int(id)))
	}
	var flags flagList
	flags.toggle("--full", j.Full)
	flags.toggle("--undo", j.Undo)
	flags.text("--note", j.Note)
	flags.text("--day", j.Day.String())
	if j.MaxBad != nil {
		flags.text("--max-bad", strconv.Itoa(*j.MaxBad))
	}
	flags.toggle("--"+string(j.OnRewrite), j.OnRewrite != "")
	if j.Input != nil {
		var given Input
		j.Input(&given)
		flags = append(flags, given.flags()...)
	}
	flags = append(flags, j.Keep.flags()...)
	flags.toggle("--yes", j.Op == OpPrune)
	return append(words, flags...)
}

func (in Input) flags() (flags flagList) {
	flags.text("--sku-col", in.SkuColumn)
	flags.text("--user-col", in.UserColumn)
	flags.text("--time-col", in.TimeColumn)
	flags.toggle("--no-header", in.NoHeader)
	flags.text("--delimiter", in.Delimiter)
	flags.text("--time-format", in.TimeFormat)
	flags.text("--encoding", in.Encoding)
	for _, word := range in.Nulls {
		flags = append(flags, "--null", word)
	}
	return flags
}

func (r Retention) flags() (flags flagList) {
	flags.number("--keep-raw", r.Raw)
	flags.number("--keep-1d", r.Daily)
	flags.number("--keep-figures", r.Figures)
	flags.number("--keep-runs", r.Runs)
	return flags
}

// flagList leaves out the flags that have their zero value.
type flagList []string

func (f *flagList) text(name, value string) {
	if value != "" {
		*f = append(*f, name, value)
	}
}

func (f *flagList) number(name string, value int) {
	if value != 0 {
		*f = append(*f, name, fmt.Sprint(value))
	}
}

func (f *flagList) toggle(name string, on bool) {
	if on {
		*f = append(*f, name)
	}
}
