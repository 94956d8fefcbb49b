// Package model defines each of rolltop's concepts once: days, settings, operations, findings, results and errors.
// The store, the engines and both fronts all use these types. The package knows nothing of files or terminals.
package model
