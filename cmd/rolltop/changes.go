package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"rolltop/rollup/model"
	"rolltop/rollup/sheet"
	"rolltop/rollup/text"
)

// momentWord is an ID|TIME as typed. A time without a zone is in the pipeline's.
type momentWord string

var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly, "20060102",
}

func (w momentWord) in(zone *time.Location) (model.Moment, error) {
	for _, layout := range timeLayouts {
		if t, err := time.ParseInLocation(layout, strings.Replace(string(w), " ", "T", 1), zone); err == nil {
			return model.Moment{Time: t}, nil
		}
	}
	run, err := parseID[model.RunID](string(w))
	if err != nil {
		return model.Moment{},
			errors.New("give the id of a run, or a time such as 2026-01-31, '2026-01-31 09:00' or 2026-01-31T09:00:00Z")
	}
	return model.Moment{Run: run}, nil
}

func (t *target) momentFlag(cmd *cobra.Command, name, usage string) *momentWord {
	word := new(momentWord)
	cmd.Flags().Var(&parsed[momentWord]{value: word, kind: "ID|TIME", parse: func(text string) (momentWord, error) {
		_, err := momentWord(text).in(time.UTC)
		return momentWord(text), err
	}}, name, usage+"; a time without a zone is in the pipeline's")
	complete(cmd, name, t.completeRuns)
	return word
}

// moment gives the zero Moment for no word.
func (t *target) moment(ctx context.Context, word momentWord) (model.Moment, error) {
	if word == "" {
		return model.Moment{}, nil
	}
	if moment, err := word.in(time.UTC); err != nil || moment.Run != 0 {
		return moment, err
	}
	settings, err := t.pipeline().Settings(ctx)
	if err != nil {
		return model.Moment{}, err
	}
	zone, err := model.LoadZone(settings.Zone)
	if err != nil {
		return model.Moment{}, err
	}
	return word.in(zone)
}

func changesCommand(a *app) *cobra.Command {
	var q model.ChangesQuery
	cmd := &cobra.Command{
		Use:   "changes",
		Short: "List the published figures that later jobs moved, and why",
		Long: `A figure is published once its nd is built. By default, lists what the last run that changed any
did, the largest move first. A new day's first figures are no change. Earlier values are kept for as
long as the run's entry in the run log.`,
		Example: examples("rolltop changes", "rolltop changes --run 41 --limit 0 --format csv",
			"rolltop changes --since 2026-01-20 --sku 23084"),
		Args: takes(0, 0, ""),
	}
	cmd.Flags().Var(&parsed[model.RunID]{&q.Run, parseID[model.RunID], "ID", ""}, "run",
		"the run whose changes to list")
	complete(cmd, "run", a.completeRuns)
	since := a.momentFlag(cmd, "since", "list the net change after this run or time")
	cmd.Flags().StringVar(&q.Sku, "sku", "", "keep the figures of this `SKU`")
	limitFlag(cmd, &q.Limit, 20)
	a.formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if q.Since, err = a.moment(cmd.Context(), *since); err != nil {
			return err
		}
		changes, err := a.pipeline().Changes(cmd.Context(), q)
		if err != nil {
			return err
		}
		return showTable(&a.printer, changes, sheet.Changes(changes), changesHead(changes)...)
	}
	return cmd
}

func changesHead(c model.Changes) []string {
	const mostCauses = 12
	when := fmt.Sprintf("in run %d", c.Run)
	if c.Since != 0 {
		when = fmt.Sprintf("since run %d", c.Since)
	} else if c.Run == 0 {
		return []string{"No published figure has changed within the record."}
	}
	if c.Values == 0 {
		return []string{"No published figure changed " + when + "."}
	}
	var causes []string
	for _, run := range c.Runs {
		for _, cause := range run.Causes {
			causes = append(causes, fmt.Sprintf("  run %d: %s", run.Run, cause))
		}
	}
	if more := len(causes) - mostCauses; more > 0 {
		causes = append(causes[:mostCauses], fmt.Sprintf("  and %d more, which --format json lists", more))
	}
	if len(c.Rows) < int(c.Values) {
		causes = append(causes, fmt.Sprintf("The largest %d; --limit 0 lists all.", len(c.Rows)))
	}
	head := fmt.Sprintf("%s changed %s: %s on %s", text.Count(c.Values, "figure"), when, text.Count(c.Skus, "sku"),
		text.Count(c.Days, "day"))
	return slices.Insert(causes, 0, head)
}
