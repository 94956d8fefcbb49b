package scan

// Want says what is wanted of a key.
type Want struct {
	// Tag is the caller's own mark. Unless it is zero, the key's values are listed.
	Tag int32
	// LooksInside means that a string there may hold JSON with wanted fields.
	LooksInside bool
}

// Key is a key at one place in the records.
type Key struct {
	// Path is dotted, and shows nothing of lists.
	Path string
	Want

	// written is how it was first spelled, from its quote to its colon.
	written  string
	children map[string]*Key
	// These are the keys that came first inside it and next after it, when it was last met.
	first, next *Key
}

func (k *Key) opens(text []byte) bool {
	return k.written != "" && len(text) > len(k.written) && string(text[:len(k.written)]) == k.written
}

// keys remembers the keys that were met, so that each is joined to its path and asked about only once.
type keys struct {
	root *Key
	// Some logs use ids as keys, so these bound what is remembered.
	bytes, inRecord int
}

func (k *keys) startRecord() {
	const mostBytes = 4 << 20
	if k.root == nil || k.bytes > mostBytes {
		k.root, k.bytes = &Key{}, 0
	}
	k.inRecord = 0
}

// child returns nil if the record has too many different keys.
func (k *keys) child(parent *Key, name []byte, want func(path string) Want) *Key {
	const mostInRecord, longestParent, overhead = 1 << 16, 256, 128
	key := parent.children[string(name)]
	if key != nil || k.inRecord == mostInRecord {
		return key
	}
	key = &Key{Path: string(name)}
	if parent != k.root { // absurd paths are cut short, as each of many keys repeats its parent's
		key.Path = parent.Path[:min(len(parent.Path), longestParent)] + "." + key.Path
	}
	key.Want = want(key.Path)
	if parent.children == nil {
		parent.children = map[string]*Key{}
	}
	parent.children[key.Path[len(key.Path)-len(name):]] = key
	k.bytes, k.inRecord = k.bytes+len(key.Path)+overhead, k.inRecord+1
	return key
}
