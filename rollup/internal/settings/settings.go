// Package settings checks a pipeline's settings, and changes them as far as its history allows.
package settings

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/mirror"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// Set stores new settings, and returns them as stored. With adopt, a warehouse pipeline takes over tables that it did not make.
func Set(ctx context.Context, p *txn.Pipeline, after catalog.Settings, adopt bool) (catalog.Settings, error) {
	before := p.Catalog().Settings
	if err := cmp.Or(CheckZones(before, after), Normalise(&after)); err != nil {
		return after, err
	}
	if err := allow(p, before, after); err != nil {
		return after, err
	}
	if err := mirror.Connect(ctx, p, after, adopt); err != nil {
		return after, err
	}
	changed := wording.ChangedFlags(before, after)
	changed.Toggle("--adopt", adopt)
	p.Tx.Entry.Command = p.Shell.Command(append([]string{"config"}, changed...)...)
	p.Tx.Journal.Summary = wording.Configured(p.IsNew, changed)
	if readsDifferently(before, after) && len(p.Catalog().Deliveries) > 0 {
		p.Apply(catalog.ForgetReadings{})
	}
	if p.IsNew || !reflect.DeepEqual(before, after) {
		p.Apply(catalog.SetSettings{Settings: after, At: p.Tx.Now()})
	}
	return after, nil
}

func allow(p *txn.Pipeline, before, after catalog.Settings) error {
	v := p.View()
	anyRowCounted := slices.ContainsFunc(v.Deliveries, func(d *catalog.Delivery) bool { return d.Rows() > 0 })
	if anyRowCounted && readsDifferently(before, after) {
		return wording.ReadingIsFixed(p.Shell)
	}
	if after.Longest() != before.Longest() && !after.IsWatched() && v.Totals(after.Longest().Ending(v.Calendar.Last)).Lost > 0 {
		return model.Errorf(model.ErrPruned, "a window of %s would reach days whose rows are pruned or damaged", wording.Window(after.Longest()))
	}
	return nil
}

func readsDifferently(before, after catalog.Settings) bool {
	return after.Zone != before.Zone || after.Where != before.Where
}
