package warehouse

import (
	"cmp"
	"context"
	"hash/crc32"
	"maps"
	"slices"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/codec/fingerprint"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/warehouse/spark"
	"rolltop/rollup/internal/warehouse/statement"
)

// Files describes the files of one day of a table.
type Files struct {
	// Sum covers their names, sizes and times. It is zero if they could not be listed.
	Sum fingerprint.Sum
	// Folders is empty if the day's partitions lie where their names suggest.
	Folders statement.Glob
	// WrittenAt is the latest of their times, in milliseconds since 1970.
	WrittenAt int64
}

// Same reports whether the files are known not to have changed.
func (f Files) Same(earlier Files) bool { return f.Sum != 0 && f.Sum == earlier.Sum }

// recentDays is how many of the newest days are asked at every look where they lie.
const recentDays = 31

// dayFolders is a day whose files are being sought.
type dayFolders struct {
	partitions  []partitionName
	usual, glob statement.Glob
	// asked means that the server said where each partition lies.
	asked bool
	// These are set by a listing. filled counts the folders that have files.
	files  Files
	filled int
}

// findFiles lists each day's files. The metastore's own sizes and times would be cheaper, but miss files that were put
// straight into a folder.
//
// Asking where a partition lies takes a statement each. So a day is first sought where it was, or else in its usual
// folders, and at most one of its partitions is asked about. All are asked about if that leaves any doubt.
func (l link) findFiles(ctx context.Context, table listedTable, known map[civil.Day]Files) (map[civil.Day]Files, error) {
	days := slices.Sorted(maps.Keys(table.days))
	sought := lists.Map(days, func(day civil.Day) *dayFolders {
		d := &dayFolders{partitions: table.days[day]}
		d.usual = statement.GlobOf(lists.Map(d.partitions, func(name partitionName) string { return table.folder + "/" + string(name) }))
		d.glob = cmp.Or(known[day].Folders, d.usual)
		return d
	})
	for _, d := range lists.Last(sought, recentDays) {
		if err := l.checkFolders(ctx, table.name, d); err != nil {
			return nil, err
		}
	}
	if err := l.listDays(ctx, sought); err != nil {
		return nil, err
	}
	var moved []*dayFolders
	for i, d := range sought {
		looksWhole := d.glob == d.usual && d.filled == len(d.partitions)
		if d.asked || d.glob == "" || looksWhole || d.files.Same(known[days[i]]) {
			continue
		}
		guess := d.glob
		if err := l.askFolders(ctx, table.name, d); err != nil {
			return nil, err
		}
		if d.glob != guess {
			moved = append(moved, d)
		}
	}
	err := l.listDays(ctx, moved)
	found := map[civil.Day]Files{}
	for i, d := range sought {
		if d.glob != d.usual {
			d.files.Folders = d.glob
		}
		found[days[i]] = d.files
	}
	return found, err
}

// folderOf is empty if the server will not say.
func (l link) folderOf(ctx context.Context, table statement.Table, name partitionName) (string, error) {
	partition, err := l.askAbout(ctx, table, name.settings()...)
	if refused(err) {
		return "", nil
	}
	return partition.folder, err
}

// checkFolders asks where a day's last partition lies, and about the others too if that is not where it was thought to.
func (l link) checkFolders(ctx context.Context, table statement.Table, d *dayFolders) error {
	if len(d.partitions) > 1 {
		folders, last := d.glob.Folders(), len(d.partitions)-1
		folder, err := l.folderOf(ctx, table, d.partitions[last])
		if err != nil || len(folders) == len(d.partitions) && folder == folders[last] {
			return err
		}
		if folder == "" {
			d.glob = ""
			return nil
		}
	}
	return l.askFolders(ctx, table, d)
}

func (l link) askFolders(ctx context.Context, table statement.Table, d *dayFolders) (err error) {
	folders := make([]string, len(d.partitions))
	for i := 0; i < len(folders) && err == nil; i++ {
		folders[i], err = l.folderOf(ctx, table, d.partitions[i])
	}
	d.glob, d.asked = statement.GlobOf(folders), true
	return err
}

// listDays leaves a day without a sum if it lists no file: a folder that seems empty may be read another way.
func (l link) listDays(ctx context.Context, days []*dayFolders) error {
	const atOnce = 64
	for _, d := range days {
		d.files, d.filled = Files{}, 0
	}
	for some := range slices.Chunk(lists.Filter(days, func(d *dayFolders) bool { return d.glob != "" }), atOnce) {
		if err := l.listTogether(ctx, some); err != nil {
			return err
		}
	}
	return nil
}

// listTogether halves a list that has an absent folder, as one fails them all.
func (l link) listTogether(ctx context.Context, days []*dayFolders) error {
	err := l.Query(ctx, statement.Files(lists.Map(days, func(d *dayFolders) statement.Glob { return d.glob })), func(row *spark.Row) {
		if i := row.Int(0); i >= 0 && i < int64(len(days)) {
			days[i].files = Files{Sum: fingerprint.Sum(row.Int(1)) + days[i].namesSum(), WrittenAt: row.Int(2)}
			days[i].filled = int(row.Int(3))
		}
	})
	switch half := len(days) / 2; {
	case hasClass(err, "PATH_NOT_FOUND") && half > 0:
		return cmp.Or(l.listTogether(ctx, days[:half]), l.listTogether(ctx, days[half:]))
	case refused(err): // a user may be allowed to read a table and not its folder
		return nil
	}
	return err
}

// namesSum makes a day differ when it gains or loses a partition that lies elsewhere.
func (d *dayFolders) namesSum() (sum fingerprint.Sum) {
	if len(d.partitions) > 1 {
		for _, name := range d.partitions {
			sum += fingerprint.Sum(crc32.ChecksumIEEE([]byte(name)))
		}
	}
	return sum
}
