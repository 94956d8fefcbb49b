package rollup

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/seeded"
	"rolltop/rollup/model"
)

// reportModel adds standing windows, groups, excluded and forgotten users, and published figures to the naive model.
type reportModel struct {
	*history
	windows []model.Window
	// exclusions holds each one's user, or nothing once it is undone.
	exclusions []string
	forgotten  map[string]bool
	// published holds every figure as it stood after each of some runs.
	published map[model.RunID]snapshot
	runs      []model.RunID
}

type figureKey struct {
	day    model.Day
	window model.Window
}

// snapshot has the UV of each sku, and under "" that of the shop.
type snapshot map[figureKey]map[string]int64

func newReportModel(t *rapid.T) *reportModel {
	m := &reportModel{history: &history{empty: map[model.Day]bool{}}, forgotten: map[string]bool{}, published: map[model.RunID]snapshot{}}
	m.fixture, m.hidden = newQuickFixture(t, 1), func(user string) bool { return m.forgotten[user] || slices.Contains(m.exclusions, user) }
	m.stepWindows(t)
	m.do(model.Products{Paths: []string{m.write("products.csv", "sku,kind\na,vowel\nb,other\nc,other\n")}, GroupColumns: []string{"kind"}})
	// Both ends of the calendar stay put, so that a day which is published never leaves it.
	for _, end := range []model.Day{day(1), day(modelDays)} {
		m.do(model.MarkEmpty{Days: model.Only(end)})
		m.empty[end] = true
	}
	m.stepIngest(t)
	return m
}

func (m *reportModel) stepWindows(t *rapid.T) {
	m.windows = rapid.SliceOfNDistinct(anyWindow, 1, 3, rapid.ID).Draw(t, "windows")
	m.configure(func(s *model.Settings) { s.Window, s.Windows = m.windows[0], m.windows })
}

var anyModelUser = rapid.SampledFrom([]string{"u", "v", "w", "x"})

func (m *reportModel) stepExclude(t *rapid.T) {
	user := anyModelUser.Draw(t, "user")
	job := model.Exclude{People: named(user), Note: "bot"}
	if rapid.Bool().Draw(t, "by glob") {
		job.Users, job.Globs, job.Confirmed = nil, []string{user + "*"}, true
	}
	m.do(job)
	m.exclusions = append(m.exclusions, user)
}

func (m *reportModel) stepUndo(t *rapid.T) {
	if len(m.exclusions) > 0 {
		i := rapid.IntRange(0, len(m.exclusions)-1).Draw(t, "exclusion")
		m.do(model.UndoExclusion{ID: model.ExclusionID(i + 1)})
		m.exclusions[i] = "undone"
	}
}

func (m *reportModel) stepForget(t *rapid.T) {
	user := anyModelUser.Draw(t, "user")
	m.forgotten[user] = true
	m.checkPublished(t, m.do(model.Forget{People: named(user)}).Run)
}

func (m *reportModel) audience(days model.Range, skus ...string) int64 {
	users := map[string]bool{}
	for _, sku := range skus {
		maps.Copy(users, m.visitors(sku, days))
	}
	return int64(len(users))
}

func (m *reportModel) truth() snapshot {
	all := snapshot{}
	for day := range m.calendar().All() {
		for _, window := range m.windows {
			uvs := map[string]int64{"": m.audience(window.Ending(day), modelSkus...)}
			for _, row := range m.ranking(window.Ending(day)) {
				uvs[row.Sku] = row.UV
			}
			all[figureKey{day, window}] = uvs
		}
	}
	return all
}

func uvsOf(ranking model.Ranking) map[string]int64 {
	uvs := map[string]int64{"": *ranking.ShopUV}
	for _, row := range ranking.Rows {
		uvs[row.Sku] = row.UV
	}
	return uvs
}

