package embedded

import (
	"cmp"
	"slices"

	"rolltop/rollup/model"
)

// peopleSweep is an [audienceSweep] for a pipeline with links, where who is who changes from day to day.
//
// It sweeps with the links of the last day. That is wrong only for the few people who sign in during the days, and
// only until they have, so it works out those people's part again, day by day.
type peopleSweep struct {
	audienceSweep
	owners *Owners
	// seen holds the current sku's sightings, and signsIn the people among them who are joined during the days.
	seen    []sighting
	signsIn map[uint32]bool
	// amends holds what to add to the figures of the skus that have yet to be reported.
	amends map[uint32][]amendment
}

type sighting struct {
	person, id uint32
	day        model.Day
}

type amendment struct{ uv, entered, joined windowCounts }

// reporter hears of a sku's figures on one day.
type reporter func(sku uint32, day model.Day, uv, entered, joined *windowCounts) error

func newPeopleSweep(sweep audienceSweep, owners *Owners, report reporter) *peopleSweep {
	s := &peopleSweep{
		audienceSweep: sweep, owners: owners, signsIn: map[uint32]bool{}, amends: map[uint32][]amendment{},
	}
	s.Unordered = owners != nil
	var none windowCounts
	s.Report = func(sku uint32, day model.Day, uv, entered *windowCounts) error {
		if len(s.amends) == 0 || s.amends[sku] == nil {
			return report(sku, day, uv, entered, &none)
		}
		a := s.amends[sku][day-s.Days.First]
		for i := range uv {
			a.uv[i], a.entered[i] = a.uv[i]+uv[i], a.entered[i]+entered[i]
		}
		return report(sku, day, &a.uv, &a.entered, &a.joined)
	}
	return s
}

// See is as for an [audienceSweep]. It may overwrite the users.
func (s *peopleSweep) See(day model.Day, users, ages []uint32) {
	for i := 0; i < len(users) && s.owners != nil; i++ {
		id := users[i]
		seen := sighting{s.owners.personOf(id, s.Days.Last), id, day}
		if ages != nil {
			seen.day -= model.Day(ages[i])
		}
		if seen.person != id && s.owners.of(id).since >= s.Days.First {
			s.signsIn[seen.person] = true
		}
		users[i], s.seen = seen.person, append(s.seen, seen)
	}
	s.audienceSweep.See(day, users, ages)
}

// EndSku is as for an [audienceSweep].
func (s *peopleSweep) EndSku(sku uint32) error {
	if len(s.skus) == 0 {
		clear(s.amends)
	}
	if len(s.signsIn) > 0 {
		seen := slices.DeleteFunc(s.seen, func(one sighting) bool { return !s.signsIn[one.person] })
		slices.SortFunc(seen, func(a, b sighting) int {
			return cmp.Or(cmp.Compare(a.person, b.person), cmp.Compare(a.day, b.day))
		})
		s.amends[sku] = make([]amendment, s.Days.Len())
		for start, end := 0, 1; start < len(seen); end++ {
			if end == len(seen) || seen[end].person != seen[start].person {
				s.amend(s.amends[sku], seen[start:end])
				start = end
			}
		}
		s.signsIn = map[uint32]bool{}
	}
	s.seen = s.seen[:0]
	return s.audienceSweep.EndSku(sku)
}

// amend corrects the figures for one person, whose sightings are in order of day.
func (s *peopleSweep) amend(amends []amendment, seen []sighting) {
	var lastLink model.Day
	for _, one := range seen {
		if one.id != one.person {
			lastLink = max(lastLink, s.owners.of(one.id).since)
		}
	}
	var ids []uint32
	// count is how many visitors the person is over some days, by the links up to one.
	count := func(first, last, links model.Day) uint32 {
		ids = ids[:0]
		for _, one := range seen {
			if id := s.owners.personOf(one.id, links); one.day >= first && one.day <= last &&
				!slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
		return uint32(len(ids))
	}
	for day := max(s.Days.First, seen[0].day); day <= lastLink; day++ {
		a := &amends[day-s.Days.First]
		for i, length := range s.Windows.lengths {
			first := day - model.Day(length-1)
			uv, earlier := count(first, day, day), count(first, day-1, day)
			sweptUV, sweptEarlier := count(first, day, lastLink), count(first, day-1, lastLink)
			a.uv[i] += uv - sweptUV
			a.entered[i] += uv - earlier - (sweptUV - sweptEarlier)
			a.joined[i] += count(first, day-1, day-1) - earlier
		}
	}
}
