// Package fingerprint tells whether a set has changed without keeping the set. It knows nothing of what is in it.
package fingerprint

// Sum stands for a set. It adds up its members' fingerprints, so their order does not matter and one can be taken out.
type Sum uint64

// Of scrambles a number one-to-one, with the finalizer of SplitMix64.
func Of(x uint64) Sum {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return Sum(x ^ x>>31)
}

// OfPair is the fingerprint of a sku's id with a user's.
func OfPair(sku, user uint32) Sum { return Of(uint64(sku)<<32 | uint64(user)) }
