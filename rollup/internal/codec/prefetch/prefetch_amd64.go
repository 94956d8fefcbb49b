package prefetch

// Spans starts fetching the bytes at some positions, and those a little further on, which may be in the next cache line.
//
//go:noescape
func Spans(data []byte, at *Group, further int)

// Words starts fetching the words at some positions.
//
//go:noescape
func Words(data []uint64, at *Group)
