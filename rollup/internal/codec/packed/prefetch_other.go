//go:build !amd64

package packed

// PrefetchSpans does nothing on this processor.
func PrefetchSpans([]byte, *PrefetchGroup, int) {}

// PrefetchWords does nothing on this processor.
func PrefetchWords([]uint64, *PrefetchGroup) {}
