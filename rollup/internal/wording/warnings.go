package wording

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/health"
	"rolltop/rollup/internal/source"
	"rolltop/rollup/model"
)

// Warning is a warning in words. Kind is a value of the public type WarningKind.
type Warning struct {
	Kind, Brief, Message string
	// Fix repairs or investigates it, and Advice says what to weigh first.
	Advice, Fix string
}

// OfDoubt puts one day's warning into words.
func OfDoubt(sh Shell, v *catalog.View, day model.Day, doubt health.Doubt) Warning {
	named := func(id catalog.DeliveryID) string {
		return fmt.Sprintf("delivery %d (%s)", id, source.Base(v.Delivery(id).Path))
	}
	onDelivery := func(command string, id catalog.DeliveryID) string { return sh.Command(command, fmt.Sprint(id)) }
	switch d := doubt.(type) {
	case health.Odd:
		return odd(sh, v, day, d)
	case health.Tiny:
		w := Warning{
			Kind: "volume", Brief: "only " + Count(d.Rows, "row"), Message: fmt.Sprintf("volume is %s, where other days have about %s", Count(d.Rows, "row"), humanize.Comma(d.Usual)),
			Advice: "its log seems to be missing, so send that", Fix: supply(sh, v),
		}
		if d.IsFirstDay {
			w.Advice, w.Fix = "send its log, or start the pipeline a day later", sh.Command("config", "--first-day", (day+1).String())
		}
		return w
	case health.BadRows:
		rows := Count(d.Rows, "bad row")
		w := Warning{Kind: "bad_rows", Brief: rows, Message: rows + " left out, so UV is a lower bound", Advice: "mend them and send the file again", Fix: onDelivery("deliveries", d.Delivery)}
		if d.Delivery == 0 {
			w.Advice, w.Fix = "mend them in raw", sh.Command("run")
		}
		return w
	case health.Shrunk:
		message := fmt.Sprintf("it has shrunk from %s to %s, as %s replaced %s", Count(d.Before, "row"), humanize.Comma(d.After), named(d.By), named(d.Earlier))
		if 2*d.After >= d.Before {
			message = fmt.Sprintf("%s has only %02d:00 to %02d:59, and replaced %s, which had %s outside those hours", named(d.By), d.FirstHour, d.LastHour, named(d.Earlier), Count(d.RowsOutside, "row"))
		}
		return Warning{Kind: "shrunk", Brief: "shrunk", Message: message, Advice: "if the earlier rows were right, count both", Fix: onDelivery("restore", d.Earlier)}
	case health.LostPart:
		return Warning{
			Kind: "shrunk", Brief: "part lost", Message: named(d.Delivery) + " has gone from its partition folder, and still counts",
			Advice: "put the file back, or take its rows out if it was meant to go", Fix: onDelivery("retract", d.Delivery),
		}
	case health.Twice:
		return Warning{
			Kind: "twice", Brief: "sent twice", Message: fmt.Sprintf("%s repeats most rows of %s, whose file has gone, and both count", named(d.By), named(d.Earlier)),
			Advice: "if the new file takes its place, take the earlier one out", Fix: onDelivery("retract", d.Earlier),
		}
	case health.NoIDs:
		w := Warning{Kind: "no_rows", Brief: "no ids", Message: "none of its " + Count(d.Rows, "row") + " has both a sku and a user", Advice: "check --sku-col and --user-col", Fix: sh.Command("config")}
		if delivery := v.Delivery(d.Delivery); delivery != nil && delivery.Size > 0 {
			w.Fix = sh.Command("ingest", delivery.Path, "--dry-run")
		}
		return w
	case *health.Unmatched:
		return unmatched(sh, v, d)
	case health.Anonymous:
		delivery := v.Delivery(d.Delivery)
		return Warning{
			Kind: "anonymous", Brief: "anonymous " + percent(d.Share),
			Message: fmt.Sprintf("%s of rows have no %s, yet have %s, and are not counted", percent(d.Share), delivery.UserColumn, delivery.OtherUserColumn),
			Advice:  fmt.Sprintf("to count only those who signed in, say so with `%s`", sh.Command("config", "--user-col", delivery.UserColumn)),
			Fix:     reread(sh, v, delivery.Path, "--user-col", delivery.OtherUserColumn, "--replace"),
		}
	case health.Placeholder:
		return Warning{
			Kind: "placeholder", Brief: "user " + d.User, Message: fmt.Sprintf("user %q is a placeholder with %s, which count as one visitor", d.User, Count(d.Rows, "row")),
			Fix: sh.For("").Command("exclude", "--note", "placeholder", "--", d.User),
		}
	case health.WrongDay:
		return Warning{
			Kind: "wrong_day", Brief: "wrong day " + percent(d.Share), Message: percent(d.Share) + " of rows have a time outside the day that their folder or ds column gives",
			Advice: "check --tz first", Fix: reread(sh, v, v.Delivery(d.Delivery).Path, "--day-from", "time", "--replace"),
		}
	case health.Stray:
		return Warning{
			Kind: "stray", Brief: "stray rows on " + d.Days.String(), Fix: sh.Command("config", "--first-day", d.FirstSteady.String()),
			Message: fmt.Sprintf("%s on %s, long before the steady data starts on %s", Count(d.Rows, "stray row"), d.Days, d.FirstSteady),
		}
	case health.Spike:
		return Warning{
			Kind: "sku_spike", Brief: "spike on " + d.Sku,
			Message: fmt.Sprintf("sku %s has %s against a usual %s, and %s of them were seen nowhere else", d.Sku, Count(d.UV, "visitor"), humanize.Comma(d.Usual), humanize.Comma(d.OneOffs)),
			Advice:  "if it was no sale to new visitors, take them out",
			Fix:     sh.Command("exclude", "--spike", d.Sku, "--day", day.String(), "--note", "rotating cookies"),
		}
	case health.Unapplied:
		return unapplied(sh, d)
	}
	panic(fmt.Sprintf("%T has no wording", doubt))
}

