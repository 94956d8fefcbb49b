package mirror

import (
	"context"
	"reflect"

	"rolltop/rollup/internal/build"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/engines"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/internal/warehouse"
	"rolltop/rollup/internal/wording"
)

// Connect refuses new settings that the pipeline's history or its server does not fit. It fills in the columns of
// watched tables. With adopt, it takes over 1d and nd tables that the pipeline did not make.
func Connect(ctx context.Context, p *txn.Pipeline, after catalog.Settings, adopt bool) error {
	before := p.Catalog().Settings
	switch {
	case before.Warehouse == nil && after.Warehouse == nil:
		return nil
	case len(p.Catalog().Deliveries) > 0:
		return wording.EngineIsFixed(p.Shell)
	case adopt && after.IsWatched():
		return wording.OnlyWatched("--adopt")
	}
	was, _ := engines.Target(before, "").Schema()
	is, _ := engines.Target(after, "").Schema()
	otherHours := was.Time != is.Time || before.Zone != after.Zone
	was.Time, was.Zone = is.Time, is.Zone
	otherRows := !reflect.DeepEqual(was, is) || (before.Warehouse == nil) != (after.Warehouse == nil)
	if err := forgetSeen(p, otherRows, otherHours); err != nil {
		return err
	}
	switch {
	case after.Warehouse == nil || !adopt && !otherRows && !otherHours && loginOf(before.Warehouse) == loginOf(after.Warehouse):
		return nil
	case after.IsWatched():
		trial := warehouse.Engine{Target: engines.Target(after, ""), Command: p.Shell.Command}
		daily, rolling, err := trial.ProbeWatched(ctx)
		after.Warehouse.DailyColumns, after.Warehouse.RollingColumns = daily.String(), rolling.String()
		return err
	}
	return probeOwn(ctx, p, after, adopt)
}

// forgetSeen has the next look scan what new settings would read differently. What rolltop has built cannot be forgotten.
func forgetSeen(p *txn.Pipeline, otherRows, otherHours bool) error {
	if otherRows && p.Catalog().Settings.IsWatched() {
		p.Apply(catalog.ForgetTables{})
		return nil
	}
	for day, record := range p.Catalog().Days {
		switch {
		case otherRows && (record.Daily != nil || record.Rolling != nil && record.Rolling.Rows > 0):
			return wording.TablesAreFixed(p.Shell)
		case otherRows:
			p.Apply(catalog.Observe{Day: day}, catalog.Thaw{Day: day}, catalog.SetObservedAt{})
			build.LosePairs(p, "", engine.Partition{Day: day, Rolling: true})
		case otherHours:
			p.Apply(catalog.ScanAgain{Day: day})
		}
	}
	return nil
}

func probeOwn(ctx context.Context, p *txn.Pipeline, after catalog.Settings, adopt bool) error {
	c := p.Catalog()
	if c.Owner == "" || adopt && engines.Target(after, "").Dialect.Redacts(c.Owner) {
		p.Apply(catalog.SetOwner{Owner: warehouse.NewOwner()})
	}
	trial := warehouse.Engine{Target: engines.Target(after, c.Owner), Command: p.Shell.Command}
	tookDaily, tookRolling, err := trial.Probe(ctx, adopt)
	for _, slot := range c.Slots(func(s catalog.Slot) bool {
		return tookDaily && s.Role == catalog.DailyPairs || tookRolling && s.Role == catalog.RollingPairs
	}) {
		p.Apply(catalog.Drop{Slot: slot, Failure: wording.TableWasAnothers})
	}
	return err
}

func loginOf(w *catalog.Warehouse) catalog.Warehouse {
	return catalog.Warehouse{URL: w.URL, Auth: w.Auth, PasswordFile: w.PasswordFile, TLS: w.TLS, CAFile: w.CAFile, Plaintext: w.Plaintext}
}
