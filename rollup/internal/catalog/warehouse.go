package catalog

import (
	"time"

	"rolltop/rollup/civil"
)

// Warehouse is the stored form of the public type of that name.
type Warehouse struct {
	URL             string    `cbor:"1,keyasint"`
	Auth            string    `cbor:"2,keyasint"`
	PasswordFile    string    `cbor:"3,keyasint,omitempty"`
	TLS             bool      `cbor:"4,keyasint,omitempty"`
	CAFile          string    `cbor:"5,keyasint,omitempty"`
	RawTable        string    `cbor:"6,keyasint"`
	DailyTable      string    `cbor:"7,keyasint"`
	RollingTable    string    `cbor:"8,keyasint"`
	PartitionColumn string    `cbor:"9,keyasint"`
	PartitionFormat string    `cbor:"10,keyasint"`
	FirstDay        civil.Day `cbor:"11,keyasint,omitempty"`
	KeepRolling     int       `cbor:"12,keyasint,omitempty"`
}

// Observation is a day of a warehouse's raw as it was last seen. It stands in for the day's deliveries.
type Observation struct {
	// Stamp covers the names, sizes and times of its files. It is zero if they must not be gone by.
	Stamp Print `cbor:"1,keyasint,omitempty"`
	// Print covers the pair of each row that counts.
	Print Print `cbor:"2,keyasint"`
	Rows  int64 `cbor:"3,keyasint"`
	Nulls int64 `cbor:"4,keyasint,omitempty"`
	Bad   int64 `cbor:"5,keyasint,omitempty"`
	Hours Hours `cbor:"6,keyasint,omitempty"`
	// Expired means that the warehouse has since dropped it for its age.
	Expired bool `cbor:"7,keyasint,omitempty"`
}

func (o *Observation) raw() Raw {
	whole := PrintOf(uint64(PrintOf(uint64(o.Print)+uint64(o.Nulls)))+uint64(o.Bad)) | 1
	return Raw{Rows: o.Rows, Nulls: o.Nulls, Bad: o.Bad, Print: o.Print, Whole: whole, Pruned: o.Expired, observedHours: o.Hours}
}

// observes reports whether a day has an observation that counts.
func (c *Catalog) observes(day civil.Day, record *Day) bool {
	return record.Observed != nil && c.Settings.Warehouse != nil && day >= c.Settings.Warehouse.FirstDay
}

// Managed returns the days that a warehouse's raw may have. Others, such as 99991231, are no days of the log.
func (v *View) Managed() civil.Range {
	return civil.Range{First: max(v.Settings.Warehouse.FirstDay, civil.Date(1990, time.January, 1)), Last: v.Today + 1}
}

// Observed returns a day's observation for reading, or the zero one if it has none or that has expired.
func (c *Catalog) Observed(day civil.Day) Observation {
	if record := c.Days[day]; record != nil && record.Observed != nil && !record.Observed.Expired {
		return *record.Observed
	}
	return Observation{}
}

// Correct makes a day's observation agree with what a rollup read. If it did not, the next look scans the day again.
func (v *View) Correct(day civil.Day, rows int64, print Print) {
	if seen := v.Days[day].Observed; seen.Rows != rows || seen.Print != print {
		seen.Stamp, seen.Rows, seen.Print = 0, rows, print
		*v.Raw(day) = seen.raw()
	}
}
