package logfile

import (
	"archive/zip"
	"bytes"
	"encoding/hex"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"rolltop/rollup/internal/source"
)

// zipped takes each file's name and then its content.
func zipped(files ...string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for file := range slices.Chunk(files, 2) {
		must(io.WriteString(must(archive.Create(file[0])), file[1]))
	}
	must(0, archive.Close())
	return out.String()
}

func TestAZipIsReadAsAFolderIs(t *testing.T) {
	content := zipped(
		"z.json.gz", gzipped(`{"ds":20260103,"sku":"s","uid":"c"}`), "__MACOSX/._z", "\x00\x05", "logs/", "", "logs/_SUCCESS", "x",
		"logs/ds=20260101/part-0", "sku,uid\ns,a\n", "logs/ds=20260102/part-0", "", "visits.parquet", asParquet(makeVisits(1)),
	)
	for _, file := range []source.File{writeFile(t, "log.zip", content), piped(content)} {
		report := wantRows(t, file, Options{}, "2026-01-01|s|a", rowsOf(makeVisits(1))[0], "2026-01-03|s|c")
		if _, arrived := report.Days[january(2)]; !arrived {
			t.Errorf("the empty part's day is not among %v", report.Days)
		}
	}
	wantRows(t, writeFile(t, "2026-01-05.zip", zipped("visits.csv", "sku,uid\ns,a\n")), Options{}, "2026-01-05|s|a")
	if plain, packed := wantRows(t, piped(sample), Options{}, sampleWant...), wantRows(t, piped(zipped("a", sample)), Options{}, sampleWant...); plain.Content != packed.Content {
		t.Error("zipping a file changes what it is")
	}
}

func TestAZipsBadRowsAreCountedTogether(t *testing.T) {
	content := zipped("a.csv", sample+"bad\n", "b.csv", header+"worse\n")
	wantRefusal(t, piped(content), Options{MaxBad: 1}, `"b.csv": line 2`)
	if report := wantRows(t, piped(content), Options{MaxBad: 2}, sampleWant...); len(report.Bad) != 2 || !strings.Contains(report.Bad[1].Cause, "b.csv") {
		t.Errorf("bad rows %v", report.Bad)
	}
	wantRefusal(t, piped(content[:len(content)-30]), Options{}, "cut off")
}

func TestBzip2(t *testing.T) {
	content := string(must(hex.DecodeString("425a68393141592653593ffad2c4000008598000100004710024280a002000310340d029e84da6484bb1b092e6084e8e531a3e2ee48a70a1207ff5a588")))
	wantRows(t, piped(content), Options{}, "2026-01-01|s|a")
	wantRefusal(t, piped(content[:len(content)-5]), Options{}, "bzip2", "cut off")
}

func TestExpansionIsLimited(t *testing.T) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	must(archive.CreateRaw(&zip.FileHeader{Name: "a.csv", Method: zip.Deflate, UncompressedSize64: 1 << 40}))
	must(0, archive.Close())
	wantRefusal(t, piped(out.String()), Options{}, "expands to over the limit")

	const columns, record = "ds,sku,uid,note\n", `{"ds":20260101,"sku":1,"uid":1}` + "\n"
	for _, c := range []struct {
		pack              func(string) string
		start, line, want string
	}{
		{zstandard, columns, "20260101,s,a," + strings.Repeat("x", 100_000) + "\n", "500 million bytes, or 1000"},
		{gzipped, columns, "20260101,s,a," + strings.Repeat("x", 100_000) + "\n", "500 million bytes, or 200"},
		{gzipped, columns, "20260101,sku,user,\n", "20 million rows"},
		{gzipped, columns, "\n", "no good row"},
		{gzipped, record, "x\n", "no good row"},
	} {
		file := followedBy(c.pack(c.start), endless(c.pack(strings.Repeat(c.line, 1<<20/len(c.line)))))
		_, err := Read(t.Context(), file, completed(Options{MaxBad: math.MaxInt}), ignore)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestGzipMayBePaddedWithZeros(t *testing.T) {
	for _, size := range []int{0, 1, 9, 512, 100_000} {
		zeros := strings.Repeat("\x00", size)
		wantRows(t, piped(gzipped(header)+zeros+gzipped("")+gzipped(sampleRows)+zeros), Options{}, sampleWant...)
		wantRefusal(t, piped(gzipped(sample)+zeros+"something else"), Options{}, "damaged")
		wantRefusal(t, piped(gzipped(sample)+zeros+gzipped(sampleRows)[:5]), Options{}, "cut off")
	}
}

func TestATableInAZipIsRefused(t *testing.T) {
	for marker, kind := range map[string]string{
		"t/_delta_log/0.json": "Delta", "_delta_log/": "Delta", `t\.hoodie\x`: "Hudi", "metadata/v1.metadata.json": "Iceberg",
	} {
		wantRefusal(t, piped(zipped("t/ds=20260101/a.csv", sample, marker, "")), Options{}, kind+" table")
	}
	wantRows(t, piped(zipped("metadata/a.csv", sample)), Options{}, sampleWant...)
}

func TestAnObjectThatItsServerUnpacksIsLimitedByItsListedSize(t *testing.T) {
	file := followedBy(header, endless("\n"))
	file.Remote, file.Size = true, 1000
	wantRefusal(t, file, Options{}, "expands to over the limit")
}
