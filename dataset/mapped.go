package dataset

import (
	"errors"
	"math"
)

type mapped[T Float] struct {
	source *Stored[T]
	terms  []power
}

// NewKernelMapped returns x seen through the map k. Rows are expanded as they are read and never
// stored: feature d fills columns d·(2·Order+1) onwards. A sparse x stays sparse, as ψ(0) = 0.
func NewKernelMapped[T Float](x *Stored[T], k KernelMap) (Matrix[float64], error) {
	k, err := k.Resolve()
	if err != nil {
		return nil, err
	}
	order := *k.Order
	if x.shape.Cols*(2*order+1) > math.MaxInt32 {
		return nil, errors.New("the kernel map would have over 2^31 features; lower its order")
	}
	if err := CheckFinite(x); err != nil {
		return nil, err
	}
	return mapped[T]{source: x, terms: k.powers()}, nil
}

func (m mapped[T]) width() int { return 2*len(m.terms) - 1 }

func (m mapped[T]) Shape() Shape {
	source := m.source.shape
	return Shape{Rows: source.Rows, Cols: source.Cols * m.width(), DenseCols: source.DenseCols * m.width()}
}

func (m mapped[T]) Read(dst *Block[float64], rows []int32) {
	x := m.source
	width := m.width()
	entries := 0
	bounds := func(i int32) (from, to int) {
		if x.offsets == nil {
			return 0, 0
		}
		return x.offsets[i], x.offsets[i+1]
	}
	for _, i := range rows {
		from, to := bounds(i)
		entries += to - from
	}
	dst.Resize(len(rows))
	values, indices := dst.Space((len(rows)*x.shape.DenseCols+entries)*width, entries*width)
	for k, i := range rows {
		from, to := bounds(i)
		row := &dst.Rows[k]
		row.Dense, values = m.expand(values, x.dense[int(i)*x.shape.DenseCols:][:x.shape.DenseCols])
		row.Value, values = m.expand(values, x.value[from:to])
		count := len(row.Value)
		row.Index = indices[:count]
		indices = indices[count:]
		m.expandIndex(row.Index, x.index[from:to])
	}
}

// expandIndex writes the columns that each of the source's features fills.
func (m mapped[T]) expandIndex(columns, features []int32) {
	width := m.width()
	for d, feature := range features {
		for j := range width {
			columns[d*width+j] = feature*int32(width) + int32(j)
		}
	}
}

// expand writes ψ of each value to the start of space.
func (m mapped[T]) expand(space []float64, values []T) (expanded, rest []float64) {
	width := m.width()
	expanded = space[:len(values)*width]
	rest = space[len(values)*width:]
	clear(expanded)
	for d, value := range values {
		if value == 0 {
			continue
		}
		psi := expanded[d*width:][:width]
		sign := math.Copysign(1, float64(value))
		size := math.Abs(float64(value))
		psi[0] = sign * real(m.terms[0].at(size))
		for i := 1; i < len(m.terms); i++ {
			z := m.terms[i].at(size)
			psi[2*i-1] = sign * real(z)
			psi[2*i] = sign * imag(z)
		}
	}
	return expanded, rest
}
