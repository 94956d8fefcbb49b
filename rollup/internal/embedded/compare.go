package embedded

import (
	"context"
	"slices"

	"rolltop/db"
	"rolltop/rollup/internal/codec"
	"rolltop/rollup/internal/codec/packed"
)

// Compared is one day of a file, for [Compare].
type Compared struct {
	Chunks, Links []db.Object
	// IsNew has those before it compared with it. With Covers too, its rows can stand in for theirs.
	IsNew, Covers bool
	// IsLost means that its rows cannot be read, so that no file is known to have them all.
	IsLost bool
}

// Overlap says how many of one file's rows the new files after it have.
// Rows are alike if their sku, user and time are. Where some file knows only the hour, that is the time.
type Overlap struct {
	// Distinct counts its rows without repeats. Repeated has, by each new file's place, how many of those that has.
	Distinct int64
	Repeated map[int]int64
	// Lacking counts its rows, repeats included, that the covering files do not have between them.
	// It is at least 1 if they lack one of its sign-ins.
	Lacking int64
}

const fileBits = 64 - 32 - codec.TimeBits

// MostCompared is how many files [Compare] can tell apart.
const MostCompared = 1 << fileBits

// Compare returns the overlap of each file, from one scan of them all.
func Compare(ctx context.Context, source db.Source, files []Compared) ([]Overlap, error) {
	if len(files) == 0 { // opening a source waits for its writes
		return nil, nil
	}
	var objects []db.Object
	var fileOf []uint64
	for i, file := range files {
		objects = append(objects, file.Chunks...)
		fileOf = append(fileOf, slices.Repeat([]uint64{uint64(i)}, len(file.Chunks))...)
	}
	parts, err := codec.InParts(ctx, source, objects, codec.WithTimes,
		func(ctx context.Context, part codec.Part) ([]Overlap, error) {
			found := make([]Overlap, len(files))
			var rows, scratch []uint64
			return found, part.Scan(ctx, func(_ uint32, groups []codec.PairGroup) error {
				byHour := slices.ContainsFunc(groups, func(g codec.PairGroup) bool {
					return g.Times[0] != 0 && !codec.HasSecond(g.Times[0])
				})
				rows = rows[:0]
				for _, group := range groups {
					rows = appendRows(rows, group, fileOf[group.Source], byHour)
				}
				scratch = packed.Sized(scratch, len(rows))
				addOverlaps(found, files, packed.RadixSort(rows, scratch, 0))
				return nil
			})
		})
	overlaps := make([]Overlap, len(files))
	for _, part := range parts {
		for i, found := range part {
			overlaps[i].Distinct += found.Distinct
			overlaps[i].Lacking += found.Lacking
			for other, rows := range found.Repeated {
				overlaps[i].repeat(other, rows)
			}
		}
	}
	var signIns []db.Object
	for i, file := range slices.Backward(files) {
		hasAll := !file.IsLost
		if err == nil && hasAll && overlaps[i].Lacking == 0 && len(file.Links) > 0 {
			hasAll, err = hasAllLinks(ctx, source, signIns, file.Links)
		}
		if !hasAll {
			overlaps[i].Lacking = max(overlaps[i].Lacking, 1)
		}
		if file.Covers {
			signIns = append(signIns, file.Links...)
		}
	}
	return overlaps, err
}

func (o *Overlap) repeat(file int, rows int64) {
	if o.Repeated == nil {
		o.Repeated = map[int]int64{}
	}
	o.Repeated[file] += rows
}

// appendRows writes each row as its user, its time and its file, so that sorting brings rows that are alike together.
func appendRows(rows []uint64, group codec.PairGroup, file uint64, byHour bool) []uint64 {
	times := group.Times
	for i, user := range group.Users {
		for _, at := range times[:group.Values[i]] {
			if byHour {
				at = codec.TimeInHour(codec.HourOf(at))
			}
			rows = append(rows, (uint64(user)<<codec.TimeBits|uint64(at))<<fileBits|file)
		}
		times = times[group.Values[i]:]
	}
	return rows
}

// addOverlaps goes from the last row to the first, so that it meets a row's later files before its earlier ones.
func addOverlaps(overlaps []Overlap, files []Compared, sorted []uint64) {
	const mostNamed = 8 // a row that many files share says little of any one
	var later []int
	var covered int64
	for end := len(sorted); end > 0; {
		row, start := sorted[end-1], end-1
		for start > 0 && sorted[start-1] == row {
			start--
		}
		if end < len(sorted) && sorted[end]>>fileBits != row>>fileBits {
			later, covered = later[:0], 0
		}
		file, count := int(row%MostCompared), int64(end-start)
		o := &overlaps[file]
		o.Distinct, o.Lacking = o.Distinct+1, o.Lacking+max(count-covered, 0)
		for _, other := range later {
			o.repeat(other, 1)
		}
		if files[file].IsNew && len(later) < mostNamed {
			later = append(later, file)
		}
		if files[file].Covers {
			covered += count
		}
		end = start
	}
}
