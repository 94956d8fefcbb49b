package rollup

import (
	"fmt"
	"strings"
	"testing"

	"rolltop/rollup/model"
)

func TestAFolderThatIsMostlyNotLogsGetsOneRefusal(t *testing.T) {
	f := newFixture(t, 7)
	for i := range 60 {
		f.write(fmt.Sprintf("home/photo%d.png", i), "\x89PNG\r\n\x1a\n\x00")
	}
	f.write("home/log.csv", "ds,sku,uid\n20260101,s,a\n")
	result, err := f.try(model.Job{Op: model.OpRun, Paths: []string{f.in("home")}})
	f.wantError(err, model.ErrFilesFailed, "most of its 61 files cannot be read as logs")
	f.want("the files that were reported", len(result.Files), "1")

	f.do(model.Skip{Patterns: []string{"*.png"}})
	f.run(f.in("home"))
	f.wantVerdict("1 exact")
}

func TestLogsAreReadAmongAsManyOtherFiles(t *testing.T) {
	f := newFixture(t, 7)
	for i := range 20 {
		f.write(fmt.Sprintf("logs/%d.csv", i), fmt.Sprintf("ds,sku,uid\n20260101,s,u%d\n", i))
		f.write(fmt.Sprintf("logs/%d.csv.sig", i), "d41d8cd98f00b204e9800998ecf8427e\n")
	}
	f.refusedRun(model.Job{Paths: []string{f.in("logs")}}, "19.csv.sig")
	f.want("the UV", f.uvs(), "[20]")
}

func TestAnotherInputZoneMovesAFilesRows(t *testing.T) {
	f := newFixture(t, 7)
	path := f.write("a.csv", "ts,sku,uid\n2026-01-02 02:00:00,s,a\n")
	f.run(path)
	f.do(model.Job{Op: model.OpRun, Paths: []string{path}, OnRewrite: model.Replace, Input: model.Flags{"input-tz": {"Asia/Tokyo"}}})
	f.want("raw's rows and the latest day", []any{f.rawRows(), f.top(model.TopQuery{}).Day}, "[[1] 2026-01-01]")
}

func TestURLsThatAreNotRead(t *testing.T) {
	f := newFixture(t, 7)
	for url, words := range map[string]string{"gs://shop/logs": "gs:// is not read", "s3://key:hunter2@shop/logs": "AWS_SECRET_ACCESS_KEY", "s3://": "BUCKET"} {
		_, err := f.try(model.Job{Op: model.OpRun, Paths: []string{url}})
		f.wantError(err, model.ErrInvalid, words)
		_, err = f.Configure(t.Context(), func(s *model.Settings) { s.Source = url })
		f.wantError(err, model.ErrInvalid, words)
		f.want("a key in the error", strings.Contains(err.Error(), "hunter2"), "false")
	}
}
