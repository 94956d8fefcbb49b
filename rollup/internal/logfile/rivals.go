package logfile

import (
	"cmp"
	"slices"

	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

// addRivals has the likeliest rivals of each choice read too.
func (r *reading) addRivals(c *Columns) {
	const mostRivals = 3
	l, clock := &r.layout, r.clock()
	for _, of := range []role{skuRole, userRole, timeRole} {
		rivals := lists.Filter(l.choices[of].rivals, func(column *Column) bool {
			// The column that gives the hours is a rival if it has a date too.
			return !slices.Contains(l.counted(), column) ||
				column == l.hour && clock.TimeOf(c.sampleOf(column)).Day != 0
		})
		for _, column := range rivals[:min(len(rivals), mostRivals)] {
			l.extras = append(l.extras, rivalOf(of, l.choices[of].String(), column))
		}
	}
}

func rivalOf(r role, chosen string, other *Column) extra {
	rival := model.Rival{Setting: r.flag()[len("--"):], Chosen: chosen, Other: other.Name}
	return extra{column: other, rival: rival, contests: r}
}

// disputed is a day, and the rival that would change some of its rows.
type disputed struct {
	day model.Day
	// rival is its number among the batch's extras, or one of those below. With an offset, it is that zone instead.
	rival  int
	offset utcOffset
}

const (
	misdated       = -1 // the time column, where a folder or a ds column gives the day
	unusedProducer = -2
)

// weighRivals counts a row for each rival that would change it.
func (b *batch) weighRivals(extras [][]byte, sku, user []byte, day model.Day) {
	for i := b.layout.firstRival; i < len(extras); i++ {
		var differs bool
		switch e, cell := &b.extras[i], extras[i]; {
		case e.contests == skuRole:
			differs = len(sku) == 0 && (e.isUnread || len(cell) > 0 && b.isID(cell))
		case len(sku) == 0 || len(cell) == 0:
		case e.contests == userRole:
			differs = (len(user) == 0 || e.beside != nil && e.standsForMany(user, cell)) && b.isID(cell)
		default:
			other := e.clock.TimeOf(cell).Day
			differs = other != 0 && other != day
		}
		if differs {
			b.disputed[disputed{day: day, rival: i}]++
		}
	}
}

// standsForMany reports whether a user has been seen beside very many of the rival's ids, as a clerk is beside buyers.
// Clerks are few and busy, so it is enough to follow the first users.
func (e *workingExtra) standsForMany(user, other []byte) bool {
	const mostFollowed = 256
	ids, isFollowed := e.beside[string(user)]
	if len(ids) <= model.MostSharers && (isFollowed || len(e.beside) < mostFollowed) &&
		!slices.Contains(ids, string(other)) {
		e.beside[string(user)] = append(ids, string(other))
	}
	return len(ids) > model.MostSharers
}

func (b *batch) isID(cell []byte) bool {
	id, _ := b.ids.Tidy(cell)
	return len(id) > 0
}

// reportDisputes adds the batch's counts to the report, each day's in a fixed order.
func (b *batch) reportDisputes() {
	for key, rows := range b.disputed {
		rival := model.TimeAgainstPartition
		switch {
		case key.offset != 0:
			rival = model.Rival{Setting: "tz", Chosen: b.opts.Zone.String(), Other: key.offset.Zone()}
		case key.rival == unusedProducer:
			rival = model.Rival{Setting: "producer", Chosen: model.NoProducer, Other: b.layout.among.unused.name}
		case key.rival != misdated:
			rival = b.extras[key.rival].rival
		}
		all := b.report.Disputes[key.day]
		i, found := slices.BinarySearchFunc(all, rival, func(d model.Dispute, to model.Rival) int {
			return cmp.Or(cmp.Compare(d.Setting, to.Setting), cmp.Compare(d.Other, to.Other))
		})
		if !found {
			all = slices.Insert(all, i, model.Dispute{Rival: rival})
		}
		all[i].Rows, b.report.Disputes[key.day] = all[i].Rows+rows, all
	}
}
