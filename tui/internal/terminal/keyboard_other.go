//go:build !unix

package terminal

import (
	"io"
	"os"
)

// Keyboard returns the terminal's input as it is: the Windows console delivers whole events.
func Keyboard(tty *os.File) io.Reader { return tty }
