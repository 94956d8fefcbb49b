package rollup

import (
	"time"

	"rolltop/rollup/model"
)

// Trust says whether a UV can be relied on.
type Trust string

// The levels of trust.
const (
	TrustExact   Trust = "exact"
	TrustSuspect Trust = "suspect" // its window has a warning that nobody accepted
	TrustPartial Trust = "partial" // a lower bound
	TrustStale   Trust = "stale"   // its inputs changed since it was built
)

// Scope picks the window that a query reads. A zero Day is the latest day that has an nd,
// preferring one that has ended; a zero Window is the pipeline's.
type Scope struct {
	Day    model.Day
	Window model.Window
}

// Coverage says which days an answer covers and how far it can be trusted.
type Coverage struct {
	Day model.Day `json:"day"`
	// Window is the one that the answer was really built with.
	Window model.Window `json:"window"`
	// FirstDay is the first day of the window that is in the calendar.
	FirstDay    model.Day `json:"first_day"`
	DaysCovered int       `json:"days_covered"`
	Trust       Trust     `json:"trust"`
	// Reason says why the answer is not exact.
	Reason      string      `json:"reason"`
	MissingDays []model.Day `json:"missing_days"`
}

// SkuQuery asks for a sku day by day, up to the scope's day.
type SkuQuery struct {
	Scope
	Sku string
	// Days is how many days to go back; zero is the whole calendar.
	Days int
}

// SkuHistory is a sku day by day, in ascending order.
type SkuHistory struct {
	Sku  string   `json:"sku"`
	Name string   `json:"name"`
	Days []SkuDay `json:"days"`
}

// SkuDay is one day of a sku: UV = yesterday's UV + Entered - Expired. A nil figure is not built or no longer known.
type SkuDay struct {
	Day     model.Day    `json:"day"`
	PV      *int64       `json:"pv"`
	DailyUV *int64       `json:"uv_1d"`
	UV      *int64       `json:"uv"`
	Entered *int64       `json:"entered"`
	Expired *int64       `json:"expired"`
	Window  model.Window `json:"window,omitzero"`
	Trust   Trust        `json:"trust,omitzero"`
	// Name is the sku's in the product list, on every day.
	Name string `json:"name"`
}

// Movement picks visitors by what they did to a sku's UV on the day. The zero value is all visitors.
type Movement string

// The movements.
const (
	Entered Movement = "entered" // their only day in the window is its last
	Expired Movement = "expired" // in yesterday's window but not in today's
)

// Page picks a stretch of a long list.
type Page struct {
	Offset int
	// Limit is the most rows to return; zero is all.
	Limit int
	// Match keeps the ids that contain it, in any case.
	Match string
}

// UsersQuery asks for a sku's visitors.
type UsersQuery struct {
	Scope
	Page
	Sku  string
	Only Movement
}

// Visitors lists a sku's users: the latest seen first, then by PV descending, then bytewise.
type Visitors struct {
	Sku string `json:"sku"`
	Coverage
	// Total counts the rows that Only and Match keep, whatever the offset and limit.
	Total int       `json:"total"`
	Rows  []Visitor `json:"rows"`
	// Recency[i] counts all the window's visitors who were last seen i days before its last day,
	// so the sum of the first n is the n-day UV.
	Recency []int64 `json:"-"`
	// NeverSeen means that the pipeline does not know the sku at all.
	NeverSeen bool `json:"never_seen,omitempty"`
}

// Visitor is a row of [Visitors].
type Visitor struct {
	User string `json:"user"`
	Activity
}

// Activity is what one user did on one sku within a window.
type Activity struct {
	LastSeen   model.Day `json:"last_seen"`
	ActiveDays int       `json:"active_days"`
	PV         int64     `json:"pv"`
}

// UserQuery asks for a user's skus.
type UserQuery struct {
	Scope
	Page
	User string
}

// UserSkus lists a user's skus, in the order of [Visitors].
type UserSkus struct {
	User string `json:"user"`
	Coverage
	Total int       `json:"total"`
	Rows  []UserSku `json:"rows"`
	// NeverSeen means that the pipeline does not know the user at all. A warehouse pipeline cannot tell.
	NeverSeen bool `json:"never_seen,omitempty"`
}

// UserSku is a row of [UserSkus].
type UserSku struct {
	Sku string `json:"sku"`
	Activity
	Name string `json:"name"`
}

