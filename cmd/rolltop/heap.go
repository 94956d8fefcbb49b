package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

// delayFirstCollection lets the heap reach 24 MB before the collector first runs, and not 4 MB.
// Most queries then end without it, and a job is spared three runs that would free next to nothing.
func delayFirstCollection() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(600)
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
