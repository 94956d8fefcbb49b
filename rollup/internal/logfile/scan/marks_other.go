//go:build !amd64

package scan

func markBlocks(m marks, text []byte, delimiter byte) { markWords(m, text, delimiter) }
