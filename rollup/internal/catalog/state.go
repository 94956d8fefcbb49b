package catalog

import "rolltop/rollup/model"

// State is the condition of one day of one layer. Its values are those of the public type of that name.
type State string

// The states.
const (
	OK      State = "ok"
	Missing State = "missing"
	Empty   State = "empty"
	None    State = "none"
	Stale   State = "stale"
	Failed  State = "failed"
	Pruned  State = "pruned"
	Damaged State = "damaged"
)

// RawState returns the state of a day's raw.
func (v *View) RawState(day model.Day) State {
	switch raw := v.Raw(day); {
	case raw.Damaged:
		return Damaged
	case raw.Pruned:
		return Pruned
	case v.Missing(day):
		return Missing
	case v.Empty(day):
		return Empty
	}
	return OK
}

// DailyState returns the state of a day's 1d.
func (v *View) DailyState(day model.Day) State {
	switch daily := v.Daily(day); {
	case v.Record(day).DailyFailure != "" && v.Raw(day).Rows > 0:
		return Failed
	case daily == nil:
		return None
	case v.Pending(day):
		return Stale
	case daily.NoPairs:
		return Pruned
	}
	return OK
}

// RollingState returns the state of a day's nd.
func (v *View) RollingState(day model.Day) State {
	switch rolling := v.Rolling(day); {
	case v.Record(day).RollingFailure != "":
		return Failed
	case rolling == nil:
		return None
	case rolling.NoFigures:
		return Pruned
	case !v.Current(day):
		return Stale
	}
	return OK
}
