package times

import (
	"slices"
	"strings"

	"rolltop/rollup/model"
)

// DaysInName finds the different dates in a file name: 2026-01-31, 2026_01_31, 20260131 or 20260131235959.
func DaysInName(name string) (days []model.Day) {
	if strings.HasPrefix(name, "part-0") { // the rest is a job's random id
		return nil
	}
	numbers := strings.FieldsFunc(name, func(c rune) bool { return c < '0' || c > '9' })
	for i, number := range numbers {
		if len(number) == 4 && i+2 < len(numbers) && len(numbers[i+1]) == 2 && len(numbers[i+2]) == 2 {
			number += numbers[i+1] + numbers[i+2]
		}
		if s, ok := compactDateTime([]byte(number)); ok && !slices.Contains(days, s.day()) {
			days = append(days, s.day())
		}
	}
	return days
}
