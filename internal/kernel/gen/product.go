package main

// These equal kernel.Start and kernel.Finish.
const (
	fromZero = iota
	fromBias
	fromResult
)

const (
	_ = iota
	finishReLU
	finishGate
)

// tile is a block of a result held in registers: rows × panels × the vectors of one line.
type tile struct {
	*writer
	rows, panels int
	sums         []vec
}

func (w *writer) tile(rows, panels int) tile {
	return tile{writer: w, rows: rows, panels: panels, sums: w.vectors(rows * panels * w.perLine())}
}

// row returns the sums of one row, left to right.
func (t tile) row(i int) []vec {
	n := t.panels * t.perLine()
	return t.sums[i*n : (i+1)*n]
}

// walk visits each sum with its place in the matrix at base, which is laid out like c.
func (t tile) walk(base reg, visit func(sum vec, panel reg, offset int)) {
	defer t.scope()()
	panel := t.reg()
	t.move(panel, base)
	for p := range t.panels {
		if p > 0 {
			t.advance(panel, "cStride")
		}
		for i := range t.rows {
			for j := range t.perLine() {
				visit(t.row(i)[p*t.perLine()+j], panel, i*line+j*t.vectorBytes())
			}
		}
	}
}

func (t tile) start(c reg) {
	t.when("start", fromZero, func() {
		for _, sum := range t.sums {
			t.zero(sum)
		}
	})
	t.when("start", fromBias, func() {
		bias := t.arg("bias")
		for i, sum := range t.sums {
			t.load(sum, bias, i%len(t.row(0))*t.vectorBytes())
		}
	})
	t.when("start", fromResult, func() { t.walk(c, t.load) })
}

func (t tile) finish(c reg) {
	t.when("finish", finishReLU, func() {
		zero := t.vec()
		t.zero(zero)
		for _, sum := range t.sums {
			t.apply(maximum, sum, zero, sum) // in this order a NaN survives on amd64 too
		}
	})
	t.when("finish", finishGate, func() {
		gate := t.arg("gate")
		zero := t.vec()
		open := t.vec()
		scale := t.splat("scale")
		t.addScaled(gate, c, 0)
		t.subtract(gate, t.arg("c"))
		t.zero(zero)
		t.walk(gate, func(sum vec, panel reg, offset int) {
			t.load(open, panel, offset)
			t.apply(greater, open, open, zero)
			t.apply(mul, sum, sum, scale)
			t.apply(and, sum, sum, open)
		})
	})
	t.walk(c, t.store)
}

// rightPanels returns the address of each panel of the right factor.
func (t tile) rightPanels() []reg {
	b := []reg{t.arg("b")}
	for p := 1; p < t.panels; p++ {
		b = append(b, t.reg())
		t.move(b[p], b[p-1])
		t.advance(b[p], "bStride")
	}
	return b
}

// addOuterProducts adds steps columns of a times as many rows of b, and moves past them.
func (t tile) addOuterProducts(steps int, a reg, aRow, aStep int, b []reg) {
	defer t.scope()()
	right := t.vectors(len(t.row(0)))
	left := t.vectors(2)
	for s := range steps {
		for _, expand := range t.parts() {
			for j, v := range right {
				t.load(v, b[j/t.perLine()], s*line+j%t.perLine()*t.vectorBytes())
				expand(v)
			}
			for i := range t.rows {
				t.loadScalar(left[i%2], a, i*aRow+s*aStep)
				expand(left[i%2])
				for j, v := range right {
					t.mulAddFactors(t.row(i)[j], v, left[i%2])
				}
			}
		}
	}
	t.addConst(a, steps*aStep)
	for _, panel := range b {
		t.addConst(panel, steps*line)
	}
}

// multiply is c = a·b, in tiles of six rows and then smaller ones. The depth is even.
func multiply(w *writer, panels int) {
	c := w.arg("c")
	a := w.arg("a")
	rows := w.arg("rows")
	for _, height := range []int{6, 4, 2, 1} {
		release := w.scope()
		top := w.here("tile")
		smaller := w.newLabel("smaller")
		done := w.newLabel("done")
		w.jumpIf(rows, less, height, smaller)
		t := w.tile(height, panels)
		t.start(c)

		releaseLoop := w.scope()
		left := w.reg()
		b := t.rightPanels()
		depth := w.arg("depth")
		inPanel := w.reg()
		w.move(left, a)
		nextPanel := w.here("panel")
		w.set(inPanel, 16)
		w.repeat(inPanel, 2, func() {
			w.jumpIf(depth, less, 1, done)
			t.addOuterProducts(2, left, line, 4, b)
			w.addConst(depth, -2)
		})
		w.advance(left, "aStride")
		w.addConst(left, -line)
		w.jump(nextPanel)
		w.label(done)
		releaseLoop()

		t.finish(c)
		w.addConst(c, height*line)
		w.addConst(a, height*line)
		w.addConst(rows, -height)
		w.jump(top)
		w.label(smaller)
		release()
	}
}

// addTransposed is c += aᵀ·b. Each panel of a gives 16 rows of c, in three tiles.
func addTransposed(w *writer, panels int) {
	c := w.arg("c")
	a := w.arg("a")
	rows := w.arg("rows")
	top := w.here("panel")
	done := w.newLabel("done")
	for _, height := range []int{6, 5, 5} {
		release := w.scope()
		t := w.tile(height, panels)
		t.walk(c, w.load)
		left := w.reg()
		b := t.rightPanels()
		w.move(left, a)
		w.repeat(w.arg("depth"), 1, func() { t.addOuterProducts(1, left, 4, line, b) })
		t.walk(c, w.store)
		w.addConst(c, height*line)
		w.addConst(a, height*4)
		w.addConst(rows, -height)
		w.jumpIf(rows, less, 1, done)
		release()
	}
	w.advance(a, "aStride")
	w.addConst(a, -line)
	w.jump(top)
	w.label(done)
}

