package codec

// Fingerprint stands for a set. It adds up its members' fingerprints, so their order does not matter and one can be
// taken out.
type Fingerprint uint64

// FingerprintOf scrambles a number one-to-one, with the finalizer of SplitMix64.
func FingerprintOf(x uint64) Fingerprint {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return Fingerprint(x ^ x>>31)
}

// PairFingerprint is the fingerprint of a sku's id with a user's.
func PairFingerprint(sku, user uint32) Fingerprint {
	return FingerprintOf(uint64(sku)<<32 | uint64(user))
}
