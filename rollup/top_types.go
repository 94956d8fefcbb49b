package rollup

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/model"
)

// TopQuery asks for skus, or for groups of them, by UV.
type TopQuery struct {
	Scope
	// Limit is the most rows to return; zero is all.
	Limit int
	// From is the layer to read. When it is not given, or nd cannot answer for the window,
	// the cheapest layer that can is read.
	From Layer
	// Detail also fills in each row's [SkuDetail].
	Detail bool

	// Offset is how many rows to pass over.
	Offset int
	// In keeps the skus of one group.
	In Group
	// Match keeps the rows whose sku or name, or whose group, contains it in any case.
	Match string
	Sort  Order
	// Versus names a pipeline to compare each row with.
	Versus string
	// Shop has the whole shop's UV counted where it is not stored.
	Shop bool
	// AsOf asks for the ranking as it stood then, with the trust that it was built with.
	AsOf Moment
}

// Group is the skus that have a Value in a Column of the product list. The empty Value is that of the skus which have none.
type Group struct{ Column, Value string }

// Order says what a ranking is sorted by. The zero Order is [ByUV].
type Order string

// The orders. Those by change also list what had visitors the day before and has none now.
const (
	ByUV    Order = "uv"
	Risers  Order = "risers"  // the largest gain from the day before comes first
	Fallers Order = "fallers" // the largest loss comes first
)

// Ranking lists skus in the order that was asked for, then bytewise.
type Ranking struct {
	Coverage
	Source   Layer `json:"source"`
	RowsRead int64 `json:"rows_read"`
	// Total counts the rows that the query keeps, whatever the offset and the limit.
	Total int         `json:"total"`
	Rows  []RankedSku `json:"rows"`
	// Compared says that each row's Change is known: the day before could be counted the same way.
	Compared bool `json:"-"`
	RankingExtras
	// Windows describes each of the rows' Windows.
	Windows []Coverage `json:"windows,omitempty"`
}

// RankingExtras is what a ranking says beside its rows.
type RankingExtras struct {
	// ShopUV is that of the whole shop, whatever the query keeps. It is nil if it was neither stored nor counted.
	ShopUV *int64 `json:"shop_uv"`
	// Sort is empty for [ByUV].
	Sort Order `json:"sort,omitempty"`
	// AsOf is the last run that had ended at the moment which was asked for.
	AsOf RunID `json:"as_of,omitzero"`
	// Versus is the pipeline that the rows are compared with. VersusReason says why its figures are not exact.
	Versus       string `json:"versus,omitempty"`
	VersusTrust  Trust  `json:"versus_trust,omitempty"`
	VersusReason string `json:"versus_reason,omitempty"`
}

// RankedSku is a row of a [Ranking].
type RankedSku struct {
	Rank      int    `json:"rank"`
	Sku       string `json:"sku"`
	UV        int64  `json:"uv"`
	SkuDetail `json:"-"`
	// Name is the sku's in the product list.
	Name string `json:"name"`
	// Windows is set if the pipeline has several standing windows.
	Windows WindowUVs `json:"windows,omitzero"`
	Comparison
}

// SkuDetail is a sku's change in UV from the day before, and its figures for the day alone.
type SkuDetail struct {
	Change  int64
	DailyUV int64
	PV      int64
}

// Comparison is what a row's UV is set against, where the query asked for it.
type Comparison struct {
	// Rise is the change from the day before, in a ranking that is sorted by it.
	Rise *int64 `json:"change,omitempty"`
	// VersusUV is the other pipeline's, and Ratio is that divided by the row's own, unless that is zero.
	// The ratio of two lower bounds is no bound of any kind.
	VersusUV *int64   `json:"versus_uv,omitempty"`
	Ratio    *float64 `json:"ratio,omitempty"`
}

// WindowUVs is a UV for each of some windows. In JSON it is an object, such as {"7": 12, "30": 304}.
type WindowUVs struct {
	windows [engine.MostWindows]model.Window
	uvs     [engine.MostWindows]int64
}

// Of returns the UV of one window, if it is there.
func (w WindowUVs) Of(window model.Window) (uv int64, ok bool) {
	if i := slices.Index(w.windows[:], window); i >= 0 && window != 0 {
		return w.uvs[i], true
	}
	return 0, false
}

// MarshalJSON keeps the windows in order of length.
func (w WindowUVs) MarshalJSON() ([]byte, error) {
	var members []string
	for i, window := range w.windows {
		if window != 0 {
			members = append(members, fmt.Sprintf(`"%s":%d`, window, w.uvs[i]))
		}
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

// UnmarshalJSON reads what [WindowUVs.MarshalJSON] wrote.
func (w *WindowUVs) UnmarshalJSON(data []byte) error {
	var byName map[string]int64
	if err := json.Unmarshal(data, &byName); err != nil {
		return err
	}
	byWindow := map[model.Window]int64{}
	for name, uv := range byName {
		window, err := model.ParseWindow(name)
		if err != nil || len(byName) > len(w.windows) {
			return cmp.Or(err, errors.New("too many windows"))
		}
		byWindow[window] = uv
	}
	*w = WindowUVs{}
	for i, window := range slices.SortedFunc(maps.Keys(byWindow), catalog.CompareWindows) {
		w.windows[i], w.uvs[i] = window, byWindow[window]
	}
	return nil
}

// GroupRanking lists the groups of one column of the product list, as a [Ranking] does skus.
type GroupRanking struct {
	Coverage
	// By is the column's title.
	By       string        `json:"by"`
	Source   Layer         `json:"source"`
	RowsRead int64         `json:"rows_read"`
	Total    int           `json:"total"`
	Rows     []RankedGroup `json:"rows"`
	Compared bool          `json:"-"`
	RankingExtras
}

// RankedGroup is a row of a [GroupRanking].
type RankedGroup struct {
	Rank int `json:"rank"`
	// Group is empty for the skus that have no value.
	Group string `json:"group"`
	// UV is the union of its skus' visitors, and Skus counts those of them that have any.
	UV   int64 `json:"uv"`
	Skus int64 `json:"skus"`
	// Change is from the day before, if the ranking is Compared.
	Change int64 `json:"-"`
	Comparison
}

// UVQuery asks for the distinct users of some Skus, a SkuList and a group together or, with none, of the whole shop.
type UVQuery struct {
	Scope
	Skus []string
	// SkuList is a file with a sku on each line or with a sku column, or "-" for Stdin.
	SkuList string
	Stdin   io.Reader
	In      Group
	From    Layer
}

// Union is the UV of some skus together.
type Union struct {
	Coverage
	UV int64 `json:"uv"`
	// Skus counts those that have a visitor in the window.
	Skus     int64 `json:"skus"`
	Source   Layer `json:"source"`
	RowsRead int64 `json:"rows_read"`
	// NeverSeen lists the skus that the pipeline does not know at all.
	NeverSeen []string `json:"never_seen,omitempty"`
}
