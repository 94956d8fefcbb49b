package scan

// markBlocks marks text, whose length is a multiple of markBlock, with SSE2, which every amd64 has.
//
//go:noescape
func markBlocks(m marks, text []byte, delimiter byte)
