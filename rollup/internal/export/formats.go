package export

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/fault"
	"rolltop/rollup/internal/health"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/query"
	"rolltop/rollup/text"
)

// Format is a kind of file. Its values are those of the public type of that name, and are also the files' extensions.
type Format string

// The formats.
const (
	CSV       Format = "csv"
	JSONLines Format = "jsonl"
	Parquet   Format = "parquet"
)

var formats = []Format{CSV, JSONLines, Parquet}

func chooseFormat(r Request, isFolder bool) (Format, error) {
	byName := Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(r.Path), ".")))
	switch {
	case r.Format != "" && !slices.Contains(formats, r.Format):
		return "", fault.Invalidf("%q is not a format: use csv, jsonl or parquet", r.Format)
	case strings.Contains(r.Path, "://"):
		return "", fault.Invalidf("an export goes to a local file or folder, which %s is not; write it here, and copy it there", r.Path)
	case isFolder:
		return cmp.Or(r.Format, Parquet), nil
	case r.Path == "":
		return cmp.Or(r.Format, CSV), nil
	case !slices.Contains(formats, byName):
		return "", fault.Invalidf("%s must end in .csv, .jsonl or .parquet, or in / for a folder with a file for each day", r.Path)
	case r.Format != "" && r.Format != byName:
		return "", fault.Invalidf("--format %s contradicts the name %s: give one", r.Format, r.Path)
	}
	return byName, nil
}

// table takes one ranking after another.
type table struct {
	add   func(query.Ranking) error
	close func() error
}

func newTable(format Format, to io.Writer, ofGroups bool) table {
	if ofGroups {
		return tableOf(format, to, func(r *query.Ranking, row query.Ranked) groupRow {
			return groupRow{placeOf(r), row.Key, row.Skus, figureOf(r, row)}
		})
	}
	return tableOf(format, to, func(r *query.Ranking, row query.Ranked) skuRow {
		return skuRow{placeOf(r), row.Key, row.Name, figureOf(r, row)}
	})
}

// place is the day and window of a row. In Parquet, a date counts days from 1970 and a window is text, since it may be "all".
type place struct {
	Day        civil.Day    `json:"day" parquet:"-"`
	Window     civil.Window `json:"window" parquet:"-"`
	Date       int32        `json:"-" parquet:"day,date"`
	WindowText string       `json:"-" parquet:"window,dict"`
}

func placeOf(r *query.Ranking) place {
	return place{r.Day, r.Window, int32(r.Day - civil.Date(1970, time.January, 1)), r.Window.String()}
}

type figure struct {
	UV    int64        `json:"uv" parquet:"uv"`
	Trust health.Trust `json:"trust" parquet:"trust,dict"`
}

func figureOf(r *query.Ranking, row query.Ranked) figure { return figure{row.UV, r.Verdict.Trust} }

type skuRow struct {
	place
	Sku  string `json:"sku" parquet:"sku"`
	Name string `json:"name" parquet:"name"`
	figure
}

type groupRow struct {
	place
	Group string `json:"group" parquet:"group"`
	Skus  int64  `json:"skus" parquet:"skus"`
	figure
}

func (r skuRow) cells() []string {
	return []string{r.Day.String(), r.WindowText, r.Sku, r.Name, strconv.FormatInt(r.UV, 10), string(r.Trust)}
}

func (r groupRow) cells() []string {
	return []string{r.Day.String(), r.WindowText, r.Group, strconv.FormatInt(r.Skus, 10), strconv.FormatInt(r.UV, 10), string(r.Trust)}
}

func tableOf[Row interface{ cells() []string }](format Format, to io.Writer, rowOf func(*query.Ranking, query.Ranked) Row) table {
	out := bufio.NewWriterSize(to, 64<<10)
	var write func([]Row) error
	finish := out.Flush
	switch format {
	case Parquet:
		file := parquet.NewGenericWriter[Row](out, parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(1<<20))
		write = func(rows []Row) error {
			_, err := file.Write(rows)
			return err
		}
		finish = func() error { return cmp.Or(file.Close(), out.Flush()) }
	case JSONLines:
		write = func(rows []Row) error {
			for _, row := range rows {
				line, err := json.Marshal(row)
				if err != nil {
					return err
				}
				_, _ = out.WriteString(text.JSON(string(line)) + "\n") // Flush reports a failure
			}
			return nil
		}
	case CSV:
		_ = text.WriteCSV(out, lists.Map(parquet.SchemaOf(new(Row)).Fields(), parquet.Field.Name), nil) // Flush reports a failure
		write = func(rows []Row) error {
			cells := lists.Map(rows, Row.cells)
			return text.WriteCSV(out, cells[0], cells[1:])
		}
	}
	return table{close: finish, add: func(ranking query.Ranking) error {
		for some := range slices.Chunk(ranking.Rows, 4096) {
			if err := write(lists.Map(some, func(row query.Ranked) Row { return rowOf(&ranking, row) })); err != nil {
				return err
			}
		}
		return nil
	}}
}
