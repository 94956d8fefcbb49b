package logfile

// sieve tells quickly that a text is none of some words.
type sieve struct{ first, last [256]uint32 } // by a word's outer bytes, a bit for its length

// add adds a word.
func (s *sieve) add(word string) {
	if n := len(word); n > 0 {
		s.first[word[0]] |= 1 << (n & 31)
		s.last[word[n-1]] |= 1 << (n & 31)
	}
}

// mayHold is true of every word that was added. The text must not be empty.
func (s *sieve) mayHold(text []byte) bool {
	n := len(text)
	return s.first[text[0]]&s.last[text[n-1]]>>(n&31)&1 != 0
}
