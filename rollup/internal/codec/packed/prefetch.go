package packed

// PrefetchGroupSize is about as many cache misses as a core can wait for at once.
const PrefetchGroupSize = 8

// PrefetchGroup is some positions in a slice.
type PrefetchGroup [PrefetchGroupSize]uint32
