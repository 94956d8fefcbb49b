//go:build soak && unix

package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rolltop/rollup/model"
)

var kills = flag.Int("kills", 200, "how many kills TestKills lands")

// TestKills kills the real program at random moments until enough kills have landed. After each, what the store
// calls exact must equal a recount, and after the run that follows, everything must.
func TestKills(t *testing.T) {
	const days, rowsADay, window = 14, 150_000, 5
	s, random := newShell(t), rand.New(rand.NewPCG(9, 10))
	visitors := make([]map[[2]int]bool, days+1)
	for day := 1; day <= days; day++ {
		var log strings.Builder
		visitors[day] = map[[2]int]bool{}
		for range rowsADay {
			pair := [2]int{random.IntN(300), random.IntN(400_000)}
			visitors[day][pair] = true
			fmt.Fprintf(&log, "202601%02d,s%d,u%d\n", day, pair[0], pair[1])
		}
		s.write(fmt.Sprintf("logs/%02d.csv", day), "ds,sku_code,user_id\n"+log.String())
	}
	want := map[string]map[string]int64{}
	for day := 1; day <= days; day++ {
		seen, uv := map[[2]int]bool{}, map[string]int64{}
		for _, pairs := range visitors[max(1, day-window+1) : day+1] {
			for pair := range pairs {
				if !seen[pair] {
					seen[pair] = true
					uv[fmt.Sprint("s", pair[0])]++
				}
			}
		}
		want[fmt.Sprintf("2026-01-%02d", day)] = uv
	}
	type status struct {
		Job  *model.Holder
		Days []model.DayStatus
	}
	check := func() (built int) {
		s.run(0, "fsck")
		now := decode[status](s, 0, "status")
		for _, day := range now.Days {
			if day.Raw.Rows != rowsADay || now.Job != nil {
				t.Fatalf("%s has %d rows, and the job is %v", day.Day, day.Raw.Rows, now.Job)
			}
			if day.Rolling.State == model.OK {
				built++
				if got := decode[model.Ranking](s, 0, "top", "--day", day.Day.String(), "--limit", "0"); len(got.Rows) != 300 || got.Rows[0].UV != want[day.Day.String()][got.Rows[0].Sku] || got.Rows[299].UV != want[day.Day.String()][got.Rows[299].Sku] {
					t.Fatalf("%s is wrong: %v", day.Day, got.Rows)
				}
			}
		}
		return built
	}

	jobs := [][]string{{"run"}, {"run"}, {"merge", "20260101..latest"}, {"compact"}, {"backup", "copy.db", "--force"}, {"prune", "--keep-raw", "1", "--yes"}}
	took := map[int]time.Duration{}
	for landed, round := 0, 0; landed < *kills; round++ {
		_ = os.Remove(filepath.Join(s.folder, "rolltop.db"))
		s.run(0, "config", "--window", fmt.Sprint(window), "--source", "logs")
		for i, args := range jobs {
			job, began := s.command(args...), time.Now()
			if err := job.Start(); err != nil {
				t.Fatal(err)
			}
			if round == 0 { // learn how long each job takes
				err := job.Wait()
				if took[i] = time.Since(began); err != nil {
					t.Fatal(err)
				}
				took[1] = took[0] / 2
				continue
			}
			time.Sleep(time.Duration(random.Int64N(int64(took[i]))))
			_ = job.Process.Kill()
			if job.Wait() != nil {
				landed++
			}
			check()
			if _, err := os.Stat(filepath.Join(s.folder, "copy.db")); err == nil {
				s.run(0, "fsck", "--db", "copy.db")
			}
			if i > 0 {
				if s.run(0, "run"); check() != days {
					t.Fatal("the next run did not finish the work")
				}
			}
		}
		s.run(0, "verify")
	}
}
