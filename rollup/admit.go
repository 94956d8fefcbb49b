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
	overlaps := in.admission.Overlaps(file.Path, file.Partition, load.Pieces, 0)
	tooOld, refusal := in.screen(file, load, overlaps)
	if result.Rewrite = refusal == nil && len(overlaps) > 0 && in.onRewrite == ""; result.Rewrite {
		first := overlaps[0]
		refusal = fmt.Errorf("%s rewrites delivery %d (%s) on %s; give --replace to supersede those rows, or --append to count both",
			file.Path, first.Delivery, filepath.Base(in.Delivery(first.Delivery).Path), listDays(first.Shared))
	}
	if refusal != nil {
		in.loader.Drop(load)
		return refusal, nil
	}
	in.loader.Keep(load, func(piece *catalog.Piece) *catalog.Piece {
		if !slices.Contains(tooOld, piece.Day) {
			return piece
		}
		load.Bad = append(load.Bad, logfile.BadRow{Cause: fmt.Sprintf("%s on %s, which is pruned", counted(piece.Rows, "row"), piece.Day)})
		result.Rows, result.BadRows = result.Rows-piece.Rows, result.BadRows+piece.Rows
		*piece = catalog.Piece{Day: piece.Day, Bad: piece.Bad + piece.Rows}
		return nil
	})
	delivery := &catalog.Delivery{Path: file.Path, Identity: load.Identity, At: in.now(), Format: load.Format, Pieces: load.Pieces, Undated: load.Undated}
	if delivery.BadRows, err = in.storeBadRows(ctx, load.Bad); err != nil {
		return nil, err
	}
	id := in.admission.Add(delivery)
	result.Outcome, result.Delivery = FileStored, DeliveryID(id)
	in.settle(file, overlaps, id)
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

// screen refuses a new delivery that would count wrongly, and returns its days that are pruned.
func (in *intake) screen(file logfile.File, load *embedded.Load, overlaps []catalog.Overlap) (tooOld []civil.Day, refusal error) {
	if len(load.Pieces) == 0 && len(load.Bad) > 0 {
		return nil, fmt.Errorf("%s: every row is bad; line %d: %s", file.Path, load.Bad[0].Line, load.Bad[0].Cause)
	}
	var rows int64
	for _, piece := range load.Pieces {
		if in.Raw(piece.Day).Pruned {
			tooOld, rows = append(tooOld, piece.Day), rows+piece.Rows
		}
	}
	for _, overlap := range overlaps {
		if i := slices.IndexFunc(overlap.Shared, func(day civil.Day) bool { return in.Raw(day).Pruned }); i >= 0 && in.onRewrite == Replace {
			return nil, fmt.Errorf("%s cannot replace %s: that day's raw is pruned", file.Path, overlap.Shared[i])
		}
	}
	if bad := rows + int64(len(load.Bad)); rows > 0 && bad > int64(in.options.MaxBad) {
		return nil, fmt.Errorf("%s has %s on %s, whose raw is pruned, so they cannot be counted; --max-bad %d ingests the rest",
			file.Path, counted(rows, "row"), listDays(tooOld), bad)
	}
	return tooOld, nil
}

// settle supersedes what a file replaces, and remembers what its path holds.
func (in *intake) settle(file logfile.File, overlaps []catalog.Overlap, id catalog.DeliveryID) {
	if in.onRewrite == Replace {
		in.admission.Supersede(overlaps, id, in.now())
		for _, overlap := range overlaps {
			staying := ""
			if len(overlap.Staying) > 0 {
				staying = "; its rows on " + listDays(overlap.Staying) + " stay"
			}
			in.note("delivery %d replaces delivery %d on %s%s", id, overlap.Delivery, listDays(overlap.Shared), staying)
		}
	}
	if file.Path != "-" {
		in.admission.Remember(file.Path, file.Partition, in.stamp(file), id)
	}
}

// admitAgain takes content that is already a delivery. That changes no count, unless it heals the delivery,
// or a rewrite has put back what an earlier one replaced.
func (in *intake) admitAgain(ctx context.Context, file logfile.File, load *embedded.Load, id catalog.DeliveryID, result *FileResult) error {
	result.Outcome, result.Delivery = FileDuplicate, DeliveryID(id)
	delivery := in.Delivery(id)
	if err := in.heal(ctx, load, delivery, result); err != nil {
		return err
	}
	if delivery.Retracted {
		in.note("%s is delivery %d, which stays retracted; `%s` puts it back", file.Path, id, in.pipeline.command("restore", fmt.Sprint(id)))
	}
	var overlaps []catalog.Overlap
	if in.Files[file.Path].Latest() != id && !delivery.Retracted {
		overlaps = in.admission.Overlaps(file.Path, file.Partition, load.Pieces, id)
		if len(overlaps) > 0 && in.onRewrite == "" {
			if delivery.Superseded() {
				in.note("%s is delivery %d, which was replaced; give --replace to go back to it", file.Path, id)
			}
			return nil
		}
		if len(overlaps) > 0 && in.onRewrite == Replace || in.admission.InPartition(file.Partition, id) {
			for _, piece := range delivery.Pieces {
				if piece.SupersededBy != 0 && !piece.Pruned && !in.Raw(piece.Day).Pruned {
					piece.SupersededBy = 0
					in.NoteChange(catalog.Restored, id, piece, in.now())
				}
			}
		}
		// Only days on which the twin now counts can stand in for another's.
		for i := range overlaps {
			overlaps[i].Shared = slices.DeleteFunc(overlaps[i].Shared, func(day civil.Day) bool {
				return !delivery.Counts(delivery.Piece(day)) || in.Raw(day).Pruned
			})
		}
		overlaps = slices.DeleteFunc(overlaps, func(o catalog.Overlap) bool { return len(o.Shared) == 0 })
	}
	in.settle(file, overlaps, id)
	return nil
}

// heal gives a delivery's damaged pieces the rows of the load, and otherwise drops it.
func (in *intake) heal(ctx context.Context, load *embedded.Load, delivery *catalog.Delivery, result *FileResult) error {
	if !slices.ContainsFunc(delivery.Pieces, func(p *catalog.Piece) bool { return p.Damaged }) {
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
