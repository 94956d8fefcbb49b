// Package rollup keeps each sku's exact count of distinct visitors over a rolling window, and says how far
// each count can be trusted.
//
// Logs are ingested into raw, each day is rolled up into 1d, and 1d is merged into nd. [Open] names a store,
// [Store.Pipeline] one log within it, [Pipeline.Do] changes that, and the other methods read it.
// The command line and the dashboard are two fronts on these calls: the package knows nothing of terminals.
package rollup

import _ "time/tzdata" // a pipeline's zone must not depend on the machine
