package logfile

import (
	"cmp"
	"maps"
	"slices"

	"rolltop/rollup/internal/logfile/times"
	"rolltop/rollup/model"
)

// disputed is a day, and the rival that would change some of its rows.
type disputed struct {
	day model.Day
	// rival is its number among the reading's, or misdated. With an offset, the rival is that zone instead.
	rival  int
	offset times.Offset
}

// misdated stands for the time column, where a folder or a ds column gives the day.
const misdated = -1

// weighRivals counts a row for each rival that would change it.
func (b *batch) weighRivals(extras [][]byte, sku, user []byte, day model.Day) {
	for i, cell := range extras {
		var differs bool
		switch e := &b.layout.extras[i]; {
		case len(cell) == 0:
		case e.rival == skuRole:
			differs = len(sku) == 0 && b.isID(cell)
		case len(sku) == 0:
		case e.rival == userRole:
			differs = len(user) == 0 && b.isID(cell)
		case e.rival == timeRole:
			other := b.rivalClocks[i].TimeOf(cell).Day
			differs = other != 0 && other != day
		}
		if differs {
			b.disputed[disputed{day: day, rival: b.layout.extras[i].dispute}]++
		}
	}
}

func (b *batch) isID(cell []byte) bool {
	id, _ := b.ids.Tidy(cell)
	return len(id) > 0
}

// disputes lists the counts by day, each day's in a fixed order.
func (r *reading) disputes() map[model.Day][]model.Dispute {
	byDay := map[model.Day][]model.Dispute{}
	for _, key := range slices.SortedFunc(maps.Keys(r.disputed), func(a, b disputed) int {
		return cmp.Or(cmp.Compare(a.rival, b.rival), cmp.Compare(a.offset, b.offset))
	}) {
		var rival model.Rival
		switch {
		case key.offset != 0:
			rival = model.Rival{Setting: "tz", Chosen: r.opts.Zone.String(), Other: key.offset.Zone()}
		case key.rival == misdated:
			rival = model.TimeAgainstPartition
		default:
			rival = r.rivals[key.rival]
		}
		byDay[key.day] = append(byDay[key.day], model.Dispute{Rival: rival, Rows: r.disputed[key]})
	}
	return byDay
}
