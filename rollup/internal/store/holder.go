package store

import (
	"bytes"
	"encoding/json"
	"os"
	"os/user"
	"strconv"

	"rolltop/rollup/model"
)

// Holder returns the running job, or nil.
func (s *Store) Holder() *model.Holder {
	announcement, running := s.DB.Job()
	var holder model.Holder
	if !running || json.NewDecoder(bytes.NewReader(announcement)).Decode(&holder) != nil {
		return nil
	}
	return &holder
}

func thisProcess() model.Holder {
	holder := model.Holder{PID: os.Getpid(), User: strconv.Itoa(os.Getuid())}
	holder.Host, _ = os.Hostname()
	if current, err := user.Current(); err == nil {
		holder.User = current.Username
	}
	return holder
}
