package scan

// IsDigit reports whether c is a digit.
func IsDigit(c byte) bool { return c-'0' < 10 }

// CountDigits counts the digits that text starts with.
func CountDigits(text []byte) int {
	for i, c := range text {
		if !IsDigit(c) {
			return i
		}
	}
	return len(text)
}

// AllDigits reports whether text is one or more digits and nothing else.
func AllDigits(text []byte) bool { return len(text) > 0 && CountDigits(text) == len(text) }
