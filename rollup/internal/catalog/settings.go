package catalog

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"rolltop/rollup/model"
)

// Settings mirrors the public type of that name.
type Settings struct {
	Window    model.Window   `cbor:"1,keyasint"`
	Zone      string         `cbor:"2,keyasint"`
	Due       string         `cbor:"3,keyasint,omitempty"`
	Closed    []time.Weekday `cbor:"4,keyasint,omitempty"`
	Source    string         `cbor:"5,keyasint,omitempty"`
	Where     string         `cbor:"6,keyasint,omitempty"`
	Input     Input          `cbor:"7,keyasint"`
	MaxBad    int            `cbor:"8,keyasint,omitempty"`
	OnRewrite Rewrite        `cbor:"9,keyasint,omitempty"`
	Keep      Retention      `cbor:"10,keyasint"`
	Warehouse *Warehouse     `cbor:"11,keyasint,omitempty"`
	FirstDay  model.Day      `cbor:"12,keyasint,omitempty"`
	// Windows is in ascending order of length, and is empty if Window is the only one.
	Windows []model.Window `cbor:"13,keyasint,omitempty"`
}

// Standing returns the windows that have stored figures, in ascending order of length.
func (s Settings) Standing() []model.Window {
	if len(s.Windows) == 0 {
		return []model.Window{s.Window}
	}
	return slices.Clone(s.Windows)
}

// Longest returns the window that the nd spans.
func (s Settings) Longest() model.Window {
	if len(s.Windows) == 0 {
		return s.Window
	}
	return s.Windows[len(s.Windows)-1]
}

// CompareWindows orders windows by length.
func CompareWindows(a, b model.Window) int { return cmp.Compare(uint32(a), uint32(b)) }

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
	DayFrom    DayFrom  `cbor:"9,keyasint,omitempty"`
	Zone       string   `cbor:"10,keyasint,omitempty"`
}

// DayFrom says what gives a row its day when its folder and its time disagree. The zero value is the folder.
type DayFrom string

// DayFromTime lets the time column win.
const DayFromTime DayFrom = "time"

// Retention mirrors the public type of that name.
type Retention struct {
	Raw     int `cbor:"1,keyasint,omitempty"`
	Daily   int `cbor:"2,keyasint,omitempty"`
	Figures int `cbor:"3,keyasint,omitempty"`
	Runs    int `cbor:"4,keyasint,omitempty"`
}

// Rewrite says what to do with a file that rewrites an earlier delivery. The zero value refuses it.
type Rewrite string

// The ways to settle a rewrite.
const (
	Append  Rewrite = "append"
	Replace Rewrite = "replace"
)

// Equal reports whether files are read alike under both.
func (in Input) Equal(other Input) bool { return reflect.DeepEqual(in, other) }

// Warehouse is the stored form of the public type of that name.
type Warehouse struct {
	URL             string `cbor:"1,keyasint"`
	Auth            string `cbor:"2,keyasint"`
	PasswordFile    string `cbor:"3,keyasint,omitempty"`
	TLS             bool   `cbor:"4,keyasint,omitempty"`
	CAFile          string `cbor:"5,keyasint,omitempty"`
	RawTable        string `cbor:"6,keyasint"`
	DailyTable      string `cbor:"7,keyasint"`
	RollingTable    string `cbor:"8,keyasint"`
	PartitionColumn string `cbor:"9,keyasint"`
	PartitionFormat string `cbor:"10,keyasint"`
	KeepRolling     int    `cbor:"12,keyasint,omitempty"`
	Watch           bool   `cbor:"13,keyasint,omitempty"`
	DailyColumns    string `cbor:"14,keyasint,omitempty"`
	RollingColumns  string `cbor:"15,keyasint,omitempty"`
	Plaintext       bool   `cbor:"16,keyasint,omitempty"`
}
