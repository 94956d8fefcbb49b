package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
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

// expect tells the reader which files are to come.
func (r *reader) expect(ctx context.Context, batches []batch) {
	var files []source.File
	for _, b := range batches {
		files = append(files, b.files...)
	}
	for _, file := range files {
		r.bytesTotal += file.Size
	}
	r.options.Ahead = logfile.NewAhead(ctx, files)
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
	pieces  []*catalog.Piece
	way     way
	reading catalog.Reading
	// twin is the delivery that has the same content. With rereads, that is outdated and takes the file's rows.
	twin    model.DeliveryID
	rereads bool
	// moved means that its content, or what that grew from, has just left another path.
	moved bool
	// heldAs is the held delivery that has the same content.
	heldAs model.DeliveryID
	// hasRows means that it was read to its end, although it may be refused.
	hasRows bool
	// undecided means that its rows are in the loader, which has been told neither to keep nor to drop them.
	undecided bool

	refusal error
	// rewrite means that --append or --replace would settle the refusal.
	rewrite bool
}

// piece returns nil if the file lacks that day.
func (f *readFile) piece(day model.Day) *catalog.Piece { return catalog.PieceOn(f.pieces, day) }

func (r *reader) read(ctx context.Context, file source.File, w way) *readFile {
	f := &readFile{File: file, way: w}
	o := r.optionsOf(w)
	o.Progress = func(read int64) { r.report(file.Path, read) }
	var watch func([]logfile.Row)
	if r.sample {
		o.Workers, watch = 1, f.takeSample
	}
	r.report(file.Path, 0)
	f.load, f.refusal = r.loader.Read(ctx, file, o, watch)
	f.undecided, f.hasRows = f.refusal == nil, f.refusal == nil
	f.reading = catalog.Reading{
		Input: r.input, Zone: cmp.Or(f.load.Zone, o.Zone.String()), Where: r.pipeline.Catalog().Settings.Where,
		Own: w.own, Found: f.load.Reading,
	}
	for _, day := range f.load.Loaded {
		counts := f.load.Days[day.Day]
		f.pieces = append(f.pieces, &catalog.Piece{
			Day: day.Day, Rows: day.Rows, Nulls: day.Nulls, Bad: counts.Bad, Filtered: counts.Filtered,
			Bots:  counts.Bots,
			Hours: catalog.PackHours(day.Hours), FromMinute: day.FromMinute, UntilMinute: day.UntilMinute,
			Disputes: f.load.Disputes[day.Day], LinksPrint: day.LinksPrint, Early: day.Day >= o.Today,
		})
		if piece := f.pieces[len(f.pieces)-1]; day.SharedRows > 0 {
			till := model.Rival{Setting: "anon-col", Chosen: f.load.Reading.Anonymous}
			piece.Disputes = append(piece.Disputes, model.Dispute{Rival: till, Rows: day.SharedRows})
		}
	}
	return f
}

func (f *readFile) takeSample(rows []logfile.Row) {
	const sampleRows = 5
	for _, row := range rows[:min(len(rows), sampleRows-len(f.sample))] {
		user, _ := model.IDOf(string(row.User()))
		f.sample = append(f.sample, model.SampleRow{Day: row.Day, Sku: string(row.Sku), User: user})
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
		if twin := in.pipeline.Catalog().Delivery(f.twin); f.rereads {
			in.reader.keep(f, in.canCount)
		} else if twin != nil && twin.Damaged() {
			in.reader.keep(f, func(day model.Day) bool { return twin.Piece(day) != nil && twin.Piece(day).Damaged })
		} else if twin != nil {
			in.reader.drop(f)
		}
		read = append(read, f)
	}
	return read, nil
}

func (in *intake) canCount(day model.Day) bool { return !in.before.Raw(day).Pruned }

