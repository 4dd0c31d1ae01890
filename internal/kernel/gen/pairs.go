package main

// factors is what the lanes of a product's factors hold.
type factors int

const (
	floats      factors = iota
	nativePairs         // two bfloat16 values, which one instruction multiplies
	spreadPairs         // the same, taken one half at a time
)

// suffix sets apart the names of the routines for these factors.
func (f factors) suffix() string {
	switch f {
	case nativePairs:
		return "Pairs"
	case spreadPairs:
		return "Halves"
	default:
		return ""
	}
}

// parts lists, for each multiplication that a lane needs, what turns the lane into its operand.
func (w *writer) parts() []func(vec) {
	if w.factors != spreadPairs {
		return []func(vec){func(vec) {}}
	}
	high := func(v vec) {
		w.shift(v, v, -16)
		w.shift(v, v, 16)
	}
	low := func(v vec) { w.shift(v, v, 16) }
	return []func(vec){high, low} // the order of VDPBF16PS
}

func (w *writer) mulAddFactors(dst, a, scalar vec) {
	if w.factors == nativePairs {
		w.apply(mulAddPairs, dst, a, scalar)
	} else {
		w.mulAddScalar(dst, a, scalar)
	}
}

// pair rounds two vectors to bfloat16, ties to even, and joins them lane by lane.
func pair(w *writer) {
	half := w.vec()
	one := w.vec()
	upper := w.vec()
	odd := w.vec()
	w.splatConst(half, 0x7fff)
	w.splatConst(one, 1)
	w.splatConst(upper, 0xffff0000)
	w.elementwise([]string{"dst", "low", "high"}, 1, func(v []vec) {
		for _, x := range v[1:] {
			w.shift(odd, x, -16)
			w.apply(and, odd, odd, one)
			w.apply(addInt, x, x, half)
			w.apply(addInt, x, x, odd)
		}
		w.shift(v[1], v[1], -16)
		w.apply(and, v[2], v[2], upper)
		w.apply(or, v[0], v[1], v[2])
	})
}
