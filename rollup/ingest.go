package rollup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/zeebo/xxh3"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/embedded"
	"rolltop/rollup/internal/logfile"
)

// intake is the ingest of one job's files.
type intake struct {
	*session
	loader    *embedded.Loader
	admission *catalog.Admission
	input     Input
	options   logfile.Options
	onRewrite Rewrite
	// reading stands for all that decides which rows a file yields.
	reading uint64

	bytesDone, bytesTotal int64
	reportedAt            atomic.Int64
}

func (j *session) ingest(ctx context.Context, job Job) error {
	paths := job.Paths
	if len(paths) == 0 {
		paths = []string{j.Settings.Source}
	}
	files, failures := logfile.Walk(paths, job.Stdin)
	for i := range files {
		// A file that someone names is always read. Those of a folder or the source are only if they changed.
		files[i].Named = files[i].Named && len(job.Paths) > 0
	}
	tries := 0
	err := j.despiteDamage(ctx, func() error {
		if tries++; tries > 1 && slices.Contains(paths, "-") {
			return errors.New("the store was damaged and is now mended, but standard input cannot be read twice: send it again")
		}
		in, err := j.newIntake(job)
		if err != nil {
			return err
		}
		return in.takeAll(ctx, files)
	})
	if err != nil {
		return err
	}
	for _, failure := range failures {
		j.result.Files = append(j.result.Files, FileResult{Outcome: FileFailed, Error: failure.Error()})
	}
	j.review()
	if err := j.commit(ctx); err != nil {
		return err
	}
	var refusals []string
	for _, file := range j.result.Files {
		if file.Outcome == FileFailed {
			refusals = append(refusals, file.Error)
		}
	}
	if len(refusals) > 0 {
		return errorf(ErrFilesFailed, "%s", strings.Join(refusals, "\n"))
	}
	return nil
}

func (j *session) newIntake(job Job) (*intake, error) {
	in := &intake{
		session: j, loader: embedded.NewLoader(j.w, j.Catalog), admission: j.NewAdmission(stillThere()),
		input: Input(j.Settings.Input), onRewrite: cmp.Or(job.OnRewrite, Rewrite(j.Settings.OnRewrite)),
	}
	if job.Input != nil {
		job.Input(&in.input)
	}
	in.options = in.input.options()
	o := &in.options
	o.Day, o.MaxBad, o.Zone, o.Today = job.Day, j.Settings.MaxBad, j.Zone, j.Today
	if job.MaxBad != nil {
		o.MaxBad = *job.MaxBad
	}
	column, value, _ := strings.Cut(j.Settings.Where, "=")
	o.WhereColumn, o.WhereValue = strings.TrimSpace(column), strings.TrimSpace(value)
	in.reading = xxh3.HashString(fmt.Sprintf("%q %s", in.input.flags(), job.Day))
	return in, in.input.check()
}

// stillThere asks the disk once for each path.
func stillThere() func(path string) bool {
	known := map[string]bool{}
	return func(path string) bool {
		if _, asked := known[path]; !asked {
			known[path] = exists(path)
		}
		return known[path]
	}
}

func (in *intake) stamp(file logfile.File) catalog.Print {
	return catalog.PrintOf(uint64(catalog.PrintOf(in.reading+uint64(file.Size))) + uint64(file.ModTime.UnixNano()))
}

func (in *intake) unchanged(file logfile.File) bool {
	known := in.Files[file.Path]
	if file.Named || known == nil || known.Stamp != in.stamp(file) {
		return false
	}
	delivery := in.Delivery(known.Latest())
	return delivery == nil || !slices.ContainsFunc(delivery.Pieces, func(p *catalog.Piece) bool { return p.Damaged })
}

func (in *intake) takeAll(ctx context.Context, files []logfile.File) error {
	files = slices.DeleteFunc(slices.Clone(files), in.unchanged)
	for _, file := range files {
		in.bytesTotal += file.Size
	}
	for _, file := range files {
		// A file that may spill is read alone, so that its failure can take its names out of the dictionaries again.
		const maySpill = 1 << 20
		if file.Size > maySpill || file.Stdin != nil {
			if err := in.loader.Flush(ctx); err != nil {
				return err
			}
		}
		if err := in.take(ctx, file); err != nil {
			return err
		}
		in.bytesDone += file.Size
		if in.loader.Full() || in.commitIsDue() {
			if err := in.loader.Flush(ctx); err != nil {
				return err
			}
			if err := in.commitIfDue(ctx); err != nil {
				return err
			}
		}
	}
	return in.loader.Flush(ctx)
}

func (in *intake) reportBytes(path string, read int64) {
	const interval = int64(50 * time.Millisecond)
	now, last := time.Now().UnixNano(), in.reportedAt.Load()
	if now-last >= interval && in.reportedAt.CompareAndSwap(last, now) {
		in.report(Progress{Op: OpIngest, Path: path, Done: in.bytesDone + read, Total: in.bytesTotal})
	}
}

// take reads one file. Its error is the store's; the file's own go into its result.
func (in *intake) take(ctx context.Context, file logfile.File) error {
	// File times move in ticks. Reading after this one has passed means that any later write changes the stamp.
	const clockTick = 10 * time.Millisecond
	if age := time.Since(file.ModTime); age >= 0 && age < clockTick {
		time.Sleep(clockTick - age)
	}
	result, options := FileResult{Path: file.Path}, in.options
	in.reportBytes(file.Path, 0)
	options.Progress = func(read int64) { in.reportBytes(file.Path, read) }
	var watch func([]logfile.Row)
	if in.dry && in.op == OpIngest {
		options.Workers, watch = 1, result.sample
	}
	load, refusal := in.loader.Read(ctx, file, options, watch)
	if err := cmp.Or(ctx.Err(), in.loader.SpillErr); err != nil {
		return err
	}
	if refusal != nil {
		refusal = in.mentionRemembered(refusal)
	} else {
		result.describe(load)
		var err error
		if refusal, err = in.admit(ctx, file, load, &result); err != nil {
			return err
		}
	}
	if refusal != nil {
		result.Outcome, result.Error = FileFailed, refusal.Error()
	} else if stored := catalog.Input(in.input); result.Outcome == FileStored && !reflect.DeepEqual(stored, in.Settings.Input) {
		in.Settings.Input = stored
	}
	in.result.Files = append(in.result.Files, result)
	return nil
}

func (in *intake) mentionRemembered(refusal error) error {
	remembered := Input(in.Settings.Input)
	if flags := remembered.flags(); len(flags) > 0 && reflect.DeepEqual(remembered, in.input) && !errors.Is(refusal, os.ErrPermission) {
		return fmt.Errorf("%w (the pipeline remembers %s)", refusal, strings.Join(convert(flags, shellWord), " "))
	}
	return refusal
}

func (r *FileResult) sample(rows []logfile.Row) {
	const sampleRows = 5
	for _, row := range rows[:min(len(rows), sampleRows-len(r.Sample))] {
		r.Sample = append(r.Sample, SampleRow{row.Day, string(row.Sku), string(row.User)})
	}
}

func (r *FileResult) describe(load *embedded.Load) {
	r.Format, r.SkuColumn, r.UserColumn, r.DaySource = load.Format, load.SkuColumn, load.UserColumn, load.DaySource
	r.BadRows = int64(len(load.Bad))
	for _, piece := range load.Pieces {
		r.Days, r.Rows, r.NullRows = r.Days.Extend(piece.Day), r.Rows+piece.Rows, r.NullRows+piece.Nulls
	}
}
