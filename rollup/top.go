package rollup

import (
	"context"
	"fmt"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/logfile"
	"rolltop/rollup/internal/query"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/model"
)

// Top ranks skus by UV.
func (p *Pipeline) Top(ctx context.Context, q TopQuery) (Ranking, error) {
	return read(ctx, p, func(s *txn.State) (Ranking, error) {
		found, err := p.rank(ctx, s, q, "")
		if err != nil {
			return Ranking{}, err
		}
		ranking := Ranking{
			Coverage: publicCoverage(s, found.Coverage), Source: Layer(found.Source), RowsRead: found.RowsRead,
			Total: found.Total, Rows: make([]RankedSku, len(found.Rows)), Compared: found.Compared, RankingExtras: found.extras,
		}
		var windows WindowUVs
		for i, covered := range found.Windows {
			windows.windows[i], ranking.Windows = covered.Window, append(ranking.Windows, publicCoverage(s, covered))
		}
		for i, row := range found.Rows {
			copy(windows.uvs[:], row.Windows)
			ranking.Rows[i] = RankedSku{
				Rank: q.Offset + i + 1, Sku: row.Key, UV: row.UV, SkuDetail: SkuDetail(row.SkuDetail), Name: row.Name, Windows: windows, Comparison: found.comparison(i),
			}
		}
		return ranking, nil
	})
}

// TopGroups ranks the groups of a column of the product list. A group's UV is the union of its skus' visitors, never a sum.
func (p *Pipeline) TopGroups(ctx context.Context, column string, q TopQuery) (GroupRanking, error) {
	if column == "" {
		return GroupRanking{}, model.Invalidf("a ranking of groups needs a column of the product list")
	}
	return read(ctx, p, func(s *txn.State) (GroupRanking, error) {
		found, err := p.rank(ctx, s, q, column)
		if err != nil {
			return GroupRanking{}, err
		}
		ranking := GroupRanking{
			Coverage: publicCoverage(s, found.Coverage), By: found.By, Source: Layer(found.Source), RowsRead: found.RowsRead,
			Total: found.Total, Rows: make([]RankedGroup, len(found.Rows)), Compared: found.Compared, RankingExtras: found.extras,
		}
		for i, row := range found.Rows {
			ranking.Rows[i] = RankedGroup{Rank: q.Offset + i + 1, Group: row.Key, UV: row.UV, Skus: row.Skus, Change: row.Change, Comparison: found.comparison(i)}
		}
		return ranking, nil
	})
}

// ranked is a ranking with the other pipeline's UV for each row, if it is compared with one.
type ranked struct {
	query.Ranking
	extras RankingExtras
	theirs []int64
}

func (p *Pipeline) rank(ctx context.Context, s *txn.State, q TopQuery, by string) (r ranked, err error) {
	asked := query.TopQuery{
		Scope: query.Scope(q.Scope), Offset: q.Offset, Limit: q.Limit, From: query.Layer(q.From), By: by, In: query.Group(q.In),
		Match: q.Match, Sort: query.Order(q.Sort), Detail: q.Detail, Windows: true, Shop: q.Shop,
	}
	var asOf catalog.RunID
	switch at := q.AsOf.internal(); {
	case at.IsZero():
		r.Ranking, err = query.Top(ctx, s, asked)
	case q.Versus != "":
		err = model.Invalidf("--as-of and --versus do not go together: ask each pipeline as of that moment")
	default:
		r.Ranking, asOf, err = query.TopAsOf(ctx, p.store.txn.DB, s, asked, at)
	}
	if err != nil {
		return r, err
	}
	r.extras = RankingExtras{ShopUV: r.ShopUV, AsOf: RunID(asOf), Versus: q.Versus}
	if asked.Sort.IsByChange() {
		r.extras.Sort = q.Sort
	}
	if q.Versus == "" {
		return r, nil
	}
	r.theirs, err = read(ctx, p.store.Pipeline(q.Versus), func(other *txn.State) ([]int64, error) {
		theirs, covered, err := query.Versus(ctx, other, asked, r.Ranking)
		if err != nil {
			return nil, fmt.Errorf("--versus %s: %w", q.Versus, err)
		}
		public := publicCoverage(other, covered)
		r.extras.VersusTrust, r.extras.VersusReason = public.Trust, public.Reason
		return theirs, nil
	})
	return r, err
}

func (r *ranked) comparison(i int) (c Comparison) {
	if r.extras.Sort != "" {
		c.Rise = &r.Rows[i].Change
	}
	if r.theirs != nil {
		if c.VersusUV = &r.theirs[i]; r.Rows[i].UV > 0 {
			c.Ratio = new(float64(r.theirs[i]) / float64(r.Rows[i].UV))
		}
	}
	return c
}

// UV counts the distinct users of some skus together, or of the whole shop.
func (p *Pipeline) UV(ctx context.Context, q UVQuery) (Union, error) {
	listed, err := readIDList(ctx, q.SkuList, q.Stdin, logfile.SkuIDs)
	if err != nil {
		return Union{}, err
	}
	skus := append(lists.Map(q.Skus, logfile.AsID), listed...)
	return read(ctx, p, func(s *txn.State) (Union, error) {
		found, err := query.UV(ctx, s, query.UnionQuery{Scope: query.Scope(q.Scope), Skus: skus, In: query.Group(q.In), From: query.Layer(q.From)})
		if err != nil {
			return Union{}, err
		}
		return Union{publicCoverage(s, found.Coverage), found.UV, found.Skus, Layer(found.Source), found.RowsRead, found.NeverSeen}, nil
	})
}
