//go:build !amd64

package csvscan

func markBlocks(m marks, text []byte, delimiter byte) { markWords(m, text, delimiter) }
