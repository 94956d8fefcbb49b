package main

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"rolltop/rollup"
	"rolltop/rollup/civil"
)

// queryCommand completes a command that reads one window.
func (a *app) queryCommand(cmd *cobra.Command, run func(ctx context.Context, scope rollup.Scope, args []string) error) *cobra.Command {
	var day dayWord
	var scope rollup.Scope
	a.dayFlag(cmd, &day, "the window's last day (default latest)")
	windowFlag(cmd, &scope.Window, "the days to look back over (default the pipeline's)")
	a.formatFlag(cmd)
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if scope.Day, err = a.day(cmd.Context(), day, lastBuilt); err != nil {
			return err
		}
		return run(cmd.Context(), scope, args)
	}
	return cmd
}

func windowWords(window civil.Window) string {
	if window == civil.AllTime {
		return "all time"
	}
	return english.Plural(int(window), "day", "")
}

// headline says what a result covers, and how far it can be trusted.
func headline(subject string, c rollup.Coverage) string {
	line := fmt.Sprintf("%s over %s to %s", subject, windowWords(c.Window), c.Day)
	if c.DaysCovered < int(c.Window) {
		line += fmt.Sprintf(" (warming up: %d so far)", c.DaysCovered)
	}
	if line += ": " + string(c.Trust); c.Reason != "" {
		line += ", " + c.Reason
	}
	return line
}

// withCoverage gives each row of a CSV its window and its trust, so that they travel with it.
func withCoverage[T any](c rollup.Coverage, columns ...column[T]) []column[T] {
	for _, constant := range []struct {
		name  string
		value cell
	}{
		{"day", stringer(c.Day)}, {"window", stringer(c.Window)}, {"days_covered", number(c.DaysCovered)},
		{"trust", word(c.Trust)}, {"reason", word(c.Reason)},
	} {
		columns = append(columns, column[T]{constant.name, "", func(T) cell { return constant.value }})
	}
	return columns
}

func shownOf(shown, total int, noun string) string {
	if shown == total {
		return english.Plural(total, noun, "")
	}
	return fmt.Sprintf("%s of %s %s", humanize.Comma(int64(shown)), humanize.Comma(int64(total)), english.PluralWord(total, noun, ""))
}

func (a *app) topCommand() *cobra.Command {
	var q rollup.TopQuery
	cmd := &cobra.Command{
		Use:   "top",
		Short: "Rank skus by UV",
		Long:  "Reads nd for the pipeline's window, and 1d for any other. All three layers give the same answer.",
		Example: examples("rolltop top", "rolltop top --day 2026-01-23 --window 7",
			"rolltop top --limit 0 --format csv > uv.csv", "rolltop top --from raw"),
		Args: takes(0, 0, ""),
	}
	limitFlag(cmd, &q.Limit, 20)
	choiceFlag(cmd, &q.From, "from", "the layer to read", rollup.Raw, rollup.Daily, rollup.Rolling)
	return a.queryCommand(cmd, func(ctx context.Context, scope rollup.Scope, _ []string) error {
		q.Scope = scope
		ranking, err := a.pipeline().Top(ctx, q)
		if err != nil {
			return err
		}
		if q.From != "" && q.From != ranking.Source {
			a.warn("the nd of %s cannot answer for a window of %s, so %s was read", ranking.Day, windowWords(ranking.Window), ranking.Source)
		}
		type row = rollup.RankedSku
		return showTable(a, ranking, sheetOf(ranking.Rows, withCoverage(ranking.Coverage,
			column[row]{"rank", "RANK", func(r row) cell { return number(r.Rank) }},
			column[row]{"sku", "SKU", func(r row) cell { return word(r.Sku) }},
			column[row]{"uv", "UV", func(r row) cell { return number(r.UV) }},
		)), headline("UV", ranking.Coverage), shownOf(len(ranking.Rows), ranking.Total, "sku")+", from "+string(ranking.Source))
	})
}

