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
