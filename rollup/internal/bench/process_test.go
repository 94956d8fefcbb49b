//go:build linux

package bench

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"rolltop/rollup/civil"
)

// These benchmarks time whole processes, as cron would see them.

func buildProgram(b *testing.B) string {
	program := filepath.Join(b.TempDir(), "rolltop")
	if out, err := exec.Command("go", "build", "-o", program, "rolltop/cmd/rolltop").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	return program
}

// cost runs the program once. It reads peak memory from /proc, as a child's rusage starts from its parent's.
func (s site) cost(program string, args ...string) (milliseconds, peakMB float64) {
	cmd, began := exec.Command(program, append(args, "--db", s.store())...), time.Now()
	must(s.b, cmd.Start())
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case err := <-done:
			must(s.b, err)
			return time.Since(began).Seconds() * 1000, peakMB
		case <-time.After(5 * time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
			if _, rest, ok := strings.Cut(string(status), "VmHWM:"); ok {
				kilobytes, _ := strconv.ParseFloat(strings.Fields(rest)[0], 64)
				peakMB = kilobytes / 1024
			}
		}
	}
}

// dailyJobs is how many days each median is taken over.
const dailyJobs = 7

// samples holds measurements by their unit.
type samples map[string][]float64

// addDaily measures the daily job of day n, and the queries after it.
func (m samples) addDaily(s site, program string, n int, suffix string) {
	log := s.log(n, n)
	_ = exec.Command("sync").Run()
	job, peak := s.cost(program, "run", log)
	top, _ := s.cost(program, "top", "--limit", "100")
	status, _ := s.cost(program, "status")
	info, err := os.Stat(s.store())
	must(s.b, errors.Join(err, os.Remove(log)))
	for unit, value := range map[string]float64{"job-ms": job, "job-MB": peak, "top-ms": top, "status-ms": status, "store-MB": float64(info.Size() >> 20)} {
		m[unit+suffix] = append(m[unit+suffix], value)
	}
}

func (m samples) reportMedians(b *testing.B) {
	for unit, values := range m {
		slices.Sort(values)
		b.ReportMetric(values[len(values)/2], unit)
	}
}

// BenchmarkLongHistory takes turns between a young and an old store, so that a machine's slow spells hit both alike.
func BenchmarkLongHistory(b *testing.B) {
	program := buildProgram(b)
	for b.Loop() {
		young, old, measured := newSite(b, usualShop(), 30), newSite(b, usualShop(), 30), samples{}
		old.fill(0, 399-dailyJobs)
		young.fill(0, 39-dailyJobs)
		for left := dailyJobs; left > 0; left-- {
			measured.addDaily(young, program, 40-left, "@40")
			measured.addDaily(old, program, 400-left, "@400")
		}
		measured.reportMedians(b)
	}
}

func BenchmarkShapes(b *testing.B) {
	program := buildProgram(b)
	for _, c := range []struct {
		name   string
		window civil.Window
		change func(*Shop)
	}{
		{"usual", 30, func(*Shop) {}},
		{"one sku has half", 30, func(s *Shop) { s.HotShare = 0.5 }},
		{"a million skus", 30, func(s *Shop) { s.Skus = 1_000_000 }},
		{"UUID users", 30, func(s *Shop) { s.UUIDs = true }},
		{"window 90", 90, func(*Shop) {}},
		{"window 366", 366, func(*Shop) {}},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				shop := usualShop()
				c.change(&shop)
				s := newSite(b, shop, c.window)
				b.ReportMetric(s.fill(0, int(c.window)-1).Seconds()*1000/float64(c.window), "backfill-ms/day")
				measured := samples{}
				for n := range dailyJobs {
					measured.addDaily(s, program, int(c.window)+n, "")
				}
				measured.reportMedians(b)
			}
		})
	}
}

func BenchmarkOneFileOfAllDays(b *testing.B) {
	program := buildProgram(b)
	for b.Loop() {
		s := newSite(b, usualShop(), 30)
		milliseconds, peak := s.cost(program, "run", s.log(0, 30))
		b.ReportMetric(milliseconds/1000, "run-s")
		b.ReportMetric(peak, "run-MB")
	}
}
