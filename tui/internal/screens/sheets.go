package screens

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"rolltop/rollup"
)

// sheetOf exports rows that are already in memory, and that nothing changes in place.
func sheetOf[T any](name, header string, rows []T, record func(T) []string) Sheet {
	if len(rows) == 0 {
		return Sheet{}
	}
	return Sheet{name, strings.Fields(header), func(context.Context) ([][]string, error) {
		records := make([][]string, len(rows))
		for i, row := range rows {
			records[i] = record(row)
		}
		return records, nil
	}}
}

func number(n int64) string { return strconv.FormatInt(n, 10) }

func decimal(ratio *float64) string {
	if ratio == nil {
		return ""
	}
	return strconv.FormatFloat(*ratio, 'f', 4, 64)
}

func daysSheet(name string, days []rollup.DayStatus) Sheet {
	const header = `day raw_state raw_rows raw_bytes null_rows bad_rows 1d_state 1d_rows 1d_bytes nd_state nd_rows nd_bytes
		raw_to_1d 1d_to_nd raw_to_nd trust warnings`
	return sheetOf(name, header, days, func(d rollup.DayStatus) []string {
		var warnings []string
		for _, warning := range d.Warnings {
			warnings = append(warnings, warning.Message)
		}
		return []string{
			d.Day.String(), string(d.Raw.State), number(d.Raw.Rows), number(d.Raw.Bytes), number(d.Raw.NullRows), number(d.Raw.BadRows),
			string(d.Daily.State), number(d.Daily.Rows), number(d.Daily.Bytes),
			string(d.Rolling.State), number(d.Rolling.Rows), number(d.Rolling.Bytes),
			decimal(d.Ratios.RawToDaily), decimal(d.Ratios.DailyToRolling), decimal(d.Ratios.RawToRolling),
			string(d.Rolling.Trust), strings.Join(warnings, "; "),
		}
	})
}

// Sheet implements [Screen].
func (s *Skus) Sheet() Sheet {
	if !s.ranking.Ready() || s.asked != s.scope {
		return Sheet{}
	}
	ranking := s.ranking.Answer
	day, window := ranking.Day.String(), ranking.Window.String()
	return sheetOf("skus-"+day, "rank sku uv change uv_1d pv day window trust", s.rows.Rows(), func(r *rollup.RankedSku) []string {
		change := ""
		if ranking.Compared {
			change = number(r.Change)
		}
		return []string{strconv.Itoa(r.Rank), r.Sku, number(r.UV), change, number(r.DailyUV), number(r.PV), day, window, string(ranking.Trust)}
	})
}

// activitySheet reads the whole of a paged list, not only the rows in view.
func activitySheet[Row any](name string, p *pager[Row], split func(Row) (sku, user string, _ rollup.Activity)) Sheet {
	if !p.Ready() || p.unasked() || p.Len() == 0 {
		return Sheet{}
	}
	read := p.all()
	header := strings.Fields("sku user last_seen active_days pv day window trust")
	return Sheet{name + "-" + p.Answer.Day.String(), header, func(ctx context.Context) ([][]string, error) {
		all, err := read(ctx)
		day, window := all.Day.String(), all.Window.String()
		records := make([][]string, len(all.rows))
		for i, row := range all.rows {
			sku, user, a := split(row)
			records[i] = []string{sku, user, a.LastSeen.String(), strconv.Itoa(a.ActiveDays), number(a.PV), day, window, string(all.Trust)}
		}
		return records, err
	}}
}

func (s *skuScreen) Sheet() Sheet {
	sku := s.sku
	return activitySheet("visitors", s.visitors, func(v rollup.Visitor) (string, string, rollup.Activity) { return sku, v.User, v.Activity })
}

func (s *userScreen) Sheet() Sheet {
	user := s.user
	return activitySheet("user-skus", s.skus, func(r rollup.UserSku) (string, string, rollup.Activity) { return r.Sku, user, r.Activity })
}

// Sheet implements [Screen].
func (s *Deliveries) Sheet() Sheet {
	return sheetOf("deliveries", "id path state days rows null_rows bad_rows ingested_at", s.rows.Rows(), func(d rollup.Delivery) []string {
		return []string{
			strconv.Itoa(int(d.ID)), d.Path, string(d.State), d.Days.String(),
			number(d.Rows), number(d.NullRows), number(d.BadRows), d.At.Format(time.RFC3339),
		}
	})
}

func (s *deliveryScreen) Sheet() Sheet {
	return sheetOf(fmt.Sprintf("bad-rows-%d", s.delivery.ID), "line cause text", s.rows.Rows(), func(r rollup.BadRow) []string {
		return []string{number(r.Line), r.Cause, r.Text}
	})
}

// Sheet implements [Screen].
func (s *Runs) Sheet() Sheet {
	const header = "id started outcome user host command took_ms rows_in rows_out summary error"
	return sheetOf("runs", header, s.rows.Rows(), func(r rollup.Run) []string {
		return []string{
			fmt.Sprint(r.ID), r.Started.Format(time.RFC3339), string(r.Outcome), r.User, r.Host, r.Command,
			number(r.Took.Milliseconds()), number(r.RowsIn), number(r.RowsOut), r.Summary, r.Error,
		}
	})
}

func (s *runScreen) Sheet() Sheet {
	return sheetOf(fmt.Sprintf("run-%d", s.run.ID), "op day rows_in rows_out", s.run.Steps, func(step rollup.Step) []string {
		return []string{string(step.Op), step.Day.String(), number(step.RowsIn), number(step.RowsOut)}
	})
}