func (before snapshot) movesTo(after snapshot) (moves []string) {
	for key, uvs := range before {
		for _, sku := range append([]string{""}, modelSkus...) {
			if now, still := after[key]; still && now[sku] != uvs[sku] {
				moves = append(moves, fmt.Sprint(sku, model.Move{Day: key.day, Window: key.window, Before: uvs[sku], After: now[sku]}))
			}
		}
	}
	slices.Sort(moves)
	return moves
}

func (m *reportModel) moves(q model.ChangesQuery) []string {
	changes, err := m.Changes(m.t.Context(), q)
	m.must(err)
	m.want("the total", changes.Values, fmt.Sprint(len(changes.Rows)))
	q.Offset, q.Limit = len(changes.Rows)/3, 2
	page, err := m.Changes(m.t.Context(), q)
	m.must(err)
	m.want("a page", page.Rows, fmt.Sprint(changes.Rows[q.Offset:min(q.Offset+q.Limit, len(changes.Rows))]))
	moves := lists.Map(changes.Rows, func(row model.MovedFigure) string { return fmt.Sprint(row.Sku, row.Move) })
	return slices.Sorted(slices.Values(append(moves, lists.Map(changes.Shop, func(move model.Move) string { return fmt.Sprint("", move) })...)))
}

// checkPublished follows a job that has built everything.
func (m *reportModel) checkPublished(t *rapid.T, run model.RunID) {
	now := m.truth()
	anyFigure := func(of snapshot) figureKey {
		keys := slices.SortedFunc(maps.Keys(of), func(a, b figureKey) int { return cmp.Or(cmp.Compare(a.day, b.day), cmp.Compare(a.window, b.window)) })
		return rapid.SampledFrom(keys).Draw(t, "figure")
	}
	key := anyFigure(now)
	top := m.top(model.TopQuery{Scope: model.Scope{Day: key.day, Window: key.window}})
	m.want(fmt.Sprint(key, " from ", top.Source), uvsOf(top), fmt.Sprint(now[key]))
	m.want("its source", top.Source, "nd")
	for _, row := range top.Rows {
		for _, covered := range top.Windows {
			uv := row.Windows[covered.Window]
			m.want("a window's column", uv, fmt.Sprint(now[figureKey{key.day, covered.Window}][row.Sku]))
		}
	}
	if len(m.runs) > 0 {
		m.want("the run's changes", m.moves(model.ChangesQuery{Run: run}), fmt.Sprint(m.published[m.runs[len(m.runs)-1]].movesTo(now)))
		earlier := rapid.SampledFrom(m.runs).Draw(t, "earlier run")
		m.want(fmt.Sprint("the changes since ", earlier), m.moves(model.ChangesQuery{Since: model.Moment{Run: earlier}}), fmt.Sprint(m.firstSince(earlier).movesTo(now)))
		key := anyFigure(m.published[earlier])
		m.want(fmt.Sprint(key, " as of ", earlier), uvsOf(m.top(model.TopQuery{Scope: model.Scope{Day: key.day, Window: key.window}, AsOf: model.Moment{Run: earlier}})), fmt.Sprint(m.published[earlier][key]))
	}
	m.published[run], m.runs = now, append(m.runs, run)
}

// checkUnions holds at any time, built or not.
func (m *reportModel) checkUnions(t *rapid.T) {
	scope := model.Scope{Day: anyDay.Draw(t, "query day"), Window: anyWindow.Draw(t, "query window")}
	days, from := scope.Window.Ending(scope.Day), rapid.SampledFrom([]model.Layer{"", model.Raw, model.Daily, model.Rolling}).Draw(t, "layer")
	groups, err := m.Top(m.t.Context(), model.TopQuery{By: "kind", Scope: scope, From: from, Shop: true})
	if m.tolerate(err) && groups.Trust != model.TrustStale {
		got := map[string]int64{"vowel": 0, "other": 0}
		for _, row := range groups.Rows {
			got[row.Group] = row.UV
		}
		m.want("the groups", got, fmt.Sprint(map[string]int64{"vowel": m.audience(days, "a"), "other": m.audience(days, "b", "c")}))
	}
	skus := rapid.SliceOfNDistinct(rapid.SampledFrom(modelSkus), 0, 2, rapid.ID).Draw(t, "skus")
	union, err := m.UV(m.t.Context(), model.UVQuery{Scope: scope, Skus: skus, From: from})
	if len(skus) == 0 {
		skus = modelSkus
	}
	if m.tolerate(err) && union.Trust != model.TrustStale {
		m.want(fmt.Sprint("the union of ", skus), union.UV, fmt.Sprint(m.audience(days, skus...)))
	}
}

