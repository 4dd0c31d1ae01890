package kernel

// Sparse is a matrix in compressed rows: row i has the entries [Offsets[i], Offsets[i+1]).
// The caller guarantees that offsets ascend and that each index is a row of the dense factor.
type Sparse struct {
	Offsets, Index []int32
	Value          []float32
}

// check panics unless s has the entries of the given number of rows.
func (s *Sparse) check(rows int) {
	end := s.Offsets[rows]
	_ = s.Index[:end]
	_ = s.Value[:end]
}

// Start says what a product is added to.
type Start int

// The sum starts from zero, from Epilogue.Bias in every row, or from what the result already holds.
const (
	FromZero Start = iota
	FromBias
	FromResult
)

// Finish says what happens to a product before it leaves the registers.
type Finish int

// The sum is stored as it is, as max(0, sum), or as sum·Scale where Gate is positive and 0 elsewhere.
const (
	Plain Finish = iota
	ReLU
	Gate
)

// Epilogue is the work fused with a product.
type Epilogue struct {
	Start  Start
	Finish Finish
	Bias   []float32
	Gate   []float32 // laid out like the result
	Scale  float32
}

// operands returns the parts of Bias and Gate, if they are used, for count strips of c from strip first.
func (e *Epilogue) operands(c *Panels, first, count int) (bias, gate []float32) {
	if e.Start == FromBias {
		bias = e.Bias[first*Lanes : (first+count)*Lanes]
	}
	if e.Finish == Gate {
		gates := Panels{Data: e.Gate, Stride: c.Stride}
		gate = gates.span(first, count, c.Rows)
	}
	return bias, gate
}

// within returns how to start and finish the terms [from, to) of a sum.
func (e *Epilogue) within(from, to, total int) (Start, Finish) {
	start, finish := e.Start, e.Finish
	if from > 0 {
		start = FromResult
	}
	if to < total {
		finish = Plain
	}
	return start, finish
}

// depthBlock rows of one strip are 16 KiB, which stays in any first-level cache.
const depthBlock = 256

// Multiply sets c = a·b. If a.Cols is odd, the next column of a must be zero and b must have a
// finite row for it. Each element is summed in the order of the inner index, whatever its place
// in c, so a row gets the same bits in any batch.
func (s *products) Multiply(c, a, b Panels, e *Epilogue) {
	total := a.Cols + a.Cols%2
	for done := 0; done < total; done += depthBlock {
		depth := min(depthBlock, total-done)
		start, finish := e.within(done, done+depth, total)
		left := a.span(done/Lanes, Pad(depth)/Lanes, c.Rows)
		right := b.Slice(done, done+depth)
		for k := 0; k < c.Count(); {
			v := widest(s.multiply, c.Count()-k)
			bias, gate := e.operands(&c, k, v.panels)
			v.run(c.span(k, v.panels, c.Rows), left, right.span(k, v.panels, depth),
				c.Rows, depth, c.Stride, a.Stride, b.Stride, bias, gate, start, finish, e.Scale)
			k += v.panels
		}
	}
}

// AddTransposed sets c += aᵀ·b. It may also add to the rows of c up to Pad(a.Cols) what the cells
// past a.Cols give.
func (s *products) AddTransposed(c, a, b Panels) {
	for done := 0; done < a.Cols && a.Rows > 0; done += depthBlock {
		rows := min(depthBlock, a.Cols-done)
		left := a.span(done/Lanes, Pad(rows)/Lanes, a.Rows)
		result := c.Slice(done, done+rows)
		for k := 0; k < c.Count(); {
			v := widest(s.addTransposed, c.Count()-k)
			v.run(result.span(k, v.panels, Pad(rows)), left, b.span(k, v.panels, a.Rows),
				rows, a.Rows, c.Stride, a.Stride, b.Stride)
			k += v.panels
		}
	}
}

// Gather sets c = a·b, summing in the order of a's entries.
func (s *Set) Gather(c Panels, a Sparse, b Panels, e *Epilogue) {
	a.check(c.Rows)
	for k := 0; k < c.Count() && c.Rows > 0; {
		v := widest(s.gather, c.Count()-k)
		bias, gate := e.operands(&c, k, v.panels)
		v.run(c.span(k, v.panels, c.Rows), b.span(k, v.panels, b.Rows), a.Offsets, a.Index, a.Value,
			c.Rows, c.Stride, b.Stride, bias, gate, e.Start, e.Finish, e.Scale)
		k += v.panels
	}
}

// Scatter sets c += aᵀ·b.
func (s *Set) Scatter(c Panels, a Sparse, b Panels) {
	a.check(b.Rows)
	for k := 0; k < c.Count() && b.Rows > 0; {
		v := widest(s.scatter, c.Count()-k)
		v.run(b.span(k, v.panels, b.Rows), c.span(k, v.panels, c.Rows), a.Offsets, a.Index, a.Value,
			b.Rows, b.Stride, c.Stride)
		k += v.panels
	}
}

// RowDots sets dst[i] to row i of a times weights, which has Pad(a.Cols) values.
func (s *Set) RowDots(dst []float32, a Panels, weights []float32) {
	if a.Rows == 0 || a.Cols == 0 {
		clear(dst[:a.Rows])
		return
	}
	s.rowDots(dst[:a.Rows], a.span(0, a.Count(), a.Rows), weights[:Pad(a.Cols)], a.Rows, a.Count(), a.Stride)
}

// Transpose sets dst = srcᵀ. The rows of src are a multiple of Lanes.
func (s *Set) Transpose(dst, src Panels) {
	blocks := src.Rows / Lanes
	for k := range src.Count() {
		rows := dst.Slice(k*Lanes, (k+1)*Lanes)
		s.transpose(rows.span(0, blocks, Lanes), src.Strip(k), blocks, dst.Stride)
	}
}

// PrefixSums sets each row of the strip dst to the sum of the rows of src up to and including it.
func (s *Set) PrefixSums(dst, src []float32) {
	s.runningSum(dst[:whole(src)], src, 0, Lanes, len(src)/Lanes)
}

// SuffixSums adds to each row of a strip all the rows after it.
func (s *Set) SuffixSums(strip []float32) {
	s.runningSum(strip, strip, whole(strip)-Lanes, -Lanes, len(strip)/Lanes)
}

// CountUpTo sets counts[j] to how many values in column j of the strip limits are at most x[j], for Lanes columns.
func (s *Set) CountUpTo(counts []int32, x, limits []float32) {
	rows := whole(limits) / Lanes
	s.countUpTo(counts[:Lanes], x[:Lanes], limits, rows, uint32(rows))
}
