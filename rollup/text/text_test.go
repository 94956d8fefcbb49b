package text

import (
	"strings"
	"testing"
)

func TestTerminalSpellsOutWhatWouldAct(t *testing.T) {
	if got, want := Terminal("杯\x1b[2J\n\u009b\u202e\xff"), `杯\x1b[2J\n\u009b\u202e`+"\ufffd"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCSVCellsAreNeverFormulas(t *testing.T) {
	var out strings.Builder
	err := WriteCSV(&out, []string{"id"}, [][]string{{"=1+1"}, {"@x"}, {"+7"}, {"-2+3"}, {"-12"}, {"\x1b[2J"}, {"a\nb"}})
	if want := "id\n'=1+1\n'@x\n'+7\n'-2+3\n-12\n\\x1b[2J\n\"a\nb\"\n"; err != nil || out.String() != want {
		t.Errorf("got %q (%v), want %q", out.String(), err, want)
	}
}

func TestJSONEscapesWhatTheEncoderLetsThrough(t *testing.T) {
	if got, want := JSON("\"杯\u009b\x7f\"\n"), "\"杯\\u009b\\u007f\"\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
