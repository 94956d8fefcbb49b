package embedded

import (
	"context"
	"encoding/binary"
	"maps"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"rolltop/db"
	"rolltop/rollup/civil"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/dict"
	"rolltop/rollup/internal/logfile"
)

// A flush reads the dictionaries' tags whatever its size, so small files share one.
const worthFlushing = 8 << 20

// spillBytes is the memory at which a file's rows so far go to the store as sorted runs.
var spillBytes int64 = 384 << 20

// Loader turns files into raw pieces. It holds rows in memory until a flush gives the pieces their runs.
type Loader struct {
	w       *db.Writer
	catalog *catalog.Catalog
	workers []*worker
	// waiting is the pieces that have rows in memory.
	waiting []*buffer

	// Workers share gate to take rows in, and one takes it alone to spill.
	gate  sync.RWMutex
	bytes atomic.Int64

	// SpillErr is set when a Read failed through the store's fault and not the file's.
	SpillErr error
}

// NewLoader returns a Loader that adds to a catalog's dictionaries.
func NewLoader(w *db.Writer, c *catalog.Catalog) *Loader {
	const mostWorkers = 8 // each keeps its own tables of names
	l := &Loader{w: w, catalog: c, workers: make([]*worker, min(runtime.GOMAXPROCS(0), mostWorkers))}
	for i := range l.workers {
		l.workers[i] = &worker{}
	}
	return l
}

// Load is a file that was read and has yet to be kept or dropped.
type Load struct {
	logfile.Report
	Identity catalog.Identity
	// Pieces are in ascending order of day.
	Pieces  []*catalog.Piece
	Undated int64

	mu       sync.Mutex
	buffers  map[civil.Day]*buffer
	spilled  bool
	rollback func()
}

// buffer is a piece's rows in memory, as each worker took them in.
type buffer struct {
	piece  *catalog.Piece
	shares []share
}

type share struct {
	chunks      [][]row
	rows, nulls int64
	hours       [logfile.NoHour + 1]int64
	print       uint64
}

// row is sku<<34 | user<<5 | hour, where sku and user are numbers in a worker's own tables.
type row = uint64

const (
	userShift = 5
	skuShift  = 34
)

// worker is one parsing goroutine's state.
type worker struct {
	skus, users column
	places      []place
}

type place struct {
	share *share
	hour  logfile.Hour
}

// column numbers a batch of names.
type column struct {
	table   dict.Table
	names   [][]byte
	hashes  []uint64
	numbers []uint32
}

func (c *column) resize(n int) {
	if cap(c.names) < n {
		c.names, c.hashes, c.numbers = make([][]byte, n), make([]uint64, n), make([]uint32, n)
	}
	c.names, c.hashes, c.numbers = c.names[:n], c.hashes[:n], c.numbers[:n]
}

// Read parses a file into memory, spilling if it is big, and shows its rows to watch if that is set.
// After an error nothing of the file remains.
func (l *Loader) Read(ctx context.Context, file logfile.File, opts logfile.Options, watch func([]logfile.Row)) (*Load, error) {
	load := l.newLoad()
	if opts.Workers == 0 {
		opts.Workers = len(l.workers)
	}
	var err error
	load.Report, err = logfile.Read(ctx, file, opts, func(worker int, rows []logfile.Row) error {
		if watch != nil {
			watch(rows)
		}
		l.gate.RLock()
		full := l.bytes.Add(l.take(load, worker, rows)) > spillBytes
		l.gate.RUnlock()
		if full {
			return l.spill(ctx, load)
		}
		return nil
	})
	if err != nil {
		l.Drop(load)
		return nil, err
	}
	l.describe(load)
	return load, nil
}

func (l *Loader) newLoad() *Load {
	load := &Load{buffers: map[civil.Day]*buffer{}}
	skus, users, alone, bytes := l.catalog.Skus, l.catalog.Users, len(l.waiting) == 0, l.bytes.Load()
	var lengths [][2]int
	for _, w := range l.workers {
		lengths = append(lengths, [2]int{w.skus.table.Len(), w.users.table.Len()})
	}
	load.rollback = func() {
		if load.spilled {
			clear(lengths)
			if bytes = 0; alone { // otherwise earlier files' rows went out with ids from the same spill
				l.catalog.Skus, l.catalog.Users = skus, users
			}
		}
		for i, w := range l.workers {
			w.skus.table.Truncate(lengths[i][0])
			w.users.table.Truncate(lengths[i][1])
		}
		l.bytes.Store(bytes)
	}
	return load
}

