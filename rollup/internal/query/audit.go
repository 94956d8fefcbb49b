package query

import (
	"context"

	"rolltop/rollup/internal/audit"
	"rolltop/rollup/internal/codec"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/require"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// Audit is another system's UVs beside ours. Its Coverage is that of ours.
type Audit struct {
	Coverage
	// Skus counts all that were compared, and Rows holds those that differ, the widest gap first.
	Skus      int
	Rows      []audit.Row
	Diagnosis audit.Diagnosis
}

// AuditFigures compares the listed skus' UVs with ours. It fills in and reorders the rows.
func AuditFigures(ctx context.Context, s *txn.State, asked Scope, rows []audit.Row) (Audit, error) {
	scope, err := resolve(s, asked)
	if err != nil {
		return Audit{}, err
	}
	ours, covered, err := countForAudit(ctx, s, scope)
	if err != nil {
		return Audit{}, err
	}
	for i := range rows {
		rows[i].Ours = ours[rows[i].Sku]
	}
	return diagnose(ctx, s, covered, rows)
}

// AuditTables compares the figures of a watched nd with a recount, for every sku that either has.
func AuditTables(ctx context.Context, s *txn.State, day model.Day) (Audit, error) {
	scope, err := resolve(s, Scope{Day: day})
	if err != nil {
		return Audit{}, err
	}
	if err := require.Rolling(s, scope.Day); err != nil {
		return Audit{}, err
	}
	if !s.View.CanAudit(scope.Day) {
		return Audit{}, wording.CannotAudit(s.View, scope.Day)
	}
	ours, covered, err := countForAudit(ctx, s, scope)
	if err != nil {
		return Audit{}, err
	}
	stored, err := s.StoredUVs(ctx, scope.Day, scope.Window)
	if err != nil {
		return Audit{}, err
	}
	theirs, err := byName(ctx, engine.Tally{Table: stored, Names: s.SkuNames})
	if err != nil {
		return Audit{}, err
	}
	var rows []audit.Row
	for sku, uv := range theirs {
		rows = append(rows, audit.Row{Sku: sku, Theirs: uv, Ours: ours[sku]})
	}
	for sku, uv := range ours {
		if theirs[sku] == 0 {
			rows = append(rows, audit.Row{Sku: sku, Ours: uv})
		}
	}
	return diagnose(ctx, s, covered, rows)
}

// countForAudit gives our UV of each sku. In a watched pipeline that is a recount, as the stored figures are not ours.
func countForAudit(ctx context.Context, s *txn.State, scope Scope) (uvs map[string]int64, covered Coverage, err error) {
	var tally engine.Tally
	if s.View.Settings.IsWatched() {
		window := s.View.Window(scope.Day, scope.Window)
		if readable := readableAround(s, scope); readable.Intersect(window) != window {
			return nil, covered, wording.WindowIsGone(window)
		}
		covered = route{Scope: scope, layer: Raw}.coverage(s)
		tally, err = s.Engine.CountSkus(ctx, engine.From{Dailies: auditedDailies(s, window, window)})
	} else {
		var r route
		if r, err = chooseRoute(s, scope, ""); err == nil {
			covered = r.coverage(s)
			tally, err = count(ctx, s, r)
		}
	}
	if err == nil {
		uvs, err = byName(ctx, tally)
	}
	return uvs, covered, err
}

func byName(ctx context.Context, tally engine.Tally) (map[string]int64, error) {
	names, err := tally.Names(ctx, lists.Map(tally.Table, func(row codec.Figure) uint32 { return row.Sku }))
	uvs := make(map[string]int64, len(names))
	for i, name := range names {
		uvs[name] = int64(tally.Table[i].UV)
	}
	return uvs, err
}

func diagnose(ctx context.Context, s *txn.State, covered Coverage, rows []audit.Row) (Audit, error) {
	differing := audit.Sort(rows)
	found := Audit{Coverage: covered, Skus: len(rows), Rows: rows[:differing]}
	if differing == 0 {
		return found, nil
	}
	evidence := audit.Evidence{
		Day: covered.Day, Window: covered.Window, Days: readableAround(s, covered.Scope), LogBegan: s.View.LogBegan(),
		Sample: audit.SampleOf(rows[:differing], rows[differing:]),
	}
	if evidence.Days.Intersect(covered.Days) != covered.Days {
		found.Diagnosis.Mistake.Cause = audit.Unknown
		return found, nil
	}
	var err error
	evidence.Profiles, err = s.Engine.Profiles(ctx, engine.ProfileQuery{
		Skus:    lists.Map(evidence.Sample.Rows, func(row audit.Row) string { return row.Sku }),
		Dailies: auditedDailies(s, evidence.Days, covered.Days), Day: covered.Day, Window: covered.Window,
	})
	if err == nil {
		found.Diagnosis = audit.Diagnose(evidence)
	}
	return found, err
}

// readableAround returns the unbroken run of days whose pairs can be read, back from the scope's day and on for a week.
func readableAround(s *txn.State, scope Scope) model.Range {
	v := s.View
	readable := func(day model.Day) bool {
		return v.Calendar.Contains(day) && (require.Daily(s, model.Only(day)) == nil || v.Settings.IsWatched() && v.Raw(day).Readable())
	}
	days := model.Range{First: scope.Day + 1, Last: scope.Day}
	for readable(days.First - 1) {
		days.First--
	}
	for days.Last < scope.Day+audit.NearbyDays && readable(days.Last+1) {
		days.Last++
	}
	return days
}

// auditedDailies describes the pairs of some days. A watched pipeline reads the audited window from raw as far as that is
// still there, and other days from their 1d, which is smaller.
func auditedDailies(s *txn.State, days, window model.Range) (dailies []engine.Daily) {
	v := s.View
	if !v.Settings.IsWatched() {
		return v.DailySpecs(days)
	}
	for _, day := range v.Select(days, func(day model.Day) bool { return v.Raw(day).Rows > 0 }) {
		if v.Raw(day).Readable() && (window.Contains(day) || !v.HasPairs(day)) {
			dailies = append(dailies, engine.Daily{Day: day, Unwritten: true})
		} else {
			dailies = append(dailies, v.DailySpecs(model.Only(day))...)
		}
	}
	return dailies
}
