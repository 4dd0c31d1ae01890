package main

// wideLoop visits 16 float64 values of w and as many of x, whose elements have size bytes, in each round.
func (w *writer) wideLoop(size int, visit func(part int, x, y vec, model reg, offset int), after func()) {
	model := w.arg("w")
	data := w.arg("x")
	x := w.vec()
	y := w.vec()
	load := w.load
	if size == 4 {
		load = w.loadWide
	}
	w.repeat(w.arg("n"), 16, func() {
		for part := range 2 * w.perLine() {
			offset := part * w.vectorBytes()
			load(x, data, offset*size/8)
			w.load(y, model, offset)
			visit(part, x, y, model, offset)
		}
		w.addConst(model, 2*line)
		w.addConst(data, 16*size)
		after()
	})
}

func dot(w *writer, size int) {
	sums := w.vectors(2 * w.perLine())
	ahead := w.arg("ahead")
	for _, sum := range sums {
		w.zero(sum)
	}
	multiply := func(part int, x, y vec, _ reg, _ int) { w.apply(mulAdd64, sums[part], x, y) }
	fetchAhead := func() {
		for offset := 0; offset < 16*size; offset += line {
			w.prefetch(ahead, offset)
		}
		w.addConst(ahead, 16*size)
	}
	w.wideLoop(size, multiply, fetchAhead)
	out := w.arg("sums")
	for j, sum := range sums[:w.perLine()] {
		w.apply(add64, sum, sum, sums[j+w.perLine()])
		w.store(sum, out, j*w.vectorBytes())
	}
}

func axpy(w *writer, size int) {
	a := w.splat("a")
	w.wideLoop(size, func(_ int, x, y vec, model reg, offset int) {
		w.apply(mulAdd64, y, a, x)
		w.store(y, model, offset)
	}, func() {})
}

func matchBytes(w *writer) {
	masks := w.arg("masks")
	text := w.arg("text")
	first := w.splat("first")
	second := w.splat("second")
	x := w.vec()
	y := w.vec()
	w.repeat(w.arg("n"), w.vectorBytes(), func() {
		w.load(x, text, 0)
		w.apply(equalBytes, y, x, first)
		w.apply(equalBytes, x, x, second)
		w.apply(or, x, x, y)
		w.storeByteMask(x, y, masks, 0)
		w.addConst(text, w.vectorBytes())
		w.addConst(masks, w.vectorBytes()/8)
	})
}

// positions writes eight at a time whatever the count, which keeps its branches predictable.
func positions(w *writer) {
	dst := w.arg("dst")
	masks := w.arg("masks")
	base := w.reg()
	mask := w.reg()
	count := w.reg()
	out := w.reg()
	position := w.reg()
	w.set(base, 0)
	w.repeat(w.arg("n"), 1, func() {
		w.loadInt(mask, masks)
		w.countBits(count, mask)
		w.move(out, dst)
		w.addScaled(dst, count, 2)
		w.repeat(count, 8, func() {
			for i := range 8 {
				w.takeLowestBit(position, mask)
				w.addScaled(position, base, 0)
				w.storeIndex(position, out, 4*i)
			}
			w.addConst(out, 32)
		})
		w.addConst(masks, 8)
		w.addConst(base, 64)
	})
}

func prefetch(w *writer) {
	base := w.arg("base")
	starts := w.arg("starts")
	address := w.reg()
	left := w.reg()
	w.repeat(w.arg("n"), 1, func() {
		w.loadInt(address, starts)
		w.addScaled(address, base, 0)
		w.argument(left, "bytes")
		w.repeat(left, line, func() {
			w.prefetch(address, 0)
			w.addConst(address, line)
		})
		w.addConst(starts, 8)
	})
}

// mulAdds does nothing but multiply-adds in registers, enough of them at once to fill any CPU.
func mulAdds(w *writer) {
	one := w.vec()
	sums := w.vectors(w.vectorRegisters() * 3 / 4)
	w.splatFloat(one, 1)
	for _, sum := range sums {
		w.zero(sum)
	}
	w.repeat(w.arg("lines"), len(sums)/w.perLine(), func() {
		for _, sum := range sums {
			w.apply(mulAdd, sum, one, one)
		}
	})
	for _, sum := range sums[1:] {
		w.apply(add, sums[0], sums[0], sum)
	}
	w.storeSum(sums[0], one, w.arg("sums"))
}