func (l *Loader) buffer(load *Load, day civil.Day) *buffer {
	load.mu.Lock()
	defer load.mu.Unlock()
	if load.buffers[day] == nil {
		load.buffers[day] = &buffer{piece: &catalog.Piece{Day: day}, shares: make([]share, len(l.workers))}
	}
	return load.buffers[day]
}

// take adds a batch of rows and returns the memory that they need, sorting included.
func (l *Loader) take(load *Load, index int, rows []logfile.Row) int64 {
	w := l.workers[index]
	skus, users := &w.skus, &w.users
	skus.resize(len(rows))
	users.resize(len(rows))
	w.places = slices.Grow(w.places[:0], len(rows))[:len(rows)]

	var day civil.Day
	var to *share
	n := 0
	for i := range rows {
		r := &rows[i]
		if r.Day != day {
			day, to = r.Day, &l.buffer(load, r.Day).shares[index]
		}
		to.hours[r.Hour]++
		if len(r.Sku) == 0 || len(r.User) == 0 {
			to.nulls++
			continue
		}
		skuHash, userHash := dict.Hash(r.Sku), dict.Hash(r.User)
		to.print += uint64(catalog.PrintOf(skuHash + bits.RotateLeft64(userHash, 21)))
		skus.names[n], skus.hashes[n], users.names[n], users.hashes[n] = r.Sku, skuHash, r.User, userHash
		w.places[n] = place{to, r.Hour}
		n++
	}

	before := skus.table.Bytes() + users.table.Bytes()
	skus.table.AddAll(skus.names[:n], skus.hashes, skus.numbers)
	users.table.AddAll(users.names[:n], users.hashes, users.numbers)
	for i, at := range w.places[:n] {
		at.share.add(uint64(skus.numbers[i])<<skuShift | uint64(users.numbers[i])<<userShift | uint64(at.hour))
	}
	const bytesPerRow = 3 * 8
	return int64(n*bytesPerRow + skus.table.Bytes() + users.table.Bytes() - before)
}

func (s *share) add(r row) {
	last := len(s.chunks) - 1
	if last < 0 || len(s.chunks[last]) == cap(s.chunks[last]) {
		// Chunks double, so that ten rows take little room and ten million are never copied.
		s.chunks = append(s.chunks, make([]row, 0, 16<<min(len(s.chunks), 11)))
		last++
	}
	s.chunks[last] = append(s.chunks[last], r)
	s.rows++
}

func (l *Loader) spill(ctx context.Context, load *Load) error {
	l.gate.Lock()
	defer l.gate.Unlock()
	if l.bytes.Load() <= spillBytes {
		return nil // another worker just did
	}
	load.spilled = true
	l.waiting = slices.AppendSeq(l.waiting, maps.Values(load.buffers))
	if l.SpillErr == nil {
		l.SpillErr = l.Flush(ctx)
	}
	return l.SpillErr
}

// describe adds up the workers' shares into pieces, and works out the file's identity.
func (l *Loader) describe(load *Load) {
	// A day that the file speaks of has arrived, even if none of its rows count.
	if load.Declared != 0 {
		l.buffer(load, load.Declared)
	}
	for day := range load.Filtered {
		l.buffer(load, day)
	}
	for _, bad := range load.Bad {
		if bad.Day == 0 {
			load.Undated++
		} else {
			l.buffer(load, bad.Day).piece.Bad++
		}
	}
	identity := load.Content[:len(load.Content):len(load.Content)]
	for _, day := range slices.Sorted(maps.Keys(load.buffers)) {
		b := load.buffers[day]
		var hours [24]int64
		var print uint64
		for i := range b.shares {
			s := &b.shares[i]
			b.piece.Rows, b.piece.Nulls, print = b.piece.Rows+s.rows, b.piece.Nulls+s.nulls, print+s.print
			for hour := range hours {
				hours[hour] += s.hours[hour]
			}
		}
		b.piece.Hours = catalog.PackHours(hours)
		load.Pieces = append(load.Pieces, b.piece)
		identity = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32(identity, uint32(day)), print)
	}
	load.Identity = xxh3.Hash128(identity).Bytes()
}

// Keep has the next flush store the rows of the load's pieces for which into gives a piece to put them in.
func (l *Loader) Keep(load *Load, into func(*catalog.Piece) *catalog.Piece) {
	for _, piece := range load.Pieces {
		if target := into(piece); target != nil {
			b := load.buffers[piece.Day]
			target.Runs, b.piece = piece.Runs, target
			l.waiting = append(l.waiting, b)
		}
	}
}

// Drop forgets the load that was read last.
func (l *Loader) Drop(load *Load) { load.rollback() }

// Full reports whether the rows in memory are worth a flush.
func (l *Loader) Full() bool { return l.bytes.Load() >= worthFlushing }
