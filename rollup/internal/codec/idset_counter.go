package codec

import "rolltop/rollup/internal/codec/packed"

// IDCounter counts distinct ids. The zero Counter is ready for use.
type IDCounter struct {
	set IDSet
	// joined holds short lists end to end, since a loop for each would cost more than its ids do.
	joined []uint32
}

// Distinct counts the ids of some ascending lists without repeats.
func (c *IDCounter) Distinct(lists [][]uint32) (count int) {
	if len(lists) == 1 {
		return len(lists[0])
	}
	total := 0
	for _, ids := range lists {
		if total += len(ids); len(ids) > 0 && int(ids[len(ids)-1]/64) >= len(c.set.words) {
			c.set.growTo(ids[len(ids)-1])
		}
	}
	words := c.set.words
	if total > len(words)/8 { // so many that wiping all is quicker than finding each again
		for _, ids := range lists {
			count += setBits(words, ids)
		}
		c.set.Clear()
		return count
	}
	const short = 8
	c.joined = packed.Sized(c.joined, total+short)
	rest := c.joined
	for _, ids := range lists {
		if len(ids) <= short && cap(ids) >= short {
			first := [short]uint32(ids[:short])
			*(*[short]uint32)(rest) = first
		} else {
			copy(rest, ids)
		}
		rest = rest[len(ids):]
	}
	count = setBits(words, c.joined[:total])
	for _, id := range c.joined[:total] {
		words[id/64] = 0
	}
	return count
}
