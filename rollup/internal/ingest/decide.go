package ingest

import (
	"slices"

	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

// This file decides what the files of one batch are to the deliveries before them. It looks at nothing but its input.
// Content counts first, and the path second.

// situation is all that the decision rests on.
type situation struct {
	arrivals []arrival
	earlier  []earlier
	// policy settles a rewrite. explicit means that the job gave it, and not the pipeline's settings.
	policy   model.Rewrite
	explicit bool
	// overwrite makes the arrivals the whole of each of their days.
	overwrite bool
}

// arrival is a file as it was just read.
type arrival struct {
	days []model.Day
	// twin is the delivery that has the same content, if any.
	twin model.DeliveryID
	// former lists the deliveries that its path has held, the latest last.
	former []model.DeliveryID
	// pathWasFree means that a job has found nothing at its path since the last of those.
	pathWasFree bool
	// moved means that its content has just left another path.
	moved    bool
	likeness map[model.DeliveryID]likeness
}

// likeness compares an arrival with an earlier delivery.
type likeness struct {
	startsWithItsBytes, hasAllItsRows bool
	// redated means that it is the same file, with its days now taken from another place.
	redated bool
	// distinct counts the delivery's rows without repeats, and repeated those that the arrival has too.
	distinct, repeated int64
	timing             timing
}

// timing says when an arrival's rows lie, against a delivery's.
type timing uint8

const (
	untimed timing = iota
	overlapping
	later
)

// earlier is a delivery that the arrivals may bear on.
type earlier struct {
	id   model.DeliveryID
	days []model.Day
	// held means that some file still has its content.
	held bool
	// gone means that the last path that held it is known to be free, or to hold something else.
	gone bool
	// inPartition means that it came from the arrivals' partition folder.
	inPartition bool
	// appended means that an operator has chosen to count it beside a rewrite.
	appended bool
	// takenOut means that an operator took its rows out, by a retraction or an overwrite.
	takenOut bool
}

// relation says what an arrival is to an earlier delivery.
type relation uint8

const (
	// grew: it has all of the delivery's rows, and takes its place whatever the flags.
	grew relation = iota + 1
	// rewrites: it is another version, and a flag must say whether both count.
	rewrites
	// bringsBack: it has all the rows that an operator took out, and needs a flag on the command line.
	bringsBack
	// repeats: it looks like another version, yet nothing shows that it is. Both count, with a warning.
	repeats
)

// link ties an arrival to an earlier delivery on the days that they share.
type link struct {
	arrival  int
	earlier  earlier
	relation relation
	days     []model.Day
	// settled means that it needs no flag, or has the one that it needs.
	settled bool
}

// decide returns the links of all arrivals. One without any is simply added.
func decide(s situation) (links []link) {
	for _, e := range s.earlier {
		links = append(links, s.linksTo(e)...)
	}
	for i := range links {
		switch l := &links[i]; l.relation {
		case rewrites:
			l.settled = s.overwrite || s.policy != "" || l.earlier.appended
		case bringsBack:
			l.settled = s.explicit
		default:
			l.settled = true
		}
	}
	return links
}

func (s situation) linksTo(e earlier) []link {
	each := func(r relation, holds func(arrival) bool) (links []link) {
		for i, a := range s.arrivals {
			days := lists.Filter(e.days, func(day model.Day) bool {
				return slices.Contains(a.days, day) || a.likeness[e.id].redated
			})
			if len(days) > 0 && holds(a) {
				links = append(links, link{arrival: i, earlier: e, relation: r, days: days})
			}
		}
		return links
	}
	everyArrival := func(arrival) bool { return true }
	grown := each(grew, func(a arrival) bool { return a.grewFrom(e) })
	rewritten := each(rewrites, func(a arrival) bool { return a.rewrites(e) })
	switch {
	case s.overwrite && (e.takenOut || slices.ContainsFunc(s.arrivals, func(a arrival) bool { return a.twin == e.id })):
		return nil
	case s.overwrite:
		return each(rewrites, everyArrival)
	case e.takenOut && len(grown) > 0:
		return each(bringsBack, func(a arrival) bool { return a.grewFrom(e) })
	case e.takenOut:
		return rewritten
	case len(grown) > 0:
		return grown[:1]
	case len(rewritten) > 0:
		return rewritten
	case e.inPartition && !e.held && s.isRerunOf(e):
		return each(rewrites, everyArrival)
	case e.gone:
		return each(repeats, func(a arrival) bool { return a.twin == 0 && a.likeness[e.id].repeatsMost() })
	}
	return nil
}

// tooManyForChance is how many distinct rows two files must share before that alone says anything.
const tooManyForChance = 10

func (l likeness) repeatsMost() bool {
	return l.repeated >= tooManyForChance && 2*l.repeated > l.distinct
}

func (a arrival) isAtPathOf(e earlier) bool { return slices.Contains(a.former, e.id) }

func (a arrival) grewFrom(e earlier) bool {
	l := a.likeness[e.id]
	switch {
	case a.twin != 0, e.held && e.inPartition: // every part of a partition counts
		return false
	case a.isAtPathOf(e):
		return l.startsWithItsBytes || l.hasAllItsRows
	}
	return !e.held && (l.startsWithItsBytes || l.hasAllItsRows && l.distinct >= tooManyForChance && !e.inPartition)
}

// rewrites reports whether the arrival takes the delivery's path, and is not just the next file to use that name.
func (a arrival) rewrites(e earlier) bool {
	l := a.likeness[e.id]
	switch {
	case !a.isAtPathOf(e) || a.twin == e.id || e.held:
		return false
	case a.moved: // rotation pushes the oldest file off the end
		return l.timing == overlapping || l.repeatsMost()
	}
	return !a.pathWasFree || l.timing != later
}

// isRerunOf reports whether a partition folder that a delivery has left was written anew.
// Files that only add later hours are a spool's.
func (s situation) isRerunOf(e earlier) bool {
	return slices.ContainsFunc(s.arrivals, func(a arrival) bool {
		return len(a.days) > 0 && a.likeness[e.id].timing != later
	})
}
