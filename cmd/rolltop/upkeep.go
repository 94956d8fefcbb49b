package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"rolltop/rollup"
)

func (a *app) showSizes(sizes rollup.Sizes, sentence string) error {
	type row = rollup.Sizes
	return show(a, sizes, sheetOf([]row{sizes}, []column[row]{
		{"bytes_before", "", func(s row) cell { return size(s.Before) }},
		{"bytes_after", "", func(s row) cell { return size(s.After) }},
	}), func() page { return page{sentences(sentence)} })
}

func (a *app) compactCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "compact",
		Short:   "Give the store's free space back to the disk",
		Long:    "Replaces the file with a checked copy, so it needs room for one. Readers go on meanwhile, and jobs wait.",
		Example: examples("rolltop prune --keep-raw 45 --yes && rolltop compact"),
		Args:    takes(0, 0, ""),
		RunE: func(cmd *cobra.Command, _ []string) error {
			sizes, err := a.store().Compact(cmd.Context())
			if err != nil {
				return err
			}
			return a.showSizes(sizes, fmt.Sprintf("%s went from %s to %s.", a.storePath(), size(sizes.Before).shown, size(sizes.After).shown))
		},
	}
	a.formatFlag(cmd)
	return cmd
}

func (a *app) backupCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:     "backup FILE",
		Short:   "Write a consistent copy of the store",
		Long:    "The copy is checked as it is made, and is a whole store. It needs only read access, and holds up no job.",
		Example: examples("rolltop backup copy.db", "rolltop top --db copy.db"),
		Args:    takes(1, 1, "the file to write"),
		RunE: func(cmd *cobra.Command, args []string) error {
			sizes, err := a.store().Backup(cmd.Context(), args[0], force)
			if err != nil {
				return err
			}
			return a.showSizes(sizes, fmt.Sprintf("Wrote %s, %s.", args[0], size(sizes.After).shown))
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "overwrite FILE if it exists")
	a.formatFlag(cmd)
	return cmd
}

func (a *app) fsckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "fsck",
		Short:   "Check every checksum in the store",
		Long:    "Names what is damaged and what to do, and then exits 3. It changes nothing in the store: the next run does the mending.",
		Example: examples("rolltop fsck || rolltop run"),
		Args:    takes(0, 0, ""),
		RunE: func(cmd *cobra.Command, _ []string) error {
			checkup, err := a.store().Check(cmd.Context())
			if err != nil {
				return err
			}
			verdict := fmt.Sprintf("%s is whole: %s checked.", a.storePath(), size(checkup.Bytes).shown)
			if !checkup.Whole {
				verdict = a.storePath() + " is damaged."
			}
			type fault = rollup.Fault
			err = showTable(a, checkup, sheetOf(checkup.Faults, []column[fault]{
				{"pipeline", "PIPELINE", func(f fault) cell { return word(f.Pipeline) }},
				{"what", "DAMAGED", func(f fault) cell { return word(f.What) }},
				{"fix", "FIX", func(f fault) cell { return word(f.Fix) }},
			}), verdict)
			if err == nil && !checkup.Whole {
				return errUnhealthy
			}
			return err
		},
	}
	a.formatFlag(cmd)
	return cmd
}
