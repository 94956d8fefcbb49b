package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"rolltop/rollup/model"
	"rolltop/rollup/notify"
	"rolltop/rollup/sheet"
	"rolltop/rollup/text"
)

func skipCommand(c *command) action {
	c.Use = "skip [PATTERN...]"
	c.Short = "Never read some paths or globs, and close their refusals"
	c.Long = `A pattern without a / matches a name in any folder. Quote a glob, so that the shell leaves it alone.
Rows that were already read still count. With no pattern, lists those that are skipped.`
	c.Example = examples("rolltop skip '*.txt'", "rolltop skip logs/broken.csv --once", "rolltop skip '*.txt' --undo",
		"rolltop skip")
	var op model.Skip
	c.Flags().BoolVar(&op.Undo, "undo", false, "read them again")
	c.Flags().BoolVar(&op.Once, "once", false, "leave out only the refused files as they are now")
	c.dryRunFlag()
	c.allFlag()
	return func(ctx context.Context, patterns []string) error {
		if op.Patterns = patterns; len(patterns) > 0 || op.Undo || op.Once || c.all {
			return c.planOrDo(ctx, op)
		}
		skips, err := c.pipeline().Skips(ctx)
		rows := sheet.Of(skips, sheet.Col("pattern", "PATTERN", sheet.Word[string]))
		return c.show(listing(under("patterns", skips), rows, text.Count(len(skips), "pattern")+" skipped"), err)
	}
}

func markEmptyCommand(c *command) action {
	c.Use = "mark-empty DAYS"
	c.Short = "Say that nothing happened on some missing days"
	c.Long = "Days that have data are left alone, and data that arrives later overrides the mark."
	c.Example = examples("rolltop mark-empty 2026-01-01",
		`rolltop mark-empty 2026-02-14..2026-02-21 --note "new year"`)
	var op model.MarkEmpty
	c.daysArgument(&op.Days)
	c.Flags().StringVar(&op.Note, "note", "", "the reason, as `TEXT`")
	c.Flags().BoolVar(&op.Undo, "undo", false, "take the mark away again")
	c.allFlag()
	return job(c, &op)
}

func ackCommand(c *command) action {
	c.Use = "ack DAYS --note TEXT"
	c.Short = "Accept the warnings of some days, and end the alarm of their refused files"
	c.Long = `It repairs nothing. The acceptance holds until that day's data, or the refused file, changes.
A day that lacks a refused file's rows stays inexact until they count, or until the file is skipped.`
	c.Example = examples(`rolltop ack 2026-01-22 --note "public holiday"`,
		`rolltop ack 2026-01-22 --all --note "public holiday"`)
	var op model.Ack
	c.daysArgument(&op.Days)
	c.Flags().StringVar(&op.Note, "note", "", "why the days are fine, as `TEXT`")
	c.allFlag()
	return job(c, &op)
}

func doubtCommand(c *command) action {
	c.Use = "doubt DAYS --note TEXT"
	c.Short = "Mark some days as suspect, for a reason that the logs do not show"
	c.Long = "Every figure that covers those days is then suspect, with the note as its reason. It raises no alarm."
	c.Example = examples(`rolltop doubt 2026-01-22 --all --note "the app sent no events"`,
		"rolltop doubt 2026-01-22 --all --undo")
	var op model.Doubt
	c.daysArgument(&op.Days)
	c.Flags().StringVar(&op.Note, "note", "", "what is wrong with the days, as `TEXT`")
	c.Flags().BoolVar(&op.Undo, "undo", false, "take the mark away again")
	c.allFlag()
	return job(c, &op)
}

// deliveryArguments takes the ids of deliveries, of which the shell offers those that are not in a state, and a note.
func (c *command) deliveryArguments(ids *[]model.DeliveryID, note *string, never model.DeliveryState) {
	idArguments(c, ids, "delivery", "deliveries", c.completeDeliveries(never))
	c.Flags().StringVar(note, "note", "", "the reason, as `TEXT`, for the run log")
}

func retractCommand(c *command) action {
	c.Use = "retract ID..."
	c.Short = "Take deliveries out of the counts"
	c.Long = `A delivery is a file that was read, and rolltop deliveries lists their IDs. Its rows are kept, so
that restore can count them again. The next run rebuilds the figures.`
	c.Example = examples(`rolltop retract 41 --note "bot flood" && rolltop run`)
	var op model.Retract
	c.deliveryArguments(&op.Deliveries, &op.Note, model.Retracted)
	return job(c, &op)
}

