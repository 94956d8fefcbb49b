// Package codec has the stored forms of names, pairs, figures and sets of ids, and the fingerprints that cover them.
// It knows nothing of days or catalogs.
package codec
