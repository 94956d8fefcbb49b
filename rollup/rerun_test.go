package rollup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/seeded"
	"rolltop/rollup/model"
)

func TestASparkRerunGivesJustItsNewParts(t *testing.T) {
	for name, c := range map[string]struct {
		rerun map[string]string
		want  string
	}{
		"all new":                              {map[string]string{"p0-new": "x", "p1-new": "y z"}, "[3]"},
		"the first part the same":              {map[string]string{"p0-new": "a", "p1-new": "y z w"}, "[4]"},
		"the last part the same":               {map[string]string{"p0-new": "x y z", "p1-new": "b c"}, "[5]"},
		"content moves up":                     {map[string]string{"p0": "b c", "p1": "x y z w"}, "[6]"},
		"content moves down":                   {map[string]string{"p0": "x y z w", "p1": "a"}, "[5]"},
		"a part is dropped":                    {map[string]string{"p0-new": "a"}, "[1]"},
		"a part is dropped under stable names": {map[string]string{"p0": "a"}, "[1]"},
		"emptied":                              {map[string]string{"p0-new": ""}, "[0]"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 1)
			table := filepath.Join(f.folder, "t")
			write := func(parts map[string]string) {
				f.must(os.RemoveAll(table))
				for part, users := range parts {
					rows := lists.Map(strings.Fields(users), func(user string) string { return "s," + user + "\n" })
					f.write("t/ds=20260101/"+part+".csv", "sku_code,user_id\n"+strings.Join(rows, ""))
				}
			}
			write(map[string]string{"p0": "a", "p1": "b c"})
			f.run(table)
			write(c.rerun)
			_, err := f.try(model.Job{Op: model.OpRun, Paths: []string{table}})
			f.wantError(err, model.ErrFilesFailed, "--replace")
			f.want("rows once refused", f.rawRows(), "[3]")
			f.replace(table)
			f.want("rows", f.rawRows(), c.want)
			f.want("the next run", f.run(table).Files, "[]")
		})
	}
}

func TestAFolderThatIsMovedBackCountsAgain(t *testing.T) {
	f := newFixture(t, 1)
	table, aside := filepath.Join(f.folder, "t"), filepath.Join(f.folder, "aside")
	f.write("t/ds=20260101/old.csv", "sku_code,user_id\ns,a\n")
	f.run(table)
	f.must(os.Rename(table, aside))
	f.write("t/ds=20260101/new.csv", "sku_code,user_id\ns,b\ns,c\n")
	f.replace(table)
	f.must(errors.Join(os.RemoveAll(table), os.Rename(aside, table)))
	_, err := f.try(model.Job{Op: model.OpRun, Paths: []string{table}})
	f.wantError(err, model.ErrFilesFailed, "--replace")
	f.want("once refused", f.uvs(), "[2]")
	f.replace(table)
	f.want("once replaced", f.uvs(), "[1]")
	f.want("the next run", f.run(table).Files, "[]")
}

func TestAnyRerunsEndWithJustWhatTheFolderHolds(t *testing.T) {
	t.Parallel()
	// Part n has 2ⁿ rows, so a day's rows tell, bit by bit, which parts count.
	names, sizes := rapid.Permutation([]string{"p0", "p1", "p2", "p3"}), rapid.SampledFrom([]int64{1, 2, 4, 8})
	seeded.Check(t, func(t *rapid.T) {
		f := newQuickFixture(t, 1)
		table := filepath.Join(f.folder, "t")
		counted := func() int64 { return f.status().Days[0].Raw.Rows }
		var before int64
		for range 4 {
			f.must(os.RemoveAll(table))
			var held int64
			named := names.Draw(t, "names")
			for i, size := range rapid.SliceOfNDistinct(sizes, 1, 3, rapid.ID).Draw(t, "parts") {
				f.write("t/ds=20260101/"+named[i]+".csv", "sku_code,user_id\n"+strings.Repeat("s,u\n", int(size)))
				held += size
			}
			for _, broken := range rapid.SliceOfN(rapid.Bool(), 0, 2).Draw(t, "attempts that may fail") {
				job := model.Job{Op: model.OpIngest, Paths: []string{table}}
				spoilt := filepath.Join(table, "ds=20260101", named[3]+".csv")
				if broken {
					job.OnRewrite = model.Replace
					f.write("t/ds=20260101/"+named[3]+".csv", "sku_code,user_id\ns,u,one,too,many\n")
				}
				_, err := f.try(job)
				f.must(os.RemoveAll(spoilt))
				switch now := counted(); {
				case err == nil:
					f.want("rows once taken", now, fmt.Sprint(held))
				case now != before && (now&before != before || now&^before&^held != 0):
					t.Fatalf("a failed attempt turned parts %04b into %04b, where the folder has %04b", before, now, held)
				}
				before = counted()
			}
			f.do(model.Job{Op: model.OpIngest, Paths: []string{table}, OnRewrite: model.Replace})
			before = counted()
			f.want("rows", before, fmt.Sprint(held))
		}
	})
}
