package rollup

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/logfile"
)

// takeFolder takes the changed files of a ds= folder that already has deliveries. They may be a rerun of the whole
// partition, and half of a rerun would be a wrong number, so one that does not settle whole is undone.
func (in *intake) takeFolder(ctx context.Context, files []logfile.File) error {
	if err := in.loader.Flush(ctx); err != nil {
		return err
	}
	before, err := in.Encode("")
	if err != nil {
		return err
	}
	first, notes, moves := len(in.result.Files), len(in.result.Notes), in.moves
	untouched, overwritten := convert(files, in.untouched), false
	for i, file := range files {
		overwritten = overwritten || in.Files[file.Path] != nil && !untouched[i]
	}
	if err := in.takeEach(ctx, files); err != nil {
		return err
	}
	results := in.result.Files[first:]

	var refusal error
	failed := slices.IndexFunc(results, func(r FileResult) bool { return r.Outcome == FileFailed })
	if failed >= 0 && (overwritten || in.moves > moves) {
		refusal = fmt.Errorf("%s keeps the rows that it had, as %s failed", files[0].Partition, filepath.Base(results[failed].Path))
	}
	// Only now is it known which earlier parts came again under another name, and which are really gone.
	for i := 0; i < len(files) && failed < 0 && refusal == nil; i++ {
		if id := catalog.DeliveryID(results[i].Delivery); results[i].Outcome != FileStored && !untouched[i] && !in.Delivery(id).Retracted {
			overlaps := in.admission.Overlaps(placeOf(files[i]), in.Delivery(id).Pieces, id)
			if refusal = in.undecided(files[i], overlaps); refusal == nil {
				in.settle(overlaps, id)
			}
		}
	}
	if refusal == nil {
		return nil
	}
	for i, result := range results {
		if result.Outcome != FileFailed {
			results[i] = FileResult{Path: result.Path, Outcome: FileFailed, Error: refusal.Error(), Rewrite: failed < 0}
		}
	}
	in.result.Notes = in.result.Notes[:notes]
	return in.goBack(ctx, before.Body)
}

func (in *intake) goBack(ctx context.Context, encoded []byte) error {
	if err := in.loader.Flush(ctx); err != nil {
		return err
	}
	earlier, err := catalog.Decode(encoded)
	if err != nil {
		return err
	}
	*in.Catalog = *earlier
	in.review()
	in.admission = in.NewAdmission(stillThere())
	return nil
}
