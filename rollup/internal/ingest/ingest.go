// Package ingest takes log files into raw. It reads them in batches, decides what each is to the deliveries
// before it, and stores it or remembers why not. It knows nothing of rollups.
package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/source"
	"rolltop/rollup/internal/store"
	"rolltop/rollup/model"
)

// Request is a job, with what the stages around an ingest add to it.
type Request struct {
	model.Job
	// Sample keeps each file's first rows, for a plan to show.
	Sample bool
	// Stored is told of the pieces whose rows were just written, before they are committed.
	Stored func(context.Context, *store.Pipeline, ...catalog.PieceRef) error
	// OfForgotten gets the name of each anonymous id that a file links to a forgotten user, with the first such day.
	OfForgotten map[string]model.Day
}

// intake is one job's ingest.
type intake struct {
	pipeline *store.Pipeline
	// before is the pipeline as the ingest found it, and firstNew the id of the first delivery that it adds.
	before    *catalog.View
	firstNew  model.DeliveryID
	request   Request
	files     *fileIndex
	reader    *reader
	forgotten *catalog.ForgottenPeople
	// outdated holds the deliveries that are yet to be read in the pipeline's new way.
	outdated map[model.DeliveryID]bool
	// unstored holds the days of deliveries whose rows are still in memory.
	unstored []unstoredDay
	// news holds the pieces whose rows are yet to be compared with the others of their days.
	news        map[catalog.PieceRef]news
	successions map[succession][]model.Day
}

func newIntake(p *store.Pipeline, r Request, listing *source.Listing) *intake {
	return &intake{
		pipeline: p, before: p.View(), firstNew: p.Catalog().NextDelivery(), request: r,
		files:    newFileIndex(p.Catalog(), listing),
		outdated: outdatedDeliveries(p.Catalog(), p.Catalog().Settings),
		news:     map[catalog.PieceRef]news{}, successions: map[succession][]model.Day{},
	}
}

// Run takes the files in. An error that matches [model.ErrFilesFailed] means that only some files were refused.
func Run(ctx context.Context, p *store.Pipeline, r Request) error {
	listing := list(ctx, p.Catalog(), r)
	var known map[string]*catalog.Refusal
	tries := 0
	err := store.DespiteDamage(ctx, p.Tx, func() error {
		tries++
		if tries > 1 && slices.ContainsFunc(listing.Files, func(f source.File) bool { return f.Stream }) {
			return errors.New("the store was damaged and is now mended, but a pipe cannot be read twice: send it again")
		}
		known = maps.Clone(p.Catalog().Refusals)
		return takeAll(ctx, p, r, listing)
	})
	if err != nil {
		return err
	}
	if err := p.Tx.Commit(ctx); err != nil {
		return err
	}
	err = refusalsOf(p, known)
	if len(r.Paths) == 0 && slices.ContainsFunc(listing.Failures, func(f source.Failure) bool { return !f.Exists }) &&
		err != nil {
		return model.Errorf(model.ErrNoSource, "%w", err)
	}
	return err
}

func list(ctx context.Context, c *catalog.Catalog, r Request) *source.Listing {
	if len(r.Paths) > 0 || c.Settings.Source == "" {
		return source.List(ctx, r.Paths, r.Stdin, c.Skips)
	}
	listing := source.List(ctx, []string{c.Settings.Source}, nil, c.Skips)
	// A source may be drained, or yet to get its first log.
	listing.Failures = slices.DeleteFunc(listing.Failures, func(f source.Failure) bool {
		return errors.Is(f.Err, source.ErrEmptyFolder)
	})
	for i := range listing.Files {
		listing.Files[i].Named = false // only a file that the job names is read although it has not changed
	}
	listing.Skipped = nil
	return listing
}

func takeAll(ctx context.Context, p *store.Pipeline, r Request, listing *source.Listing) error {
	forgotten, err := catalog.ReadForgotten(ctx, p.Tx.Writer, p.Tx.Shared.Forgotten, p.View().Zone)
	if err != nil {
		return err
	}
	reader, err := newReader(ctx, p, r, listing, forgotten)
	if err != nil {
		return err
	}
	reader.refuseOtherFolders(ctx, listing)
	followMovedRoots(ctx, p, listing)
	in := newIntake(p, r, listing)
	in.reader, in.forgotten = reader, forgotten
	changed := append(in.filesToReread(ctx, listing), inOrderOfWriting(lists.Filter(listing.Files, in.needsReading))...)
	batches := in.batches(changed)
	reader.expect(ctx, batches)
	defer reader.options.Ahead.Close()
	for _, batch := range batches {
		if err := in.take(ctx, batch); err != nil {
			return err
		}
		if p.Tx.CommitIsDue() {
			if err := cmp.Or(in.flush(ctx), ctx.Err()); err != nil {
				return err
			}
			if err := in.findResends(ctx); err != nil {
				return err
			}
			if err := p.Tx.Commit(ctx); err != nil {
				return err
			}
		}
	}
	if err := cmp.Or(in.flush(ctx), ctx.Err()); err != nil {
		return err
	}
	if c := p.Catalog(); reader.isNew && slices.ContainsFunc(c.Deliveries, (*catalog.Delivery).HasRows) {
		p.Tx.Journal.Reading = c.Described().Lines(c.Settings)
	}
	if err := in.noteEmptyDimensions(ctx); err != nil {
		return err
	}
	in.giveUpOnTheRest()
	reader.rememberFlags(r.Paths)
	in.reportListing(listing)
	recordAbsences(ctx, p, in.files, listing)
	in.lookAgain(ctx)
	defer in.noteSuccessions()
	return cmp.Or(in.recordDepartures(ctx), ctx.Err())
}

