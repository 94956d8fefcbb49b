//go:build !amd64

package prefetch

// Spans does nothing on this processor.
func Spans([]byte, *Group, int) {}

// Words does nothing on this processor.
func Words([]uint64, *Group) {}
