package mlp

import (
	"math"

	"example.com/rarebit/internal/kernel"
)

// loneRow is a layer's input in a tile of one row. Multiplied as a sparse row, it fills the registers with its
// outputs. The terms are added in the same order as in a batch, so the bits are the same.
type loneRow struct {
	kernel.Sparse
	places []int32 // 0, 1, 2 and so on
}

func newLoneRow(widest int) loneRow {
	r := loneRow{places: make([]int32, kernel.Pad(widest))}
	r.Offsets = make([]int32, 2)
	r.Index = make([]int32, len(r.places))
	r.Value = make([]float32, len(r.places))
	for j := range r.places {
		r.places[j] = int32(j)
	}
	return r
}

// listLoneRow sets s.lone to the input of a layer.
func (s *Scorer) listLoneRow(layer int, input *kernel.Panels) {
	r := &s.lone
	r.Index = r.Index[:len(r.places)]
	r.Value = r.Value[:len(r.places)]
	for k := range input.Count() {
		line := [kernel.Lanes]float32(input.Strip(k)) // through a variable, the copy is inlined
		*(*[kernel.Lanes]float32)(r.Value[k*kernel.Lanes:]) = line
	}
	count := input.Cols
	if s.hasZeros(layer) {
		count = r.dropZeros(count)
	} else {
		copy(r.Index, r.places[:count])
	}
	if layer == 0 {
		r.Index = append(r.Index[:count], s.sparse.Index...)
		r.Value = append(r.Value[:count], s.sparse.Value...)
		count = len(r.Index)
	}
	r.Offsets[1] = int32(count)
}

// dropZeros keeps those of the first n values that are not zero, with their places, and counts them.
func (r *loneRow) dropZeros(n int) (count int) {
	index, value := r.Index[:n], r.Value[:n]
	for j, x := range value {
		index[count] = int32(j)
		value[count] = x
		// This adds 1 unless x is 0. A branch would be mispredicted, as ReLU's zeros have no pattern.
		count += int((uint64(math.Float32bits(x)) + math.MaxUint32) >> 32)
	}
	return count
}
