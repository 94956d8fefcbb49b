package embedded

import (
	"cmp"
	"context"
	"slices"

	"rolltop/db"
	"rolltop/rollup/internal/codec"
	"rolltop/rollup/internal/codec/packed"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

func eachLink(ctx context.Context, source db.Source, objects []db.Object, visit func(anonymous, user uint32)) error {
	return codec.EachPairBlock(ctx, source, objects, codec.UsersOnly, func(b *codec.PairBlock) {
		users := b.Users
		for i, anonymous := range b.Skus {
			for _, user := range users[:b.Lengths[i]] {
				visit(anonymous, user)
			}
			users = users[b.Lengths[i]:]
		}
	})
}

// linksOn returns the fewest objects that tell the owners of some days' anonymous ids, and the day of each.
func (e *Engine) linksOn(days model.Range) (objects []db.Object, dayOf []model.Day, _ error) {
	for _, links := range e.Links {
		switch {
		case links.LostWith != 0:
			return nil, nil, model.Errorf(model.ErrNotBuilt,
				"the sign-ins of %s are damaged: send delivery %d again, or retract it", links.Day, links.LostWith)
		case !days.Contains(links.Day):
		case links.Firsts != nil:
			objects, dayOf = append(objects, *links.Firsts), append(dayOf, links.Day)
		default:
			objects = append(objects, links.Objects...)
			dayOf = append(dayOf, slices.Repeat([]model.Day{links.Day}, len(links.Objects))...)
		}
	}
	return objects, dayOf, nil
}

// FindFirstLinks writes the [engine.Links.Firsts] of the days that lack them, as far as no links are damaged.
func (e *Engine) FindFirstLinks(ctx context.Context, w *db.Writer, found func(engine.Links, db.Object)) error {
	if !slices.ContainsFunc(e.Links, func(links engine.Links) bool { return links.Firsts == nil }) {
		return nil
	}
	linked := &codec.IDSet{}
	var known []db.Object
	for _, links := range e.Links {
		if links.LostWith != 0 {
			break
		} else if links.Firsts != nil {
			known = append(known, *links.Firsts)
			continue
		}
		fresh := &codec.IDSet{}
		err := cmp.Or(eachLink(ctx, w, known, func(anonymous, _ uint32) { linked.Add(anonymous) }),
			eachLink(ctx, w, links.Objects, func(anonymous, _ uint32) {
				if !linked.Has(anonymous) {
					fresh.Add(anonymous)
				}
			}))
		if err != nil {
			return err
		}
		owners, err := (&Engine{Source: w, Dictionaries: e.Dictionaries, Links: []engine.Links{links}}).
			ownersOf(ctx, fresh, everyDay)
		if err != nil {
			return err
		}
		written, err := writeLinks(ctx, w, lists.Map(fresh.AppendTo(nil), func(id uint32) uint64 {
			return uint64(id)<<32 | uint64(owners.of(id).user)
		}))
		if err != nil {
			return err
		}
		found(links, cmp.Or(written...))
		known = written
	}
	return nil
}

// hasAllLinks reports whether some links include all of some earlier ones.
func hasAllLinks(ctx context.Context, source db.Source, links, earlier []db.Object) (bool, error) {
	lacking := map[[2]uint32]bool{}
	err := cmp.Or(
		eachLink(ctx, source, earlier, func(anonymous, user uint32) { lacking[[2]uint32{anonymous, user}] = true }),
		eachLink(ctx, source, links, func(anonymous, user uint32) { delete(lacking, [2]uint32{anonymous, user}) }))
	return len(lacking) == 0, err
}

// LinksWithout copies some links without those that have one of some ids. It returns them as they are if none has.
func LinksWithout(ctx context.Context, w *db.Writer, links []db.Object, ids *codec.IDSet) ([]db.Object, error) {
	var kept []uint64
	dropped := false
	err := eachLink(ctx, w, links, func(anonymous, user uint32) {
		if ids.Has(anonymous) || ids.Has(user) {
			dropped = true
		} else {
			kept = append(kept, uint64(anonymous)<<32|uint64(user))
		}
	})
	if err != nil || !dropped {
		return links, err
	}
	return writeLinks(ctx, w, kept)
}

// writeLinks stores pairs of anonymous<<32 | user as one object, or none.
func writeLinks(ctx context.Context, w *db.Writer, links []uint64) ([]db.Object, error) {
	if len(links) == 0 {
		return []db.Object{}, nil
	}
	var b codec.PairBlock
	links = slices.Compact(packed.RadixSort(links, nil, 0))
	b.Skus, b.Users, b.Values = make([]uint32, len(links)), make([]uint32, len(links)), make([]uint32, len(links))
	for i, link := range links {
		b.Skus[i], b.Users[i], b.Values[i] = uint32(link>>32), uint32(link), 1
	}
	b.Group()
	object := w.NewObject()
	out := codec.NewPairWriter(object)
	err := cmp.Or(out.AddBlock(ctx, &b), out.Flush(ctx))
	return []db.Object{object.Finish()}, err
}
