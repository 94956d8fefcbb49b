package model

// Fault is one damaged thing in a store.
type Fault struct {
	// Pipeline is empty for a fault of the file as a whole.
	Pipeline string `json:"pipeline"`
	What     string `json:"what"`
	Fix      string `json:"fix"`
	// Delivery is the one to send again, if any.
	Delivery DeliveryID `json:"delivery,omitzero"`
}

// Checkup is the outcome of reading a whole store.
type Checkup struct {
	Whole  bool    `json:"whole"`
	Bytes  int64   `json:"bytes_checked"`
	Faults []Fault `json:"faults"`
}

// Sizes are a store's bytes and those of the copy that was made of it.
type Sizes struct {
	Before int64 `json:"bytes_before"`
	After  int64 `json:"bytes_after"`
}
