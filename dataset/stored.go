package dataset

import (
	"fmt"
	"math"
	"slices"

	"example.com/rarebit/internal/kernel"
)

// Stored is a matrix in memory: dense, sparse, or dense columns followed by sparse ones.
type Stored[T Float] struct {
	shape   Shape
	dense   []T
	offsets []int // nil if there are no sparse columns
	index   []int32
	value   []T
}

// NewDense wraps values, which holds one record after another. That is also how MATLAB stores a
// D×N matrix with a record in each column.
func NewDense[T Float](rows, cols int, values []T) (*Stored[T], error) {
	if rows < 0 || cols < 0 || max(rows, cols) > math.MaxInt32 || rows*cols != len(values) {
		return nil, fmt.Errorf("dataset: %d values do not make %d records of %d features", len(values), rows, cols)
	}
	return &Stored[T]{shape: Shape{Rows: rows, Cols: cols, DenseCols: cols}, dense: values}, nil
}

// NewSparse wraps compressed sparse rows, as in SciPy's csr_matrix: record i has value[k] in column
// index[k] for k in [offsets[i], offsets[i+1]). Columns count from 0, in any order, each at most once.
func NewSparse[T Float](cols int, offsets []int, index []int32, value []T) (*Stored[T], error) {
	spansEntries := len(offsets) > 0 && offsets[0] == 0 && offsets[len(offsets)-1] == len(index)
	if !spansEntries || len(index) != len(value) || !slices.IsSorted(offsets) {
		return nil, fmt.Errorf("dataset: offsets must ascend from 0 to the number of entries (%d indices, %d values)",
			len(index), len(value))
	}
	if cols < 0 || max(cols, len(offsets)) > math.MaxInt32 {
		return nil, fmt.Errorf("dataset: %d records of %d features is outside the limit of 2^31 each", len(offsets)-1, cols)
	}
	lastSeenIn := make([]int32, cols)
	for i := range len(offsets) - 1 {
		for _, j := range index[offsets[i]:offsets[i+1]] {
			switch {
			case j < 0 || int(j) >= cols:
				return nil, fmt.Errorf("dataset: record %d: index %d is outside [0, %d)", i+1, j, cols)
			case lastSeenIn[j] == int32(i+1):
				return nil, fmt.Errorf("dataset: record %d: index %d occurs twice", i+1, j)
			}
			lastSeenIn[j] = int32(i + 1)
		}
	}
	shape := Shape{Rows: len(offsets) - 1, Cols: cols}
	return &Stored[T]{shape: shape, offsets: offsets, index: index, value: value}, nil
}

// Store computes every row of x once and keeps it.
func Store[T Float](x Matrix[T]) *Stored[T] {
	shape := x.Shape()
	m := &Stored[T]{shape: shape, dense: make([]T, 0, shape.Rows*shape.DenseCols), offsets: make([]int, 1, shape.Rows+1)}
	const sampleRows = 256
	Scan(x, new(Block[T]), 0, shape.Rows, func(i int, row *Row[T]) {
		if i == sampleRows { // the first rows tell how much room the rest will need
			expected := len(m.index) * shape.Rows / sampleRows * 9 / 8
			m.index = slices.Grow(m.index, expected)
			m.value = slices.Grow(m.value, expected)
		}
		m.dense = append(m.dense, row.Dense...)
		m.index = append(m.index, row.Index...)
		m.value = append(m.value, row.Value...)
		m.offsets = append(m.offsets, len(m.index))
	})
	return m
}

// Shape implements Matrix.
func (m *Stored[T]) Shape() Shape { return m.shape }

// Read implements Matrix.
func (m *Stored[T]) Read(dst *Block[T], rows []int32) {
	dst.Resize(len(rows))
	scattered := len(rows) > 1 && int(rows[len(rows)-1]-rows[0]) != len(rows)-1
	if scattered {
		m.prefetch(dst, rows)
	}
	width := m.shape.DenseCols
	for k, i := range rows {
		row := &dst.Rows[k]
		row.Dense = m.dense[int(i)*width:][:width]
		if m.offsets == nil {
			row.Index, row.Value = nil, nil
		} else {
			from, to := m.offsets[i], m.offsets[i+1]
			row.Index, row.Value = m.index[from:to], m.value[from:to]
		}
	}
}

// prefetch overlaps the cache misses of scattered rows. In a long row the CPU soon sees the pattern itself.
func (m *Stored[T]) prefetch(dst *Block[T], rows []int32) {
	const longRow = 64
	dst.starts = slices.Grow(dst.starts[:0], 2*len(rows))
	starts := dst.starts[:len(rows)]
	again := dst.starts[len(rows) : 2*len(rows)] // Prefetch overwrites its list
	if len(m.dense) > 0 {
		for k, i := range rows {
			starts[k] = int(i) * m.shape.DenseCols
		}
		kernel.Prefetch(m.dense, starts, min(m.shape.DenseCols, longRow))
	}
	if len(m.index) > 0 {
		for k, i := range rows {
			start := m.offsets[i]
			starts[k] = start
			again[k] = start
		}
		typical := min(len(m.index)/m.shape.Rows, longRow)
		kernel.Prefetch(m.index, starts, typical)
		kernel.Prefetch(m.value, again, typical)
	}
}
