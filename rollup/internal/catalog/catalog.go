// Package catalog is a pipeline's one record: its settings, deliveries and partitions. From that alone it derives
// what is stale and what to build. It never touches the disk, and knows nothing of pairs or engines.
//
// The numbers in the cbor tags are the storage format. A new field takes a new number.
package catalog

import (
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/fxamacker/cbor/v2"

	"rolltop/db"
	"rolltop/rollup/civil"
	"rolltop/rollup/internal/dict"
)

// Catalog is all that is known of a pipeline.
type Catalog struct {
	// Seq grows with each change, and so orders them.
	Seq      uint64          `cbor:"1,keyasint"`
	Settings Settings        `cbor:"2,keyasint"`
	Skus     dict.Dictionary `cbor:"3,keyasint"`
	Users    dict.Dictionary `cbor:"4,keyasint"`
	// Deliveries holds delivery 1 first.
	Deliveries []*Delivery        `cbor:"5,keyasint"`
	Days       map[civil.Day]*Day `cbor:"6,keyasint"`
	// Files is what each ingested path held, by absolute path.
	Files map[string]*File `cbor:"7,keyasint"`
	// WindowSetAt is when the window last changed.
	WindowSetAt Time `cbor:"8,keyasint,omitempty"`
	// ObservedAt is when a warehouse's raw was last looked at, and Owner what marks the pipeline's tables there.
	ObservedAt Time   `cbor:"20,keyasint,omitempty"`
	Owner      string `cbor:"21,keyasint,omitempty"`
}

// Time is milliseconds since 1970, or zero for never.
type Time int64

// TimeOf rounds t down.
func TimeOf(t time.Time) Time { return Time(t.UnixMilli()) }

// In returns the time in a zone.
func (t Time) In(zone *time.Location) time.Time {
	if t == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(t)).In(zone)
}

// Settings mirrors the public type of that name.
type Settings struct {
	Window    civil.Window   `cbor:"1,keyasint"`
	Zone      string         `cbor:"2,keyasint"`
	Due       string         `cbor:"3,keyasint,omitempty"`
	Closed    []time.Weekday `cbor:"4,keyasint,omitempty"`
	Source    string         `cbor:"5,keyasint,omitempty"`
	Where     string         `cbor:"6,keyasint,omitempty"`
	Input     Input          `cbor:"7,keyasint"`
	MaxBad    int            `cbor:"8,keyasint,omitempty"`
	OnRewrite string         `cbor:"9,keyasint,omitempty"`
	Keep      Retention      `cbor:"10,keyasint"`
	Warehouse *Warehouse     `cbor:"11,keyasint,omitempty"`
}

// Input mirrors the public type of that name.
type Input struct {
	SkuColumn  string   `cbor:"1,keyasint,omitempty"`
	UserColumn string   `cbor:"2,keyasint,omitempty"`
	TimeColumn string   `cbor:"3,keyasint,omitempty"`
	NoHeader   bool     `cbor:"4,keyasint,omitempty"`
	Delimiter  string   `cbor:"5,keyasint,omitempty"`
	TimeFormat string   `cbor:"6,keyasint,omitempty"`
	Encoding   string   `cbor:"7,keyasint,omitempty"`
	Nulls      []string `cbor:"8,keyasint"`
}

// Retention mirrors the public type of that name.
type Retention struct {
	Raw     int `cbor:"1,keyasint,omitempty"`
	Daily   int `cbor:"2,keyasint,omitempty"`
	Figures int `cbor:"3,keyasint,omitempty"`
	Runs    int `cbor:"4,keyasint,omitempty"`
}

// Print is a fingerprint. Those of a set are added up, so that order does not matter and one can be taken out.
type Print uint64

// PrintOf scrambles a number one-to-one, with the finalizer of SplitMix64.
func PrintOf(x uint64) Print {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return Print(x ^ x>>31)
}

// Day is what is known of a day apart from its deliveries.
type Day struct {
	Daily   *Daily   `cbor:"1,keyasint,omitempty"`
	Rolling *Rolling `cbor:"2,keyasint,omitempty"`
	// A failure is why the last attempt to build the partition did not succeed, or that it was found damaged.
	DailyFailure   string `cbor:"3,keyasint,omitempty"`
	RollingFailure string `cbor:"4,keyasint,omitempty"`
	// Change is the last thing that happened to the day's rows.
	Change      Change `cbor:"5,keyasint"`
	MarkedEmpty bool   `cbor:"6,keyasint,omitempty"`
	// Accepted is the day's [Raw.Whole] as of the last ack.
	Accepted Print  `cbor:"7,keyasint,omitempty"`
	Note     string `cbor:"8,keyasint,omitempty"`
	// Observed is the day's raw, in a warehouse.
	Observed *Observation `cbor:"9,keyasint,omitempty"`
}

// ChangeKind says how a day's rows changed.
type ChangeKind uint8

// The kinds of change. Their numbers are stored.
const (
	Added ChangeKind = iota + 1
	Replaced
	Retracted
	Restored
)

// Change is kept only to put a cause into words. Fingerprints alone decide what is stale.
type Change struct {
	_        struct{} `cbor:",toarray"`
	Seq      uint64
	At       Time
	Kind     ChangeKind
	Delivery DeliveryID
	Rows     int64
}

