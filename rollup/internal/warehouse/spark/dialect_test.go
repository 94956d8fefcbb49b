package spark

import (
	"encoding/hex"
	"strings"
	"testing"
)

func FuzzALiteralIsItsTextAndNothingElse(f *testing.F) {
	for _, seed := range []string{"", "mug", "杯子", "it's", `\`, "${env:HOME}", "a;b", "\n--", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		literal := Dialect{}.Literal(text)
		if literal == "CAST(X'"+strings.ToUpper(hex.EncodeToString([]byte(text)))+"' AS STRING)" {
			return
		}
		if literal != "'"+text+"'" || strings.ContainsAny(text, "'\\$;\n\r\x00") {
			t.Errorf("%q is written as %s", text, literal)
		}
	})
}
