package model

import (
	"errors"
	"fmt"
	"strings"
	"syscall"
)

// The kinds, matched with [errors.Is].
var (
	ErrNoStore     = errors.New("no store")
	ErrNoPipeline  = errors.New("no such pipeline")
	ErrDamaged     = errors.New("damaged store")
	ErrNewerFormat = errors.New("newer store format")
	ErrNotBuilt    = errors.New("not built")
	ErrPruned      = errors.New("pruned")
	ErrNotFound    = errors.New("not found")
	ErrInvalid     = errors.New("invalid")
	ErrFilesFailed = errors.New("files failed")
	ErrNoSource    = errors.New("no source")
	ErrUnconfirmed = errors.New("not confirmed")
	ErrInUse       = errors.New("in use")
	ErrPlanChanged = errors.New("the pipeline changed since the plan was made")
)

// explained is an error of some kind whose message is ready for a person to read.
type explained struct {
	kind error
	error
}

func (e explained) Unwrap() []error { return []error{e.kind, e.error} }

// Errorf makes an error that matches kind, without kind's own words in its message.
func Errorf(kind error, format string, args ...any) error {
	return explained{kind, fmt.Errorf(format, args...)}
}

// Invalidf is [Errorf] for [ErrInvalid].
func Invalidf(format string, args ...any) error { return Errorf(ErrInvalid, format, args...) }

// IsExplained reports whether an error came from [Errorf].
func IsExplained(err error) bool {
	_, found := errors.AsType[explained](err)
	return found
}

// IsUnavailable reports whether an error says that a partition is not built, or is pruned.
func IsUnavailable(err error) bool { return errors.Is(err, ErrNotBuilt) || errors.Is(err, ErrPruned) }

// IsDiskFull goes by the text, since bbolt does not wrap the errors of growing its file.
func IsDiskFull(err error) bool {
	for _, code := range []syscall.Errno{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG} {
		if strings.Contains(err.Error(), code.Error()) {
			return true
		}
	}
	return false
}
