package embedded

import (
	"cmp"
	"context"
	"slices"

	"rolltop/db"
	"rolltop/rollup/internal/codec"
)

func eachLink(ctx context.Context, source db.Source, objects []db.Object, visit func(anonymous, user uint32)) error {
	if len(objects) == 0 {
		return nil
	}
	reader, err := source.Open(ctx, db.AllKeys, objects...)
	if err != nil {
		return err
	}
	defer func() { _ = reader.Close() }()
	for i := 0; i < len(objects) && err == nil; i++ {
		err = codec.EachPairGroup(ctx, reader, objects[i], codec.UsersOnly,
			func(anonymous uint32, group codec.PairGroup) {
				for _, user := range group.Users {
					visit(anonymous, user)
				}
			})
	}
	return err
}

// HasAllLinks reports whether some links include all of some earlier ones.
func HasAllLinks(ctx context.Context, source db.Source, links, earlier []db.Object) (bool, error) {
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
	slices.Sort(links)
	object := w.NewObject()
	out := codec.NewPairWriter(object)
	var group codec.PairGroup
	links = slices.Compact(links)
	for i, link := range links {
		group.Users, group.Values = append(group.Users, uint32(link)), append(group.Values, 1)
		if i+1 == len(links) || links[i+1]>>32 != link>>32 {
			if err := out.Add(ctx, uint32(link>>32), group); err != nil {
				return nil, err
			}
			group.Users, group.Values = group.Users[:0], group.Values[:0]
		}
	}
	err := out.Flush(ctx)
	return []db.Object{object.Finish()}, err
}
