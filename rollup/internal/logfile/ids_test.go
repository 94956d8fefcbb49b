package logfile

import (
	"bytes"
	"strings"
	"testing"
)

var idCases = map[string]string{
	"007": "007", "Ab": "Ab", " a b\t": "a b", "\u3000杯子\u00a0": "杯子", byteOrderMark + "s1": "s1",
	"17850.0": "17850", "17850.00": "17850", "17850.000": "17850", "-5.0": "-5", "0.0": "0", "100": "100",
	"1.10": "1.10", "007.0": "007.0", "17.000": "17.000", "v1.0": "v1.0", "1.2.0": "1.2.0", "5.": "5.",
	"9007199254740991.0": "9007199254740991", "9007199254740992.0": refused, "9007199254740993": "9007199254740993",
	"1.23457E+18": refused, "1,23457E+18": refused, "1e+18": refused, "1.2345678E7": refused, "-1.5e+20": refused,
	"12e45678": "12e45678", "1e5": "1e5", "1E45": "1E45", "1.2e": "1.2e",
	"": "", " ": "", `\N`: "", "NULL": "", "null": "", "NA": "", " N/A ": "", "NaN": "", "None": "", "none": "none", "0": "0",
	strings.Repeat("x", maxIDLength): strings.Repeat("x", maxIDLength), strings.Repeat("x", maxIDLength+1): refused,
}

func TestIDs(t *testing.T) {
	rules := NewIDs(nil, false)
	for cell, want := range idCases {
		id, err := rules.Tidy([]byte(cell))
		if err != nil {
			id = []byte(refused)
		}
		if string(id) != want {
			t.Errorf("%q gives %q, want %q", cell, id, want)
		}
	}
}

func FuzzPlainIDsNeedNoTidying(f *testing.F) {
	for cell := range idCases {
		f.Add([]byte(cell))
	}
	rules := NewIDs(nil, false)
	f.Fuzz(func(t *testing.T, cell []byte) {
		if id, err := rules.tidy(cell); rules.isPlain(cell) && (err != nil || !bytes.Equal(id, cell)) {
			t.Fatalf("%q passes for plain, but tidies to %q, %v", cell, id, err)
		}
	})
}
