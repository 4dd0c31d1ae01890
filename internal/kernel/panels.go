package kernel

// Panels is a matrix stored as vertical strips of Lanes columns, so that a row of a strip is one
// cache line. Element (i, j) is Data[j/Lanes*Stride + i*Lanes + j%Lanes]. Cells past Cols in the last
// strip must hold finite values.
//
// Weights, activations and gradients all have this layout, so no product has to pack its factors.
type Panels struct {
	Data               []float32
	Rows, Cols, Stride int
}

// NewPanels returns a matrix of zeros.
func NewPanels(rows, cols int) Panels {
	p := Panels{Rows: rows, Cols: cols, Stride: strideFor(rows)}
	p.Data = Floats(p.Count() * p.Stride)
	return p
}

// strideFor is an odd number of cache lines, which keeps the strips out of each other's cache sets.
func strideFor(rows int) int { return (rows | 1) * Lanes }

// reshape gives scratch a new size, in its own memory if that is enough.
func reshape(scratch *Panels, rows, cols int) Panels {
	stride := strideFor(rows)
	if Pad(cols)/Lanes*stride > len(scratch.Data) {
		*scratch = NewPanels(rows, cols)
	}
	return Panels{Data: scratch.Data, Rows: rows, Cols: cols, Stride: stride}
}

// Vector views x, whose length is a multiple of Lanes, as one row.
func Vector(x []float32) Panels { return Panels{Data: x, Rows: 1, Cols: len(x), Stride: Lanes} }

// Count is the number of strips.
func (p *Panels) Count() int { return Pad(p.Cols) / Lanes }

// At returns the address of element (i, j).
func (p *Panels) At(i, j int) *float32 { return &p.Data[j/Lanes*p.Stride+i*Lanes+j%Lanes] }

// Strip returns the rows of strip k.
func (p *Panels) Strip(k int) []float32 { return p.Data[k*p.Stride:][:p.Rows*Lanes] }

// Slice returns rows [from, to), sharing memory.
func (p *Panels) Slice(from, to int) Panels {
	part := *p
	if p.Cols > 0 {
		part.Data = p.Data[from*Lanes:]
	}
	part.Rows = to - from
	return part
}

// Columns returns columns [from, to), sharing memory. from is a multiple of Lanes.
func (p *Panels) Columns(from, to int) Panels {
	return Panels{Data: p.Data[from/Lanes*p.Stride:], Rows: p.Rows, Cols: to - from, Stride: p.Stride}
}

// SetRow copies values to the start of row i.
func (p *Panels) SetRow(i int, values []float32) {
	at := i * Lanes
	for ; len(values) >= Lanes; at += p.Stride {
		line := [Lanes]float32(values) // through a variable, the copy is inlined
		*(*[Lanes]float32)(p.Data[at:]) = line
		values = values[Lanes:]
	}
	if len(values) > 0 {
		copy(p.Data[at:], values)
	}
}

// span returns the memory of count strips from strip first, and panics if the matrix has less.
func (p *Panels) span(first, count, rows int) []float32 {
	return p.Data[first*p.Stride : (first+count-1)*p.Stride+rows*Lanes]
}
