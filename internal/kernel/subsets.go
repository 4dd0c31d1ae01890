package kernel

// Gated is the matrix diag(Left)·M·diag(Right), where M is 1 wherever Open is not zero and 0 elsewhere.
// The gradient below a single output has this form if the units are ReLUs.
//
// A product with M only adds rows. So the sums of all subsets of each four rows go in a table, and
// one addition then stands for four multiply-adds (Arlazarov, Dinic, Kronrod and Faradžev, 1970).
type Gated struct {
	Open        Panels
	Left, Right []float32
}

// MultiplyGated sets c = g·b with an epilogue that has no bias, and sum += aᵀ·g. c may be empty.
func (m *Multiplier) MultiplyGated(c Panels, g Gated, b Panels, e *Epilogue, sum, a Panels) {
	z := &m.nonzeros
	z.mark(m.set, g.Open)
	used := b.Slice(0, g.Open.Cols)
	for k := range c.Count() {
		_, gate := e.operands(&c, k, 1)
		m.addSubsets(c.Strip(k), z.masks, g.Left, used.Strip(k), g.Right, gate, e)
	}

	z.transposeMasks(g.Open)
	rows := Pad(g.Open.Cols)
	transposed := reshape(&m.left, rows, Lanes)
	upright := reshape(&m.right, Lanes, rows)
	clear(transposed.Strip(0)[g.Open.Cols*Lanes:])
	for k := range a.Count() {
		m.addSubsets(transposed.Strip(0)[:g.Open.Cols*Lanes], z.transposed, g.Right, a.Strip(k), g.Left, nil, new(Epilogue))
		m.set.Transpose(upright, transposed)
		part := sum.Slice(k*Lanes, (k+1)*Lanes)
		for strip := range part.Count() {
			m.set.Drain(part.Strip(strip), upright.Strip(strip))
		}
	}
}

// addSubsets sets the strip c to diag(left)·M·diag(right)·b.
func (m *Multiplier) addSubsets(c []float32, masks []uint64, left, b, right, gate []float32, e *Epilogue) {
	const tableSize = maskBits / 4 * 16 * Lanes
	rows := len(c) / Lanes
	depth := len(b) / Lanes
	table := m.nonzeros.block[:tableSize]
	for from := 0; from < depth; from += maskBits {
		to := min(from+maskBits, depth)
		strip := b[from*Lanes : to*Lanes]
		scales := right[from:to]
		if (to-from)%4 != 0 { // the routine reads whole fours
			spare := m.nonzeros.block[tableSize:]
			strip = append(spare[maskBits:maskBits], strip...)
			scales = append(spare[:0], scales...)
		}
		for empty := (to - from + 3) / 4; empty < maskBits/4; empty++ { // the masks name the empty subset there
			clear(table[empty*16*Lanes:][:Lanes])
		}
		m.set.sumSubsets(table, strip, scales, to-from)
		start, finish := e.within(from, to, depth)
		m.set.pickSubsets(c, table, masks[from*runs(rows):][:rows], left[:rows], rows, nil, gate, start, finish, e.Scale)
	}
}