// CheckInput refuses flags that no file could be read with.
func CheckInput(in model.Input) error {
	if err := (logfile.Options{Input: in}).Check(); err != nil {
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

// reader reads files into the loader.
type reader struct {
	pipeline *store.Pipeline
	loader   *embedded.Loader
	listing  *source.Listing
	// input is the pipeline's. In one that has no rows yet, that includes the job's flags.
	input model.Input
	isNew bool
	// asked is how the job has its files read, and flagsGiven means that it says so itself.
	asked      way
	flagsGiven bool
	hasInput   bool
	sample     bool
	// options holds what is the same for every file, or what the files so far have settled.
	options logfile.Options

	bytesDone, bytesTotal int64
	reportedAt            atomic.Int64
}

func newReader(
	ctx context.Context, p *store.Pipeline, request Request, listing *source.Listing,
	forgotten *catalog.ForgottenPeople,
) (*reader, error) {
	v := p.View()
	r := &reader{
		pipeline: p, loader: embedded.NewLoader(p.Tx.Writer, store.DictionariesOf(v.Catalog)),
		listing: listing, sample: request.Sample,
		input: v.Settings.Input, asked: way{day: request.Day, maxBad: *cmp.Or(request.MaxBad, &v.Settings.MaxBad)},
		hasInput: len(request.Input) > 0, flagsGiven: request.Day != 0 || len(request.Input) > 0,
	}
	r.loader.IsForgotten = forgotten.RowFilter()
	asked := r.input.With(request.Input)
	if r.isNew = !slices.ContainsFunc(v.Deliveries, (*catalog.Delivery).HasRows); r.isNew {
		r.input = asked
	}
	r.asked.own = model.Diff(model.Settings{Input: r.input}, model.Settings{Input: asked})
	if dimensions := r.asked.own["dim"]; dimensions != nil {
		return nil, model.Invalidf("all of a pipeline's files have the same dimensions; `%s` changes them",
			p.Shell.Line(model.Config{Flags: model.Flags{"dim": dimensions}}))
	}
	where, err := v.Settings.Where.Filter()
	guessesZone := slices.Contains(v.Guessed, "tz")
	r.options = logfile.Options{
		Zone: v.Zone, Today: v.Today, Where: where, RefuseHeader: !model.Input{}.With(request.Input).NoHeader,
		Settled: v.Settled(), DoubtsProducer: slices.Contains(v.Guessed, "producer"),
		DoubtsZone: guessesZone, PicksZone: guessesZone && r.isNew, KeepsCase: ruledOut(ctx, p, forgotten),
	}
	return r, cmp.Or(err, CheckInput(asked))
}

// ruledOut picks the people who were excluded or erased under one spelling. In another, they would count again.
func ruledOut(ctx context.Context, p *store.Pipeline, forgotten *catalog.ForgottenPeople) func(id []byte) bool {
	if len(p.Tx.Shared.Exclusions) == 0 && p.Tx.Shared.Forgotten == nil {
		return nil
	}
	excluded := sync.OnceValue(func() map[string]bool {
		names := map[string]bool{}
		for _, e := range p.Tx.Shared.Exclusions {
			// Applying the exclusions meets any damage again, and reports it.
			_ = e.Users.Each(ctx, p.Tx.Writer, 0, func(_ uint32, name []byte) { names[string(name)] = true })
		}
		return names
	})
	return func(id []byte) bool {
		return excluded()[string(id)] && !excluded()[logfile.AsID(string(id), false)] ||
			forgotten.Has(id) && !forgotten.Has([]byte(logfile.AsID(string(id), false)))
	}
}

// recognise reads a file, and finds its twin. A file that once needed --day or --max-bad would otherwise fail,
// or count twice, when it comes again. So it is also tried as it was read then, and with its bad rows let through.
func (in *intake) recognise(ctx context.Context, file source.File) *readFile {
	c, r := in.pipeline.Catalog(), in.reader
	try := func(w way) *readFile {
		f := r.read(ctx, file, w)
		if f.refusal == nil && len(f.pieces) == 0 && f.load.BadCount > 0 {
			r.drop(f)
			f.hasRows = false
			f.refusal = fmt.Errorf("%s: every row is bad; line %d: %s", file.Path, f.load.Bad[0].Line,
				f.load.Bad[0].Cause)
		}
		if f.refusal == nil {
			f.twin, f.heldAs = in.files.withIdentity(f.load.Identity)
			f.twin = cmp.Or(in.outdatedAs(f), f.twin)
			f.rereads = in.outdated[f.twin]
		}
		return f
	}
	ways, id := r.waysOf(file), c.Files[file.Path].Latest()
	if known := c.Delivery(id); known != nil && !file.Stream && known.Size == file.Size &&
		(!r.flagsGiven || !r.listing.Has(file.Path)) && (!file.Named || known.Damaged() || in.outdated[id]) {
		asThen := way{c.ReadingOf(known).Own, known.Day, max(known.MaxBad, ways[0].maxBad)}
		if asThen.day != 0 || len(asThen.own)+len(ways[0].own) > 0 || in.outdated[id] {
			f := try(asThen)
			if f.twin != 0 {
				return f
			}
			r.drop(f)
		}
	}
	f := try(ways[0])
	for _, other := range ways[1:] {
		if f.refusal == nil || ctx.Err() != nil {
			break
		}
		if otherwise := try(other); otherwise.refusal == nil {
			f = otherwise
		}
	}
	refusal := c.Refusals[file.Path]
	if (errors.Is(f.refusal, logfile.ErrTooManyBad) || errors.Is(f.refusal, logfile.ErrCutOff)) && !file.Stream &&
		(refusal == nil || refusal.SizeAndTime != sizeAndTime(file)) {
		switch readable := try(way{ways[0].own, ways[0].day, anyBad}); {
		case readable.twin != 0 && !readable.rereads:
			return readable
		case readable.twin == 0 && readable.hasRows:
			readable.refusal, f = f.refusal, readable
		default:
			r.drop(readable)
			f.pieces = readable.pieces // so that the refusal is a problem of all its days
		}
	}
	if f.refusal == nil {
		r.follow(f)
	} else if flags := rememberedFlags(c.Settings.Input.With(ways[0].own)); !r.hasInput && len(flags) > 0 &&
		!errors.Is(f.refusal, fs.ErrPermission) {
		f.refusal = fmt.Errorf("%w (the pipeline remembers %s)", f.refusal, model.ShellWords(flags))
	}
	return f
}
