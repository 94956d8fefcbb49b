//go:build !amd64

package logfile

func markBlocks(m marks, text []byte, delimiter byte) { markWords(m, text, delimiter) }
