package engine

import "rolltop/rollup/model"

// ProfileQuery asks how some skus' visitors came and went around one window.
type ProfileQuery struct {
	Skus []string
	// Dailies may reach back before the window, and on past its last day.
	Dailies []Daily
	Day     model.Day
	Window  model.Window
}

// Profile is the days on which a sku had visitors, in any order. It gives the sku's UV under many ways of counting.
type Profile []ProfileDay

// ProfileDay counts one day's visitors of a sku.
type ProfileDay struct {
	Day   model.Day
	Users uint32
	// Entered were not seen for a window's length before the day, and Leaving not for as long after it.
	Entered, Leaving uint32
	// Last were not seen again up to the query's day, and Only were seen on no other day of its window.
	// Each is zero for a day outside that range.
	Last, Only uint32
	Visits     int64
}
