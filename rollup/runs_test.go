package rollup

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"testing"
	"time"

	"rolltop/rollup/model"
)

func TestTheRunLogNamesEverySettingThatChanged(t *testing.T) {
	f := newFixture(t, 3)
	f.configure(func(s *model.Settings) {
		s.Keep, s.MaxBad, s.OnRewrite, s.Input.SkuColumn = model.Retention{Raw: 45, Daily: 120}, 2, model.Replace, "item"
	})
	f.configure(func(s *model.Settings) { s.Keep.Raw, s.MaxBad, s.OnRewrite, s.Input.SkuColumn = 0, 0, "", "" })
	runs, err := f.Runs(t.Context(), 1)
	f.must(err)
	f.want("the summary", runs[0].Summary, "set --keep-raw 0 --sku-col '' --max-bad 0 --replace=false")
}

func TestTheLastRunIsFoundBehindAnyNumberOfOtherJobs(t *testing.T) {
	f := newFixture(t, 3)
	run := f.run(f.log(visitors{1: "a"})).Run
	for range 105 {
		f.do(model.Ack{Days: daysFrom(1, 1), Note: "again"})
	}
	last, err := f.LastRun(t.Context())
	f.must(err)
	f.want("the last run", last.ID, fmt.Sprint(run))
	_, err = f.store.Pipeline("typo").Runs(t.Context(), 0)
	f.wantError(err, model.ErrNoPipeline, "visits")
}

func TestAJobStopsWhenABackupIsRestoredUnderIt(t *testing.T) {
	f := newFixture(t, 3)
	f.run(f.log(visitors{1: "a"}))
	backup := filepath.Join(f.folder, "backup.db")
	_, err := f.store.Backup(t.Context(), backup, false)
	f.must(err)
	f.run(f.log(visitors{2: "b"}))
	restore := sync.OnceFunc(func() { f.must(os.Rename(backup, f.store.Path())) })
	_, err = f.Do(t.Context(), model.Job{Op: model.OpRun, Paths: []string{f.log(visitors{3: "c"})}}, func(model.Progress) { restore() })
	f.wantError(err, nil, "was replaced")
	f.wantWhole()
	f.want("UV", f.uvs(), "[1]")
}

func TestSettingsSurviveJSON(t *testing.T) {
	settings := model.Settings{Window: 7, Closed: model.Weekdays{time.Sunday, time.Saturday}}
	encoded, err := json.Marshal(settings)
	var decoded model.Settings
	if err = errors.Join(err, json.Unmarshal(encoded, &decoded)); err != nil || !reflect.DeepEqual(decoded, settings) {
		t.Errorf("got %+v, %v", decoded, err)
	}
}

func TestEveryQueryTakesIDsAsALogSpellsThem(t *testing.T) {
	f := newFixture(t, 3)
	f.run(f.write("x.csv", "ds,sku,user\n20260101,7,17850\n"))
	sightings, err := f.Sightings(t.Context(), model.Scope{}, " 7.0", "17850.0")
	f.must(err)
	trends, err := f.Trends(t.Context(), []string{"7.0"}, daysFrom(1, 1))
	f.must(err)
	f.want("sightings and trends", []any{len(sightings), trends}, "[1 map[7.0:[1]]]")
}
