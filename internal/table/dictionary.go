package table

import "hash/maphash"

// dictionary is a hash table from short texts to cells. It beats a Go map by keeping a text of up to
// seven bytes in its slot, and by being emptied for each chunk at no cost in allocations.
type dictionary struct {
	slots []dictionarySlot
	text  []byte
	used  int
}

type dictionarySlot struct {
	key        uint64 // a short text and its length, or the hash of a longer one; never 0
	start, end int32  // of a longer text
	meaning
}

// meaning is what a cell's text stands for.
type meaning struct {
	cell   Cell
	repair uint8
}

const longText = 8

var hashSeed = maphash.MakeSeed()

// shortKey takes the word that starts with a text of length n < longText.
func shortKey(word uint64, n int) uint64 { return word&(1<<(8*uint(n)&63)-1) | uint64(n+1)<<56 }

func keyOf(text string) uint64 {
	if len(text) >= longText {
		return maphash.String(hashSeed, text) | 1<<63
	}
	var word uint64
	for i := range len(text) {
		word |= uint64(text[i]) << (8 * i)
	}
	return shortKey(word, len(text))
}

// scatter is random for each process, so that no log can be written to collide.
var scatter = maphash.String(hashSeed, "") | 1

func (d *dictionary) home(key uint64) int { return int((key^key>>29)*scatter>>40) & (len(d.slots) - 1) }

// find returns the slot of text, or the empty slot where it belongs. The dictionary must have room.
func (d *dictionary) find(key uint64, text string) *dictionarySlot {
	for i := d.home(key); ; i++ {
		slot := &d.slots[i&(len(d.slots)-1)]
		if slot.key == 0 || slot.key == key && (len(text) < longText || string(d.text[slot.start:slot.end]) == text) {
			return slot
		}
	}
}

// reserve makes room for one more text.
func (d *dictionary) reserve() {
	if 2*d.used < len(d.slots) {
		return
	}
	old := d.slots
	d.slots = make([]dictionarySlot, max(16, 4*len(old)))
	for _, slot := range old {
		if slot.key != 0 {
			*d.find(slot.key, View(d.text[slot.start:slot.end])) = slot
		}
	}
}

// fill puts text in the empty slot that find returned.
func (d *dictionary) fill(slot *dictionarySlot, key uint64, text string, m meaning) {
	*slot = dictionarySlot{key: key, meaning: m}
	if d.used++; len(text) >= longText {
		slot.start, slot.end = int32(len(d.text)), int32(len(d.text)+len(text))
		d.text = append(d.text, text...)
	}
	d.reserve()
}

func (d *dictionary) reset() {
	if d.used > 0 {
		clear(d.slots)
		d.text, d.used = d.text[:0], 0
	}
}
