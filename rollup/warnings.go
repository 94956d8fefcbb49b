package rollup

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/anomaly"
)

// warnings derives every day's warnings, so that they always speak of its data as it is now.
func (s *state) warnings() map[civil.Day][]Warning {
	history := make([]anomaly.Day, 0, s.Calendar.Len())
	for day := range s.Calendar.All() {
		raw := s.Raw(day)
		facts := anomaly.Day{Arrived: raw.Arrived(), Ended: day < s.Today, Rows: raw.Rows, Nulls: raw.Nulls, Hours: raw.Hours()}
		if daily := s.Daily(day); daily != nil && !s.Pending(day) {
			facts.Pairs, facts.HeaviestRows = daily.Rows, daily.HeaviestRows
		}
		history = append(history, facts)
	}
	warnings := map[civil.Day][]Warning{}
	for i, findings := range anomaly.Find(history) {
		day := s.Calendar.First + civil.Day(i)
		found := convert(findings, warningFor)
		if bad := s.Raw(day).Bad; bad > 0 {
			rows := counted(bad, "bad row")
			found = append(found, Warning{Kind: WarnBadRows, Brief: rows, Message: rows + " left out, so UV is a lower bound"})
		}
		for _, warning := range found {
			warning.Accepted = s.Accepted(day)
			warnings[day] = append(warnings[day], warning)
		}
	}
	return warnings
}

func warningFor(f anomaly.Finding) Warning {
	warning := func(kind WarningKind, brief, seen, expected string) Warning {
		return Warning{Kind: kind, Brief: brief, Message: seen + ", expected about " + expected}
	}
	seenShare, expectedShare := percent(f.Seen), percent(f.Expected)
	switch f.Kind {
	case anomaly.Volume:
		change := strings.Replace(fmt.Sprintf("%+.0f%%", 100*(f.Seen/max(f.Expected, 1)-1)), "-", "−", 1)
		return warning(WarnVolume, "volume "+change, "volume is "+counted(int64(f.Seen), "row"), humanize.Comma(int64(math.Round(max(f.Expected, 0)))))
	case anomaly.NullShare:
		return warning(WarnNulls, "nulls "+seenShare, seenShare+" of rows have no sku or user", expectedShare)
	case anomaly.Ratio:
		seen := fmt.Sprintf("%.1f×", f.Seen)
		return warning(WarnRatio, "ratio "+seen, "raw→1d is "+seen, fmt.Sprintf("%.1f×", f.Expected))
	case anomaly.HeavyUser:
		return warning(WarnHeavyUser, "one user "+seenShare, "one user has "+seenShare+" of the rows", expectedShare)
	default:
		seen := fmt.Sprintf("%02.0f:00", f.Seen+1)
		return warning(WarnCutShort, "ends "+seen, "rows stop by "+seen, fmt.Sprintf("%02.0f:00", f.Expected+1))
	}
}

func percent(share float64) string {
	if share < 0.0995 {
		return fmt.Sprintf("%.1f%%", 100*share)
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}