func (a *app) skuCommand() *cobra.Command {
	var q rollup.SkuQuery
	cmd := &cobra.Command{
		Use:     "sku SKU",
		Short:   "Show a sku day by day",
		Long:    "Each day's UV is the day before's, plus those who entered the window, minus those who expired from it.",
		Example: examples("rolltop sku 23084", "rolltop sku 23084 --window 7 --limit 14"),
		Args:    takes(1, 1, "a sku"),
	}
	limitFlag(cmd, &q.Days, 0)
	return a.queryCommand(cmd, func(ctx context.Context, scope rollup.Scope, args []string) error {
		q.Scope, q.Sku = scope, args[0]
		history, err := a.pipeline().Sku(ctx, q)
		if err != nil {
			return err
		}
		type day = rollup.SkuDay
		return showTable(a, history, sheetOf(history.Days, []column[day]{
			{"day", "DAY", func(d day) cell { return stringer(d.Day) }},
			{"pv", "PV", func(d day) cell { return optional(d.PV) }},
			{"uv_1d", "1D UV", func(d day) cell { return optional(d.DailyUV) }},
			{"uv", "UV", func(d day) cell { return optional(d.UV) }},
			{"entered", "ENTERED", func(d day) cell { return optional(d.Entered) }},
			{"expired", "EXPIRED", func(d day) cell { return optional(d.Expired) }},
			{"window", "WINDOW", func(d day) cell { return word(unlessZero(d.Window, civil.Window.String)) }},
			{"trust", "TRUST", func(d day) cell { return word(d.Trust) }},
		}), "sku "+history.Sku)
	})
}

func activityColumns[T any](first column[T], of func(T) rollup.Activity) []column[T] {
	return []column[T]{
		first,
		{"last_seen", "LAST SEEN", func(r T) cell { return stringer(of(r).LastSeen) }},
		{"active_days", "ACTIVE DAYS", func(r T) cell { return number(of(r).ActiveDays) }},
		{"pv", "PV", func(r T) cell { return number(of(r).PV) }},
	}
}

func (a *app) usersCommand() *cobra.Command {
	var q rollup.UsersQuery
	cmd := &cobra.Command{
		Use:     "users SKU",
		Short:   "List a sku's visitors",
		Example: examples("rolltop users 23084", "rolltop users 23084 --only entered", "rolltop users 23084 --limit 0 --format csv"),
		Args:    takes(1, 1, "a sku"),
	}
	limitFlag(cmd, &q.Limit, 50)
	choiceFlag(cmd, &q.Only, "only", "list only those who moved the day's UV this way", rollup.Entered, rollup.Expired)
	return a.queryCommand(cmd, func(ctx context.Context, scope rollup.Scope, args []string) error {
		q.Scope, q.Sku = scope, args[0]
		visitors, err := a.pipeline().Users(ctx, q)
		if err != nil {
			return err
		}
		type row = rollup.Visitor
		columns := activityColumns(column[row]{"user", "USER", func(r row) cell { return word(r.User) }}, func(r row) rollup.Activity { return r.Activity })
		return showTable(a, visitors, sheetOf(visitors.Rows, withCoverage(visitors.Coverage, columns...)),
			headline("Visitors of "+q.Sku, visitors.Coverage), shownOf(len(visitors.Rows), visitors.Total, "visitor"))
	})
}

func (a *app) userCommand() *cobra.Command {
	var q rollup.UserQuery
	cmd := &cobra.Command{
		Use:     "user USER",
		Short:   "List a user's skus",
		Example: examples("rolltop user 17850", "rolltop user 17850 --window all"),
		Args:    takes(1, 1, "a user"),
	}
	limitFlag(cmd, &q.Limit, 50)
	return a.queryCommand(cmd, func(ctx context.Context, scope rollup.Scope, args []string) error {
		q.Scope, q.User = scope, args[0]
		skus, err := a.pipeline().User(ctx, q)
		if err != nil {
			return err
		}
		type row = rollup.UserSku
		columns := activityColumns(column[row]{"sku", "SKU", func(r row) cell { return word(r.Sku) }}, func(r row) rollup.Activity { return r.Activity })
		return showTable(a, skus, sheetOf(skus.Rows, withCoverage(skus.Coverage, columns...)),
			headline("Skus of "+q.User, skus.Coverage), shownOf(len(skus.Rows), skus.Total, "sku"))
	})
}
