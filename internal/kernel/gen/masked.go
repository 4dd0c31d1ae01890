package main

// blockStride is the bytes from one strip of a packed block to the next. It equals kernel.blockStride values.
const blockStride = 65 * line

// findZeros sets 16 bits of one mask for each row of a strip.
func findZeros(w *writer) {
	masks := w.arg("masks")
	strip := w.arg("strip")
	x := w.vectors(w.perLine())
	zero := w.vec()
	scratch := w.vec()
	w.addScaled(masks, w.arg("quarter"), 1)
	w.zero(zero)
	w.repeat(w.arg("rows"), 1, func() {
		for j, v := range x {
			w.load(v, strip, j*w.vectorBytes())
			w.apply(equalInt, v, v, zero)
		}
		w.storeLaneMask(x, scratch, masks)
		w.addConst(strip, line)
		w.addConst(masks, 8)
	})
}

// masked is c = a·b over the set bits of each row's mask. The loop's branch depends on integers alone,
// so the CPU recovers from missing its end while the multiplications are still under way.
func masked(w *writer, panels int) {
	c := w.arg("c")
	a := w.arg("a")
	b := w.arg("b")
	masks := w.arg("masks")
	places := w.arg("places")
	t := w.tile(1, panels)
	w.repeat(w.arg("rows"), 1, func() {
		t.start(c)
		release := w.scope()
		empty := w.newLabel("empty")
		mask := w.reg()
		k := w.reg()
		at := w.reg()
		scalar := w.vec()
		scratch := w.vectors(2)
		w.loadInt(mask, masks)
		w.jumpIf(mask, equal, 0, empty)
		top := w.here("bit")
		w.takeLowestBit(k, mask)
		w.element(at, places, k, 2)
		w.loadIndex(at, at, 0)
		w.element(at, a, at, 2)
		w.loadScalar(scalar, at, 0)
		w.element(k, b, k, 6)
		for j, sum := range t.sums {
			offset := j/w.perLine()*blockStride + j%w.perLine()*w.vectorBytes()
			if w.factors == floats {
				w.mulAddMemory(sum, scalar, k, offset, scratch[j%2])
			} else {
				w.load(scratch[j%2], k, offset)
				w.mulAddFactors(sum, scratch[j%2], scalar)
			}
		}
		w.jumpIf(mask, notEqual, 0, top)
		w.label(empty)
		release()
		t.finish(c)
		w.addConst(c, line)
		w.addConst(masks, 8)
		w.advance(a, "aStep")
	})
}
