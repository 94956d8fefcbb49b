package people

import (
	"context"
	"regexp"
	"slices"

	"rolltop/db"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/codec"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

func active(shared *catalog.Shared) []*catalog.Exclusion {
	return lists.Filter(shared.Exclusions, (*catalog.Exclusion).IsActive)
}

// match returns those of a dictionary's users, above an id, whom any of the exclusions covers.
func match(
	ctx context.Context, source db.Source, users codec.Dictionary, above uint32, exclusions ...*catalog.Exclusion,
) (*codec.IDSet, error) {
	// Only whether a name is there matters, so the lists can pass for one dictionary although their ids clash.
	var listed codec.Dictionary
	var globs []*regexp.Regexp
	for _, e := range exclusions {
		listed.Segments = append(listed.Segments, e.Users.Segments...)
		for _, text := range e.Globs {
			pattern, err := model.GlobPattern(text)
			if err != nil {
				return nil, err
			}
			globs = append(globs, regexp.MustCompile(pattern))
		}
	}
	found := &codec.IDSet{}
	if len(listed.Segments) > 0 {
		own, inList, err := users.Translate(ctx, source, above, listed)
		if err != nil {
			return nil, err
		}
		for i, id := range own {
			if inList[i] != codec.UnknownID {
				found.Add(id)
			}
		}
	}
	if len(globs) == 0 {
		return found, nil
	}
	return found, users.Each(ctx, source, above, func(id uint32, name []byte) {
		if slices.ContainsFunc(globs, func(g *regexp.Regexp) bool { return g.Match(name) }) {
			found.Add(id)
		}
	})
}
