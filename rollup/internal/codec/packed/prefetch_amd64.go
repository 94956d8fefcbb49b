package packed

// PrefetchSpans starts fetching the bytes at some positions, and those a little further on, which may be in the next
// cache line.
//
//go:noescape
func PrefetchSpans(data []byte, at *PrefetchGroup, further int)

// PrefetchWords starts fetching the words at some positions.
//
//go:noescape
func PrefetchWords(data []uint64, at *PrefetchGroup)
