package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"rolltop/rollup"
)

// jobCommand completes a command that runs the job which its arguments describe, or with --dry-run plans it.
func jobCommand(a *app, cmd *cobra.Command, describe func(ctx context.Context, args []string) (rollup.Job, error)) *cobra.Command {
	dryRun := dryRunFlag(cmd)
	a.formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		job, err := describe(cmd.Context(), args)
		if err != nil {
			return err
		}
		job.Op = rollup.Op(cmd.Name())
		if a.all {
			return a.onEveryPipeline(cmd.Context(), job, *dryRun)
		}
		return a.planOrDo(cmd.Context(), job, *dryRun)
	}
	return cmd
}

func dryRunFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("dry-run", false, "say what would be done, and store nothing")
}

func (a *app) planOrDo(ctx context.Context, job rollup.Job, onlyPlan bool) error {
	if onlyPlan {
		return a.plan(ctx, job)
	}
	return a.do(ctx, job)
}

func (a *app) plan(ctx context.Context, job rollup.Job) error {
	plan, err := a.pipeline().Plan(ctx, job)
	if err != nil && !errors.Is(err, rollup.ErrFilesFailed) {
		return err
	}
	return cmp.Or(err, a.showPlan(job, plan))
}

func (a *app) do(ctx context.Context, job rollup.Job) error {
	meter := newMeter(a.stderr)
	result, err := a.pipeline().Do(ctx, job, meter.show)
	meter.finish()
	if err != nil && len(result.Files)+len(result.Steps) == 0 {
		return err
	}
	return cmp.Or(err, a.showResult(job, result))
}

func fileCommand(a *app, cmd *cobra.Command) *cobra.Command {
	var day dayWord
	a.dayFlag(cmd, &day, "the day of every row")
	input := newInputFlags(cmd)
	overwrite := cmd.Flags().Bool("overwrite", false, "make the files the whole of each day that they have")
	return jobCommand(a, cmd, func(ctx context.Context, paths []string) (job rollup.Job, err error) {
		job = rollup.Job{Paths: paths, Stdin: a.stdin, Input: input.apply, Overwrite: *overwrite}
		given(input.set, "max-bad", &job.MaxBad, &input.maxBad)
		if job.OnRewrite, err = input.rewrite(); err == nil {
			job.Day, err = a.day(ctx, day, lastInCalendar)
		}
		return job, err
	})
}

func runCommand(a *app) *cobra.Command {
	return a.withAllFlag(fileCommand(a, &cobra.Command{
		Use:   "run [PATH...]",
		Short: "Ingest, then build all that is unbuilt, stale or failed",
		Long: `Ingests the paths, or else the pipeline's source, and then does the fewest rollups and merges that make everything current.
It is the one cron line, and the one repair. A file that fails stops neither the others nor the build; the exit code is then 1.`,
		Example: examples("rolltop run logs/", "rolltop run", "rolltop run late.csv --dry-run", "rolltop run export.csv --replace", "rolltop run --all"),
	}))
}

func ingestCommand(a *app) *cobra.Command {
	return fileCommand(a, &cobra.Command{
		Use:   "ingest PATH...",
		Short: "Read files, folders or standard input into raw",
		Long: `Reads delimited text, JSON and Parquet, plain or in gzip, zstd, bzip2 or zip, from paths or s3://BUCKET/PREFIX.
Each file is stored whole or not at all, and sending it again changes nothing.
With --dry-run, shows how each file would be read.`,
		Example: examples("rolltop ingest logs/2026-01-31.csv.gz", "rolltop ingest export.csv --dry-run",
			"rolltop ingest export.csv --sku-col item --user-col cookie", "zcat day.gz | rolltop ingest - --day yesterday"),
		Args: takes(1, -1, "a file, a folder or -"),
	})
}

// daysCommand is a job on DAYS, whose other flags fill in job.
func daysCommand(a *app, cmd *cobra.Command, job *rollup.Job) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = takes(1, 1, "a day or a range, such as 2026-01-01..2026-01-31"), a.completeDays
	return jobCommand(a, cmd, func(ctx context.Context, args []string) (_ rollup.Job, err error) {
		job.Days, err = a.days(ctx, args[0], lastInCalendar)
		return *job, err
	})
}

