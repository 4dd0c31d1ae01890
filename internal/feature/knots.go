package feature

import (
	"math"

	"example.com/rarebit/internal/kernel"
)

// knotTable holds the knots of all numbers, laid out for placing a record among them.
type knotTable struct {
	columns  []knotColumn
	segments []segment
	strips   [][]float32 // for each kernel.Lanes numbers, a column of knots for each, without its first
}

type knotColumn struct{ number, input, segment int32 }

// segment starts at a knot. The last has no length.
type segment struct{ start, inverse float32 }

func (t *knotTable) add(number int, f *Feature) {
	if len(f.Knots) == 0 {
		return
	}
	t.columns = append(t.columns, knotColumn{int32(number), f.first, int32(len(t.segments))})
	for len(t.strips) <= number/kernel.Lanes {
		t.strips = append(t.strips, nil)
	}
	strip := &t.strips[number/kernel.Lanes]
	for len(*strip) < (len(f.Knots)-1)*kernel.Lanes {
		*strip = append(*strip, math.MaxFloat32)
	}
	for k, knot := range f.Knots[1:] {
		(*strip)[k*kernel.Lanes+number%kernel.Lanes] = knot
		t.segments = append(t.segments, segment{f.Knots[k], min(1/(knot-f.Knots[k]), 1e30)})
	}
	t.segments = append(t.segments, segment{f.Knots[len(f.Knots)-1], 0})
}

// encode writes the weights of the two knots around each z, and counts the entries. A value on a knot, or
// beyond the ends, needs only one; a NaN gets none. below is scratch space.
func (t *knotTable) encode(z []float32, below, index []int32, value []float32) (n int) {
	for k, strip := range t.strips {
		if strip != nil {
			kernel.Best.CountUpTo(below[k*kernel.Lanes:], z[k*kernel.Lanes:], strip)
		}
	}
	return t.place(z, below, index, value)
}

//go:noinline
func (t *knotTable) place(z []float32, below, index []int32, value []float32) (n int) {
	segments := t.segments
	below, value = below[:len(z)], value[:len(index)]
	for _, c := range t.columns {
		if x := z[c.number]; x == x { // not NaN
			k := below[c.number]
			s := segments[c.segment+k]
			bits := math.Float32bits((x - s.start) * s.inverse)
			bits &^= uint32(int32(bits) >> 31) // 0 if negative, without a branch
			along := math.Float32frombits(bits)
			index[n+1], value[n+1] = c.input+k+1, along
			index[n], value[n] = c.input+k, 1-along
			n += 1 + int((bits+math.MaxInt32)>>31) // the second entry counts unless its weight is 0, without a branch
		}
	}
	return n
}
