package bench

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"rolltop/rollup/model"
)

// logWithCookies writes a day on which every row has a cookie. One cookie in five has an account, which it shares with
// one other, and is signed in on half of its days.
func (s site) logWithCookies(day int) string {
	const visitsEach, cookiesPerRow, rowsPerSku = 4, 3, 10
	path := filepath.Join(s.folder, fmt.Sprint(day, ".csv"))
	file, err := os.Create(path)
	must(s.b, err)
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(uint64(day), 0))
	skewed := func(n int) int { return int(random.Float64() * random.Float64() * float64(n)) }
	_, _ = fmt.Fprintln(out, "day,sku,user_id,anonymous_id")
	for range *rows / visitsEach {
		cookie, user := skewed(*rows*cookiesPerRow), ""
		if cookie%5 == 0 && random.IntN(2) == 0 {
			user = fmt.Sprint("user-", cookie/10)
		}
		for range visitsEach {
			_, _ = fmt.Fprintf(out, "%s,item-%d,%s,cookie-%d\n", Day(day), skewed(*rows/rowsPerSku), user, cookie)
		}
	}
	must(s.b, errors.Join(out.Flush(), file.Close()))
	return path
}

// BenchmarkPeople times a backfill of 30 days with sign-ins, and then a daily job, in the process.
func BenchmarkPeople(b *testing.B) {
	for b.Loop() {
		s := newSite(b, usualShop(), 30)
		backfill := model.Job{Op: model.OpRun}
		for day := range 30 {
			backfill.Paths = append(backfill.Paths, s.logWithCookies(day))
		}
		b.ReportMetric(s.do(backfill).Seconds(), "s/backfill")
		b.ReportMetric(s.do(model.Job{Op: model.OpRun, Paths: []string{s.logWithCookies(30)}}).Seconds(), "s/day")
	}
}
