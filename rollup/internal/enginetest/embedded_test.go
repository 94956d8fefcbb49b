package enginetest

import (
	"bytes"
	"encoding/json"
	"testing"

	"rolltop/rollup"
	"rolltop/rollup/model"
)

// files feeds the embedded engine with deliveries.
type files struct{ *shop }

func (f files) add(day model.Day, rows []visit) {
	var log bytes.Buffer
	for _, row := range rows {
		f.succeeds(json.NewEncoder(&log).Encode(map[string]*string{"sku_code": row.sku.written, "user_id": row.user.written}))
	}
	f.do(rollup.Job{Op: rollup.OpIngest, Paths: []string{"-"}, Stdin: &log, Day: day, MaxBad: new(len(rows))})
}

func (f files) drop(day model.Day) {
	f.do(rollup.Job{Op: rollup.OpRetract, Deliveries: f.status(day).Raw.Deliveries})
}

func TestContractOnTheEmbeddedEngine(t *testing.T) {
	s := newShop(t, nil)
	s.configure(func(to *rollup.Settings) { to.Window = window })
	tellStory(s, func(s *shop) feed { return files{s} })
}
