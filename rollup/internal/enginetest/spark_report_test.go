//go:build spark

package enginetest

import (
	"strings"
	"testing"

	"rolltop/rollup/model"
)

func TestSparkReadsAnExportedFolder(t *testing.T) {
	server.share(t)
	s := newShop(t, nil)
	s.feed = files{s}
	s.configure(func(to *model.Settings) { to.Window, to.Windows = 1, []model.Window{1, model.AllTime} })
	s.add(day(1), visits("mug:ann mug:bo"))
	s.add(day(2), visits("mug:cy 杯子:ann"))
	s.do(model.Job{Op: model.OpRun})
	s.do(model.Products{Paths: []string{"-"}, Stdin: strings.NewReader("sku,name\nmug,\"A mug, big\"\n")})
	folder := t.TempDir() + "/"
	must(s.Export(t.Context(), model.ExportQuery{Path: folder}))
	rows := newDatabase(t).column("SELECT concat_ws('|', ds, typeof(day), day, window, sku, name, uv, trust) FROM parquet.`" + folder + "` ORDER BY 1")
	same(s, "the rows", rows, []string{
		"20260226|date|2026-02-26|1|mug|A mug, big|2|exact", "20260226|date|2026-02-26|all|mug|A mug, big|2|exact",
		"20260227|date|2026-02-27|1|mug|A mug, big|1|exact", "20260227|date|2026-02-27|1|杯子||1|exact",
		"20260227|date|2026-02-27|all|mug|A mug, big|3|exact", "20260227|date|2026-02-27|all|杯子||1|exact",
	})
}
