package rollup

import (
	"context"
	"slices"
	"time"

	"rolltop/db"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/exclusion"
	"rolltop/rollup/internal/job"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/logfile"
	"rolltop/rollup/internal/repair"
	"rolltop/rollup/internal/source"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// ExclusionID numbers a store's exclusions from 1.
type ExclusionID int

// ExclusionState says whether an exclusion's users are left out.
type ExclusionState string

// ExclusionActive is the state of an exclusion until it is "undone".
const ExclusionActive ExclusionState = "active"

const exclusionUndone ExclusionState = "undone"

// Exclusion takes some users out of every count in every pipeline, past and future. [OpExclude] makes one.
type Exclusion struct {
	ID    ExclusionID    `json:"id"`
	State ExclusionState `json:"state"`
	// Users counts those that it had when it was made. A glob also covers those who come later.
	Users int64  `json:"users"`
	Note  string `json:"note"`
	// Sample holds the first few that it lists, while it is active.
	Sample []string `json:"sample"`
	Globs  []string `json:"match"`
	Spike  Spike    `json:"spike,omitzero"`
	// Who and At tell of its making, and UndoneBy and UndoneAt of its undoing.
	Who      string    `json:"who"`
	At       time.Time `json:"at"`
	UndoneBy string    `json:"undone_by,omitempty"`
	UndoneAt time.Time `json:"undone_at,omitzero"`
}

// Spike stands for the users who were seen on a sku on a day, and nowhere else.
type Spike struct {
	Sku string    `json:"sku"`
	Day model.Day `json:"day"`
}

// Exclusions lists the store's exclusions, the oldest first.
func (s *Store) Exclusions(ctx context.Context) (all []Exclusion, err error) {
	const sampled = 3
	err = s.txn.Consistently(ctx, catalog.SharedName, func(snapshot db.Snapshot) error {
		shared, err := catalog.DecodeShared(snapshot.Record)
		all = []Exclusion{}
		for i := 0; err == nil && i < len(shared.Exclusions); i++ {
			e := shared.Exclusions[i]
			public := Exclusion{
				ID: ExclusionID(i + 1), State: ExclusionActive, Users: e.Count, Note: e.Note, Globs: lists.OrEmpty(e.Globs), Spike: Spike{e.SpikeSku, e.SpikeDay},
				Who: e.Made.User + "@" + e.Made.Host, At: e.Made.At.In(time.UTC),
			}
			if !e.IsActive() {
				public.State, public.UndoneBy, public.UndoneAt = exclusionUndone, e.Undone.User+"@"+e.Undone.Host, e.Undone.At.In(time.UTC)
			}
			public.Sample, err = exclusion.FirstUsers(ctx, s.txn.DB, e, sampled)
			public.Sample = lists.OrEmpty(public.Sample)
			all = append(all, public)
		}
		return err
	})
	return all, s.public(err)
}

func exclude(ctx context.Context, tx *txn.Tx, within string, j Job) error {
	users, err := j.users(ctx)
	if err != nil {
		return err
	}
	return repair.DespiteDamage(ctx, tx, func() error {
		if j.Exclusion != 0 {
			return exclusion.Undo(ctx, tx, catalog.ExclusionID(j.Exclusion), j.Note)
		}
		return exclusion.Add(ctx, tx, exclusion.Request{
			Users: users, Globs: j.Globs, SpikeSku: logfile.AsID(j.Spike.Sku), SpikeDay: j.Spike.Day, Within: within, Note: j.Note, Confirmed: j.Confirmed,
		})
	})
}

func forget(ctx context.Context, tx *txn.Tx, _ string, j Job) error {
	users, err := j.users(ctx)
	if err != nil {
		return err
	}
	slices.Sort(users)
	return job.Forget(ctx, tx, slices.Compact(users))
}

// users returns those that a job names and those in its list, spelt as a log's would be.
func (j Job) users(ctx context.Context) ([]string, error) {
	users := lists.Map(j.Users, logfile.AsID)
	if slices.Contains(users, "") {
		return nil, model.Invalidf("an empty id, or a word that means none, names no user; such rows never count")
	}
	listed, err := readIDList(ctx, j.UserList, j.Stdin, logfile.UserIDs)
	return append(listed, users...), err
}

func (j Job) checkUsers() error {
	named := len(j.Users) > 0 || j.UserList != ""
	found := len(j.Globs) > 0 || j.Spike != Spike{}
	switch {
	case j.Op != OpExclude && j.Op != OpForget:
	case j.UserList == source.StdinPath && j.Stdin == nil:
		return model.Invalidf("there is no standard input to read here")
	case j.Op == OpForget && (!named || found):
		return model.Invalidf("forget needs the ids of the users, or a --file of them")
	case j.Op == OpForget:
	case (j.Exclusion != 0) == (named || found):
		return model.Invalidf("exclude needs either users, --file, --match or --spike, or else --undo with the id of an exclusion")
	case (j.Spike.Sku == "") != (j.Spike.Day == 0):
		return model.Invalidf("--spike and --day go together: give the sku and the day of the spike")
	case j.Exclusion == 0 && j.Note == "":
		return model.Invalidf("exclude needs a --note that says why")
	}
	return nil
}

// userWords is the part of a command line that says whom a job is about. It must come last.
func (j Job) userWords() (words wording.Flags) {
	words.Text("--file", j.UserList)
	for _, glob := range j.Globs {
		words.Text("--match", glob)
	}
	words.Text("--spike", j.Spike.Sku)
	words.Text("--day", j.Spike.Day.String())
	words.Number("--undo", int(j.Exclusion))
	if len(j.Users) > 0 {
		words = append(append(words, "--"), j.Users...)
	}
	return words
}
