package statement

import (
	"encoding/hex"
	"strings"
	"testing"

	"rolltop/rollup/civil"
)

func FuzzALiteralIsItsTextAndNothingElse(f *testing.F) {
	for _, seed := range []string{"", "mug", "杯子", "it's", `\`, "${env:HOME}", "a;b", "\n--", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		literal := Literal(text)
		if literal == "CAST(X'"+strings.ToUpper(hex.EncodeToString([]byte(text)))+"' AS STRING)" {
			return
		}
		if literal != "'"+text+"'" || strings.ContainsAny(text, "'\\$;\n\r\x00") {
			t.Errorf("%q is written as %s", text, literal)
		}
	})
}

func TestScansArePrunedToTheirDays(t *testing.T) {
	s := Schema{Partition: "d`s", Layout: "20060102"}
	first := civil.Date(2026, 1, 30)
	for want, days := range map[string][]civil.Day{
		"false":               nil,
		"`d``s` = '20260130'": {first},
		"(`d``s` BETWEEN '20260130' AND '20260201' OR `d``s` = '20260203')": {first, first + 1, first + 2, first + 4},
	} {
		if got := s.on(days...); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
