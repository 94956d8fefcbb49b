package main

import (
	"context"

	"github.com/spf13/cobra"

	"rolltop/rollup"
	"rolltop/rollup/sheet"
)

func userListFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "file", "", "a `FILE` with a user on each line, or with a user column; - is standard input")
}

func excludeCommand(a *app) *cobra.Command {
	var job rollup.Job
	var day dayWord
	cmd := &cobra.Command{
		Use:   "exclude [USER...] --note TEXT",
		Short: "Take users out of every count, past and future",
		Long: `Applies to every pipeline. Raw keeps their rows, so --undo can put them back. Only the days that have such users go stale,
and the next run rebuilds those. With --dry-run, shows the UVs that would move.`,
		Example: examples(`rolltop exclude crawler-7 --note "price scraper" && rolltop run --all`, `rolltop exclude --match 'test-*' --note "load tests" --dry-run`,
			`rolltop exclude --spike 22423 --day 2026-01-22 --note "rotating cookies"`, `rolltop exclude --file bots.txt --note "vendor's list"`, "rolltop exclude --undo 2"),
	}
	set := cmd.Flags()
	userListFlag(cmd, &job.UserList)
	set.StringArrayVar(&job.Globs, "match", nil, "a `GLOB` such as bot-*, which also covers users who come later; may be repeated")
	set.StringVar(&job.Spike.Sku, "spike", "", "the users who were seen on this `SKU` on --day, and nowhere else")
	a.dayFlag(cmd, &day, "the day of the spike")
	set.StringVar(&job.Note, "note", "", "why, as `TEXT`")
	set.Var(&parsed[rollup.ExclusionID]{&job.Exclusion, parseID[rollup.ExclusionID], "ID", ""}, "undo", "put the users of this exclusion back")
	complete(cmd, "undo", a.completeExclusions)
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	set.BoolVarP(&job.Confirmed, "yes", "y", false, "go on although a glob matches most of a pipeline's users")
	return jobCommand(a, cmd, func(ctx context.Context, users []string) (_ rollup.Job, err error) {
		job.Users, job.Stdin = users, a.stdin
		job.Spike.Day, err = a.day(ctx, day, lastBuilt)
		return job, err
	})
}

func exclusionsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "exclusions",
		Short:   "List the exclusions, with who made each and why",
		Example: examples("rolltop exclusions"),
		Args:    takes(0, 0, ""),
		RunE: func(cmd *cobra.Command, _ []string) error {
			all, err := a.store().Exclusions(cmd.Context())
			if err != nil {
				return err
			}
			result := struct {
				Exclusions []rollup.Exclusion `json:"exclusions"`
			}{all}
			return showTable(&a.printer, result, sheet.Exclusions(all), shownOf(len(all), len(all), "exclusion"))
		},
	}
	a.formatFlag(cmd)
	return cmd
}

func forgetCommand(a *app) *cobra.Command {
	job := rollup.Job{Op: rollup.OpForget}
	cmd := &cobra.Command{
		Use:   "forget [USER...] --yes",
		Short: "Erase people from the store for good",
		Long: `Only says what would go, until --yes is given. Their rows leave every layer of every pipeline, the counts are rebuilt,
and the file is compacted, so it needs room for a copy. A log that is sent again does not bring back their rows up to today.
Backups, exports and the source logs still have them. If it is interrupted, run it again.`,
		Example: examples("rolltop forget 17850", "rolltop forget --file requests.txt --yes"),
	}
	userListFlag(cmd, &job.UserList)
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	yes, dryRun := cmd.Flags().BoolP("yes", "y", false, "erase them for good"), dryRunFlag(cmd)
	a.formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, users []string) error {
		job.Users, job.Stdin = users, a.stdin
		return a.planOrDo(cmd.Context(), job, !*yes || *dryRun)
	}
	return cmd
}
