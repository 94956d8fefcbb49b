package rollup

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"rolltop/db"
	"rolltop/rollup/civil"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/embedded"
	"rolltop/rollup/internal/logfile"
)

// admit decides what a file that was read is: a new delivery, an old one again, or a rewrite that is refused.
func (in *intake) admit(ctx context.Context, file logfile.File, load *embedded.Load, result *FileResult) (refusal, err error) {
	if twin := in.admission.Twin(load.Identity); twin != 0 {
		return nil, in.admitAgain(ctx, file, load, twin, result)
	}
	overlaps := in.admission.Overlaps(placeOf(file), load.Pieces, 0)
	refusal = in.undecided(file, overlaps)
	result.Rewrite = refusal != nil
	var tooOld []civil.Day
	if refusal == nil {
		tooOld, refusal = in.screen(file, load, overlaps, result)
	}
	if refusal != nil {
		in.loader.Drop(load)
		return refusal, nil
	}
	reading := in.reading
	reading.MaxBad = len(load.Bad)
	in.loader.Keep(load, func(piece *catalog.Piece) *catalog.Piece {
		if !slices.Contains(tooOld, piece.Day) {
			return piece
		}
		load.Bad = append(load.Bad, logfile.BadRow{Cause: fmt.Sprintf("%s on %s, which is pruned", counted(piece.Rows, "row"), piece.Day)})
		result.Rows, result.BadRows = result.Rows-piece.Rows, result.BadRows+piece.Rows
		*piece = catalog.Piece{Day: piece.Day, Bad: piece.Bad + piece.Rows}
		return nil
	})
	delivery := &catalog.Delivery{
		Path: file.Path, Identity: load.Identity, At: in.now(), Format: load.Format, Pieces: load.Pieces, Undated: load.Undated,
		Size: file.Size, Reading: reading,
	}
	if delivery.BadRows, err = in.storeBadRows(ctx, load.Bad); err != nil {
		return nil, err
	}
	id := in.admission.Add(delivery)
	result.Outcome, result.Delivery = FileStored, DeliveryID(id)
	in.settle(overlaps, id)
	in.remember(file, id)
	for _, piece := range load.Pieces {
		in.touch(piece.Day)
	}
	for _, warning := range load.Warnings {
		in.note("%s", warning)
	}
	if result.Rows == 0 {
		in.note("%s has no rows that count", file.Path)
	}
	return nil, nil
}

func placeOf(file logfile.File) catalog.Place {
	return catalog.Place{Path: file.Path, RealPath: file.RealPath, Partition: file.Partition}
}

// undecided refuses a rewrite that nobody has said how to settle.
func (in *intake) undecided(file logfile.File, overlaps []catalog.Overlap) error {
	for _, overlap := range overlaps {
		if earlier := in.Delivery(overlap.Delivery); in.onRewrite == "" && len(overlap.Shared) > 0 && !earlier.Appended {
			return fmt.Errorf("%s rewrites delivery %d (%s) on %s; give --replace to supersede those rows, or --append to count both",
				file.Path, overlap.Delivery, filepath.Base(earlier.Path), listDays(overlap.Shared))
		}
	}
	return nil
}

// screen deals with the days of a new delivery whose raw is pruned, and so can never be counted again. Those that
// the file only repeats are taken out of the load. The others are returned, as their rows are lost like bad ones.
func (in *intake) screen(file logfile.File, load *embedded.Load, overlaps []catalog.Overlap, result *FileResult) (tooOld []civil.Day, refusal error) {
	if len(load.Pieces) == 0 && len(load.Bad) > 0 {
		return nil, fmt.Errorf("%s: every row is bad; line %d: %s", file.Path, load.Bad[0].Line, load.Bad[0].Cause)
	}
	var repeated []civil.Day
	var rows int64
	load.Pieces = slices.DeleteFunc(load.Pieces, func(piece *catalog.Piece) bool {
		if !in.Raw(piece.Day).Pruned {
			return false
		}
		if in.onRewrite == Replace && slices.ContainsFunc(overlaps, func(o catalog.Overlap) bool { return slices.Contains(o.Shared, piece.Day) }) {
			repeated = append(repeated, piece.Day)
			return true
		}
		tooOld, rows = append(tooOld, piece.Day), rows+piece.Rows
		return false
	})
	if bad := rows + int64(len(load.Bad)); rows > 0 && bad > int64(in.reading.MaxBad) {
		return nil, fmt.Errorf("%s has %s on %s, whose raw is pruned, so they cannot be counted; --max-bad %d ingests the rest",
			file.Path, counted(rows, "row"), listDays(tooOld), bad)
	}
	if len(repeated) > 0 {
		in.note("the rows of %s on %s are left out: those days are pruned, and keep the counts that they have", file.Path, listDays(repeated))
		result.describe(load)
	}
	return tooOld, nil
}

// settle does with the deliveries that one rewrites what the job or the pipeline says.
func (in *intake) settle(overlaps []catalog.Overlap, id catalog.DeliveryID) {
	delivery := in.Delivery(id)
	for i, overlap := range overlaps {
		// Only days on which it counts can stand in for another's.
		overlap.Shared = slices.DeleteFunc(overlap.Shared, func(day civil.Day) bool { return !delivery.Counts(delivery.Piece(day)) || in.Raw(day).Pruned })
		switch {
		case len(overlap.Shared) > 0 && in.onRewrite == Append:
			in.Delivery(overlap.Delivery).Appended = true
			in.Tick()
		case len(overlap.Shared) > 0 && in.onRewrite == Replace:
			in.admission.Supersede(overlap, id, in.now())
			in.moves++
			staying := ""
			if len(overlap.Staying) > 0 {
				staying = "; its rows on " + listDays(overlap.Staying) + " stay"
			}
			in.note("delivery %d replaces delivery %d on %s%s", id, overlap.Delivery, listDays(overlap.Shared), staying)
		case i == len(overlaps)-1 && len(overlap.Staying) > 0 && in.onRewrite == Replace:
			in.note("delivery %d shares no day with delivery %d, whose rows on %s stay; `%s` takes them out",
				id, overlap.Delivery, listDays(overlap.Staying), in.pipeline.command("retract", fmt.Sprint(overlap.Delivery)))
		}
	}
}

func (in *intake) storeBadRows(ctx context.Context, rows []logfile.BadRow) (db.Object, error) {
	const rowsPerBlock = 1000
	out := in.w.NewObject()
	for chunk := range slices.Chunk(rows, rowsPerBlock) {
		data, err := cbor.Marshal(convert(chunk, func(r logfile.BadRow) catalog.BadRow {
			return catalog.BadRow{Line: r.Line, Cause: r.Cause, Text: r.Text}
		}))
		if err == nil {
			err = out.Add(ctx, db.Keys{}, data)
		}
		if err != nil {
			return db.Object{}, err
		}
	}
	return out.Finish(), nil
}
