package model

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// GlobPattern turns a glob into a regular expression for a whole id. A * is any text, slashes too, a ? any one
// character, and [a-z] any of those. A backslash makes the next character plain.
func GlobPattern(glob string) (string, error) {
	var pattern strings.Builder
	for rest := glob; rest != ""; {
		_, size := utf8.DecodeRuneInString(rest)
		switch rest[0] {
		case '*':
			pattern.WriteString(".*")
		case '?':
			pattern.WriteString(".")
		case '[':
			class, _, closed := strings.Cut(rest[1:], "]")
			members, negated := strings.CutPrefix(class, "!")
			if !closed || members == "" {
				return "", Invalidf("the glob %q has a [ without its characters and ]; write \\[ for a plain one", glob)
			}
			if size = len(class) + 2; negated {
				pattern.WriteString("[^" + regexp.QuoteMeta(members) + "]")
			} else {
				pattern.WriteString("[" + regexp.QuoteMeta(members) + "]")
			}
		case '\\':
			_, escaped := utf8.DecodeRuneInString(rest[1:])
			pattern.WriteString(regexp.QuoteMeta(rest[1:][:escaped]))
			size += escaped
		default:
			pattern.WriteString(regexp.QuoteMeta(rest[:size]))
		}
		rest = rest[size:]
	}
	whole := "^(?s:" + pattern.String() + ")$"
	if _, err := regexp.Compile(whole); err != nil || glob == "" {
		return "", Invalidf("%q is not a glob: write one such as bot-* or test[0-9]", glob)
	}
	return whole, nil
}

// GlobPatterns is [GlobPattern] for each of some globs.
func GlobPatterns(globs []string) (patterns []string, err error) {
	patterns = make([]string, len(globs))
	for i := 0; i < len(globs) && err == nil; i++ {
		patterns[i], err = GlobPattern(globs[i])
	}
	return patterns, err
}
