package logfile

import (
	"bytes"
	"encoding/binary"
)

// IsCaseless is true of a UUID and of an e-mail address.
func IsCaseless(id []byte) bool {
	if len(id) == uuidLength && id[8] == '-' && id[13] == '-' && id[18] == '-' && id[23] == '-' {
		var foreign uint8
		for _, c := range id {
			foreign |= notInUUID[c]
		}
		if foreign == 0 {
			return true
		}
	}
	at := bytes.IndexByte(id, '@')
	return at > 0 && bytes.IndexByte(id[at:], '.') > 1
}

var notInUUID = func() (table [256]uint8) {
	for c := range table {
		if !bytes.ContainsRune([]byte("0123456789abcdefABCDEF-"), rune(c)) {
			table[c] = 1
		}
	}
	return table
}()

// capitals has the top bit of each of a word's bytes that is from A to Z.
func capitals(word uint64) uint64 {
	const low, high = 0x0101010101010101, 0x8080808080808080
	// In a byte below 128, adding 63 sets the top bit from A on, and adding 37 sets it after Z.
	plain := word &^ high
	return (plain + 63*low) &^ (plain + 37*low) &^ word & high
}

// folded returns a UUID or an e-mail address in lower case, and any other id as it is. The length stays the same.
func (r *IDs) folded(id []byte) []byte {
	var short [8]byte
	padded, found := id, uint64(0)
	if len(id) < len(short) {
		padded = short[:]
		copy(padded, id)
	}
	for i := 0; i < len(padded); i += 8 {
		found |= capitals(binary.LittleEndian.Uint64(padded[min(i, len(padded)-8):]))
	}
	if found == 0 || r.exact || !IsCaseless(id) || r.keepsCase != nil && r.keepsCase(id) {
		return id
	}
	lower := r.copyOf(padded)
	for i := 0; i < len(lower); i += 8 {
		at := lower[min(i, len(lower)-8):]
		word := binary.LittleEndian.Uint64(at)
		binary.LittleEndian.PutUint64(at, word|capitals(word)>>2)
	}
	return lower[:len(id)]
}

// copyOf spares most ids an allocation of their own.
func (r *IDs) copyOf(id []byte) []byte {
	const roomSize = 32 << 10
	if r.room == nil {
		return bytes.Clone(id)
	}
	if cap(r.room)-len(r.room) < len(id) {
		r.room = make([]byte, 0, roomSize)
	}
	r.room = append(r.room, id...)
	return r.room[len(r.room)-len(id):]
}
