package txn

import (
	"bytes"
	"encoding/json"
	"os"
	"os/user"
	"strconv"
	"time"

	"rolltop/rollup/internal/runlog"
	"rolltop/rollup/model"
)

// Holder is a running job, as it announces itself to other processes. Every account can read that, so it has none of
// the job's arguments, which may name a person.
type Holder struct {
	PID      int       `json:"pid"`
	Host     string    `json:"host"`
	User     string    `json:"user"`
	Since    time.Time `json:"since"`
	Pipeline string    `json:"pipeline"`
	// Command is only the program and the kind of job.
	Command  string   `json:"command"`
	Progress Progress `json:"progress"`
}

// Progress says what a job is doing. Done and Total count the bytes of an ingest, or else steps.
type Progress struct {
	Op    runlog.Op   `json:"op"`
	Days  model.Range `json:"days,omitzero"`
	Path  string      `json:"-"`
	Done  int64       `json:"done"`
	Total int64       `json:"total"`
	// Waiting is the other job that this one is waiting for.
	Waiting *Holder `json:"-"`
}

// Holder returns the running job, or nil.
func (s *Store) Holder() *Holder {
	announcement, running := s.DB.Job()
	var holder Holder
	if !running || json.NewDecoder(bytes.NewReader(announcement)).Decode(&holder) != nil {
		return nil
	}
	return &holder
}

func thisProcess() Holder {
	holder := Holder{PID: os.Getpid(), User: strconv.Itoa(os.Getuid())}
	holder.Host, _ = os.Hostname()
	if current, err := user.Current(); err == nil {
		holder.User = current.Username
	}
	return holder
}
