package rollup

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

func (f *fixture) export(q model.ExportQuery) string {
	f.t.Helper()
	done, err := f.Export(f.t.Context(), q)
	f.must(err)
	numbers := func(days []model.Day) []int { return lists.Map(days, func(d model.Day) int { return int(d - day(0)) }) }
	return fmt.Sprint("written ", numbers(done.Written), " removed ", numbers(done.Removed))
}

func TestEveryFormatOfExportHasTheSameRows(t *testing.T) {
	f := newFixture(t, 1)
	f.configure(func(s *model.Settings) { s.Windows = []model.Window{1, model.AllTime} })
	f.sold("1 007 a", "3 007 b")
	f.products("sku,name\n007,=cmd|x\n")
	var out strings.Builder
	f.export(model.ExportQuery{To: &out})
	f.want("CSV", out.String(), "day,window,sku,name,uv,trust,days_covered\n"+
		"2026-01-03,1,007,'=cmd|x,1,exact,1\n2026-01-03,all,007,'=cmd|x,2,partial,3\n")
	out.Reset()
	f.export(model.ExportQuery{To: &out, Format: model.ExportJSONLines})
	f.want("JSON Lines", strings.Fields(out.String())[1],
		`{"day":"2026-01-03","window":"all","sku":"007","name":"=cmd|x","uv":2,"trust":"partial","days_covered":3}`)

	path := filepath.Join(f.folder, "uv.parquet")
	f.export(model.ExportQuery{Path: path})
	rows, err := parquet.ReadFile[struct {
		Day    int32  `parquet:"day,date"`
		Window string `parquet:"window"`
		Name   string `parquet:"name"`
		UV     int64  `parquet:"uv"`
	}](path)
	f.must(err)
	f.want("Parquet", rows, "[{20456 1 =cmd|x 1} {20456 all =cmd|x 2}]")
	content := strings.NewReader(f.contentOf(path))
	file, err := parquet.OpenFile(content, content.Size())
	f.must(err)
	for _, column := range file.Metadata().RowGroups[0].Columns {
		f.want("an encoding is a delta", strings.Contains(fmt.Sprint(column.MetaData.Encoding), "DELTA"), "false")
	}
}

func TestAFolderExportTouchesOnlyWhatChanged(t *testing.T) {
	f := newFixture(t, 2)
	f.sold("1 s a", "2 s a", "3 s a", "4 s a")
	f.sold("6 s a")
	q := model.ExportQuery{Path: filepath.Join(f.folder, "out") + "/"}
	f.want("at first", f.export(q), "written [1 2 3 4 5 6] removed []")
	f.do(model.Merge{Days: daysFrom(1, 5)})
	f.want("after a merge that changes nothing", f.export(q), "written [] removed []")
	f.sold("2 s b")
	f.do(model.Retract{Deliveries: []model.DeliveryID{2}})
	f.must(os.WriteFile(filepath.Join(q.Path, "ds=20260101", "uv.parquet"), []byte("spoilt"), 0o600))
	f.want("after late rows, a retraction and a spoilt file", f.export(q), "written [1 2 3] removed [5 6]")
	f.products("sku,name,shelf\ns,Sock,wear\n", "shelf")
	f.want("after new names", f.export(q), "written [1 2 3 4] removed []")
	q.By = "shelf"
	_, err := f.Export(t.Context(), q)
	f.wantError(err, fs.ErrExist, "a folder of its own")
}

func TestAFailedExportLeavesTheEarlierFileWhole(t *testing.T) {
	f := newFixture(t, 2)
	f.sold("1 s a")
	path := filepath.Join(f.folder, "out", "uv.csv")
	f.export(model.ExportQuery{Path: path})
	earlier := f.contentOf(path)
	f.write("out/.uv.csv.rolltop-draft", "half")
	f.ingest(f.log(visitors{2: "b"}))
	_, err := f.Export(t.Context(), model.ExportQuery{Path: path, Days: daysFrom(2, 2)})
	f.wantError(err, model.ErrNotBuilt, "rolltop run")
	entries, _ := os.ReadDir(filepath.Dir(path))
	f.want("the file, and the folder's entries", fmt.Sprint(f.contentOf(path), len(entries)), earlier+"1")
	_, err = f.Export(t.Context(), model.ExportQuery{Path: f.store.Path()})
	f.wantError(err, model.ErrInvalid, ".csv, .jsonl or .parquet")
}

