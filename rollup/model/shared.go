package model

import "time"

// ExclusionID numbers a store's exclusions from 1.
type ExclusionID int

// ExclusionState says whether an exclusion's users are left out.
type ExclusionState string

// The states of an exclusion.
const (
	ExclusionActive ExclusionState = "active"
	ExclusionUndone ExclusionState = "undone"
)

// Exclusion takes some users out of every count in every pipeline, past and future. [Exclude] makes one.
type Exclusion struct {
	ID    ExclusionID    `json:"id"`
	State ExclusionState `json:"state"`
	// Users counts those that it had when it was made. A glob also covers those who come later.
	Users int64  `json:"users"`
	Note  string `json:"note"`
	// Sample holds the first few that it lists, while it is active.
	Sample []string `json:"sample"`
	Globs  []string `json:"match"`
	Spike  Spike    `json:"spike,omitzero"`
	// Who and At tell of its making, and UndoneBy and UndoneAt of its undoing.
	Who      string    `json:"who"`
	At       time.Time `json:"at"`
	UndoneBy string    `json:"undone_by,omitempty"`
	UndoneAt time.Time `json:"undone_at,omitzero"`
}

// Spike stands for the users who were seen on a sku on a day, and nowhere else.
type Spike struct {
	Sku string `json:"sku"`
	Day Day    `json:"day"`
}

// ProductList is the names and groups of skus, which all of a store's pipelines share. [Products] replaces it.
type ProductList struct {
	// Paths are where it was read from. They are empty if the store has no list.
	Paths        []string  `json:"paths"`
	At           time.Time `json:"read_at,omitzero"`
	NameColumn   string    `json:"name_col"`
	GroupColumns []string  `json:"group_cols"`
	// Total counts the products, whatever the limit.
	Total int       `json:"total"`
	Rows  []Product `json:"rows"`
}

// Product is a row of a [ProductList]. Groups has its value in each group column.
type Product struct {
	Sku    string            `json:"sku"`
	Name   string            `json:"name"`
	Groups map[string]string `json:"groups"`
}
