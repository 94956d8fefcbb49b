package warehouse

import (
	"context"
	"maps"
	"slices"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/warehouse/hive"
	"rolltop/rollup/internal/warehouse/statement"
)

// watchedDays is how many of the newest days have their folders looked up at every refresh.
const watchedDays = 31

// stamps fingerprints each day's files, or gives zero where they cannot be listed. The metastore's own sizes and
// times would be cheaper, but miss files that were put straight into a folder.
//
// Asking where a partition lies takes a statement each. So an older day is first sought in its usual folders,
// and is taken to be unchanged if they still have the files that it had.
func (e *Engine) stamps(ctx context.Context, l link, partitions map[civil.Day][]partitionName, full bool) (map[civil.Day]catalog.Print, error) {
	days := slices.Sorted(maps.Keys(partitions))
	usual := map[civil.Day][]string{}
	if older := days[:max(0, len(days)-watchedDays)]; len(older) > 0 && !full {
		table, err := l.describe(ctx, l.sql.Raw)
		if err != nil {
			return nil, err
		}
		for _, day := range slices.DeleteFunc(slices.Clone(older), func(day civil.Day) bool { return e.View.Observed(day).Stamp == 0 }) {
			for _, name := range partitions[day] {
				usual[day] = append(usual[day], table.folder+"/"+string(name))
			}
		}
	}
	stamps, err := l.stampFolders(ctx, usual)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(stamps, func(day civil.Day, stamp catalog.Print) bool { return stamp != e.View.Observed(day).Stamp })

	actual := map[civil.Day][]string{}
	for _, day := range slices.DeleteFunc(days, func(day civil.Day) bool { return stamps[day] != 0 }) {
		for _, name := range partitions[day] {
			partition, err := l.describe(ctx, l.sql.Raw, name.settings()...)
			if err != nil && !refused(err) {
				return nil, err
			}
			actual[day] = append(actual[day], partition.folder)
		}
	}
	others, err := l.stampFolders(ctx, actual)
	maps.Copy(stamps, others)
	return stamps, err
}

// stampFolders leaves out a day unless each of its folders lists some file: one that seems empty may be read another way.
func (l link) stampFolders(ctx context.Context, folders map[civil.Day][]string) (map[civil.Day]catalog.Print, error) {
	const atOnce = 64
	all := slices.Concat(slices.Collect(maps.Values(folders))...)
	files := map[string]catalog.Print{}
	for some := range slices.Chunk(slices.DeleteFunc(all, func(folder string) bool { return !statement.Listable(folder) }), atOnce) {
		if err := l.listFiles(ctx, some, files); err != nil {
			return nil, err
		}
	}
	stamps := map[civil.Day]catalog.Print{}
	for day, own := range folders {
		if !slices.ContainsFunc(own, func(folder string) bool { return files[folder] == 0 }) {
			for _, folder := range own {
				stamps[day] += files[folder]
			}
		}
	}
	return stamps, nil
}

// listFiles halves a list that the server refuses, as one absent folder fails them all.
func (l link) listFiles(ctx context.Context, folders []string, files map[string]catalog.Print) error {
	err := l.Query(ctx, statement.Files(folders), func(row *hive.Row) {
		if i := row.Int(0); i >= 0 && i < int64(len(folders)) {
			files[folders[i]] = catalog.Print(row.Int(1))
		}
	})
	if !refused(err) {
		return err
	}
	if half := len(folders) / 2; half > 0 {
		if err := l.listFiles(ctx, folders[:half], files); err != nil {
			return err
		}
		return l.listFiles(ctx, folders[half:], files)
	}
	return nil
}
