package ingest

import (
	"slices"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/embedded"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

// This file decides what new files are to earlier rows. It judges each day alone, and looks at nothing but its input.

// link compares an arrival, which is a new file, with one day of an earlier delivery.
type link struct {
	arrival int
	earlier earlier
	// twin is the delivery that has the arrival's content, if any. moved means that this has just left another path,
	// and redated that its days are now taken from another place.
	twin           model.DeliveryID
	moved, redated bool
	// pathWasFree means that a job has found nothing at the arrival's path since that was last read.
	atItsPath, pathWasFree bool
	// hasAllItsRows may count those that other arrivals have. repeatsMost means that it has over half, and lacks some.
	startsWithItsBytes, hasAllItsRows, repeatsMost, sharesRows bool
	// isSibling means that it belongs beside the delivery in its partition folder, as another host's file does.
	isSibling bool
	// Without mayShareRows, their times show that they share none.
	timing       timing
	mayShareRows bool

	relation relation
	// settled means that the relation needs no flag, or has the one that it needs.
	settled bool
}

// timing says when an arrival's rows lie, against the earlier ones. An empty arrival goes with the others.
type timing uint8

const (
	untimed timing = iota
	overlapping
	mostlyLater // all but a few late rows are in later hours
	later       // they start no earlier than the last minute
)

// earlier is one day of a delivery that the arrivals may bear on.
type earlier struct {
	catalog.PieceRef
	// stays means that some file still has its content, and sentAgain that an arrival has.
	stays, sentAgain bool
	// inPartition means that it came from the arrivals' partition folder, and lasts that its rows span over a minute.
	inPartition, lasts bool
	// It may be held. An operator may have appended it beside a rewrite, or taken it out by a retraction or an
	// overwrite.
	held, appended, takenOut bool
}

// relation says what an arrival is to some earlier rows.
type relation uint8

const (
	// grew: it has them all, and takes their place whatever the flags.
	grew relation = iota + 1
	// rewrites: it is another version, and a flag must say whether both count.
	rewrites
	// bringsBack: it has all the rows that an operator took out, and needs a flag on the command line.
	bringsBack
	// repeats: it looks like another version, but only its rows say so, and so it needs no flag.
	repeats
)

// decide takes all the links to one earlier day, and returns those that have a relation. standing is the pipeline's
// policy. An arrival that is left with no link is simply added.
func decide(all []link, job model.Job, standing model.Rewrite) []link {
	e := all[0].earlier
	grown, chosen, r := lists.Filter(all, link.hasGrown), lists.Filter(all, link.takesItsPath), rewrites
	switch {
	case job.Overwrite && (e.takenOut || e.sentAgain):
		return nil
	case job.Overwrite:
		chosen = all
	case len(grown) > 0 && e.takenOut:
		chosen, r = grown, bringsBack
	case len(grown) > 0: // several may have its rows between them
		own := max(slices.IndexFunc(grown, func(l link) bool { return l.sharesRows }), 0)
		chosen, r = grown[own:own+1], grew
	case len(chosen) == 0 && !e.takenOut && slices.ContainsFunc(all, link.takesItsPlace): // a folder written anew
		chosen = all
	case len(chosen) == 0 && !e.appended:
		chosen, r = lists.Filter(all, func(l link) bool { return l.repeatsMost }), repeats
	}
	for i := range chosen {
		chosen[i].relation, chosen[i].settled = r, r == grew || r == repeats || job.OnRewrite != "" ||
			r == rewrites && (job.Overwrite || standing != "" || e.appended || e.held)
	}
	return chosen
}

// needsRows reports whether only a comparison of the rows can settle a link.
func (l link) needsRows() bool {
	return l.mayShareRows && !l.redated && l.twin != l.earlier.Delivery &&
		(l.atItsPath || l.twin == 0 && (l.earlier.inPartition || l.earlier.takenOut || l.startsWithItsBytes))
}

// weigh takes in what a comparison found of the file at a place. With mayBeSpread, several may share the earlier rows.
func (l *link) weigh(o embedded.Overlap, place int, mayBeSpread bool) {
	// Other flags can make other rows of the same bytes. One row may differ, if it was read when half written.
	l.sharesRows, l.startsWithItsBytes = o.Repeated[place] > 0, l.startsWithItsBytes && (o.Lacking <= 1 || l.redated)
	l.hasAllItsRows = o.Lacking == 0 &&
		(mayBeSpread || o.Repeated[place] == o.Distinct && (l.atItsPath || l.earlier.saysEnough(o)))
}

// tooManyForChance is how many distinct rows two files must share before that alone says anything.
const tooManyForChance = 10

// saysEnough reports whether it can be no chance that another file has all of its rows.
func (e earlier) saysEnough(o embedded.Overlap) bool {
	return o.Distinct >= tooManyForChance || o.Distinct > 0 && e.lasts
}

func (e earlier) isMostlyIn(o embedded.Overlap, place int) bool {
	repeated := o.Repeated[place]
	if o.Lacking > 0 && e.lasts { // a correction may be cut into other parts
		repeated = max(repeated, o.Distinct-o.Lacking)
	}
	return repeated >= tooManyForChance && 2*repeated > o.Distinct && (o.Lacking > 0 || repeated < o.Distinct)
}

// hasGrown spares a partition's parts that stay, since every part counts. Known content has grown only from a copy of
// itself that was read half way.
func (l link) hasGrown() bool {
	e, inPlace := l.earlier, l.atItsPath && !l.earlier.inPartition
	return (l.startsWithItsBytes || l.hasAllItsRows) &&
		(e.held || l.twin == 0 && (!e.stays || inPlace) || inPlace && !e.stays && !e.takenOut)
}

// isNextBatch allows for a few late rows, unless the arrival has overwritten the earlier file.
func (l link) isNextBatch() bool {
	overwrote := l.atItsPath && !l.pathWasFree && !l.moved
	return !l.sharesRows && (l.timing == later || l.timing == mostlyLater && !overwrote)
}

// takesItsPath is false of the next file to use that name.
func (l link) takesItsPath() bool {
	isPushedOff := l.moved && l.timing == untimed // as rotation does to the oldest file
	return l.atItsPath && l.twin != l.earlier.Delivery && !l.earlier.stays && !isPushedOff && !l.isNextBatch()
}

func (l link) takesItsPlace() bool {
	return l.earlier.inPartition && !l.earlier.stays && !l.isNextBatch() && (l.sharesRows || !l.isSibling)
}