// Daily is a 1d partition.
type Daily struct {
	// Source is the [Raw.Print] that it was built from, and Print the sum over its pairs.
	Source Print `cbor:"1,keyasint"`
	Print  Print `cbor:"2,keyasint"`
	Rows   int64 `cbor:"3,keyasint"`
	// HeaviestRows is the raw rows of the user who has most.
	HeaviestRows int64 `cbor:"4,keyasint"`
	BuiltAt      Time  `cbor:"5,keyasint"`
	// PrintSeq is the catalog's Seq when Print last changed.
	PrintSeq uint64    `cbor:"6,keyasint"`
	Pairs    db.Object `cbor:"7,keyasint"`
	Figures  db.Object `cbor:"8,keyasint"`
	// A partition's record outlives the pairs and figures that were pruned or damaged.
	NoPairs   bool `cbor:"9,keyasint,omitempty"`
	NoFigures bool `cbor:"10,keyasint,omitempty"`
	// Pretended means that a dry run counted it, and left the warehouse's table as it was.
	Pretended bool `cbor:"-"`
	// RawRows is what it was built from, so that a stale 1d keeps a true ratio.
	RawRows int64 `cbor:"11,keyasint"`
}

// Rolling is an nd partition.
type Rolling struct {
	Window civil.Window `cbor:"1,keyasint"`
	// Source is the [Totals.Print] of its window when it was built, at the catalog's Seq.
	Source  Print  `cbor:"2,keyasint"`
	Seq     uint64 `cbor:"3,keyasint"`
	Rows    int64  `cbor:"4,keyasint"`
	BuiltAt Time   `cbor:"5,keyasint"`
	// Only the newest days keep their pairs.
	HasPairs  bool      `cbor:"6,keyasint,omitempty"`
	Pairs     db.Object `cbor:"7,keyasint"`
	Figures   db.Object `cbor:"8,keyasint"`
	NoFigures bool      `cbor:"9,keyasint,omitempty"`
	// Follows is the Source that the day before had then, so that two stale nd can still be compared.
	Follows Print `cbor:"10,keyasint"`
	// RawRows and DailyRows are its window's as of then, so that a stale nd keeps true ratios.
	RawRows   int64 `cbor:"11,keyasint"`
	DailyRows int64 `cbor:"12,keyasint"`
}

// New returns the catalog of a pipeline that has nothing yet.
func New() *Catalog {
	return &Catalog{Settings: Settings{Window: 30, Zone: "UTC"}, Days: map[civil.Day]*Day{}, Files: map[string]*File{}}
}

// Day returns a day's record for changing, and makes it if need be.
func (c *Catalog) Day(day civil.Day) *Day {
	if c.Days[day] == nil {
		c.Days[day] = &Day{}
	}
	return c.Days[day]
}

// Tick marks the catalog as changed and returns the new Seq.
func (c *Catalog) Tick() uint64 {
	c.Seq++
	return c.Seq
}

// Objects lists every object that the catalog refers to.
func (c *Catalog) Objects() []db.Object {
	objects := append(c.Skus.Objects(), c.Users.Objects()...)
	for _, delivery := range c.Deliveries {
		objects = append(objects, delivery.Objects()...)
	}
	for _, day := range c.Days {
		objects = append(objects, day.Objects()...)
	}
	return objects
}

// Objects lists the objects of the day's 1d and nd.
func (d *Day) Objects() (objects []db.Object) {
	if d.Daily != nil {
		objects = append(objects, d.Daily.Pairs, d.Daily.Figures)
	}
	if d.Rolling != nil {
		objects = append(objects, d.Rolling.Pairs, d.Rolling.Figures)
	}
	return objects
}

var decoder = sync.OnceValue(func() cbor.DecMode {
	// Paths and notes need not be UTF-8, and a long history outgrows the default limits.
	mode, err := cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32}.DecMode()
	if err != nil {
		panic(err)
	}
	return mode
})

// Unmarshal decodes any of a pipeline's records.
func Unmarshal[T any](data []byte, record *T) error {
	if err := decoder().Unmarshal(data, record); err != nil {
		return fmt.Errorf("%w: a record cannot be decoded (%w)", db.ErrDamaged, err)
	}
	return nil
}

// Decode reads what [Catalog.Encode] wrote.
func Decode(data []byte) (*Catalog, error) {
	c := New()
	if err := Unmarshal(data, c); err != nil {
		return nil, err
	}
	if !c.wellFormed() {
		return nil, fmt.Errorf("%w: a catalog is malformed", db.ErrDamaged)
	}
	return c, nil
}

// lastDay bounds the calendar that a record can make a View allocate.
const lastDay civil.Day = 100_000

func (c *Catalog) wellFormed() bool {
	window := c.Settings.Window
	ok := c.Days != nil && c.Files != nil && (window == civil.AllTime || window >= 1 && window <= civil.MaxWindow)
	for day, record := range c.Days {
		ok = ok && record != nil && day > 0 && day < lastDay
	}
	for _, delivery := range c.Deliveries {
		if delivery == nil {
			return false
		}
		for _, piece := range delivery.Pieces {
			ok = ok && piece != nil && piece.Day > 0 && piece.Day < lastDay
		}
	}
	for _, file := range c.Files {
		ok = ok && file != nil
	}
	return ok
}

// Encode makes the record to commit.
func (c *Catalog) Encode(name string) (db.Record, error) {
	body, err := cbor.Marshal(c)
	return db.Record{Name: name, Body: body, Objects: c.Objects()}, err
}
