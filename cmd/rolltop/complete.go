package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"rolltop/rollup"
	"rolltop/rollup/text"
)

// A store that cannot be read completes to nothing.

func complete(cmd *cobra.Command, flag string, with cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(flag, with); err != nil {
		panic(err)
	}
}

func offer(words ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
}

func (a *app) completePipelines(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	names, _ := a.store().Pipelines(cmd.Context())
	return names, cobra.ShellCompDirectiveNoFileComp
}

// completeDays offers the newest day first, and also the second half of a range.
func (a *app) completeDays(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	prefix := ""
	if first, _, isRange := strings.Cut(typed, ".."); isRange {
		prefix = first + ".."
	}
	words := []string{prefix + string(latest), prefix + string(yesterday)}
	status, _ := a.pipeline().Status(cmd.Context())
	for _, day := range slices.Backward(status.Days) {
		words = append(words, prefix+day.Day.String())
	}
	return words, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

// completeDeliveries offers the deliveries in a state, or all for none.
func (a *app) completeDeliveries(state rollup.DeliveryState) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) (ids []string, _ cobra.ShellCompDirective) {
		deliveries, _ := a.pipeline().Deliveries(cmd.Context())
		for _, delivery := range slices.Backward(deliveries) {
			if state == "" || delivery.State == state {
				ids = append(ids, fmt.Sprintf("%d\t%s", delivery.ID, text.Terminal(delivery.Path)))
			}
		}
		return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}
