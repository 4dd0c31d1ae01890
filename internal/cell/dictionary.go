package cell

import "hash/maphash"

// Dictionary is a hash table from texts to values. It beats a Go map by keeping a text of up to seven bytes
// in its slot, and by being emptied at no cost in allocations. The zero value is ready.
type Dictionary[T any] struct {
	slots []dictionarySlot[T]
	text  []byte
	used  int
}

type dictionarySlot[T any] struct {
	key        uint64 // never 0 in a slot that is used
	start, end uint32 // of a long text
	value      T
}

// LongText is the length from which a text does not fit in its key.
const LongText = 8

var (
	hashSeed = maphash.MakeSeed()
	// scatter is random for each process, so that no log can be written to collide.
	scatter = maphash.String(hashSeed, "") | 1
)

// ShortKey is KeyOf for a text of n < LongText bytes, given the little-endian word that starts with it.
func ShortKey(word uint64, n int) uint64 { return word&(1<<(8*uint(n)&63)-1) | uint64(n+1)<<56 }

// KeyOf returns a short text together with its length, or the hash of a long one.
func KeyOf(text string) uint64 {
	if len(text) >= LongText {
		return maphash.String(hashSeed, text) | 1<<63
	}
	var word uint64
	for i := range len(text) {
		word |= uint64(text[i]) << (8 * i)
	}
	return ShortKey(word, len(text))
}

// slot returns the slot of a text, or the empty one where it belongs.
func (d *Dictionary[T]) slot(key uint64, text string) *dictionarySlot[T] {
	for i := int((key ^ key>>29) * scatter >> 40); ; i++ {
		slot := &d.slots[i&(len(d.slots)-1)]
		if slot.key == 0 || slot.key == key && (len(text) < LongText || string(d.text[slot.start:slot.end]) == text) {
			return slot
		}
	}
}

// Find returns the value of a text, whose key is given too.
func (d *Dictionary[T]) Find(key uint64, text string) (value T, found bool) {
	if d.used == 0 {
		return value, false
	}
	slot := d.slot(key, text)
	return slot.value, slot.key != 0
}

// Add gives a value to a text that has none.
func (d *Dictionary[T]) Add(key uint64, text string, value T) {
	if 2*d.used >= len(d.slots) {
		d.grow()
	}
	slot := d.slot(key, text)
	*slot = dictionarySlot[T]{key: key, value: value}
	if len(text) >= LongText {
		slot.start = uint32(len(d.text))
		d.text = append(d.text, text...)
		slot.end = uint32(len(d.text))
	}
	d.used++
}

func (d *Dictionary[T]) grow() {
	old := d.slots
	d.slots = make([]dictionarySlot[T], max(8, 4*len(old)))
	for _, slot := range old {
		if slot.key != 0 {
			*d.slot(slot.key, View(d.text[slot.start:slot.end])) = slot
		}
	}
}

// Reset empties the dictionary. It keeps its memory unless that is far more than was used.
func (d *Dictionary[T]) Reset() {
	const spare = 64
	switch {
	case d.used == 0:
		return
	case len(d.slots) > spare*(d.used+spare):
		d.slots = nil
	default:
		clear(d.slots)
	}
	d.text = d.text[:0]
	d.used = 0
}
