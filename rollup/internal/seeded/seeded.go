// Package seeded makes property tests repeatable. Only tests import it.
package seeded

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

// Check runs a property from a fixed seed, unless -rapid.seed gives another.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == seed.DefValue {
		if err := seed.Value.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

// CheckUpTo is [Check] for a slow property: it stops after some cases, unless -rapid.checks asks for another number.
func CheckUpTo(t *testing.T, cases int, property func(*rapid.T)) {
	t.Helper()
	checks := flag.Lookup("rapid.checks")
	failed := false
	Check(t, func(t *rapid.T) {
		if cases--; cases < 0 && !failed && checks.Value.String() == checks.DefValue {
			return
		}
		// A failure leaves by a panic, and must then be run again and again to be shrunk.
		before := failed
		failed = true
		property(t)
		failed = before
	})
}
