package db

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/fxamacker/cbor/v2"
	"github.com/zeebo/xxh3"
)

const (
	sealSize = 8
	// copies is how often the root and each record are stored, since all else is lost without them.
	copies = 2
)

func checksum(key []byte, generation uint64, body []byte) uint64 {
	return xxh3.HashSeed(body, xxh3.HashSeed(key, generation))
}

// seal prefixes a value with a checksum that also covers its key and its generation.
func seal(key []byte, generation uint64, body []byte) []byte {
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, checksum(key, generation, body)), body)
}

// unseal returns nil unless the value is whole.
func unseal(key []byte, generation uint64, value []byte) []byte {
	if len(value) < sealSize || binary.LittleEndian.Uint64(value) != checksum(key, generation, value[sealSize:]) {
		return nil
	}
	return value[sealSize:]
}

// get returns nil for a value that is missing or out of reach.
func (s *session) get(at place, key []byte) (value []byte, err error) {
	bucket, err := s.find(at)
	if err == nil {
		value, err = bucket.Value(key)
	}
	if errors.Is(err, ErrDamaged) {
		return nil, nil
	}
	return value, err
}

func (s *session) put(at place, key, value []byte) error {
	bucket, err := s.edit(at)
	if err != nil {
		return err
	}
	return bucket.Put(key, value)
}

func copyKey(name string, n int) []byte { return fmt.Appendf(nil, "%d/%s", n, name) }

// getCopied returns a whole copy of a value.
func (s *session) getCopied(places [copies]place, name string, generation uint64) (whole []byte, err error) {
	for n := 0; n < copies && (whole == nil || s.onBadCopy != nil); n++ {
		key := copyKey(name, n)
		value, err := s.get(places[n], key)
		if err != nil {
			return nil, err
		}
		if body := unseal(key, generation, value); body != nil {
			whole = body
		} else if s.onBadCopy != nil {
			s.onBadCopy(name, n)
		}
	}
	if whole == nil {
		return nil, lostf("no copy of %s is whole", name)
	}
	return whole, nil
}

func (s *session) putCopied(places [copies]place, name string, generation uint64, body []byte) (err error) {
	for n := 0; n < copies && err == nil; n++ {
		key := copyKey(name, n)
		err = s.put(places[n], key, seal(key, generation, body))
	}
	return err
}

func (s *session) getCBOR(places [copies]place, name string, generation uint64, value any) error {
	body, err := s.getCopied(places, name, generation)
	if err == nil && cbor.Unmarshal(body, value) != nil {
		return lostf("%s cannot be decoded", name)
	}
	return err
}

func (s *session) putCBOR(places [copies]place, name string, generation uint64, value any) error {
	body, err := cbor.Marshal(value)
	if err != nil {
		return err
	}
	return s.putCopied(places, name, generation, body)
}
