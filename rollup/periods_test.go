package rollup

import (
	"testing"

	"rolltop/rollup/model"
)

func TestMonthsAndWeeks(t *testing.T) {
	for text, want := range map[string]string{
		"2024-02": "2024-02-01..2024-02-29", "2026-W47": "2026-11-16..2026-11-22", "2026-W01": "2025-12-29..2026-01-04",
		"2026-W53": "2026-12-28..2027-01-03", "2025-W53": "", "2026-W00": "", "2026-13": "", "2026-11-01": "", "latest": "",
	} {
		if days, ok := model.ParsePeriod(text); ok != (want != "") || ok && days.String() != want {
			t.Errorf("%s: got %s, %v", text, days, ok)
		}
	}
}

func TestThePeriodBeforeAndAnotherPipeline(t *testing.T) {
	f := newFixture(t, 2)
	log := f.write("log", "day,sku,user,action\n2026-01-01,mug,a,view\n2026-01-02,mug,b,buy\n2026-01-02,pen,b,view\n"+
		"2026-01-03,lamp,c,buy\n2026-01-04,lamp,d,view\n2026-01-04,mug,e,view\n2026-01-04,lamp,f,view\n")
	f.run(log)
	buyers := f.store.Pipeline("buyers")
	for _, operation := range []model.Operation{
		model.Config{Flags: model.Flags{"where": {"action=buy"}}}, model.Job{Op: model.OpRun, Paths: []string{log}},
	} {
		_, err := buyers.Do(t.Context(), operation, nil)
		f.must(err)
	}
	for _, from := range []model.Layer{"", model.Raw, model.Daily} {
		var rows []any
		for _, row := range f.top(model.TopQuery{Compare: model.Previous, Sort: model.Fallers, From: from}).Rows {
			rows = append(rows, row.Sku, row.UV, *row.PreviousUV)
		}
		f.want("the fallers", rows, "[mug 1 2 pen 0 1 lamp 3 0]")
	}
	union, err := f.UV(t.Context(), model.UVQuery{Compare: model.Previous, Versus: "buyers"})
	f.must(err)
	f.want("the shop", []any{union.UV, *union.PreviousUV, union.Previous.Trust, *union.Ratio}, "[4 2 exact 0.25]")
	f.want("the last day's visitors", *f.status().Days[3].Visitors, "3")
	_, err = f.UV(t.Context(), model.UVQuery{Scope: model.Scope{Window: 4}, Compare: model.Previous})
	f.wantError(err, model.ErrNotFound, "the period before, 2025-12-28..2025-12-31")
}