func TestWindowsUnionsAndChangesEqualANaiveRecount(t *testing.T) {
	t.Parallel()
	seeded.CheckUpTo(t, 30, func(t *rapid.T) {
		m := newReportModel(t)
		t.Repeat(map[string]func(*rapid.T){
			"": m.checkUnions, "ingest": m.stepIngest, "retract or restore": m.stepRetractOrRestore, "windows": m.stepWindows,
			"exclude": m.stepExclude, "undo": m.stepUndo, "forget": m.stepForget,
			"run": func(t *rapid.T) { m.checkPublished(t, m.run().Run) },
			"run and verify": func(t *rapid.T) {
				m.checkPublished(t, m.run().Run)
				verification := m.verify(anyDay.Draw(t, "day"))
				m.want(fmt.Sprint("agreement of ", verification), verification.Agree, "true")
			},
		})
	})
}

// Daily steps keep an nd's base and add to its recent part, which the small model above seldom does.
func TestEveryWindowStaysRightThroughDailyStepsLateDataAndPruning(t *testing.T) {
	t.Parallel()
	seeded.CheckUpTo(t, 4, func(t *rapid.T) {
		const days = 40
		m := &reportModel{history: &history{fixture: newQuickFixture(t, 9)}, windows: []model.Window{1, 4, 9}}
		m.configure(func(s *model.Settings) { s.Windows, s.Keep = m.windows, model.Retention{Raw: 12, Daily: 12} })
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		send := func(n, rows int) {
			delivery, log := &modelDelivery{}, "sku_code,user_id\n"
			for range rows {
				row := modelRow{day(n), modelSkus[random.IntN(len(modelSkus))], fmt.Sprint("u", random.IntN(2000))}
				delivery.rows, log = append(delivery.rows, row), log+row.sku+","+row.user+"\n"
			}
			m.do(model.Job{Op: model.OpRun, Paths: []string{"-"}, Stdin: strings.NewReader(log), Day: day(n)})
			m.deliveries = append(m.deliveries, delivery)
		}
		for n := 1; n <= days; n++ {
			if n == 1 || n == days || random.IntN(8) > 0 {
				send(n, 50+random.IntN(200))
			}
			if n > 5 && random.IntN(12) == 0 {
				send(n-random.IntN(5), 20)
			}
		}
		for n := 1; n <= days; n++ {
			for _, window := range m.windows {
				top := m.top(model.TopQuery{Scope: model.Scope{Day: day(n), Window: window}})
				want := map[string]int64{"": m.audience(window.Ending(day(n)), modelSkus...)}
				for _, row := range m.ranking(window.Ending(day(n))) {
					want[row.Sku] = row.UV
				}
				m.want(fmt.Sprint("day ", n, " over ", window), uvsOf(top), fmt.Sprint(want))
			}
		}
		m.want("the first day's raw", m.states(model.Raw)[0], "pruned")
	})
}

// firstSince has each figure as it was at the end of a run, or else as it was first published after that.
func (m *reportModel) firstSince(run model.RunID) snapshot {
	first := snapshot{}
	for _, later := range slices.Backward(m.runs[slices.Index(m.runs, run):]) {
		maps.Copy(first, m.published[later])
	}
	return first
}
