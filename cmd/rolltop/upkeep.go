package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"rolltop/rollup/model"
	"rolltop/rollup/sheet"
)

func (p *printer) showSizes(sizes model.Sizes, sentence string) error {
	type row = model.Sizes
	return show(p, sizes, sheet.Of([]row{sizes},
		sheet.Col("bytes_before", "", func(s row) sheet.Cell { return sheet.Size(s.Before) }),
		sheet.Col("bytes_after", "", func(s row) sheet.Cell { return sheet.Size(s.After) }),
	), func() page { return page{sentences(sentence)} })
}

func compactCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compact",
		Short: "Give the store's free space back to the disk",
		Long: "Replaces the file with a checked copy, so it needs room for one. Readers go on meanwhile, " +
			"and jobs wait.",
		Example: examples("rolltop prune --keep-raw 45 --yes && rolltop compact"),
		Args:    takes(0, 0, ""),
		RunE: func(cmd *cobra.Command, _ []string) error {
			sizes, err := a.store().Compact(cmd.Context())
			if err != nil {
				return err
			}
			return a.showSizes(sizes, fmt.Sprintf("%s went from %s to %s.", a.storePath(),
				sheet.Size(sizes.Before).Shown, sheet.Size(sizes.After).Shown))
		},
	}
	a.formatFlag(cmd)
	return cmd
}

func backupCommand(a *app) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Write a consistent copy of the store",
		Long: "The copy is checked as it is made, and is a whole store. It needs only read access, " +
			"and holds up no job.",
		Example: examples("rolltop backup copy.db", "rolltop top --db copy.db"),
		Args:    takes(1, 1, "the file to write"),
		RunE: func(cmd *cobra.Command, args []string) error {
			sizes, err := a.store().Backup(cmd.Context(), args[0], force)
			if err != nil {
				return err
			}
			return a.showSizes(sizes, fmt.Sprintf("Wrote %s, %s.", args[0], sheet.Size(sizes.After).Shown))
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "overwrite FILE if it exists")
	a.formatFlag(cmd)
	return cmd
}

func fsckCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fsck",
		Short: "Check every checksum in the store",
		Long: "Names what is damaged and what to do, and then exits 3. It changes nothing in the store: " +
			"the next run does the mending.",
		Example: examples("rolltop fsck || rolltop run"),
		Args:    takes(0, 0, ""),
		RunE: func(cmd *cobra.Command, _ []string) error {
			checkup, err := a.store().Check(cmd.Context())
			if err != nil {
				return err
			}
			verdict := fmt.Sprintf("%s is whole: %s checked.", a.storePath(), sheet.Size(checkup.Bytes).Shown)
			if !checkup.Whole {
				verdict = a.storePath() + " is damaged."
			}
			type fault = model.Fault
			err = showTable(&a.printer, checkup, sheet.Of(checkup.Faults,
				sheet.Col("pipeline", "PIPELINE", func(f fault) sheet.Cell { return sheet.Word(f.Pipeline) }),
				sheet.Col("what", "DAMAGED", func(f fault) sheet.Cell { return sheet.Word(f.What) }),
				sheet.Col("fix", "FIX", func(f fault) sheet.Cell { return sheet.Word(f.Fix) }),
			), verdict)
			if err == nil && !checkup.Whole {
				return errUnhealthy
			}
			return err
		},
	}
	a.formatFlag(cmd)
	return cmd
}