// Sighting is one day of one user on one sku.
type Sighting struct {
	Day model.Day `json:"day"`
	PV  int64     `json:"pv"`
	// Hours and Deliveries are read from raw, and are empty where it is pruned or in a warehouse.
	Hours      []int        `json:"hours"`
	Deliveries []DeliveryID `json:"deliveries"`
}

// DayDetail is all that is known of one day.
type DayDetail struct {
	DayStatus
	// Deliveries holds every delivery that has the day, also the retracted ones.
	Deliveries []Delivery `json:"deliveries"`
	// RowsByHour leaves out the rows that have no time of day.
	RowsByHour [24]int64 `json:"rows_by_hour"`
	// Heaviest holds the users with the most rows, if the day has a 1d.
	Heaviest []HeavyUser `json:"heaviest_users"`
	// Runs holds the latest runs that touched the day, newest first.
	Runs []Run `json:"runs"`
}

// HeavyUser is a user's part in one day.
type HeavyUser struct {
	User string `json:"user"`
	Rows int64  `json:"rows"`
	Skus int64  `json:"skus"`
}

// Verification is the outcome of recounting one day's UV in every way.
type Verification struct {
	Day    model.Day    `json:"day"`
	Window model.Window `json:"window"`
	Agree  bool         `json:"agree"`
	// Ways starts with the recount, which the others are compared with.
	Ways []Way `json:"ways"`
	// Windows checks the stored figures of each standing window. Ways are those of the longest.
	Windows []WindowCheck `json:"windows"`
}

// WindowCheck is one window's stored figures, the whole shop's among them, against a recount of that window.
type WindowCheck struct {
	Window     model.Window `json:"window"`
	Skus       int          `json:"skus"`
	Mismatches int          `json:"mismatches"`
	// RowsRead and Took are those of its recount, which the longest window shares with the Ways.
	RowsRead int64         `json:"rows_read"`
	Took     time.Duration `json:"took_ns"`
	// ShopUV is the recount's. StoredShopUV is nil for an nd that was built in store format 1.
	ShopUV       int64  `json:"shop_uv"`
	StoredShopUV *int64 `json:"stored_shop_uv"`
	// Problem is empty if all agree.
	Problem string `json:"problem"`
}

// Way is one way of computing a day's UV.
type Way struct {
	// Name is "recount", or the [Layer] that was read.
	Name     string        `json:"way"`
	RowsRead int64         `json:"rows_read"`
	Took     time.Duration `json:"took_ns"`
	Skus     int           `json:"skus"`
	// Mismatches counts the skus whose UV differs from the recount's.
	Mismatches int `json:"mismatches"`
	// Problem gives one such sku, or says why the layer could not be read.
	Problem string `json:"problem"`
}

// DeliveryID numbers a pipeline's deliveries from 1.
type DeliveryID int

// DeliveryState says whether a delivery's rows count.
type DeliveryState string

// The states of a delivery.
const (
	Active    DeliveryState = "active"
	Retracted DeliveryState = "retracted"
)

// Delivery is one ingested file.
type Delivery struct {
	ID       DeliveryID    `json:"id"`
	Path     string        `json:"path"`
	State    DeliveryState `json:"state"`
	At       time.Time     `json:"ingested_at"`
	Format   string        `json:"format"`
	Days     model.Range   `json:"days"`
	Rows     int64         `json:"rows"`
	NullRows int64         `json:"null_rows"`
	BadRows  int64         `json:"bad_rows"`
	// Superseded holds the days on which a later delivery replaced its rows.
	Superseded []model.Day `json:"superseded_days"`
	// Damaged means that it must be sent again, and Pruned that some of its rows were dropped for their age.
	Damaged bool `json:"damaged"`
	Pruned  bool `json:"pruned"`
}

// Refusal is a file that could not be ingested, and whose rows are therefore absent.
type Refusal struct {
	Path  string `json:"path"`
	Error string `json:"error"`
	// Days spans those that it shows, or else is the latest day.
	Days model.Range `json:"days"`
	// Rewrite is the path to give with [Append] or [Replace], if one of those would settle it.
	Rewrite string `json:"rewrite,omitempty"`
}

// BadRow is a row that was let through uncounted.
type BadRow struct {
	Line  int64  `json:"line"`
	Cause string `json:"cause"`
	Text  string `json:"text"`
}
