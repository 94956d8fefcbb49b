package model

import "time"

// Moment is the end of a Run, or else a Time.
type Moment struct {
	Run  RunID
	Time time.Time
}

// ChangesQuery asks what one Run changed, or for the net change Since a moment.
// With neither, it is the last run that changed a figure.
type ChangesQuery struct {
	Run   RunID
	Since Moment
	// Sku, when given, keeps that sku's figures.
	Sku string
	// Limit is the most rows to return; zero is all.
	Offset, Limit int
}

// Changes lists the published figures that later jobs moved, the largest move first. A figure is published once its nd
// is built, so a new day's first figures are no change.
type Changes struct {
	// Run is the one whose changes these are, or else Since is the run that they come after.
	// Both are zero if nothing has ever changed.
	Run   RunID `json:"run,omitzero"`
	Since RunID `json:"since,omitzero"`
	// Values, Skus and Days are totals, whatever the offset and the limit.
	Values int64         `json:"values"`
	Skus   int           `json:"skus"`
	Days   int           `json:"days"`
	Rows   []MovedFigure `json:"rows"`
	// Shop holds the moves of the whole shop's UV, which are not among the Values.
	Shop []Move `json:"shop"`
	// Runs says why, for each run that changed a figure.
	Runs []RunCauses `json:"runs"`
}

// Move is one UV before and after.
type Move struct {
	Day    Day    `json:"day"`
	Window Window `json:"window"`
	Before int64  `json:"before"`
	After  int64  `json:"after"`
}

// MovedFigure is a row of [Changes].
type MovedFigure struct {
	Move
	Sku  string `json:"sku"`
	Name string `json:"name"`
}

// RunCauses says in words why a run changed figures.
type RunCauses struct {
	Run    RunID     `json:"run"`
	At     time.Time `json:"at"`
	Causes []string  `json:"causes"`
}

// Restatement is what one run did to one figure, with the causes that lie in that figure's window.
type Restatement struct {
	Move
	RunCauses
}

// IsZero reports whether neither is given.
func (m Moment) IsZero() bool { return m.Run == 0 && m.Time.IsZero() }
