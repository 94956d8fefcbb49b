// Package digits reads ASCII digits, for the readers' inner loops.
package digits

// Is reports whether c is a digit.
func Is(c byte) bool { return c-'0' < 10 }

// Count counts the digits that text starts with.
func Count(text []byte) int {
	for i, c := range text {
		if !Is(c) {
			return i
		}
	}
	return len(text)
}

// All reports whether text is one or more digits and nothing else.
func All(text []byte) bool { return len(text) > 0 && Count(text) == len(text) }
