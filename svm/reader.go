package svm

import (
	"example.com/rarebit/dataset"
	"example.com/rarebit/internal/kernel"
)

// blockRows is how many records are read at a time.
const blockRows = 32

// reader holds a block of records. The solvers touch them only through dot and addTo.
type reader[T dataset.Float] struct {
	dataset.Block[T]
	picked   [blockRows]int32
	sums     chunkSums
	partials kernel.Partials
	_        [64]byte // keeps readers on separate cache lines
}

// dot returns w·x for record k of the block, and meanwhile fetches one that comes soon.
func (r *reader[T]) dot(k int, w []float64) float64 {
	row := &r.Rows[k]
	var even, odd float64 // two sums, so that one addition need not wait for the last
	if len(row.Dense) > 0 {
		ahead := r.Rows[min(k+2, len(r.Rows)-1)].Dense
		even = kernel.Dot(kernel.Best, &r.partials, w, row.Dense, ahead)
	}
	index := row.Index
	value := row.Value[:len(row.Index)]
	for ; len(index) >= 4 && len(value) >= 4; index, value = index[4:], value[4:] {
		even += w[index[0]]*float64(value[0]) + w[index[1]]*float64(value[1])
		odd += w[index[2]]*float64(value[2]) + w[index[3]]*float64(value[3])
	}
	for e, j := range index {
		odd += w[j] * float64(value[e])
	}
	return even + odd
}

// addTo sets w += a·x for record k of the block.
func (r *reader[T]) addTo(k int, w []float64, a float64) {
	row := &r.Rows[k]
	if len(row.Dense) > 0 {
		kernel.Axpy(kernel.Best, w, a, row.Dense)
	}
	index := row.Index
	value := row.Value[:len(row.Index)]
	for ; len(index) >= 4 && len(value) >= 4; index, value = index[4:], value[4:] {
		w[index[0]] += a * float64(value[0])
		w[index[1]] += a * float64(value[1])
		w[index[2]] += a * float64(value[2])
		w[index[3]] += a * float64(value[3])
	}
	for e, j := range index {
		w[j] += a * float64(value[e])
	}
}

func sumSquares[T dataset.Float](x []T) float64 {
	var a, b, c, d float64
	for ; len(x) >= 4; x = x[4:] {
		a += float64(x[0]) * float64(x[0])
		b += float64(x[1]) * float64(x[1])
		c += float64(x[2]) * float64(x[2])
		d += float64(x[3]) * float64(x[3])
	}
	for _, v := range x {
		a += float64(v) * float64(v)
	}
	return a + b + c + d
}
