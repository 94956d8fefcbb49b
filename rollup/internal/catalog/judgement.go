package catalog

import (
	"maps"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"rolltop/rollup/internal/codec"
	"rolltop/rollup/model"
)

// Survey is what a day's 1d says of its visitors, for comparing the day with others.
type Survey struct {
	// Whole is of the whole day. It has no Value.
	Whole Visitors `cbor:"1,keyasint"`
	// ByDimension has each dimension's [MostSurveyed] largest values, the largest first.
	ByDimension map[string][]Visitors `cbor:"2,keyasint,omitempty"`
	// KnowsRegulars means that the 1d of all the [RegularDays] before the day could be read.
	KnowsRegulars bool `cbor:"3,keyasint,omitempty"`
}

const (
	// MostSurveyed is how many of a dimension's values a [Survey] has.
	MostSurveyed = 32
	// RegularDays is how many days back someone must have been seen to be a regular, and not a newcomer.
	RegularDays = 7
)

// Visitors counts those who have one value of a dimension.
type Visitors struct {
	_                      struct{} `cbor:",toarray"`
	Value                  string
	Rows, People, Regulars int64
}

// Survey decodes the 1d's survey, which is empty if it has none. Few days' surveys are ever needed.
func (d *Daily) Survey() (s Survey) {
	if Unmarshal(d.PackedSurvey, &s) != nil {
		return Survey{}
	}
	return s
}

// SetSurvey gives a day's 1d its survey.
func (c Editor) SetSurvey(day model.Day, basis codec.Fingerprint, survey Survey) {
	daily := c.Days[day].Daily
	daily.PackedSurvey, _ = cbor.Marshal(survey) // plain data cannot fail
	daily.SurveyBasis = basis
}

// Verdict is how a day compared with the days before it. It is only a short cut, which holds while its Basis does.
type Verdict struct {
	// Basis covers all that was known of this day and of every earlier one.
	Basis    codec.Fingerprint `cbor:"1,keyasint"`
	Oddities []Oddity          `cbor:"2,keyasint,omitempty"`
	// IsBaseline means that later days are compared with it.
	IsBaseline bool `cbor:"3,keyasint,omitempty"`
	// The day would usually have from Fewest to Most visitors. Both are zero if that is not known.
	Fewest int64 `cbor:"4,keyasint,omitempty"`
	Most   int64 `cbor:"5,keyasint,omitempty"`
}

// Oddity is a measure of a slice that is far from its own past. That of [model.WarnNewcomers] is the regulars' share.
type Oddity struct {
	Kind  model.Kind  `cbor:"1,keyasint"`
	Slice model.Slice `cbor:"2,keyasint,omitzero"`
	Seen  float64     `cbor:"3,keyasint"`
	Usual float64     `cbor:"4,keyasint"`
	// Sign says how a stream's files are [model.WarnIncomplete].
	Sign Sign `cbor:"5,keyasint,omitempty"`
}

// Sign is something about a file that suggests that its writer did not finish.
type Sign uint8

// The signs. Their numbers are stored.
const (
	NoMarker Sign = iota + 1
	EmptyPart
	NoLineEnd
)

// names reports whether any value is the id of a certain user.
func (s Survey) names(isUser func(string) bool) bool {
	return slices.ContainsFunc(slices.Concat(slices.Collect(maps.Values(s.ByDimension))...), func(v Visitors) bool {
		return isUser(v.Value)
	})
}
