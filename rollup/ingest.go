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

	"rolltop/rollup/civil"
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
	reading   catalog.Reading
	// asked means that the job itself says how to read files.
	asked     bool
	onRewrite Rewrite
	// moves counts the times that an earlier delivery's rows were taken out, put back, or found under another name.
	moves int

	bytesDone, bytesTotal int64
	reportedAt            atomic.Int64
}

func (j *session) ingest(ctx context.Context, job Job) error {
	paths := job.Paths
	if len(paths) == 0 {
		paths = []string{j.Settings.Source}
	}
	files, failures := logfile.Walk(paths, job.Stdin)
	if len(job.Paths) == 0 { // a source may be drained, or yet to get its first log
		failures = slices.DeleteFunc(failures, func(err error) bool { return errors.Is(err, logfile.ErrEmptyFolder) })
	}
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
		return errorf(ErrFilesFailed, "%s", strings.Join(slices.Compact(refusals), "\n"))
	}
	return nil
}

func (j *session) newIntake(job Job) (*intake, error) {
	in := &intake{
		session: j, loader: embedded.NewLoader(j.w, j.Catalog), admission: j.NewAdmission(stillThere()),
		input: Input(j.Settings.Input), onRewrite: cmp.Or(job.OnRewrite, Rewrite(j.Settings.OnRewrite)),
	}
	var given Input
	if job.Input != nil {
		job.Input(&in.input)
		job.Input(&given)
	}
	in.asked = job.Day != 0 || len(given.flags()) > 0
	in.reading = catalog.Reading{Input: catalog.Input(in.input), Day: job.Day, MaxBad: j.Settings.MaxBad}
	if job.MaxBad != nil {
		in.reading.MaxBad = *job.MaxBad
	}
	return in, in.input.check()
}

func (in *intake) options(reading catalog.Reading) logfile.Options {
	o := Input(reading.Input).options()
	o.Day, o.MaxBad, o.Zone, o.Today = reading.Day, reading.MaxBad, in.Zone, in.Today
	column, value, _ := strings.Cut(in.Settings.Where, "=")
	o.WhereColumn, o.WhereValue = strings.TrimSpace(column), strings.TrimSpace(value)
	return o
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

func (in *intake) takeAll(ctx context.Context, files []logfile.File) error {
	files = slices.DeleteFunc(slices.Clone(files), in.unchanged)
	for _, file := range files {
		in.bytesTotal += file.Size
	}
	for len(files) > 0 {
		n, take := 1, in.takeEach
		if partition := files[0].Partition; in.admission.Knows(partition) {
			for take = in.takeFolder; n < len(files) && files[n].Partition == partition; {
				n++
			}
		}
		if err := take(ctx, files[:n]); err != nil {
			return err
		}
		if files = files[n:]; in.commitIsDue() {
			if err := cmp.Or(in.loader.Flush(ctx), ctx.Err()); err != nil {
				return err
			}
			if err := in.commit(ctx); err != nil {
				return err
			}
		}
	}
	return in.loader.Flush(ctx)
}

func (in *intake) takeEach(ctx context.Context, files []logfile.File) error {
	for _, file := range files {
		// A file that may spill is read alone, so that its failure can take its names out of the dictionaries again.
		const maySpill = 1 << 20
		if in.loader.Full() || file.Size > maySpill || file.Stdin != nil {
			if err := in.loader.Flush(ctx); err != nil {
				return err
			}
		}
		if err := in.take(ctx, file); err != nil {
			return err
		}
		in.bytesDone += file.Size
	}
	return nil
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
	result := FileResult{Path: file.Path}
	in.reportBytes(file.Path, 0)
	load := in.readAsBefore(ctx, file, &result)
	var refusal error
	if load == nil && in.loader.SpillErr == nil {
		load, refusal = in.read(ctx, file, in.reading, &result)
	}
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

func (in *intake) read(ctx context.Context, file logfile.File, reading catalog.Reading, result *FileResult) (*embedded.Load, error) {
	options := in.options(reading)
	options.Progress = func(read int64) { in.reportBytes(file.Path, read) }
	var watch func([]logfile.Row)
	if in.dry && in.op == OpIngest {
		options.Workers, watch, result.Sample = 1, result.sample, nil
	}
	return in.loader.Read(ctx, file, options, watch)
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
	r.Days, r.Rows, r.NullRows, r.BadRows = civil.Range{}, 0, 0, int64(len(load.Bad))
	for _, piece := range load.Pieces {
		r.Days, r.Rows, r.NullRows = r.Days.Extend(piece.Day), r.Rows+piece.Rows, r.NullRows+piece.Nulls
	}
}