func restoreCommand(c *command) action {
	c.Use = "restore ID..."
	c.Short = "Count deliveries that are held, retracted or replaced"
	c.Long = `A held delivery has the readable rows of a refused file, even if that file has gone. If it rewrites
an earlier one, --replace puts it in that one's place, and --append counts both. With neither, both
count and the day gets a warning. --replace also puts any other delivery in the place of its other
versions: the one that replaced it, or those that it repeats.`
	c.Example = examples("rolltop restore 41 && rolltop run", "rolltop restore 42 --replace && rolltop run")
	var op model.Restore
	policy := c.settingFlags(slices.DeleteFunc(slices.Clone(model.PolicySettings), func(s model.Setting) bool {
		return s.Name == "max-bad"
	})...)
	c.deliveryArguments(&op.Deliveries, &op.Note, model.Active)
	c.dryRunFlag()
	return func(ctx context.Context, _ []string) error {
		given, _ := policy.ApplyTo(model.Settings{}) // each flag has checked its value
		op.OnRewrite = given.OnRewrite
		return c.planOrDo(ctx, op)
	}
}

// peopleArguments takes users as arguments, and from --file.
func (c *command) peopleArguments(people *model.People) {
	c.Flags().StringVar(&people.List, "file", "",
		"a `FILE` with a user on each line, or with a user column; - is standard input")
	c.ValidArgsFunction = cobra.NoFileCompletions
	c.resolvers = append(c.resolvers, func(_ context.Context, users []string) error {
		people.Users, people.Stdin = users, c.stdin
		return nil
	})
}

func excludeCommand(c *command) action {
	c.Use = "exclude [USER...] --note TEXT"
	c.Short = "Take users out of every count, past and future"
	c.Long = `Applies to every pipeline. Raw keeps their rows, so --undo can put them back. Only the days that
have such users go stale, and the next run rebuilds those. With --dry-run, shows the UVs that would
move.`
	c.Example = examples(`rolltop exclude crawler-7 --note "price scraper" && rolltop run --all`,
		`rolltop exclude --match 'test-*' --note "load tests" --dry-run`,
		`rolltop exclude --spike 22423 --day 2026-01-22 --note "rotating cookies"`,
		`rolltop exclude --file bots.txt --note "vendor's list"`, "rolltop exclude --undo 2")
	var op model.Exclude
	var undo model.ExclusionID
	c.peopleArguments(&op.People)
	c.Flags().StringArrayVar(&op.Globs, "match", nil,
		"a `GLOB` such as bot-*, which also covers users who come later; may be repeated")
	c.Flags().StringVar(&op.Spike.Sku, "spike", "", "the users who were seen on this `SKU` on --day, and nowhere else")
	c.dayFlag(&op.Spike.Day, lastBuilt, "the day of the spike")
	c.Flags().StringVar(&op.Note, "note", "", "why, as `TEXT`")
	parsedFlag(c, &undo, "undo", "ID", "put the users of this exclusion back", parseID, c.completeExclusions)
	c.Flags().BoolVarP(&op.Confirmed, "yes", "y", false, "go on although a glob matches most of a pipeline's users")
	c.dryRunFlag()
	return func(ctx context.Context, users []string) error {
		if undo == 0 {
			return c.planOrDo(ctx, op)
		} else if len(users)+len(op.Globs)+len(op.List)+len(op.Spike.Sku) > 0 || op.Spike.Day != 0 {
			return usagef(
				"exclude needs either users, --file, --match or --spike, or else --undo with the id of an exclusion")
		}
		return c.planOrDo(ctx, model.UndoExclusion{ID: undo, Note: op.Note})
	}
}

func exclusionsCommand(c *command) action {
	c.Use = "exclusions"
	c.Short = "List the exclusions, with who made each and why"
	c.Example = examples("rolltop exclusions")
	return func(ctx context.Context, _ []string) error {
		all, err := c.store().Exclusions(ctx)
		return c.show(listing(under("exclusions", all), sheet.Exclusions(all), text.Count(len(all), "exclusion")), err)
	}
}

func forgetCommand(c *command) action {
	c.Use = "forget [USER...] --yes"
	c.Short = "Erase people from the store for good"
	c.Long = `Only says what would go, until --yes is given. Their rows leave every layer of every pipeline, the
counts are rebuilt, and the file is compacted, so it needs room for a copy. A log that is sent again
does not bring back their rows up to today. Backups, exports and the source logs still have them. If
it is interrupted, run it again.`
	c.Example = examples("rolltop forget 17850", "rolltop forget --file requests.txt --yes")
	var op model.Forget
	c.peopleArguments(&op.People)
	c.dryRunFlag()
	c.yesFlag("erase them for good")
	return func(ctx context.Context, _ []string) error {
		if err := c.planOrDo(ctx, op); err != nil || c.dryRun {
			return err
		}
		return notify.Forget(ctx, c.store())
	}
}