func rollupCommand(a *app) *cobra.Command {
	return daysCommand(a, &cobra.Command{
		Use:     "rollup DAYS",
		Short:   "Build or rebuild the 1d of some days from raw",
		Long:    "A watched pipeline runs `$ROLLTOP_RERUN rollup DAY PIPELINE` for each day instead, to start the team's own job.",
		Example: examples("rolltop rollup yesterday", "rolltop rollup 2026-01-01..2026-01-31"),
	}, &rollup.Job{})
}

func mergeCommand(a *app) *cobra.Command {
	var job rollup.Job
	cmd := &cobra.Command{
		Use:     "merge DAYS",
		Short:   "Build or rebuild the nd of some days",
		Long:    "Joins each day's 1d with the nd before it, or builds it from its window's 1d where that nd cannot be used.\nA watched pipeline runs `$ROLLTOP_RERUN merge DAY PIPELINE` for each day instead.",
		Example: examples("rolltop merge latest", "rolltop merge 2026-01-31 --full"),
	}
	cmd.Flags().BoolVar(&job.Full, "full", false, "build from the window's 1d alone")
	return daysCommand(a, cmd, &job)
}

func markEmptyCommand(a *app) *cobra.Command {
	var job rollup.Job
	cmd := &cobra.Command{
		Use:     "mark-empty DAYS",
		Short:   "Say that nothing happened on some missing days",
		Long:    "Days that have data are left alone, and data that arrives later overrides the mark.",
		Example: examples("rolltop mark-empty 2026-01-01", `rolltop mark-empty 2026-02-14..2026-02-21 --note "new year"`),
	}
	cmd.Flags().StringVar(&job.Note, "note", "", "the reason, as `TEXT`")
	cmd.Flags().BoolVar(&job.Undo, "undo", false, "take the mark away again")
	return daysCommand(a, cmd, &job)
}

func ackCommand(a *app) *cobra.Command {
	var job rollup.Job
	cmd := &cobra.Command{
		Use:     "ack DAYS --note TEXT",
		Short:   "Accept the warnings, bad rows and refused files of some days",
		Long:    "It repairs nothing. The acceptance holds until that day's data, or the refused file, changes.",
		Example: examples(`rolltop ack 2026-01-22 --note "public holiday"`),
	}
	cmd.Flags().StringVar(&job.Note, "note", "", "why the days are fine, as `TEXT`")
	return daysCommand(a, cmd, &job)
}

func deliveryCommand(a *app, cmd *cobra.Command, takenFrom rollup.DeliveryState) *cobra.Command {
	var note string
	cmd.Args, cmd.ValidArgsFunction = takes(1, -1, "the id of a delivery"), a.completeDeliveries(takenFrom)
	cmd.Flags().StringVar(&note, "note", "", "the reason, as `TEXT`, for the run log")
	return jobCommand(a, cmd, func(_ context.Context, args []string) (rollup.Job, error) {
		ids, err := deliveryIDs(args)
		return rollup.Job{Deliveries: ids, Note: note}, err
	})
}

func retractCommand(a *app) *cobra.Command {
	return deliveryCommand(a, &cobra.Command{
		Use:     "retract ID...",
		Short:   "Take deliveries out of the counts",
		Long:    "Their rows are kept, and users who were also seen in other deliveries still count. The next run rebuilds what this makes stale.",
		Example: examples(`rolltop retract 41 --note "bot flood" && rolltop run`),
	}, rollup.Active)
}

func restoreCommand(a *app) *cobra.Command {
	return deliveryCommand(a, &cobra.Command{
		Use:     "restore ID...",
		Short:   "Put retracted or replaced deliveries back in the counts",
		Example: examples("rolltop restore 41 && rolltop run"),
	}, rollup.Retracted)
}

func pruneCommand(a *app) *cobra.Command {
	job, yes := rollup.Job{Op: rollup.OpPrune}, false
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Drop raw and 1d that are older than some days",
		Long: `Only previews, until --yes is given. Ages count back from the last day that has data, and default to the pipeline's own.
What the current window needs is never dropped, and past UVs stay unless --keep-figures is given.`,
		Example: examples("rolltop prune --keep-raw 45 --keep-1d 120", "rolltop prune --keep-raw 45 --keep-1d 120 --yes"),
		Args:    takes(0, 0, ""),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.planOrDo(cmd.Context(), job, !yes)
		},
	}
	retentionFlags(cmd, &job.Keep)
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "drop it for good")
	a.formatFlag(cmd)
	return cmd
}
