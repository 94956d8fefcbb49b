//go:build linux

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"rolltop/rollup/model"
)

// BenchmarkAudit compares whole processes on 31 days: a verify, and the audit of a table that never expires.
func BenchmarkAudit(b *testing.B) {
	program, s := buildProgram(b), newSite(b, usualShop(), 30)
	s.fill(0, 30)
	cumulative, err := s.Top(b.Context(), model.TopQuery{Scope: model.Scope{Window: model.AllTime}})
	must(b, err)
	table, theirs := []byte("sku,uv\n"), filepath.Join(s.folder, "theirs.csv")
	for _, row := range cumulative.Rows {
		table = fmt.Appendf(table, "%s,%d\n", row.Sku, row.UV)
	}
	must(b, os.WriteFile(theirs, table, 0o600))
	found, err := s.AuditFile(b.Context(), model.AuditQuery{Path: theirs})
	if must(b, err); found.Cause != model.CauseNeverExpires {
		b.Fatalf("the cause is %q: %s", found.Cause, found.Explanation)
	}
	const exitDiffers = 3
	measured := samples{}
	for b.Loop() {
		verify := s.use(program, "verify").milliseconds
		used := s.useExpecting(exitDiffers, program, "audit", theirs)
		audit, peak := used.milliseconds, used.peakMB
		for unit, value := range map[string]float64{"verify-ms": verify, "audit-ms": audit, "audit-MB": peak, "verifies/audit": audit / verify} {
			measured[unit] = append(measured[unit], value)
		}
	}
	measured.reportMedians(b)
}
