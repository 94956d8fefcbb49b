package bench

import (
	"bytes"
	"encoding/csv"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"rolltop/rollup/model"
)

var retail = flag.String("retail", "", "the folder of the Online Retail log, a CSV file a day")

// The columns of the Online Retail log.
const (
	invoiceColumn = 0
	timeColumn    = 4
	userColumn    = 6
)

type dayRows = [][]string

func withUser(row []string, user string) []string {
	row = slices.Clone(row)
	row[userColumn] = user
	return row
}

// remade turns each row into none, itself, or more.
func remade(each func(i int, row []string) dayRows) func(dayRows) dayRows {
	return func(rows dayRows) (faulty dayRows) {
		for i, row := range rows {
			faulty = append(faulty, each(i, row)...)
		}
		return faulty
	}
}

func onlyIf(holds bool, row []string) dayRows {
	if holds {
		return dayRows{row}
	}
	return nil
}

// BenchmarkWarnings puts each fault into each day that has a week of history, one at a time, and counts how
// often that day gets a warning. "untouched" counts the days that get one anyway.
func BenchmarkWarnings(b *testing.B) {
	logs, _ := filepath.Glob(filepath.Join(*retail, "*.csv"))
	if *retail == "" {
		b.Skip("give -retail")
	}
	const history = 7
	for _, c := range []struct {
		name  string
		fault func(dayRows) dayRows
	}{
		{"untouched", remade(func(_ int, row []string) dayRows { return dayRows{row} })},
		{"half the rows lost", remade(func(i int, row []string) dayRows { return onlyIf(i%2 == 0, row) })},
		{"three quarters lost", remade(func(i int, row []string) dayRows { return onlyIf(i%4 == 0, row) })},
		{"cut at 13:00", remade(func(_ int, row []string) dayRows { return onlyIf(row[timeColumn][11:13] < "13", row) })},
		{"every row twice", remade(func(_ int, row []string) dayRows { return dayRows{row, row} })},
		{"four users in five blanked", remade(func(i int, row []string) dayRows {
			return append(onlyIf(i%5 == 0, row), onlyIf(i%5 != 0, withUser(row, ""))...)
		})},
		{"one bot adds half", remade(func(i int, row []string) dayRows { return append(onlyIf(i%2 == 0, withUser(row, "bot")), row) })},
		{"fake users triple it", remade(func(i int, row []string) dayRows {
			return dayRows{row, withUser(row, fmt.Sprint("a", i)), withUser(row, fmt.Sprint("b", i))}
		})},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				s, warned := newSite(b, Shop{}, 30), 0
				s.do(model.Job{Op: model.OpRun, Paths: logs[:history]})
				for _, log := range logs[history:] {
					if s.warnsOf(log, c.fault) {
						warned++
					}
					s.do(model.Job{Op: model.OpRun, Paths: []string{log}})
				}
				b.ReportMetric(float64(warned), "warned")
				b.ReportMetric(float64(len(logs)-history), "days")
			}
		})
	}
}

// warnsOf runs a faulty copy of the next day's log, and retracts it again.
func (s site) warnsOf(log string, fault func(dayRows) dayRows) bool {
	data, err := os.ReadFile(log)
	must(s.b, err)
	rows, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
	must(s.b, err)
	rows[0][invoiceColumn] = "Copy" // so that it is never the same delivery as the true file
	var faulty bytes.Buffer
	must(s.b, csv.NewWriter(&faulty).WriteAll(append(rows[:1:1], fault(rows[1:])...)))
	result, err := s.Do(s.b.Context(), model.Job{Op: model.OpRun, Paths: []string{"-"}, Stdin: &faulty}, nil)
	must(s.b, err)
	status, err := s.Status(s.b.Context())
	must(s.b, err)
	s.do(model.Retract{Deliveries: []model.DeliveryID{result.Files[0].Delivery}})
	last := status.Days[len(status.Days)-1]
	return last.Day == result.Files[0].Days.Last && len(last.Warnings) > 0
}
