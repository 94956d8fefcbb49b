package ingest

import (
	"testing"

	"rolltop/rollup/model"
)

func TestWhatAFileIs(t *testing.T) {
	const old model.DeliveryID = 1
	stays, part, held, takenOut := earlier{stays: true}, earlier{inPartition: true}, earlier{held: true}, earlier{takenOut: true}
	for name, c := range map[string]struct {
		link     link
		job      model.Job
		standing model.Rewrite
		want     string
	}{
		"a new file beside one that stays":   {link: link{earlier: stays}},
		"the same content again":             {link: link{twin: old, atItsPath: true, earlier: stays}},
		"a new file at a rotated one's path": {link: link{atItsPath: true, earlier: stays}},
		"grown in place":                     {link: link{atItsPath: true, hasAllItsRows: true, sharesRows: true}, want: "grew"},
		"grown and then rotated":             {link: link{startsWithItsBytes: true}, want: "grew"},
		"a longer copy of a file that stays": {link: link{startsWithItsBytes: true, earlier: stays}},
		"a compacted partition":              {link: link{hasAllItsRows: true, sharesRows: true, earlier: part}, want: "grew"},
		"the next file of a spool":           {link: link{timing: mostlyLater, earlier: part}},
		"the next batch at its path":         {link: link{atItsPath: true, timing: later}},
		"the same with a row again":          {link: link{atItsPath: true, timing: later, sharesRows: true}, want: "rewrites, refused"},
		"the same with some late rows":       {link: link{atItsPath: true, timing: mostlyLater}, want: "rewrites, refused"},
		"the same once the path was free":    {link: link{atItsPath: true, pathWasFree: true, timing: mostlyLater}},
		"rotated onto the oldest file":       {link: link{atItsPath: true, moved: true, twin: 2}},
		"other content at its path":          {link: link{atItsPath: true}, want: "rewrites, refused"},
		"the same with --append":             {link: link{atItsPath: true}, standing: model.Append, want: "rewrites"},
		"the same after an earlier append":   {link: link{atItsPath: true, earlier: earlier{appended: true}}, want: "rewrites"},
		"a rerun of its partition":           {link: link{earlier: part}, want: "rewrites, refused"},
		"a rerun with known content":         {link: link{twin: 2, earlier: part}, want: "rewrites, refused"},
		"a held file, mended":                {link: link{atItsPath: true, hasAllItsRows: true, earlier: held}, want: "grew"},
		"a held file, overtaken":             {link: link{atItsPath: true, earlier: held}, want: "rewrites"},
		"a retracted file, mended":           {link: link{atItsPath: true, earlier: takenOut}, standing: model.Replace, want: "rewrites"},
		"a retracted file, grown": {
			link: link{atItsPath: true, hasAllItsRows: true, earlier: takenOut}, standing: model.Replace, want: "brings back, refused",
		},
		"the same with a flag on the command line": {
			link: link{atItsPath: true, hasAllItsRows: true, earlier: takenOut}, job: model.Job{OnRewrite: model.Replace}, want: "brings back",
		},
		"most of another file again":     {link: link{repeatsMost: true, sharesRows: true, earlier: stays}, want: "repeats"},
		"most of an appended file again": {link: link{repeatsMost: true, earlier: earlier{appended: true}}},
		"--overwrite":                    {link: link{earlier: stays}, job: model.Job{Overwrite: true}, want: "rewrites"},
		"--overwrite by itself":          {link: link{twin: old, earlier: earlier{stays: true, sentAgain: true}}, job: model.Job{Overwrite: true}},
	} {
		c.link.earlier.Delivery = old
		got := ""
		for _, l := range decide([]link{c.link}, c.job, c.standing) {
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
