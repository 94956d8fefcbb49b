package model

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Filter keeps the rows that pass on all of its columns.
type Filter []ColumnFilter

// ColumnFilter is the conditions on one column. A value passes if it is none of Not, is within all the Bounds and,
// unless Any is empty, is one of Any.
type ColumnFilter struct {
	Name     string
	Any, Not []string
	Bounds   []Bound
}

// Bound compares a number with a limit. Its Sign is <, <=, > or >=.
type Bound struct {
	Sign  string
	Limit float64
}

// Filter reads conditions such as action=buy, country!=FR and quantity>0.
func (c Conditions) Filter() (f Filter, err error) {
	for _, line := range c {
		parts := regexp.MustCompile(`^\s*([^!<>=]*[^!<>=\s])\s*(!=|[<>]=?|=)\s*(.*?)\s*$`).FindStringSubmatch(line)
		if parts == nil {
			return nil, fmt.Errorf("%q is not a filter: write it as COLUMN=VALUE, COLUMN!=VALUE or COLUMN>NUMBER",
				strings.TrimSpace(line))
		}
		name, sign, value := parts[1], parts[2], parts[3]
		i := slices.IndexFunc(f, func(c ColumnFilter) bool { return strings.EqualFold(c.Name, name) })
		if i < 0 {
			i, f = len(f), append(f, ColumnFilter{Name: name})
		}
		switch limit, isNumber := numberIn([]byte(value)); {
		case sign == "=":
			f[i].Any = append(f[i].Any, value)
		case sign == "!=":
			f[i].Not = append(f[i].Not, value)
		case isNumber:
			f[i].Bounds = append(f[i].Bounds, Bound{sign, limit})
		default:
			return nil, fmt.Errorf("%q is not a filter: %s compares numbers, such as 0 or 9.99", line, sign)
		}
	}
	return f, nil
}

func numberIn(cell []byte) (float64, bool) {
	n, err := strconv.ParseFloat(string(cell), 64)
	return n, err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
}

// Passes reports whether a cell passes. A cell may have two spellings, such as 1.0 and 1, and either may match.
// One that is no number is within no bound.
func (c *ColumnFilter) Passes(spelling, other []byte) bool {
	for _, b := range c.Bounds {
		n, isNumber := numberIn(spelling)
		if !isNumber || !strings.Contains(b.Sign, [...]string{"<", "=", ">"}[1+cmp.Compare(n, b.Limit)]) {
			return false
		}
	}
	return (len(c.Any) == 0 || hasSpelling(c.Any, spelling, other)) && !hasSpelling(c.Not, spelling, other)
}

// CanCompare is false of a cell that a bound would leave out although it seems to be a number, such as 1,5 or $4.
func (c *ColumnFilter) CanCompare(cell []byte) bool {
	if len(c.Bounds) == 0 {
		return true
	}
	_, isNumber := numberIn(cell)
	return isNumber || !bytes.ContainsAny(cell, "0123456789")
}

func hasSpelling(values []string, spelling, other []byte) bool {
	for _, value := range values {
		if value == string(spelling) || value == string(other) {
			return true
		}
	}
	return false
}

// Conditions keep only the rows that match. Each is COLUMN=VALUE, COLUMN!=VALUE or a comparison: a row must have any of
// the values of one column, and pass on all of the columns. As text, and so in JSON, they are one on each line.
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