// inOrderOfWriting has one run meet files as several would have, so that a correction follows what it corrects.
// Files that were written or copied in one go stay as they were listed.
func inOrderOfWriting(files []source.File) []source.File {
	times := lists.SortedSet(lists.Map(files, func(f source.File) int64 { return f.ModTime.Unix() }))
	const pause = 60
	burst := map[int64]int{}
	for i := 1; i < len(times); i++ {
		if burst[times[i]] = burst[times[i-1]]; times[i]-times[i-1] > pause {
			burst[times[i]]++
		}
	}
	slices.SortStableFunc(files, func(a, b source.File) int {
		return cmp.Compare(burst[a.ModTime.Unix()], burst[b.ModTime.Unix()])
	})
	return files
}

// needsReading passes over a file that is as it was last time, unless it was refused and still raises an alarm.
func (in *intake) needsReading(file source.File) bool {
	c := in.pipeline.Catalog()
	if file.Named || in.request.Overwrite {
		return true
	}
	if refusal := c.Refusals[file.Path]; refusal != nil {
		mayPass := in.reader.flagsGiven || in.request.OnRewrite != "" || in.request.MaxBad != nil
		isSettled := refusal.Skipped || refusal.Held != 0 && !c.Delivery(refusal.Held).IsHeld()
		return refusal.SizeAndTime != sizeAndTime(file) || !isSettled && (!refusal.Silenced || mayPass)
	}
	id := c.Files[file.Path].Latest()
	return !in.files.untouched(file) || c.Delivery(id).Damaged() || in.outdated[id] && !c.Delivery(id).Stuck ||
		in.reader.wouldReadOtherwise(c.Delivery(id))
}

// batch is files that must be judged together.
type batch struct {
	files []source.File
	// partition is the folder that they are all in, if that already has deliveries.
	partition string
	// contested means that they may well be rewrites.
	contested bool
}

// batches takes each new file alone, so that a backfill commits as it goes. The files of a known partition folder may
// be a rerun, and go together. So do the changed files and their new neighbours, which rotation may have shuffled.
func (in *intake) batches(files []source.File) (batches []batch) {
	if in.request.Overwrite && len(files) > 0 {
		return []batch{{files: files, contested: true}}
	}
	shuffled := map[string]bool{}
	for _, file := range files {
		if len(in.files.everAt(file)) > 0 {
			shuffled[source.Parent(file.Path)] = true
		}
	}
	last, ofPartition := batch{contested: true}, map[string]int{}
	for _, file := range files {
		switch partition := file.Partition(); {
		case ofPartition[partition] > 0:
			b := &batches[ofPartition[partition]-1]
			b.files = append(b.files, file)
		case len(in.files.byPartition[partition])+len(in.files.heldAt[partition]) > 0:
			batches = append(batches, batch{[]source.File{file}, partition, true})
			ofPartition[partition] = len(batches)
		case shuffled[source.Parent(file.Path)]:
			last.files = append(last.files, file)
		default:
			batches = append(batches, batch{files: []source.File{file}})
		}
	}
	if len(last.files) > 0 {
		batches = append(batches, last)
	}
	return batches
}

// take reads a batch, decides what its files are, and stores or refuses each. Its error is the store's, never a file's.
func (in *intake) take(ctx context.Context, b batch) error {
	// Files that may be refused start from an empty loader, so that their ids can be taken out of the dictionaries
	// again.
	const maySpill = 8 << 20
	loader := in.reader.loader
	if b.contested || loader.Full() || b.files[0].Size > maySpill || b.files[0].Stream {
		if err := in.flush(ctx); err != nil {
			return err
		}
	}
	before, loaderWasEmpty := loader.Dictionaries, len(in.unstored) == 0
	read, err := in.readAll(ctx, b)
	if err != nil {
		return err
	}
	links, err := in.linksOf(ctx, b, read)
	if err != nil {
		return err
	}
	in.refuse(ctx, b, read, links)
	if err := in.store(ctx, b, read, links); err != nil {
		return err
	}
	if !loaderWasEmpty || len(in.unstored) > 0 ||
		slices.ContainsFunc(read, func(f *readFile) bool { return f.refusal == nil }) {
		return nil
	}
	err = loader.Flush(ctx)
	loader.GoBackTo(before)
	return err
}

// reportListing adds what could not be listed to the journal, and puts the files there in the order that they were
// listed.
func (in *intake) reportListing(listing *source.Listing) {
	journal, place := in.pipeline.Tx.Journal, map[string]int{}
	for i, file := range listing.Files {
		place[file.Path] = i
	}
	slices.SortStableFunc(journal.Files, func(a, b model.FileResult) int {
		return cmp.Compare(place[a.Path], place[b.Path])
	})
	for _, failure := range listing.Failures {
		if refusal := in.pipeline.Catalog().Refusals[failure.Path]; refusal == nil ||
			!refusal.Skipped && !refusal.Silenced {
			journal.Files = append(journal.Files,
				model.FileResult{Path: failure.Path, Outcome: model.FileFailed, Error: failure.Error()})
		}
	}
	journal.Note(lists.Map(listing.Skipped, func(path string) string {
		return fmt.Sprintf("%s is not read, as a pattern of `%s` matches it", path, in.pipeline.Shell.Command("skip"))
	})...)
}

func (in *intake) policy() model.Rewrite {
	return cmp.Or(in.request.OnRewrite, in.pipeline.Catalog().Settings.OnRewrite)
}