// eachEntry visits the entries of the sparse row whose bounds lie at offsets, and moves to the next row.
// visit gets each sum with the place of its partner in the entry's row of b.
func (t tile) eachEntry(offsets reg, visit func(sum, scalar, scratch vec, b reg, offset int)) {
	defer t.scope()()
	index := t.arg("index")
	value := t.arg("value")
	stride := t.arg("bStride")
	count := t.reg()
	at := t.reg()
	b := t.reg()
	scalar := t.vec()
	scratch := t.vectors(2)
	empty := t.newLabel("empty")
	t.loadIndex(at, offsets, 0)
	t.loadIndex(count, offsets, 4)
	t.addConst(offsets, 4)
	t.subtract(count, at)
	t.jumpIf(count, less, 1, empty)
	t.addScaled(index, at, 2)
	t.addScaled(value, at, 2)
	t.repeat(count, 1, func() {
		t.loadIndex(at, index, 0)
		t.loadScalar(scalar, value, 0)
		t.argument(b, "b")
		t.addScaled(b, at, 6)
		for j, sum := range t.sums {
			if j > 0 && j%t.perLine() == 0 {
				t.addScaled(b, stride, 2)
			}
			visit(sum, scalar, scratch[j%2], b, j%t.perLine()*t.vectorBytes())
		}
		t.addConst(index, 4)
		t.addConst(value, 4)
	})
	t.label(empty)
}

// gather is c = s·b for a sparse s.
func gather(w *writer, panels int) {
	c := w.arg("c")
	offsets := w.arg("offsets")
	t := w.tile(1, panels)
	w.repeat(w.arg("rows"), 1, func() {
		t.start(c)
		t.eachEntry(offsets, func(sum, scalar, scratch vec, b reg, offset int) {
			w.mulAddMemory(sum, scalar, b, offset, scratch)
		})
		t.finish(c)
		w.addConst(c, line)
	})
}

// scatter is b += sᵀ·c for a sparse s.
func scatter(w *writer, panels int) {
	c := w.arg("c")
	offsets := w.arg("offsets")
	t := w.tile(1, panels)
	w.repeat(w.arg("rows"), 1, func() {
		t.walk(c, w.load)
		t.eachEntry(offsets, func(part, scalar, scratch vec, b reg, offset int) {
			w.load(scratch, b, offset)
			w.mulAddScalar(scratch, part, scalar)
			w.store(scratch, b, offset)
		})
		w.addConst(c, line)
	})
}

func rowDots(w *writer) {
	dst := w.arg("dst")
	a := w.arg("a")
	stride := w.arg("aStride")
	sums := w.vectors(w.perLine())
	x := w.vec()
	y := w.vec()
	w.repeat(w.arg("rows"), 1, func() {
		for _, sum := range sums {
			w.zero(sum)
		}
		left := w.reg()
		right := w.arg("weights")
		w.move(left, a)
		w.repeat(w.arg("panels"), 1, func() {
			for j, sum := range sums {
				w.load(x, left, j*w.vectorBytes())
				w.load(y, right, j*w.vectorBytes())
				w.apply(mulAdd, sum, x, y)
			}
			w.addScaled(left, stride, 2)
			w.addConst(right, line)
		})
		for _, sum := range sums[1:] {
			w.apply(add, sums[0], sums[0], sum)
		}
		w.storeSum(sums[0], x, dst)
		w.addConst(dst, 4)
		w.addConst(a, line)
	})
}

func transpose(w *writer) {
	dst := w.arg("dst")
	src := w.arg("src")
	w.repeat(w.arg("blocks"), 1, func() {
		for i := 0; i < 16; i += 4 {
			for j := 0; j < 16; j += 4 {
				w.transpose4(dst, j*line+4*i, src, i*line+4*j)
			}
		}
		w.addConst(src, 16*line)
		w.advance(dst, "dstStride")
	})
}

func runningSum(w *writer) {
	dst := w.arg("dst")
	src := w.arg("src")
	t := w.tile(1, 1)
	x := w.vec()
	for _, sum := range t.sums {
		w.zero(sum)
	}
	w.advance(dst, "first")
	w.advance(src, "first")
	w.repeat(w.arg("rows"), 1, func() {
		for j, sum := range t.sums {
			w.load(x, src, j*w.vectorBytes())
			w.apply(add, sum, sum, x)
			w.store(sum, dst, j*w.vectorBytes())
		}
		w.advance(dst, "step")
		w.advance(src, "step")
	})
}

func countUpTo(w *writer) {
	counts := w.arg("counts")
	x := w.arg("x")
	limits := w.arg("limits")
	values := w.vectors(w.perLine())
	sums := w.vectors(w.perLine())
	limit := w.vec()
	for j := range values {
		w.load(values[j], x, j*w.vectorBytes())
		w.splatArgument(sums[j], "total")
	}
	w.repeat(w.arg("rows"), 1, func() {
		for j, sum := range sums {
			w.load(limit, limits, j*w.vectorBytes())
			w.apply(greater, limit, limit, values[j])
			w.apply(addInt, sum, sum, limit) // a mask is −1
		}
		w.addConst(limits, line)
	})
	for j, sum := range sums {
		w.store(sum, counts, j*w.vectorBytes())
	}
}
