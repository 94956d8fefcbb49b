package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/embedded"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/logfile"
	"rolltop/rollup/internal/source"
	"rolltop/rollup/internal/store"
	"rolltop/rollup/model"
)

// reader reads files into the loader with the job's flags.
type reader struct {
	pipeline *store.Pipeline
	loader   *embedded.Loader
	reading  catalog.Reading
	// flagsGiven means that the job itself says how to read files.
	flagsGiven bool
	sample     bool
	// options holds what is the same for every reading.
	options logfile.Options

	bytesDone, bytesTotal int64
	reportedAt            atomic.Int64
}

func newReader(p *store.Pipeline, request Request) (*reader, error) {
	v := p.View()
	r := &reader{pipeline: p, sample: request.Sample, loader: embedded.NewLoader(p.Tx.Writer, v.Skus, v.Users)}
	r.reading = catalog.Reading{
		Input: v.Settings.Input.With(request.Input), Day: request.Day,
		MaxBad: *cmp.Or(request.MaxBad, &v.Settings.MaxBad),
	}
	given := model.Input{}.With(request.Input)
	r.flagsGiven = request.Day != 0 || !given.Equal(model.Input{})
	where, err := v.Settings.Where.Filter()
	r.options = logfile.Options{Zone: v.Zone, Today: v.Today, Where: where, RefuseHeader: !given.NoHeader}
	for _, delivery := range v.Deliveries {
		if !delivery.Retracted {
			r.options.UsualUser = cmp.Or(delivery.UserColumn, r.options.UsualUser)
		}
	}
	return r, cmp.Or(err, CheckInput(r.reading.Input))
}

// wouldReadOtherwise reports whether the job gives other flags than a delivery was read with.
func (r *reader) wouldReadOtherwise(d *catalog.Delivery) bool {
	return r.flagsGiven && (d.Reading.Day != r.reading.Day || !d.Reading.Input.Equal(r.reading.Input))
}

// expect tells the progress report how much there is to read.
func (r *reader) expect(files []source.File) {
	for _, file := range files {
		r.bytesTotal += file.Size
	}
}

func (r *reader) report(path string, read int64) {
	const interval = int64(50 * time.Millisecond)
	now, last := time.Now().UnixNano(), r.reportedAt.Load()
	if now-last >= interval && r.reportedAt.CompareAndSwap(last, now) {
		r.pipeline.Tx.Report(model.Progress{
			Op: model.OpIngest, Path: path, Done: r.bytesDone + read, Total: r.bytesTotal,
		})
	}
}

// readFile is a file that was read, and is yet to be stored or refused.
type readFile struct {
	source.File
	load   *embedded.Load
	sample []model.SampleRow
	// pieces are its days as a delivery would have them, without their chunks.
	pieces []*catalog.Piece
	twin   model.DeliveryID
	// undecided means that its rows are in the loader, which has been told neither to keep nor to drop them.
	undecided bool

	refusal error
	// rewrite means that --append or --replace would settle the refusal.
	rewrite bool
}

func (r *reader) optionsOf(reading catalog.Reading) logfile.Options {
	o := readOptions(reading.Input)
	o.Zone, o.Today, o.Where, o.UsualUser, o.RefuseHeader = r.options.Zone, r.options.Today, r.options.Where,
		r.options.UsualUser, r.options.RefuseHeader
	o.Day, o.MaxBad = reading.Day, reading.MaxBad
	return o
}

func (r *reader) read(ctx context.Context, file source.File, reading catalog.Reading) *readFile {
	f := &readFile{File: file}
	o := r.optionsOf(reading)
	o.Progress = func(read int64) { r.report(file.Path, read) }
	var watch func([]logfile.Row)
	if r.sample {
		o.Workers, watch = 1, f.takeSample
	}
	r.report(file.Path, 0)
	f.load, f.refusal = r.loader.Read(ctx, file, o, watch)
	f.undecided = f.refusal == nil
	for _, day := range f.load.Loaded {
		counts := f.load.Days[day.Day]
		f.pieces = append(f.pieces, &catalog.Piece{
			Day: day.Day, Rows: day.Rows, Nulls: day.Nulls, Hours: catalog.PackHours(day.Hours),
			FromMinute: day.FromMinute, UntilMinute: day.UntilMinute,
			Bad: counts.Bad, Filtered: counts.Filtered, Anonymous: counts.Anonymous, Misdated: counts.Misdated,
		})
	}
	return f
}

func (f *readFile) takeSample(rows []logfile.Row) {
	const sampleRows = 5
	for _, row := range rows[:min(len(rows), sampleRows-len(f.sample))] {
		f.sample = append(f.sample, model.SampleRow{Day: row.Day, Sku: string(row.Sku), User: string(row.User)})
	}
}

// drop forgets the rows of the file that was read last.
func (r *reader) drop(f *readFile) {
	if f.undecided {
		r.loader.Drop(f.load)
		f.undecided = false
	}
}

