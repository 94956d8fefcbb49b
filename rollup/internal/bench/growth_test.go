//go:build linux

package bench

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rolltop/rollup/model"
)

func (s site) write(name, content string) string {
	path := filepath.Join(s.folder, name)
	must(s.b, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)))
	return path
}

// BenchmarkGrowth measures, at one size and at ten times that, the costs that must follow the work.
func BenchmarkGrowth(b *testing.B) {
	program := buildProgram(b)
	for _, times := range []int{1, 10} {
		b.Run(fmt.Sprint(300*times, " partition folders"), func(b *testing.B) {
			for b.Loop() {
				s, days := newSite(b, Shop{}, 30), model.Range{First: Day(-300 * times), Last: Day(-1)}
				for day := range days.All() {
					s.write("logs/ds="+day.Format("20060102")+"/part-0.csv", fmt.Sprintf("sku_code,user_id\ns,u%d\nt,u\n", day))
				}
				b.ReportMetric(s.use(program, "ingest", filepath.Join(s.folder, "logs")).cpuMilliseconds, "ingest-cpu-ms")
				s.use(program, "run")
				b.ReportMetric(s.use(program, "verify", days.String()).cpuMilliseconds, "verify-cpu-ms")
			}
		})
		b.Run(fmt.Sprint(10*times, " runs that meet 1000 refused files"), func(b *testing.B) {
			for b.Loop() {
				s := newSite(b, Shop{}, 30)
				for i := range 1000 {
					s.write(fmt.Sprintf("logs/%d.csv", i), fmt.Sprintf("ds,sku_code,user_id\n20240101,s,u%d\n20240101,s\n", i))
				}
				for range 10 * times {
					s.useExpecting(1, program, "run", filepath.Join(s.folder, "logs"))
				}
				s.use(program, "compact")
				b.ReportMetric(s.storeMB(), "store-MB")
			}
		})
		b.Run(fmt.Sprint(200_000*times, " bad rows"), func(b *testing.B) {
			for b.Loop() {
				s := newSite(b, Shop{}, 30)
				log := s.write("bad.csv", "ds,sku_code,user_id\n"+strings.Repeat("20240101,s,u\nsome day,s,somebody\n", 200_000*times))
				used := s.use(program, "ingest", log, "--max-bad", "9999999")
				b.ReportMetric(used.peakMB, "ingest-MB")
				b.ReportMetric(used.cpuMilliseconds, "ingest-cpu-ms")
			}
		})
	}
}
