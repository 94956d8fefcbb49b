package model

import "time"

// Verification is the outcome of recounting one day's UV in every way.
type Verification struct {
	Day    Day    `json:"day"`
	Window Window `json:"window"`
	Agree  bool   `json:"agree"`
	// Ways starts with the recount, which the others are compared with.
	Ways []Way `json:"ways"`
	// Windows checks the stored figures of each standing window. Ways are those of the longest.
	Windows []WindowCheck `json:"windows"`
}

// WindowCheck is one window's stored figures, the whole shop's among them, against a recount of that window.
type WindowCheck struct {
	Window     Window `json:"window"`
	Skus       int    `json:"skus"`
	Mismatches int    `json:"mismatches"`
	// RowsRead and Took are those of its recount, which the longest window shares with the Ways.
	RowsRead int64         `json:"rows_read"`
	Took     time.Duration `json:"took_ns"`
	// ShopUV is the recount's. StoredShopUV is nil for an nd that was built in store format 1.
	ShopUV       int64  `json:"shop_uv"`
	StoredShopUV *int64 `json:"stored_shop_uv"`
	// Problem is empty if all agree.
	Problem string `json:"problem"`
}

// Way is one way of computing a day's UV.
type Way struct {
	// Name is "recount", or the [Layer] that was read.
	Name     string        `json:"way"`
	RowsRead int64         `json:"rows_read"`
	Took     time.Duration `json:"took_ns"`
	Skus     int           `json:"skus"`
	// Mismatches counts the skus whose UV differs from the recount's.
	Mismatches int `json:"mismatches"`
	// Problem gives one such sku, or says why the layer could not be read.
	Problem string `json:"problem"`
}
