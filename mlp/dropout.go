package mlp

import (
	"example.com/rarebit/internal/kernel"
)

// dropout is inverted dropout (Srivastava et al., 2014): kept units are divided by keep in training, so
// scoring needs no change. A unit's fate is a hash of the step, the layer and its record's place in the
// batch, so the backward pass can draw the same mask again and threads do not matter. Nil drops nothing.
type dropout struct {
	keep     float32
	step     uint64
	firstRow int
}

// seek selects the masks of one step, for the tile that begins at the given row of the batch.
func (d *dropout) seek(seed uint64, step, firstRow int) {
	if d == nil {
		return
	}
	d.step = seed*0xd1342543de82ef95 + uint64(step)<<32
	d.firstRow = firstRow
}

func (d *dropout) apply(simd *kernel.Set, h kernel.Panels, layer int) {
	if d == nil {
		return
	}
	for k := range h.Count() {
		key := (d.step ^ uint64(layer)<<24 ^ uint64(k)) * 0x9e3779b97f4a7c15
		key = (key ^ key>>32) * 0xbf58476d1ce4e5b9
		simd.Dropout(h.Strip(k), uint32(key>>32)+uint32(d.firstRow*kernel.Lanes), d.keep)
	}
}

func (d *dropout) gain() float32 {
	if d == nil {
		return 1
	}
	return 1 / d.keep
}
