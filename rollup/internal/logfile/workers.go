package logfile

import (
	"context"
	"errors"
	"io"
	"sync"

	"rolltop/rollup/internal/lists"
)

// parser is one worker's view of a file that is handed out in parts, in file order.
type parser interface {
	// take claims the next part, or returns io.EOF. No two parsers take at once.
	take() (last bool, err error)
	// parse passes the rows of the claimed part to out.
	parse(out *batch) error
	release()
}

// workerPool shares a file out among workers.
// Each reads the part that it goes on to parse, so the bytes stay in its cache.
type workerPool struct {
	*reading
	newParser func() parser
	running   sync.WaitGroup

	taking   sync.Mutex
	started  int
	finished bool

	counting sync.Mutex
	hasRow   bool // some row was not bad
}

// parseAll runs parsers over the whole file and returns its earliest failure.
func (r *reading) parseAll(newParser func() parser) error {
	if r.headOnly {
		return errEnough
	}
	if r.opts.PicksZone && r.report.Zone == "" {
		r.pickZone()
	}
	w := workerPool{reading: r, newParser: newParser, started: 1}
	w.work(0)
	w.running.Wait()
	if r.opts.NoHeader && !w.hasRow { // positions fit any file, so only a good row shows that it is a log
		r.faults.withholdText()
	}
	if err := r.faults.firstError(); err != nil {
		return err
	}
	return r.ctx.Err()
}

func (w *workerPool) work(worker int) {
	err := guarded(func() error {
		p, out := w.newParser(), newBatch(w.reading, worker)
		defer p.release()
		defer batches.Put(out)
		defer w.addCounts(out)
		for {
			if err := w.take(p); err == io.EOF {
				return nil
			} else if err != nil {
				return err
			}
			if err := p.parse(out); err != nil {
				return err
			}
			if err := out.endPart(); err != nil {
				return err
			}
			if w.faults.tooMany() {
				return ErrTooManyBad
			}
		}
	})
	// Parts that were already taken are still parsed, so the earliest failure is always found.
	if stopped := w.ctx.Err() != nil && errors.Is(err, context.Canceled); err != nil && !stopped {
		w.faults.fail(err)
		w.stop()
	}
}

// take gives p the next part, and starts another worker if there is more for it to do.
func (w *workerPool) take(p parser) error {
	w.taking.Lock()
	defer w.taking.Unlock()
	if w.finished {
		return io.EOF
	}
	if err := w.ctx.Err(); err != nil {
		return err
	}
	w.finished = true // stays so if p panics
	last, err := p.take()
	w.finished = last || err != nil
	if worker := w.started; !w.finished && worker < w.opts.Workers && w.layout.repeats == absent {
		w.started++
		w.running.Go(func() { w.work(worker) })
	}
	return err
}

func (w *workerPool) addCounts(from *batch) {
	w.counting.Lock()
	defer w.counting.Unlock()
	w.hasRow = w.hasRow || from.hasRow || from.size > 0 || from.diverted > 0
	for day, counts := range from.counts {
		w.report.Days[day] = w.report.Days[day].plus(*counts)
	}
	for key, rows := range from.disputed {
		w.disputed[key] += rows
	}
	values := lists.SortedSet(append(w.report.FilteredValues, from.filteredValues...))
	w.report.FilteredValues = values[:min(len(values), keptFilteredValues)]
}