func (f *fixture) contentOf(path string) string {
	f.t.Helper()
	content, err := os.ReadFile(path)
	f.must(err)
	return string(content)
}

func parquetOf[Row any](f *fixture, row Row) string {
	var file strings.Builder
	f.must(parquet.Write(&file, []Row{row}))
	return file.String()
}

func TestAnExportReplacesNothingButAnExport(t *testing.T) {
	f := newFixture(t, 2)
	f.sold("1 s a")
	log := f.logNamed("logs/visits.csv", visitors{1: "a"})
	link := filepath.Join(f.folder, "link.csv")
	f.must(os.Symlink(log, link))
	for _, path := range []string{
		log, link,
		f.write("products.csv", "sku,name\n"),
		f.write("notes.csv", "day,window,sku,name,uv,trust,remark\n"),
		f.write("visits.jsonl", `{"day":"2026-01-01","sku":"s","user":"a"}`),
		f.write("visits.parquet", parquetOf(f, struct{ Day, Sku, User string }{})),
		f.write("backup.parquet", f.contentOf(f.store.Path())),
		f.write("days/ds=20260101/uv.parquet", "a log"),
	} {
		before, out := f.contentOf(path), strings.TrimSuffix(path, filepath.Join("ds=20260101", "uv.parquet"))
		_, err := f.Export(t.Context(), model.ExportQuery{Path: out})
		f.wantError(err, fs.ErrExist, "is not an export")
		f.want(path, f.contentOf(path), before)
	}

	type withoutDaysCovered struct {
		Day    int32  `parquet:"day,date"`
		Window string `parquet:"window"`
		Sku    string `parquet:"sku"`
		Name   string `parquet:"name"`
		UV     int64  `parquet:"uv"`
		Trust  string `parquet:"trust"`
	}
	for name, content := range map[string]string{
		"empty.csv":  "",
		"uv.csv":     "day,window,sku,name,uv,trust\n",
		"groups.csv": "day,window,group,skus,uv,trust\n",
		"uv.jsonl":   `{"day":"2026-01-01","window":2,"sku":"s","name":"","uv":1,"trust":"exact"}` + "\n",
		"uv.parquet": parquetOf(f, withoutDaysCovered{}),
	} {
		q := model.ExportQuery{Path: f.write(name, content)}
		f.export(q)
		f.export(q)
		f.want(name+" was replaced", strings.Contains(f.contentOf(q.Path), "days_covered"), "true")
	}
}

func TestAFolderBelongsToOneStore(t *testing.T) {
	f, other := newFixture(t, 2), newFixture(t, 2)
	f.sold("1 s a", "2 s a")
	q := model.ExportQuery{Path: filepath.Join(f.folder, "out") + "/"}
	f.export(q)
	other.clock = other.clock.Add(time.Second)
	other.sold("2 s z")
	_, err := other.Export(t.Context(), q)
	f.wantError(err, fs.ErrExist, "another store")

	manifest := filepath.Join(q.Path, "_rolltop_parquet.manifest")
	withoutOrigin := regexp.MustCompile(`"origin":"\d+",`).ReplaceAllString(f.contentOf(manifest), "")
	f.must(os.WriteFile(manifest, []byte(withoutOrigin), 0o600))
	_, err = other.Export(t.Context(), q)
	f.wantError(err, fs.ErrExist, "days that this store never had")

	moved := filepath.Join(f.folder, "moved.db")
	f.must(os.Rename(f.store.Path(), moved))
	f.open(moved)
	f.want("from the first store, under a new name", f.export(q), "written [] removed []")
	f.must(os.Remove(manifest))
	f.want("without a manifest", other.export(q), "written [2] removed []")
}

func TestExportsToOnePlaceTakeTurns(t *testing.T) {
	f := newFixture(t, 2)
	f.run(f.log(visitors{1: "a", 30: "b"}))
	for out, want := range map[string]string{"out/": "30", "uv.csv": "4"} {
		var exports sync.WaitGroup
		done, failures := make([]model.Exported, 4), make([]error, 4)
		for i := range done {
			exports.Go(func() { done[i], failures[i] = f.Export(t.Context(), model.ExportQuery{Path: f.folder + "/" + out}) })
		}
		exports.Wait()
		written := 0
		for i := range done {
			f.must(failures[i])
			written += len(done[i].Written)
		}
		f.want("the days written to "+out, written, want)
	}
}
