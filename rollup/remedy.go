package rollup

import (
	"cmp"
	"slices"
	"strings"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/health"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// Remedy is a repair that needs nothing more from the operator, for a program that would run it rather than print it.
// It holds no function, so that two statuses can be compared.
type Remedy struct {
	job      Job
	input    Input
	settings Settings
}

// Job returns the job that does the repair.
func (r *Remedy) Job() Job {
	job := r.job
	switch {
	case job.Op == OpConfig:
		job.Settings = func(s *Settings) {
			s.Closed, s.FirstDay = slices.Concat(s.Closed, r.settings.Closed), cmp.Or(r.settings.FirstDay, s.FirstDay)
			s.Where = cmp.Or(r.settings.Where, s.Where)
		}
	case r.input.UserColumn != "" || r.input.DayFrom != "":
		job.Input = func(in *Input) {
			in.UserColumn, in.DayFrom = cmp.Or(r.input.UserColumn, in.UserColumn), cmp.Or(r.input.DayFrom, in.DayFrom)
		}
	}
	return job
}

func running(paths ...string) *Remedy { return &Remedy{job: Job{Op: OpRun, Paths: paths}} }

func setting(s Settings) *Remedy { return &Remedy{job: Job{Op: OpConfig}, settings: s} }

func onDelivery(op Op, id catalog.DeliveryID) *Remedy {
	return &Remedy{job: Job{Op: op, Deliveries: []DeliveryID{DeliveryID(id)}}}
}

func rereading(v *catalog.View, id catalog.DeliveryID, in Input) *Remedy {
	return &Remedy{job: Job{Op: OpRun, Paths: wording.PathsToReread(v, v.Delivery(id).Path), OnRewrite: Replace}, input: in}
}

func remedyOfProblem(v *catalog.View, p health.Problem) *Remedy {
	switch fact := p.Fact.(type) {
	case health.NotCurrent:
		switch {
		case !v.Settings.IsWatched():
			return running()
		case fact.OfRolling:
			return &Remedy{job: Job{Op: OpMerge, Days: wording.Span(p.Days)}}
		}
		return &Remedy{job: Job{Op: OpRollup, Days: wording.Span(p.Days)}}
	case health.ReadEarly:
		return running()
	case health.Unaudited:
		if v.CanAudit(p.Days[0]) {
			return running()
		}
	case health.DamagedRaw:
		if d := v.Delivery(fact.Delivery); d.Size > 0 {
			return running(d.Path)
		}
	case health.ShutWeekdays:
		return setting(Settings{Closed: fact.Weekdays})
	case health.Refused:
		if fact.Refusal.Rewrite {
			return running(wording.RewrittenPath(fact.Paths[0]))
		}
		return running(fact.Paths...)
	case health.Unfinished:
		return running(wording.PathsToReread(v, fact.Path)...)
	case health.Warned:
		for _, doubt := range fact.Doubts {
			if remedy := remedyOfDoubt(v, p.Days[len(p.Days)-1], doubt); remedy != nil {
				return remedy
			}
		}
	}
	return nil
}

func remedyOfDoubt(v *catalog.View, day model.Day, doubt health.Doubt) *Remedy {
	switch d := doubt.(type) {
	case health.Tiny:
		if d.IsFirstDay {
			return setting(Settings{FirstDay: day + 1})
		}
	case health.Stray:
		return setting(Settings{FirstDay: d.FirstSteady})
	case *health.Unmatched:
		if mended := wording.MendedFilter(v, d); mended != nil {
			return setting(Settings{Where: strings.Join(mended, "\n")})
		}
	case health.Unapplied:
		if d.AwaitsLook {
			return running()
		}
	case health.Spike:
		return &Remedy{job: Job{Op: OpExclude, Spike: Spike{d.Sku, day}, Note: "rotating cookies"}}
	case health.Placeholder:
		return &Remedy{job: Job{Op: OpExclude, Users: []string{d.User}, Note: "placeholder"}}
	case health.Odd:
		if d.User != "" {
			return &Remedy{job: Job{Op: OpExclude, Users: []string{d.User}, Note: "heavy user on " + day.String()}}
		}
	case health.Shrunk:
		return onDelivery(OpRestore, d.Earlier)
	case health.LostPart:
		return onDelivery(OpRetract, d.Delivery)
	case health.Twice:
		return onDelivery(OpRetract, d.Earlier)
	case health.Anonymous:
		return rereading(v, d.Delivery, Input{UserColumn: v.Delivery(d.Delivery).OtherUserColumn})
	case health.WrongDay:
		return rereading(v, d.Delivery, Input{DayFrom: DayFromTime})
	case health.NoIDs:
		if v.Delivery(d.Delivery) != nil {
			return rereading(v, d.Delivery, Input{})
		}
	}
	return nil
}