func unmatched(sh Shell, v *catalog.View, d *health.Unmatched) Warning {
	const most = 12
	conditions := strings.Split(v.Settings.Where, "\n")
	w := Warning{Kind: "no_rows", Brief: "no match", Message: "--where " + strings.Join(conditions, " --where ") + " has never matched a row", Advice: "mend the filter, and run again"}
	if len(d.Values) > 0 {
		w.Message += "; the log has " + strings.Join(d.Values[:min(len(d.Values), most)], ", ")
	}
	words := []string{"config"}
	for _, condition := range MendedFilter(v, d) {
		words = append(words, "--where", condition)
	}
	if len(words) == 1 {
		words = append(words, "--where", "COLUMN=VALUE")
	}
	w.Fix = sh.Command(words...)
	return w
}

// MendedFilter returns the filter's conditions with the log's own spelling of a value that differs only in case,
// or nil if there is none.
func MendedFilter(v *catalog.View, d *health.Unmatched) []string {
	conditions, mended := strings.Split(v.Settings.Where, "\n"), false
	for at, condition := range conditions {
		if i := slices.IndexFunc(d.Values, func(seen string) bool { return strings.EqualFold(seen, condition) }); i >= 0 {
			conditions[at], mended = d.Values[i], true
		}
	}
	if !mended {
		return nil
	}
	return conditions
}

func odd(sh Shell, v *catalog.View, day model.Day, f health.Odd) Warning {
	w := Warning{Advice: "take out or replace the bad data, or else accept the day", Fix: sh.Command("deliveries")}
	if v.Settings.Warehouse != nil {
		w.Fix = sh.Command("status", "--days", (day-7).String()+".."+day.String())
	}
	say := func(kind, brief, seen, expected string) Warning {
		w.Kind, w.Brief, w.Message = kind, brief, seen+", expected about "+expected
		return w
	}
	seenShare, expectedShare := percent(f.Seen), percent(f.Expected)
	switch f.Kind {
	case health.Volume:
		change := strings.Replace(fmt.Sprintf("%+.0f%%", 100*(f.Seen/max(f.Expected, 1)-1)), "-", "−", 1)
		return say("volume", "volume "+change, "volume is "+Count(int64(math.Round(f.Seen)), "row"), humanize.Comma(int64(math.Round(max(f.Expected, 0)))))
	case health.NullShare:
		return say("null_share", "nulls "+seenShare, seenShare+" of rows have no sku or user", expectedShare)
	case health.Ratio:
		seen := fmt.Sprintf("%.1f×", f.Seen)
		return say("ratio", "ratio "+seen, "raw→1d is "+seen, fmt.Sprintf("%.1f×", f.Expected))
	case health.RowsPerUser:
		seen := fmt.Sprintf("%.1f rows a user", f.Seen)
		return say("rows_per_user", seen, "there are "+seen, fmt.Sprintf("%.1f", f.Expected))
	case health.HeavyUser:
		if f.User == "" {
			return say("heavy_user", "one user "+seenShare, "one user has "+seenShare+" of the rows", expectedShare)
		}
		w.Advice, w.Fix = "if that is no real visitor, take them out", sh.For("").Command("exclude", "--note", "heavy user on "+day.String(), "--", f.User)
		return say("heavy_user", "one user "+seenShare, fmt.Sprintf("one user, %s, has %s of the rows", f.User, seenShare), expectedShare)
	default:
		seen := fmt.Sprintf("%02.0f:00", f.Seen+1)
		return say("cut_short", "ends "+seen, "rows stop by "+seen, fmt.Sprintf("%02.0f:00", f.Expected+1))
	}
}
