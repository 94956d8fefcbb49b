package rollup

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/warehouse"
)

func (j *session) refresh(ctx context.Context, job Job) error {
	if j.Settings.Warehouse == nil {
		return errorf(ErrInvalid, "pipeline %s is in no warehouse, so its status is always fresh; `%s` ingests its source", j.pipeline.name, j.pipeline.command("run"))
	}
	if err := j.lookAgain(ctx, job.Full); err != nil {
		return err
	}
	if len(j.result.Notes) == 0 {
		j.note("raw has not changed")
	}
	j.summary = strings.Join(j.result.Notes, "; ")
	return nil
}

// lookAgain brings the catalog up to date with the warehouse's three tables, and changes none of them.
func (j *session) lookAgain(ctx context.Context, full bool) error {
	j.report(Progress{Op: OpRefresh})
	began := j.now()
	held, err := j.warehouse().Held(ctx)
	if err != nil {
		return err
	}
	survey, err := j.warehouse().Observe(ctx, full)
	if err != nil {
		return err
	}
	j.recordRaw(survey.Days)
	j.review()
	j.recordVanished(held)
	j.review()
	if survey.Unstamped > 0 {
		j.note("the files of %s cannot be listed, so each refresh scans them", counted(survey.Unstamped, "raw day"))
	}
	j.ObservedAt = began
	j.Tick()
	return j.commit(ctx)
}

func (j *session) recordRaw(seen map[civil.Day]catalog.Observation) {
	var added, rewritten, dropped, expired []civil.Day
	changed := func(list *[]civil.Day, day civil.Day, kind catalog.ChangeKind, rows int64) {
		*list, j.Days[day].Change = append(*list, day), catalog.Change{Seq: j.Tick(), At: j.now(), Kind: kind, Rows: rows}
		j.touch(day)
	}
	present := slices.Sorted(maps.Keys(seen))
	for _, day := range present {
		record, now := j.Day(day), seen[day]
		switch before := record.Observed; {
		case before == nil:
			changed(&added, day, catalog.Added, now.Rows)
		case before.Print != now.Print || before.Rows != now.Rows:
			changed(&rewritten, day, catalog.Replaced, now.Rows)
		}
		record.Observed = &now
	}
	for _, day := range j.Select(j.Managed(), func(day civil.Day) bool { return j.Raw(day).Arrived() && !j.Raw(day).Pruned }) {
		switch _, there := seen[day]; {
		case there:
		// Warehouses drop their oldest partitions as a matter of course, and that takes nothing from the counts.
		case len(present) > 0 && day < present[0] && !j.Pending(day):
			j.Days[day].Observed.Expired, expired = true, append(expired, day)
		default:
			changed(&dropped, day, catalog.Retracted, j.Raw(day).Rows)
			j.Days[day].Observed = nil
		}
	}
	tell := func(days []civil.Day, format string) {
		if len(days) > 0 {
			j.note(format, listDays(days))
		}
	}
	tell(added, "raw is new for %s")
	tell(rewritten, "raw was rewritten for %s")
	tell(dropped, "raw was dropped for %s")
	tell(expired, "raw has gone for %s, the oldest, which is taken as retention: those visits still count, unless --first-day leaves them out")
}

// recordVanished marks the partitions that someone else dropped from the 1d and nd tables. Those that the next merge
// could need have failed, and older ones count as pruned.
func (j *session) recordVanished(held map[warehouse.Partition]bool) {
	const vanished = "it was dropped in the warehouse"
	_, needed := j.pruneBounds()
	latest := j.Latest()
	for day, record := range j.Days {
		check := func(p warehouse.Partition, needed bool) {
			if !held[p] && needed {
				j.losePairs(p, vanished)
			} else if !held[p] {
				j.losePairs(p, "")
			}
		}
		if d := record.Daily; d != nil && !d.NoPairs && d.Rows > 0 {
			check(warehouse.Partition{Day: day}, day >= needed && j.Raw(day).Readable())
		}
		if r := record.Rolling; r != nil && r.HasPairs && r.Rows > 0 {
			check(warehouse.Partition{Day: day, Rolling: true}, day >= latest)
		}
	}
}

// describeObserved puts into words a change to raw that no delivery made.
func (s *state) describeObserved(change dayChange) string {
	found := map[catalog.ChangeKind]string{catalog.Added: "new, with", catalog.Replaced: "rewritten, with", catalog.Retracted: "dropped, and had"}
	return fmt.Sprintf("on %s raw %s was found %s %s", s.when(change.At), change.day, cmp.Or(found[change.Kind], "changed by"), counted(change.Rows, "row"))
}
