package rollup

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/embedded"
	"rolltop/rollup/internal/logfile"
)

// Files that come again: unchanged, touched, renamed, or sent to heal a delivery.

func stampOf(file logfile.File) catalog.Print {
	return catalog.PrintOf(uint64(catalog.PrintOf(uint64(file.Size))) + uint64(file.ModTime.UnixNano()))
}

func (in *intake) remember(file logfile.File, id catalog.DeliveryID) {
	if file.Stdin == nil {
		in.admission.Remember(placeOf(file), stampOf(file), id)
	}
}

func (in *intake) untouched(file logfile.File) bool {
	return in.Files[file.Path] != nil && in.Files[file.Path].Stamp == stampOf(file) && !in.isBack(file)
}

// isBack reports whether a part of a ds= folder was replaced while it was away, as when a rerun is rolled back.
func (in *intake) isBack(file logfile.File) bool {
	delivery := in.Delivery(in.Files[file.Path].Latest())
	return file.Partition != "" && delivery != nil && !delivery.Retracted && slices.ContainsFunc(delivery.Pieces, in.canRevive)
}

// unchanged reports whether a file need not be read. That the pipeline has since remembered other flags is no reason to.
func (in *intake) unchanged(file logfile.File) bool {
	delivery := in.Delivery(in.Files[file.Path].Latest())
	if file.Named || delivery == nil || !in.untouched(file) || delivery.Damaged() {
		return false
	}
	return !in.asked || delivery.Reading.Day == in.reading.Day && reflect.DeepEqual(delivery.Reading.Input, in.reading.Input)
}

// readAsBefore tries a file with the flags of a delivery that it may be, and returns it only if it is a delivery.
// Without that, a file that once needed --day or --max-bad would fail, or count twice, when it comes again.
func (in *intake) readAsBefore(ctx context.Context, file logfile.File, result *FileResult) *embedded.Load {
	if file.Size == 0 { // a pipe cannot be read twice
		return nil
	}
	reading := in.reading
	if known := in.Delivery(in.Files[file.Path].Latest()); known != nil && known.Size == file.Size && !in.asked && (!file.Named || known.Damaged()) {
		reading.Input, reading.Day = known.Reading.Input, known.Reading.Day
	}
	reading.MaxBad = max(reading.MaxBad, in.admission.BadRowsAtSize(file.Size))
	if reflect.DeepEqual(reading, in.reading) {
		return nil
	}
	load, err := in.read(ctx, file, reading, result)
	if err != nil {
		return nil
	}
	if in.admission.Twin(load.Identity) == 0 {
		in.loader.Drop(load)
		return nil
	}
	return load
}

// admitAgain takes content that is already a delivery. That changes no count, unless it heals the delivery,
// or is a rewrite that goes back to it.
func (in *intake) admitAgain(ctx context.Context, file logfile.File, load *embedded.Load, id catalog.DeliveryID, result *FileResult) error {
	result.Outcome, result.Delivery = FileDuplicate, DeliveryID(id)
	delivery := in.Delivery(id)
	if err := in.heal(ctx, load, delivery, result); err != nil {
		return err
	}
	switch {
	case delivery.Retracted:
		in.note("%s is delivery %d, which stays retracted; `%s` puts it back", file.Path, id, in.pipeline.command("restore", fmt.Sprint(id)))
	case in.Files[file.Path].Latest() == id && !in.isBack(file):
	case in.admission.InPartition(file.Partition, id): // what it rewrites is settled with its whole folder
		in.revive(id)
		in.moves++
	default:
		overlaps := slices.DeleteFunc(in.admission.Overlaps(placeOf(file), load.Pieces, id), func(o catalog.Overlap) bool { return len(o.Shared) == 0 })
		if in.undecided(file, overlaps) != nil {
			in.note("%s is now delivery %d, but delivery %d still counts; --replace supersedes that", file.Path, id, overlaps[0].Delivery)
			return nil
		}
		if len(overlaps) > 0 && in.onRewrite == Replace {
			in.revive(id)
		}
		in.settle(overlaps, id)
	}
	in.remember(file, id)
	return nil
}

func (in *intake) canRevive(piece *catalog.Piece) bool {
	return piece.SupersededBy != 0 && !piece.Pruned && !in.Raw(piece.Day).Pruned
}

// revive puts back the days of a delivery that were replaced.
func (in *intake) revive(id catalog.DeliveryID) {
	for _, piece := range in.Delivery(id).Pieces {
		if in.canRevive(piece) {
			piece.SupersededBy = 0
			in.NoteChange(catalog.Restored, id, piece, in.now())
			in.moves++
		}
	}
}

// heal gives a delivery's damaged pieces the rows of the load, and otherwise drops it.
func (in *intake) heal(ctx context.Context, load *embedded.Load, delivery *catalog.Delivery, result *FileResult) error {
	if !delivery.Damaged() {
		in.loader.Drop(load)
		// Damage that nobody has met yet is found now, while its cure is at hand.
		return readThrough(ctx, in.w, delivery.Objects())
	}
	in.loader.Keep(load, func(piece *catalog.Piece) *catalog.Piece {
		lost := delivery.Piece(piece.Day)
		if lost == nil || !lost.Damaged {
			return nil
		}
		lost.Damaged = false
		in.touch(lost.Day)
		return lost
	})
	in.Tick()
	result.Outcome = FileHealed
	return nil
}

// resendCommand is what heals a delivery. A file's flags are known by its path, but those of standard input are not.
func (p *Pipeline) resendCommand(delivery *catalog.Delivery) string {
	job := Job{Op: OpRun, Paths: []string{delivery.Path}}
	if r := delivery.Reading; delivery.Size == 0 {
		job.Day, job.Input = r.Day, func(in *Input) { *in = Input(r.Input) }
		if r.MaxBad > 0 {
			job.MaxBad = &r.MaxBad
		}
	}
	return p.command(job.words()...)
}
