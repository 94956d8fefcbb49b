package model

import (
	"fmt"
	"slices"
	"strings"
)

// Filter keeps the rows that pass on all of its columns.
type Filter []ColumnFilter

// ColumnFilter is the conditions on one column. A value passes if it is none of Not and, unless Any is empty, one of
// Any.
type ColumnFilter struct {
	Name     string
	Any, Not []string
}

// Filter reads conditions such as action=buy and country!=FR.
func (c Conditions) Filter() (f Filter, err error) {
	for _, line := range c {
		name, value, ok := strings.Cut(line, "=")
		name, negated := strings.CutSuffix(name, "!")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !ok || name == "" || strings.ContainsAny(name, "!<>") {
			return nil, fmt.Errorf("%q is not a filter: write it as COLUMN=VALUE or COLUMN!=VALUE",
				strings.TrimSpace(line))
		}
		i := slices.IndexFunc(f, func(c ColumnFilter) bool { return strings.EqualFold(c.Name, name) })
		if i < 0 {
			i, f = len(f), append(f, ColumnFilter{Name: name})
		}
		if negated {
			f[i].Not = append(f[i].Not, value)
		} else {
			f[i].Any = append(f[i].Any, value)
		}
	}
	return f, nil
}

// Passes reports whether a cell passes. A cell may have two spellings, such as 1.0 and 1, and either may match.
func (c *ColumnFilter) Passes(spelling, other []byte) bool {
	return (len(c.Any) == 0 || hasSpelling(c.Any, spelling, other)) && !hasSpelling(c.Not, spelling, other)
}

func hasSpelling(values []string, spelling, other []byte) bool {
	for _, value := range values {
		if value == string(spelling) || value == string(other) {
			return true
		}
	}
	return false
}

// Conditions keep only the rows that match. Each is COLUMN=VALUE or COLUMN!=VALUE: a row must have any of the values of
// one column, and pass on all of the columns. As text, and so in JSON, they are one on each line.
type Conditions []string

// ConditionsOf splits lines.
func ConditionsOf(lines string) Conditions {
	if lines == "" {
		return nil
	}
	return strings.Split(lines, "\n")
}

// MarshalText writes a condition on each line.
func (c Conditions) MarshalText() ([]byte, error) { return []byte(strings.Join(c, "\n")), nil }

// UnmarshalText reads what [Conditions.MarshalText] wrote.
func (c *Conditions) UnmarshalText(lines []byte) error {
	*c = ConditionsOf(string(lines))
	return nil
}
