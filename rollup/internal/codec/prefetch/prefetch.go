// Package prefetch asks the processor to fetch memory while it goes on with other work.
// It changes no result, and a position out of range is harmless.
package prefetch

// GroupSize is about as many cache misses as a core can wait for at once.
const GroupSize = 8

// Group is some positions in a slice.
type Group [GroupSize]uint32
