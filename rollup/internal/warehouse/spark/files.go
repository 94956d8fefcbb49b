package spark

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	"rolltop/rollup/internal/codec"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/warehouse"
	"rolltop/rollup/model"
)

// glob names some folders in one path, as /log/ds=20260131/hour={00,01}. It is empty if they cannot be named so.
type glob string

func globOf(folders []string) glob {
	special := `*?[]{}\`
	if len(folders) > 1 {
		special += ","
	}
	unfit := func(folder string) bool { return !(Dialect{}).CanQuote(folder) || strings.ContainsAny(folder, special) }
	if len(folders) == 0 || slices.ContainsFunc(folders, unfit) {
		return ""
	}
	shared := folders[0]
	if len(folders) == 1 {
		return glob(shared)
	}
	for _, folder := range folders {
		for !strings.HasPrefix(folder, shared) || folder == shared {
			shared = shared[:strings.LastIndexAny(shared[:len(shared)-1], "/=")+1]
		}
	}
	rests := lists.Map(folders, func(folder string) string { return folder[len(shared):] })
	return glob(shared + "{" + strings.Join(rests, ",") + "}")
}

func (g glob) folders() []string {
	shared, rests, _ := strings.Cut(strings.TrimSuffix(string(g), "}"), "{")
	return lists.Map(strings.Split(rests, ","), func(rest string) string { return shared + rest })
}

// daySearch is the search for one day's files.
type daySearch struct {
	partitions []string
	known      warehouse.Files
	// usual is where the partitions' names suggest that they lie, and glob is where they are thought to.
	usual, glob glob
	// asked means that the server said where each partition lies.
	asked bool
	// A listing sets these. filled counts the folders that have files.
	files  warehouse.Files
	filled int
}

// Versions lists each day's files. The metastore's own sizes and times would be cheaper, but miss files that were put
// straight into a folder.
//
// Asking where a partition lies takes a statement each. So a day is first sought where it was, or else in its usual
// folders, and only a recent day has its last partition asked about. All are asked about if that leaves any doubt.
func (s *session) Versions(
	ctx context.Context, table warehouse.Table, listing warehouse.Listing, known map[model.Day]warehouse.Files,
) (map[model.Day]warehouse.Files, error) {
	const recentDays = 31
	described, err := s.describeTable(ctx, table)
	days := slices.Sorted(maps.Keys(listing))
	searches := lists.Map(days, func(day model.Day) *daySearch {
		usual := globOf(lists.Map(listing[day], func(name string) string { return described.folder + "/" + name }))
		guess := cmp.Or(glob(known[day].Folders), usual)
		return &daySearch{partitions: listing[day], known: known[day], usual: usual, glob: guess}
	})
	for _, d := range lists.Last(searches, recentDays) {
		if err == nil {
			err = s.checkFolders(ctx, table, d)
		}
	}
	if err == nil {
		err = s.listDays(ctx, searches)
	}
	var moved []*daySearch
	for _, d := range searches {
		looksWhole := d.glob == d.usual && d.filled == len(d.partitions)
		if guess := d.glob; err == nil && !d.asked && guess != "" && !looksWhole && !d.files.Same(d.known) {
			if err = s.askFolders(ctx, table, d); d.glob != guess {
				d.files, moved = warehouse.Files{}, append(moved, d)
			}
		}
	}
	if err != nil {
		return nil, err
	}
	err = s.listDays(ctx, moved)
	found := map[model.Day]warehouse.Files{}
	for i, d := range searches {
		if d.glob != d.usual {
			d.files.Folders = string(d.glob)
		}
		found[days[i]] = d.files
	}
	return found, err
}

// checkFolders asks where a day's last partition lies, and about the others too if that is a surprise.
func (s *session) checkFolders(ctx context.Context, table warehouse.Table, d *daySearch) error {
	if len(d.partitions) > 1 {
		folders, last := d.glob.folders(), len(d.partitions)-1
		folder, err := s.folderOf(ctx, table, d.partitions[last])
		if err != nil || len(folders) == len(d.partitions) && folder == folders[last] {
			return err
		}
		if folder == "" {
			d.glob = ""
			return nil
		}
	}
	return s.askFolders(ctx, table, d)
}

func (s *session) askFolders(ctx context.Context, table warehouse.Table, d *daySearch) (err error) {
	folders := make([]string, len(d.partitions))
	for i := 0; i < len(folders) && err == nil; i++ {
		folders[i], err = s.folderOf(ctx, table, d.partitions[i])
	}
	d.glob, d.asked = globOf(folders), true
	return err
}

// listDays leaves a day without a sum if it lists no file: a folder that seems empty may be read another way.
func (s *session) listDays(ctx context.Context, days []*daySearch) error {
	const atOnce = 64
	for some := range slices.Chunk(lists.Filter(days, func(d *daySearch) bool { return d.glob != "" }), atOnce) {
		if err := s.listTogether(ctx, some); err != nil {
			return err
		}
	}
	return nil
}

// listTogether needs only one task, as Spark opens no file whose content is not asked for.
func (s *session) listTogether(ctx context.Context, days []*daySearch) error {
	parts := make([]string, len(days))
	for i, d := range days {
		parts[i] = fmt.Sprintf("SELECT %dL AS place, path, length, modificationTime FROM binaryFile.%s",
			i, s.Quote(string(d.glob)))
	}
	query := warehouse.SQL(`SELECT place, bit_xor(xxhash64(path, length, modificationTime)),
		unix_millis(max(modificationTime)), CAST(size(collect_set(regexp_replace(path, '/[^/]*$', ''))) AS BIGINT)
		FROM (SELECT /*+ COALESCE(1) */ * FROM (%s)) GROUP BY place`, strings.Join(parts, "\nUNION ALL\n"))
	err := s.Query(ctx, query, func(row warehouse.Row) {
		if i := row.Int(0); i >= 0 && i < int64(len(days)) {
			d := days[i]
			d.files.Sum, d.files.WrittenAt = codec.Fingerprint(row.Int(1))+d.namesSum(), row.Int(2)
			d.filled = int(row.Int(3))
		}
	})
	switch half := len(days) / 2; {
	case hasClass(err, "PATH_NOT_FOUND") && half > 0: // one absent folder fails them all
		return cmp.Or(s.listTogether(ctx, days[:half]), s.listTogether(ctx, days[half:]))
	case refused(err): // a user may be allowed to read a table and not its folder
		return nil
	}
	return err
}

// namesSum makes a day differ when it gains or loses a partition that lies elsewhere.
func (d *daySearch) namesSum() (sum codec.Fingerprint) {
	if len(d.partitions) > 1 {
		for _, name := range d.partitions {
			sum += codec.Fingerprint(crc32.ChecksumIEEE([]byte(name)))
		}
	}
	return sum
}
