package health

import (
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/model"
)

// Warning is a reason to doubt a day. An operator accepts all of a day's warnings at once, until its data changes.
type Warning struct {
	Doubt    Doubt
	Accepted bool
}

// Doubt is what a warning is about: one of the types in this file.
type Doubt interface{ isDoubt() }

type doubt struct{}

func (doubt) isDoubt() {}

// Odd means that a measure is far from its own history.
type Odd struct {
	doubt
	Anomaly
	// User is the heavy one, if that is the measure and the name is known.
	User string
}

// Tiny means that a day has a tiny fraction of the other days' rows.
type Tiny struct {
	doubt
	Rows, Usual int64
	IsFirstDay  bool
}

// BadRows means that rows were left out.
type BadRows struct {
	doubt
	Rows int64
	// Delivery is the first that has any, and is zero in a warehouse.
	Delivery catalog.DeliveryID
}

// Shrunk means that a replacement lost most of a day, or its first or last hours.
type Shrunk struct {
	doubt
	Earlier, By   catalog.DeliveryID
	Before, After int64
	// RowsOutside counts the earlier rows that lie outside the hours from FirstHour to LastHour, which the replacement spans.
	RowsOutside         int64
	FirstHour, LastHour int
}

// LostPart means that a partition folder has lost a part that still counts.
type LostPart struct {
	doubt
	Delivery catalog.DeliveryID
}

// Twice means that a delivery repeats most rows of one whose file has gone, and that both count.
type Twice struct {
	doubt
	Earlier, By catalog.DeliveryID
}

// NoIDs means that none of a day's rows has both a sku and a user.
type NoIDs struct {
	doubt
	Rows     int64
	Delivery catalog.DeliveryID
}

// Unmatched means that the filter has never matched a row.
type Unmatched struct {
	doubt
	// Values are some of those that were seen, as COLUMN=VALUE.
	Values []string
}

// Anonymous means that many rows lack the user column that was guessed, and have another.
type Anonymous struct {
	doubt
	Share    float64
	Delivery catalog.DeliveryID
}

// Placeholder means that an id which stands for many people is counted as one.
type Placeholder struct {
	doubt
	User string
	Rows int64
}

// WrongDay means that many rows have a time outside the day that their folder gives them.
type WrongDay struct {
	doubt
	Share    float64
	Delivery catalog.DeliveryID
}

// Stray means that a few rows lie long before all the others. The zero value means that none do.
type Stray struct {
	doubt
	Days        model.Range
	Rows        int64
	FirstSteady model.Day
}

// Spike means that a bot with rotating cookies seems to have visited a sku.
type Spike struct {
	doubt
	catalog.Spike
}

// Unapplied means that a ruling came when the day could no longer be recounted.
type Unapplied struct {
	doubt
	catalog.Ruling
	// AwaitsLook means that it can be, once the warehouse is looked at.
	AwaitsLook bool
}

// isOddMeasure is true of the doubts that point to no one culprit.
func isOddMeasure(d Doubt) bool {
	odd, is := d.(Odd)
	return is && odd.User == ""
}

// habitOf returns what a doubt has in common with its like on other days, if one remedy settles them all, or else nil.
func habitOf(d Doubt) Doubt {
	switch d := d.(type) {
	case *Unmatched, Unapplied:
		return d
	case Anonymous:
		return Anonymous{}
	case WrongDay:
		return WrongDay{}
	case NoIDs:
		return NoIDs{}
	case Placeholder:
		return Placeholder{User: d.User}
	}
	return nil
}
