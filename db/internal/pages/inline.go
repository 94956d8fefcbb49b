package pages

// A small bucket lies inline: its one page is a value in its parent's leaf. bbolt copies that to the heap and trusts it,
// so a flipped bit would send it into other memory, which the garbage collector may take for a fatal error.

const bucketHeaderSize = 16

// CheckInline makes sure that an inline bucket stays within its value. One that is not yet in the file passes.
func (f File) CheckInline(parentRoot uint64, key []byte) error {
	if parentRoot == 0 { // its parent has no page yet either
		return nil
	}
	value, err := f.Tree(parentRoot).Value(key)
	if err != nil || value == nil {
		return err
	}
	if len(value) >= bucketHeaderSize+pageHeaderSize {
		head := value[bucketHeaderSize:]
		p := page{kind: native.Uint16(head[8:]), count: int(native.Uint16(head[10:])), head: head}
		whole := p.kind == leafPage && p.holdsItsElements()
		for i := 0; whole && i < p.count; i++ {
			whole = p.value(i) != nil
		}
		if whole {
			return nil
		}
	}
	return Damagef("the page of bucket %x is broken", key)
}
