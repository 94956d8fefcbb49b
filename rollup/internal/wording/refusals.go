package wording

import (
	"fmt"
	"strings"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/model"
)

// These errors refuse what a pipeline cannot answer or do, and name the command that helps.

// NoPipeline says that a store lacks the shell's pipeline.
func NoPipeline(sh Shell, store string, others []string) error {
	if len(others) == 0 {
		return model.Errorf(model.ErrNoPipeline, "%s has no data yet; ingest some with `%s`", store, sh.Command("run", "LOGS"))
	}
	return model.Errorf(model.ErrNoPipeline, "%s has no pipeline %q; pick one with --pipeline: %s", store, sh.Pipeline, strings.Join(others, ", "))
}

// OutsideCalendar says that a pipeline has none of the days.
func OutsideCalendar(sh Shell, v *catalog.View, days model.Range) error {
	switch {
	case v.Calendar.Len() > 0:
		return model.Errorf(model.ErrNotFound, "%s is outside the calendar, which runs from %s to %s", days, v.Calendar.First, v.Calendar.Last)
	case v.Settings.Warehouse != nil:
		return model.Errorf(model.ErrNotFound, "pipeline %s has seen no raw partition yet; `%s` looks for them and builds the rest", sh.Pipeline, sh.Command("run"))
	}
	return model.Errorf(model.ErrNotFound, "pipeline %s has no data yet; ingest some with `%s`", sh.Pipeline, sh.Command("run", "LOGS"))
}

// RawIsGone says that a day's raw is damaged or pruned.
func RawIsGone(sh Shell, v *catalog.View, day model.Day) error {
	for _, piece := range v.Raw(day).Pieces {
		if piece.Damaged {
			resend := Resend(sh, v.Delivery(piece.Delivery))
			return model.Errorf(model.ErrDamaged, "raw %s is damaged: send delivery %d again with `%s`, or retract it", day, piece.Delivery, resend)
		}
	}
	return model.Errorf(model.ErrPruned, "the raw of %s is pruned, so that can no longer be computed", day)
}

// NoDaily says why some days have no 1d to read.
func NoDaily(sh Shell, v *catalog.View, days []model.Day) error {
	first, rollup := days[0], sh.Command("rollup", Span(days).String())
	switch raw := v.Raw(first); {
	case raw.Damaged:
		return RawIsGone(sh, v, first)
	case raw.Pruned:
		return model.Errorf(model.ErrPruned, "the 1d of %s is pruned, so that can no longer be computed; the stored UVs of skus over the standing windows stay", Days(days))
	case v.Daily(first) != nil && v.Record(first).DailyFailure == "":
		return model.Errorf(model.ErrPruned, "the 1d of %s is pruned; `%s` builds it again from raw", Days(days), rollup)
	case v.Settings.IsWatched():
		return model.Errorf(model.ErrNotBuilt, "the watched 1d table had no %s when it was last looked at; `%s` looks again", Days(days), sh.Command("refresh"))
	}
	return model.Errorf(model.ErrNotBuilt, "1d is not built for %s; `%s` builds it, and `%s` all else too", Days(days), rollup, sh.Command("run"))
}

// NoRolling says why a day has no nd to read.
func NoRolling(sh Shell, v *catalog.View, day model.Day) error {
	switch {
	case v.RollingState(day) == catalog.Pruned:
		return model.Errorf(model.ErrPruned, "the per-sku figures of %s are pruned", day)
	case v.Settings.IsWatched():
		return model.Errorf(model.ErrNotBuilt, "the watched nd table had no %s when it was last looked at; `%s` looks again", day, sh.Command("refresh"))
	case !v.CanMerge(day):
		return model.Errorf(model.ErrPruned, "nd is not built for %s, and cannot be: part of its window is pruned or damaged", day)
	}
	return model.Errorf(model.ErrNotBuilt, "nd is not built for %s; `%s` builds it (a rollup, then `%s`)", day, sh.Command("run"), sh.Command("merge", day.String()))
}

// RollupFirst refuses a merge whose window lacks a current 1d.
func RollupFirst(sh Shell, merge model.Range, lacking []model.Day) error {
	return model.Errorf(model.ErrNotBuilt, "the merge of %s needs a current 1d for %s; first do `%s`, or let `%s` do both",
		merge, Days(lacking), sh.Command("rollup", Span(lacking).String()), sh.Command("run"))
}

// NoSku says that a pipeline has never seen a sku.
func NoSku(sh Shell, sku string) error {
	return model.Errorf(model.ErrNotFound, "pipeline %s has never seen sku %q; ids are exact text, and `%s` lists them", sh.Pipeline, sku, sh.Command("top", "--limit", "0"))
}

// NoDelivery says that an id was never issued.
func NoDelivery(sh Shell, id catalog.DeliveryID) error {
	return model.Errorf(model.ErrNotFound, "there is no delivery %d; `%s` lists them", id, sh.Command("deliveries"))
}

// CannotMove refuses to retract or restore a delivery that has a pruned day.
func CannotMove(id catalog.DeliveryID, how catalog.ChangeKind, day model.Day) error {
	return model.Errorf(model.ErrPruned, "delivery %d cannot be %s: the raw of %s is pruned, so that day could not be counted again", id, moved(how), day)
}

// NotEmpty refuses to mark days that all have data.
func NotEmpty(sh Shell, v *catalog.View, days model.Range) error {
	if v.Settings.Warehouse != nil {
		return fmt.Errorf("%s has a raw partition, so it is not missing", days)
	}
	return fmt.Errorf("%s has data, so it is not empty; `%s` takes a delivery out of the counts", days, sh.Command("retract", "ID"))
}

// NoAges refuses a prune that was given no age.
func NoAges(sh Shell) error {
	return model.Invalidf("say how many days to keep, as in `%s`", sh.Command("prune", "--keep-raw", "45", "--keep-1d", "90"))
}

// TakesNoFiles refuses a job on deliveries in a warehouse.
func TakesNoFiles(sh Shell, rawTable string) error {
	return model.Invalidf("pipeline %s reads %s in a warehouse, so it takes no files and has no deliveries; load or rewrite that table's partitions, and then do `%s`",
		sh.Pipeline, rawTable, sh.Command("run"))
}

// NothingToRefresh refuses a refresh outside a warehouse.
func NothingToRefresh(sh Shell) error {
	return model.Invalidf("pipeline %s is in no warehouse, so its status is always fresh; `%s` ingests its source", sh.Pipeline, sh.Command("run"))
}

func makeAnother(sh Shell) string {
	return "make another with `" + sh.For("").Command("config", "--pipeline", "NAME") + "`"
}

// ReadingIsFixed refuses a new zone or filter.
func ReadingIsFixed(sh Shell) error {
	return fmt.Errorf("pipeline %s has rows that were counted under its --tz and --where, so those cannot change; %s and ingest the logs into it", sh.Pipeline, makeAnother(sh))
}

// EngineIsFixed refuses a move to a warehouse.
func EngineIsFixed(sh Shell) error {
	return fmt.Errorf("pipeline %s has deliveries, so it cannot move to a warehouse; %s", sh.Pipeline, makeAnother(sh))
}

// TablesAreFixed refuses settings under which a warehouse would give other rows.
func TablesAreFixed(sh Shell) error {
	return fmt.Errorf("pipeline %s was built from its warehouse, tables, columns, --where and --null, so those cannot change; %s, and give that --adopt to reuse the tables",
		sh.Pipeline, makeAnother(sh))
}
