package screens

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"rolltop/rollup"
	"rolltop/rollup/civil"
	"rolltop/tui/internal/dialog"
	"rolltop/tui/internal/fetch"
	"rolltop/tui/internal/keys"
	"rolltop/tui/internal/table"
)

// trendDays is how far back a sparkline goes, given the room.
const trendDays = 28

type order int

const (
	byUV order = iota
	byRise
	byFall
	orders
)

func (o order) String() string { return [...]string{"UV", "risers", "fallers"}[o] }

// Skus ranks skus by UV, for any day and window.
type Skus struct {
	base
	// scope is what the user chose, and asked what may be read. They differ until a warehouse query is confirmed.
	scope, asked rollup.Scope
	order        order
	ranking      fetch.Query[rollup.Scope, rollup.Ranking]
	rows         *table.List[*rollup.RankedSku, string]
	arranged     int // counts the changes to rows
	trends       fetch.Query[trendsQuestion, map[string][]int64]
	preview      fetch.Query[rollup.SkuQuery, rollup.SkuHistory]
}

// trendsQuestion stands for the rows around a stretch of the list.
type trendsQuestion struct {
	arranged, stretch, height int
	filter                    string
}

// NewSkus returns the third screen.
func NewSkus(env *Env) *Skus {
	sku := func(r *rollup.RankedSku) string { return r.Sku }
	s := &Skus{base: newBase(env), rows: table.NewList(sku, sku)}
	s.ranking.Then = s.arrange
	return s
}

func (s *Skus) arrange() {
	ranked := s.ranking.Answer.Rows
	rows := make([]*rollup.RankedSku, len(ranked))
	for i := range ranked {
		rows[i] = &ranked[i]
	}
	if s.order != byUV {
		sign := map[order]int64{byRise: -1, byFall: 1}[s.order]
		slices.SortFunc(rows, func(a, b *rollup.RankedSku) int {
			return cmp.Or(cmp.Compare(sign*a.Change, sign*b.Change), cmp.Compare(a.Rank, b.Rank))
		})
	}
	s.rows.SetRows(rows)
	s.arranged++
}

// Title implements [Screen].
func (s *Skus) Title() string { return "SKUs" }

// Sync implements [Screen].
func (s *Skus) Sync() {
	if s.cached(s.scope.Window) {
		s.asked = s.scope
	}
	pipeline := s.Pipeline
	s.ranking.Want(s.reads, s.asked, s.revisionFor(s.asked.Window), func(ctx context.Context, scope rollup.Scope) (rollup.Ranking, error) {
		return pipeline.Top(ctx, rollup.TopQuery{Scope: scope, Detail: true})
	})
	selected, ok := s.rows.Selected()
	if !ok || !s.ranking.Ready() {
		return
	}
	s.syncTrends()
	if shown := s.shownScope(); s.hasPreview() {
		s.preview.Want(s.reads, rollup.SkuQuery{Scope: shown, Sku: selected.Sku, Days: 2 * trendDays}, s.Figures, pipeline.Sku)
	}
}

func (s *Skus) hasPreview() bool { return s.Body.Wide() && s.cached(s.ranking.Answer.Window) }

// syncTrends covers a screenful on each side of the cursor's stretch, so that scrolling finds them there.
func (s *Skus) syncTrends() {
	height := max(1, s.Body.H)
	stretch, rows, pipeline := s.rows.Index()/height, s.rows.Rows(), s.Pipeline
	near := rows[max(0, (stretch-1)*height):min(len(rows), (stretch+2)*height)]
	days := civil.Window(trendDays).Ending(s.ranking.Answer.Day).Intersect(s.calendar())
	question := trendsQuestion{s.arranged, stretch, height, s.rows.Filter()}
	s.trends.Want(s.reads, question, s.Figures, func(ctx context.Context, _ trendsQuestion) (map[string][]int64, error) {
		skus := make([]string, len(near))
		for i, row := range near {
			skus[i] = row.Sku
		}
		return pipeline.Trends(ctx, skus, days)
	})
}

// shownScope is that of the list on the screen, which drill-downs keep whatever arrives later.
func (s *Skus) shownScope() rollup.Scope {
	return rollup.Scope{Day: s.ranking.Answer.Day, Window: s.ranking.Answer.Window}
}

// Actions implements [Screen].
func (s *Skus) Actions() []keys.Action {
	var actions []keys.Action
	if s.asked != s.scope {
		actions = append(actions, keys.On(keys.Open, "query", func() { s.asked = s.scope }))
	} else if row, ok := s.rows.Selected(); ok && s.ranking.Ready() {
		actions = append(actions, keys.On(keys.Open, "open", func() { s.Open(newSku(s.Env, s.shownScope(), row.Sku)) }))
	}
	actions = append(append(actions, s.filterActions(s.rows, true)...),
		keys.On(keys.Sort, "sort", s.nextOrder),
		keys.On(keys.Earlier, "day", func() { s.step(-1) }), keys.On(keys.Later, "day", func() { s.step(1) }),
		keys.On(keys.Window, "window", s.askWindow),
		keys.On(keys.ToDay, "go to day", s.askDay))
	if s.scope != (rollup.Scope{}) {
		actions = append(actions, keys.On(keys.Back, "latest", func() { s.scope = rollup.Scope{} }))
	}
	return actions
}

func (s *Skus) nextOrder() {
	if s.ranking.Ready() && !s.ranking.Answer.Compared && s.order == byUV {
		s.Tell("There is no day before to compare with, so there are no risers or fallers.")
		return
	}
	s.order = (s.order + 1) % orders
	s.arrange()
	s.rows.Select(0)
}

func (s *Skus) chosenDay() civil.Day { return cmp.Or(s.scope.Day, s.Status.Latest, s.calendar().Last) }

func (s *Skus) step(by civil.Day) {
	if day := s.chosenDay() + by; s.calendar().Contains(day) {
		s.choose(day)
	}
}

// choose goes back to following the latest day once it is reached.
func (s *Skus) choose(day civil.Day) {
	if s.scope.Day = day; day == s.Status.Latest {
		s.scope.Day = 0
	}
}

func (s *Skus) askDay() {
	s.Ask(dialog.Question{
		Title:  "Rank another day",
		Advice: fmt.Sprintf("A day in %s, or nothing for the latest.", s.calendar()),
		Submit: func(text string) (err error) {
			var day civil.Day
			if text = strings.TrimSpace(text); text != "" && text != "latest" {
				if day, err = civil.ParseDay(text); err != nil {
					return err
				}
				if !s.calendar().Contains(day) {
					return fmt.Errorf("%s is outside the calendar, %s", day, s.calendar())
				}
			}
			s.choose(day)
			s.asked = s.scope
			return nil
		},
	})
}

func (s *Skus) askWindow() {
	advice := fmt.Sprintf("1 to %d days, all, or nothing for the pipeline's %s. No setting changes.", civil.MaxWindow, s.Status.Window)
	if s.Remote() {
		advice += " Another window is a query on the warehouse."
	}
	s.Ask(dialog.Question{Title: "Rank over another window", Advice: advice, Submit: func(text string) (err error) {
		var window civil.Window
		if text = strings.TrimSpace(text); text != "" {
			if window, err = civil.ParseWindow(text); err != nil {
				return err
			}
		}
		s.scope.Window = window
		s.asked = s.scope
		return nil
	}})
}

// Mover implements [Screen].
func (s *Skus) Mover() table.Mover { return s.rows }
