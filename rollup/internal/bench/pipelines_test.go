//go:build linux

package bench

import (
	"fmt"
	"testing"

	"rolltop/rollup"
)

// BenchmarkPipelines excludes one user from every pipeline of a store, and repairs them all.
func BenchmarkPipelines(b *testing.B) {
	program := buildProgram(b)
	for _, count := range []int{30, 300} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			s, rows := emptySite(b, Shop{}), "ds,sku_code,user_id\n"
			for day := range 30 {
				rows += fmt.Sprintf("%[1]s,s,bot\n%[1]s,s,u%[2]d\n", Day(day), day)
			}
			run := rollup.Job{Op: rollup.OpRun, Paths: []string{s.write("log.csv", rows)}}
			for i := range count {
				s.Pipeline = rollup.Open(s.store(), rollup.Options{}).Pipeline(fmt.Sprint("p", i))
				s.do(run)
			}
			taken := samples{}
			for b.Loop() {
				s := s.copied()
				taken.add("exclude-cpu-ms", s.use(program, "exclude", "bot", "--note", "n", "--yes").cpuMilliseconds)
				taken.add("repair-cpu-ms", s.use(program, "run", "--all").cpuMilliseconds)
			}
			taken.reportMedians(b)
		})
	}
}
