package logfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
)

// Read passes the rows of one file to sink. After an error, what the sink got must be discarded.
// With one worker, the batches come in file order.
func Read(ctx context.Context, file File, opts Options, sink Sink) (Report, error) {
	readCtx, stop := context.WithCancel(ctx)
	defer stop()
	opts.Workers = max(opts.Workers, 1)
	r := &reading{caller: ctx, ctx: readCtx, stop: stop, file: file, opts: opts, sink: sink}
	err := guarded(r.read)
	if err == nil {
		return r.report, nil
	}
	if ctx.Err() != nil && !errors.Is(err, ctx.Err()) {
		err = ctx.Err()
	}
	name := file.Path
	if name == stdinPath {
		name = "standard input"
	}
	return Report{}, fmt.Errorf("%s: %w", name, err)
}

// reading is one call of Read.
type reading struct {
	caller context.Context
	ctx    context.Context    // also ends when a worker fails
	stop   context.CancelFunc // ends ctx, which frees a worker that waits for input
	file   File
	opts   Options
	sink   Sink

	layout layout
	faults faults
	report Report
}

func (r *reading) read() error {
	if err := r.opts.Check(); err != nil {
		return err
	}
	if r.opts.Zone == nil || r.opts.Today == 0 {
		return errors.New("the options lack a zone or today's date")
	}
	if err := r.ctx.Err(); err != nil {
		return err
	}
	src, err := openSource(r.ctx, r.file, r.opts.Progress)
	if err != nil {
		return err
	}
	defer src.close()

	r.faults = faults{maxBad: r.opts.MaxBad, unit: "line"}
	if isParquet(src.magic) {
		err = r.readParquet(src)
	} else if err = refuseForeign(src.magic); err == nil {
		err = r.readText(src)
	}
	r.describeFormat(src.compression)
	r.report.Content = src.hash.Sum128().Bytes()
	r.report.Bad = r.faults.bad
	return err
}

func (r *reading) readText(src *source) error {
	text, err := openText(src, r.opts)
	if err != nil {
		return err
	}
	defer text.close()

	switch start := bytes.TrimSpace(text.head()); {
	case len(start) == 0 && text.ended:
		err = r.readEmpty()
	case opensWith(start, '[', "{[]"):
		err = errors.New("this is a JSON array, and JSON is read as one object a line: convert it with jq -c '.[]'")
	case isJSONLines(text.head()):
		err = r.readJSONLines(text)
	default:
		err = r.readDelimited(text)
	}
	r.describeFormat(text.encodingName)
	return err
}

// readEmpty accepts the empty parts that Hive and Spark write. An empty file on its own is a failed export.
func (r *reading) readEmpty() error {
	if r.file.Named && r.file.Partition == "" {
		return errors.New("the file is empty; if nothing happened that day, say so with mark-empty")
	}
	r.report.Format = "empty"
	var err error
	r.report.Declared, r.report.DaySource, err = r.declaredDay()
	return err
}

func (r *reading) describeFormat(detail string) {
	if detail != "" {
		r.report.Format += ", " + detail
	}
}

// opensWith reports whether text starts with the byte first and then, after any spaces, one of second.
func opensWith(text []byte, first byte, second string) bool {
	if len(text) == 0 || text[0] != first {
		return false
	}
	rest := bytes.TrimSpace(text[1:])
	return len(rest) > 0 && strings.IndexByte(second, rest[0]) >= 0
}

// guarded turns a panic into an error: decoders panic on some damaged files.
func guarded(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("reading stopped unexpectedly, so the file may be damaged: %v", cause)
		}
	}()
	return work()
}
