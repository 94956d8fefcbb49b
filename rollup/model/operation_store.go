package model

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
)

// People names users by their ids, in a list, or both.
type People struct {
	Users []string
	// List is a file of users, or "-" for Stdin.
	List  string
	Stdin io.Reader
}

func (p People) isEmpty() bool { return len(p.Users) == 0 && p.List == "" }

// Exclude takes users out of every count of every pipeline. Its ways of naming them add up.
type Exclude struct {
	People
	// Globs are patterns such as bot-*. One that matches most of a pipeline's users gives [ErrUnconfirmed], unless
	// Confirmed.
	Globs     []string
	Confirmed bool
	// Spike is looked for in the pipeline that is given the operation.
	Spike Spike
	Note  string
}

// Validate implements [Operation].
func (o Exclude) Validate() error {
	if (o.Spike.Sku == "") != (o.Spike.Day == 0) {
		return Invalidf("--spike and --day go together: give the sku and the day of the spike")
	}
	named := !o.isEmpty() || len(o.Globs) > 0 || o.Spike.Sku != ""
	return cmp.Or(checkStdin(o.Stdin, o.List),
		need(named, OpExclude, "either users, --file, --match or --spike, or else --undo with the id of an exclusion"),
		need(o.Note != "", OpExclude, "a --note that says why"))
}

// Args implements [Operation].
func (o Exclude) Args() Args {
	return argsOf(OpExclude).Text("--file", o.List).Text("--match", o.Globs...).Text("--spike", o.Spike.Sku).
		Text("--day", o.Spike.Day.String()).Text("--note", o.Note).Toggle("--yes", o.Confirmed).IDs(o.Users...)
}

// Title implements [Operation].
func (o Exclude) Title() string {
	if o.Spike.Sku != "" {
		return "Exclude the spike on " + o.Spike.Sku + " of " + o.Spike.Day.String()
	}
	return "Exclude " + strings.Join(slices.Concat(o.Users, o.Globs), ", ")
}

// WithNote implements [Annotated].
func (o Exclude) WithNote(note string) Operation {
	o.Note = note
	return o
}

func (o Exclude) namesPipeline() bool { return o.Spike.Sku != "" }

// UndoExclusion puts an exclusion's users back, apart from those whom another covers.
type UndoExclusion struct {
	ID   ExclusionID
	Note string
}

// Validate implements [Operation].
func (o UndoExclusion) Validate() error {
	return need(o.ID > 0, OpExclude, "the id of the exclusion to undo")
}

// Args implements [Operation].
func (o UndoExclusion) Args() Args {
	return argsOf(OpExclude, "--undo", fmt.Sprint(o.ID)).Text("--note", o.Note)
}

// Title implements [Operation].
func (o UndoExclusion) Title() string { return fmt.Sprint("Undo exclusion ", o.ID) }

// WithNote implements [Annotated].
func (o UndoExclusion) WithNote(note string) Operation { return UndoExclusion{o.ID, note} }

func (UndoExclusion) namesPipeline() bool { return false }

// Forget erases people from the store for good.
type Forget struct{ People }

// Validate implements [Operation].
func (o Forget) Validate() error {
	return cmp.Or(checkStdin(o.Stdin, o.List),
		need(!o.isEmpty(), OpForget, "the ids of the users, or a --file of them"))
}

// Args implements [Operation].
func (o Forget) Args() Args { return argsOf(OpForget, "--yes").Text("--file", o.List).IDs(o.Users...) }

// Title implements [Operation].
func (Forget) Title() string { return "Forget people" }

func (Forget) namesPipeline() bool { return false }

// Products replaces the product list.
type Products struct {
	// Paths, Stdin and Input are as for a [Job].
	Paths []string
	Stdin io.Reader
	Input Flags
	// NameColumn and GroupColumns are the columns to keep. Without the first, a usual one is looked for.
	NameColumn   string
	GroupColumns []string
	// Undo takes the list away.
	Undo bool
}

// Validate implements [Operation].
func (o Products) Validate() error {
	return cmp.Or(need(o.Undo != (len(o.Paths) > 0), OpProducts, "either a file, a folder or -, or else --undo"),
		checkStdin(o.Stdin, o.Paths...), o.Input.Validate())
}

// Args implements [Operation].
func (o Products) Args() Args {
	return argsOf(OpProducts, o.Paths...).Toggle("--undo", o.Undo).With(o.Input).
		Text("--name-col", o.NameColumn).Text("--group-col", o.GroupColumns...)
}

// Title implements [Operation].
func (Products) Title() string { return "Replace the product list" }

func (Products) namesPipeline() bool { return false }

// DropPipeline removes a pipeline from the store. Its entries stay in the run log.
type DropPipeline struct{ Name string }

// Validate implements [Operation].
func (o DropPipeline) Validate() error {
	return need(o.Name != "", OpDropPipeline, "a pipeline's name")
}

// Args implements [Operation].
func (o DropPipeline) Args() Args { return argsOf(OpDropPipeline, o.Name, "--yes") }

// Title implements [Operation].
func (o DropPipeline) Title() string { return "Drop pipeline " + o.Name }

func (DropPipeline) namesPipeline() bool { return false }
