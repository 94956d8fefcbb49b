package ingest

import (
	"testing"

	"rolltop/rollup/model"
)

func TestWhatAFileIs(t *testing.T) {
	const old model.DeliveryID = 1
	days := []model.Day{100}
	like := func(l likeness) map[model.DeliveryID]likeness { return map[model.DeliveryID]likeness{old: l} }
	samePath := []model.DeliveryID{old}
	mostRows := likeness{distinct: 100, repeated: 90, timing: overlapping}
	for name, c := range map[string]struct {
		arrival arrival
		earlier earlier
		given   situation
		want    string
	}{
		"a new file beside one that stays":   {earlier: earlier{held: true}},
		"the same content again":             {arrival: arrival{twin: old, former: samePath}, earlier: earlier{held: true}},
		"renamed or compressed":              {arrival: arrival{twin: old, moved: true}, earlier: earlier{held: true}},
		"a new file at a rotated one's path": {arrival: arrival{former: samePath}, earlier: earlier{held: true}},
		"grown in place":                     {arrival: arrival{former: samePath, likeness: like(likeness{hasAllItsRows: true})}, want: "grew"},
		"grown from a half-written row":      {arrival: arrival{former: samePath, likeness: like(likeness{startsWithItsBytes: true})}, want: "grew"},
		"grown and then rotated":             {arrival: arrival{likeness: like(likeness{startsWithItsBytes: true})}, want: "grew"},
		"a longer copy of a file that stays": {arrival: arrival{likeness: like(likeness{startsWithItsBytes: true})}, earlier: earlier{held: true}},
		"a few rows again, by chance":        {arrival: arrival{likeness: like(likeness{hasAllItsRows: true, distinct: 2, repeated: 2})}, earlier: earlier{gone: true}},
		"the next file of a spool":           {arrival: arrival{likeness: like(likeness{timing: later})}, earlier: earlier{gone: true, inPartition: true}},
		"a spool that uses a name again":     {arrival: arrival{former: samePath, pathWasFree: true, likeness: like(likeness{timing: later})}},
		"rotated onto the oldest file":       {arrival: arrival{twin: 2, moved: true, former: samePath, likeness: like(likeness{timing: later})}},
		"a final export after an early one":  {arrival: arrival{likeness: like(mostRows)}, earlier: earlier{gone: true}, want: "repeats"},
		"other content at its path":          {arrival: arrival{former: samePath, likeness: like(likeness{timing: later})}, want: "rewrites, refused"},
		"the same with --append":             {arrival: arrival{former: samePath}, given: situation{policy: model.Append}, want: "rewrites"},
		"the same after an earlier append":   {arrival: arrival{former: samePath}, earlier: earlier{appended: true}, want: "rewrites"},
		"known content at its path":          {arrival: arrival{twin: 2, former: samePath}, want: "rewrites, refused"},
		"other days at its path":             {arrival: arrival{former: samePath, days: []model.Day{101}}},
		"a rerun of its partition":           {earlier: earlier{gone: true, inPartition: true}, want: "rewrites, refused"},
		"a rerun with known content":         {arrival: arrival{twin: 2}, earlier: earlier{gone: true, inPartition: true}, want: "rewrites, refused"},
		"a retracted file, mended":           {arrival: arrival{former: samePath}, earlier: earlier{takenOut: true}, given: situation{policy: model.Replace}, want: "rewrites"},
		"a retracted file, grown": {
			arrival: arrival{former: samePath, likeness: like(likeness{hasAllItsRows: true})}, earlier: earlier{takenOut: true},
			given: situation{policy: model.Replace}, want: "brings back, refused",
		},
		"the same with a flag on the command line": {
			arrival: arrival{former: samePath, likeness: like(likeness{hasAllItsRows: true})}, earlier: earlier{takenOut: true},
			given: situation{policy: model.Replace, explicit: true}, want: "brings back",
		},
		"--overwrite":           {earlier: earlier{held: true}, given: situation{overwrite: true}, want: "rewrites"},
		"--overwrite by itself": {arrival: arrival{twin: old}, earlier: earlier{held: true}, given: situation{overwrite: true}},
	} {
		if c.arrival.days == nil {
			c.arrival.days = days
		}
		c.earlier.id, c.earlier.days = old, days
		c.given.arrivals, c.given.earlier = []arrival{c.arrival}, []earlier{c.earlier}
		got := ""
		for _, l := range decide(c.given) {
			got += map[relation]string{grew: "grew", rewrites: "rewrites", bringsBack: "brings back", repeats: "repeats"}[l.relation]
			if !l.settled {
				got += ", refused"
			}
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
