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

// crew shares a file out among workers. Each reads the part that it goes on to parse, so the bytes stay in its cache.
type crew struct {
	*reading
	newParser func() parser
	running   sync.WaitGroup

	turn     sync.Mutex
	started  int
	finished bool

	tally  sync.Mutex
	hasRow bool // some row was not bad
}

// parseAll runs parsers over the whole file and returns its earliest failure.
func (r *reading) parseAll(newParser func() parser) error {
	if r.headOnly {
		return errEnough
	}
	c := crew{reading: r, newParser: newParser, started: 1}
	c.work(0)
	c.running.Wait()
	if r.opts.NoHeader && !c.hasRow { // positions fit any file, so only a good row shows that it is a log
		r.faults.withholdText()
	}
	if err := r.faults.verdict(); err != nil {
		return err
	}
	return r.ctx.Err()
}

func (c *crew) work(worker int) {
	err := guarded(func() error {
		p, out := c.newParser(), newBatch(c.reading, worker)
		defer p.release()
		defer out.release()
		defer c.addCounts(out)
		for {
			if err := c.take(p); err == io.EOF {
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
			if c.faults.tooMany() {
				return ErrTooManyBad
			}
		}
	})
	// Parts that were already taken are still parsed, so the earliest failure is always found.
	if stopped := c.ctx.Err() != nil && errors.Is(err, context.Canceled); err != nil && !stopped {
		c.faults.fail(err)
		c.stop()
	}
}

// take gives p the next part, and starts another worker if there is more for it to do.
func (c *crew) take(p parser) error {
	c.turn.Lock()
	defer c.turn.Unlock()
	if c.finished {
		return io.EOF
	}
	if err := c.ctx.Err(); err != nil {
		return err
	}
	c.finished = true // stays so if p panics
	last, err := p.take()
	c.finished = last || err != nil
	if worker := c.started; !c.finished && worker < c.opts.Workers {
		c.started++
		c.running.Go(func() { c.work(worker) })
	}
	return err
}

func (c *crew) addCounts(from *batch) {
	c.tally.Lock()
	defer c.tally.Unlock()
	c.hasRow = c.hasRow || from.hasRow || from.size > 0 || from.diverted > 0
	for day, counts := range from.counts {
		c.report.Days[day] = c.report.Days[day].plus(*counts)
	}
	values := lists.SortedSet(append(c.report.FilteredValues, from.filteredValues...))
	c.report.FilteredValues = values[:min(len(values), keptFilteredValues)]
}