// keep has the next flush store those of a file's days that wanted accepts.
func (r *reader) keep(f *readFile, wanted func(model.Day) bool) {
	if f.undecided {
		r.loader.Keep(f.load, lists.Filter(f.load.Loaded, func(d *embedded.LoadedDay) bool { return wanted(d.Day) })...)
		f.undecided = false
	}
}

func (f *readFile) loaded(day model.Day) *embedded.LoadedDay {
	i, _ := slices.BinarySearchFunc(f.load.Loaded, day, func(d *embedded.LoadedDay, day model.Day) int {
		return cmp.Compare(d.Day, day)
	})
	return f.load.Loaded[i]
}

// readAll leaves the last file undecided if it is new, so that a refusal can still drop its rows unseen.
func (in *intake) readAll(ctx context.Context, b batch) (read []*readFile, err error) {
	for i, file := range b.files {
		if i > 0 {
			in.reader.keep(read[i-1], in.canCount)
		}
		if i > 0 && in.reader.loader.Full() {
			if err := in.flush(ctx); err != nil {
				return nil, err
			}
		}
		f := in.recognise(ctx, file)
		if err := cmp.Or(ctx.Err(), in.reader.loader.SpillErr); err != nil {
			return nil, err
		}
		in.reader.bytesDone += file.Size
		if twin := in.pipeline.Catalog().Delivery(f.twin); twin != nil && twin.Damaged() {
			in.reader.keep(f, func(day model.Day) bool { return twin.Piece(day) != nil && twin.Piece(day).Damaged })
		} else if twin != nil {
			in.reader.drop(f)
		}
		read = append(read, f)
	}
	return read, nil
}

func (in *intake) canCount(day model.Day) bool { return !in.before.Raw(day).Pruned }

// recognise reads a file, and finds its twin. A file that once needed --day or --max-bad would otherwise fail,
// or count twice, when it comes again. So it is also tried as it was read then, and with its bad rows let through.
func (in *intake) recognise(ctx context.Context, file source.File) *readFile {
	c, r := in.pipeline.Catalog(), in.reader
	try := func(reading catalog.Reading) *readFile {
		f := r.read(ctx, file, reading)
		if f.refusal == nil {
			f.twin = in.files.twinOf(f.load.Identity)
		}
		return f
	}
	known := c.Delivery(c.Files[file.Path].Latest())
	if known != nil && !file.Stream && known.Size == file.Size && !r.flagsGiven && (!file.Named || known.Damaged()) &&
		(known.Reading.Day != 0 || !known.Reading.Input.Equal(r.reading.Input)) {
		f := try(known.Reading)
		if f.twin != 0 {
			return f
		}
		r.drop(f)
	}
	f := try(r.reading)
	if f.refusal == nil && len(f.pieces) == 0 && f.load.BadCount > 0 {
		r.drop(f)
		f.refusal = fmt.Errorf("%s: every row is bad; line %d: %s", file.Path, f.load.Bad[0].Line, f.load.Bad[0].Cause)
	}
	refusal := c.Refusals[file.Path]
	if errors.Is(f.refusal, logfile.ErrTooManyBad) && !file.Stream &&
		(refusal == nil || refusal.SizeAndTime != file.SizeAndTime()) {
		lenient := r.reading
		lenient.MaxBad = math.MaxInt
		whole := try(lenient)
		if whole.twin != 0 {
			return whole
		}
		r.drop(whole)
		f.pieces = whole.pieces // so that the refusal is a problem of all its days
	}
	if f.refusal != nil && c.Settings.Input.Equal(r.reading.Input) && !errors.Is(f.refusal, fs.ErrPermission) {
		f.refusal = withRememberedFlagsError(f.refusal, c.Settings.Input)
	}
	return f
}

func readOptions(in model.Input) logfile.Options {
	return logfile.Options{
		SkuColumn: in.SkuColumn, UserColumn: in.UserColumn, TimeColumn: in.TimeColumn, NoHeader: in.NoHeader,
		Delimiter: in.Delimiter, TimeFormat: in.TimeFormat, Encoding: in.Encoding, Nulls: in.Nulls,
		DayFromTime: in.DayFrom == model.DayFromTime,
		InputZone:   in.Zone,
	}
}

// CheckInput refuses flags that no file could be read with.
func CheckInput(in model.Input) error {
	if err := readOptions(in).Check(); err != nil {
		return model.Invalidf("%w", err)
	}
	return nil
}

// days lists those of a file's rows, or else those in its path.
func (f *readFile) days() []model.Day {
	if len(f.pieces) == 0 {
		return logfile.DaysInPath(f.Path)
	}
	return catalog.DaysOf(f.pieces)
}

// withRememberedFlagsError adds the flags that a refused file was read with, since the operator did not type them.
func withRememberedFlagsError(refusal error, in model.Input) error {
	if flags := in.Flags().Args(); len(flags) > 0 {
		return fmt.Errorf("%w (the pipeline remembers %s)", refusal, model.ShellWords(flags))
	}
	return refusal
}
