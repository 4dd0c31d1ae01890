package mlp

import (
	"fmt"
	"math"

	"example.com/rarebit/dataset"
	"example.com/rarebit/internal/kernel"
	"example.com/rarebit/internal/parallel"
)

// Scores returns the logit of every row of x, on the given number of threads; zero selects all cores.
func (n *Network) Scores(x dataset.Matrix[float32], threads int) ([]float32, error) {
	shape := x.Shape()
	if shape.Cols != n.layout[0].inputs {
		return nil, fmt.Errorf("the data has %d features and the network %d inputs", shape.Cols, n.layout[0].inputs)
	}
	const chunk = 1024
	scores, scorers := make([]float32, shape.Rows), make([]*Scorer, parallel.Threads(threads))
	parallel.Each(threads, (shape.Rows+chunk-1)/chunk, func(worker, i int) {
		if scorers[worker] == nil {
			scorers[worker] = n.NewScorer()
		}
		scorers[worker].scoreRange(scores, x, i*chunk, min((i+1)*chunk, shape.Rows))
	})
	return scores, nil
}

// Scorer holds the working memory for scoring. Use one for each goroutine.
type Scorer struct {
	net        *Network
	simd       *kernel.Set
	multiplier kernel.Multiplier
	factors    []factors // nil except in training
	block      dataset.Block[float32]
	picked     []int32

	// One tile: its inputs, the activations of each hidden layer, and its logits.
	dense    kernel.Panels
	sparse   kernel.Sparse
	hidden   []kernel.Panels
	logits   []float32
	nonzeros kernel.Sparse
}

// NewScorer returns a Scorer for n.
func (n *Network) NewScorer() *Scorer {
	return &Scorer{net: n, simd: kernel.Best, multiplier: kernel.Best.NewMultiplier(), hidden: make([]kernel.Panels, len(n.layout)-1)}
}

// Score writes the logit of each row to dst. A row gets the same bits alone as in any batch.
// Once it has seen a batch as large, Score allocates nothing. It panics if a row does not fit the network.
func (s *Scorer) Score(dst []float32, rows []dataset.Row[float32]) {
	for tile := s.net.layout.tileRows(); len(rows) > 0; {
		n := min(tile, len(rows))
		s.load(rows[:n])
		s.forward(nil)
		copy(dst[:n], s.logits)
		dst, rows = dst[n:], rows[n:]
	}
}

func (s *Scorer) scoreRange(scores []float32, x dataset.Matrix[float32], from, to int) {
	for tile := s.net.layout.tileRows(); from < to; from += tile {
		s.picked = s.picked[:0]
		for i := from; i < min(from+tile, to); i++ {
			s.picked = append(s.picked, int32(i))
		}
		x.Read(&s.block, s.picked)
		s.Score(scores[from:], s.block.Rows)
	}
}

// reserve makes room for a tile of the given size.
func (s *Scorer) reserve(rows, denseCols int) {
	if rows*kernel.Lanes > s.dense.Stride || denseCols != s.dense.Cols {
		widest := denseCols
		s.dense, s.logits = kernel.NewPanels(rows, denseCols), kernel.Floats(kernel.Pad(rows|1))
		for k, l := range s.net.layout.hidden() {
			s.hidden[k], widest = kernel.NewPanels(rows, l.outputs), max(widest, l.outputs)
		}
		s.nonzeros = kernel.Sparse{Offsets: make([]int32, 2), Index: make([]int32, kernel.Pad(widest)), Value: make([]float32, kernel.Pad(widest))}
	}
	s.dense.Rows = rows
	for k := range s.hidden {
		s.hidden[k].Rows = rows
	}
}

// load copies rows into the tile. The kernels trust their indices, so they are checked here.
func (s *Scorer) load(rows []dataset.Row[float32]) {
	s.reserve(len(rows), len(rows[0].Dense))
	offsets, index, value := append(s.sparse.Offsets[:0], 0), s.sparse.Index[:0], s.sparse.Value[:0]
	inputs, fits := s.net.layout[0].inputs, true
	for i := range rows {
		row := &rows[i]
		fits = fits && len(row.Dense) == s.dense.Cols && len(row.Index) == len(row.Value)
		s.dense.SetRow(i, row.Dense)
		if len(row.Index) > 0 {
			index, value = append(index, row.Index...), append(value, row.Value...)
		}
		offsets = append(offsets, int32(len(index)))
	}
	for _, j := range index {
		if uint32(j) >= uint32(inputs) {
			fits = false
		}
	}
	if !fits || s.dense.Cols > inputs || len(index) > math.MaxInt32 {
		panic("mlp: a row does not fit the network's inputs")
	}
	s.sparse = kernel.Sparse{Offsets: offsets, Index: index, Value: value}
}

// forward takes the loaded tile to its logits. drop is nil except in training with dropout.
func (s *Scorer) forward(drop *dropout) {
	params, in, hasSparse := s.net.params, s.dense, len(s.sparse.Index) > 0
	finish := kernel.Plain
	if s.net.activation == ReLU {
		finish = kernel.ReLU
	}
	for k, l := range s.net.layout.hidden() {
		out := s.hidden[k]
		e := kernel.Epilogue{Start: kernel.FromBias, Bias: l.bias(params), Finish: finish}
		if k == 0 && (hasSparse || in.Cols == 0) {
			if in.Cols > 0 {
				s.multiply(k, out, in, &kernel.Epilogue{Start: kernel.FromBias, Bias: e.Bias})
				e.Start = kernel.FromResult
			}
			s.simd.Gather(out, s.sparse, l.weights(params), &e)
		} else {
			s.multiply(k, out, in, &e)
		}
		if finish != kernel.ReLU {
			s.squash(out)
		}
		drop.apply(s.simd, out, k)
		in = out
	}

	last := s.net.layout.output()
	weights, bias := last.vector(params), last.bias(params)[0]
	s.simd.RowDots(s.logits, in, weights)
	for i := range in.Rows {
		s.logits[i] += bias
	}
	if len(s.hidden) == 0 && hasSparse {
		for i := range in.Rows {
			from, to := s.sparse.Offsets[i], s.sparse.Offsets[i+1]
			sum, values := s.logits[i], s.sparse.Value[from:to]
			for k, j := range s.sparse.Index[from:to] {
				sum += values[k] * weights[j]
			}
			s.logits[i] = sum
		}
	}
}

// multiply treats a lone row as sparse: that skips its zeros and fills the registers with its outputs.
// The other terms are added in the same order, so the bits are the same.
func (s *Scorer) multiply(layer int, out, in kernel.Panels, e *kernel.Epilogue) {
	weights, paired := s.net.layout[layer].weights(s.net.params), s.factors != nil && s.factors[layer].paired
	if paired {
		weights = s.factors[layer].forward
	}
	if in.Rows > 1 || paired {
		s.multiplier.Multiply(out, in, weights, paired, layer > 0 && s.net.activation == ReLU, e)
		return
	}
	index, value, count := s.nonzeros.Index, s.nonzeros.Value, 0
	for k := range in.Count() {
		for j, x := range in.Strip(k) {
			index[count], value[count] = int32(k*kernel.Lanes+j), x
			count += int((uint64(math.Float32bits(x)) + math.MaxUint32) >> 32) // 1 unless x is 0, with no branch
		}
	}
	s.nonzeros.Offsets[1] = int32(count)
	s.simd.Gather(out, s.nonzeros, weights, e)
}

func (a Activation) curve() kernel.Curve {
	if a == Tanh {
		return kernel.Tanh
	}
	return kernel.Sigmoid
}

func (s *Scorer) squash(h kernel.Panels) {
	for k := range h.Count() {
		s.simd.Squash(h.Strip(k), s.net.activation.curve())
	}
	if used := h.Cols % kernel.Lanes; used > 0 && s.net.activation == Sigmoid { // σ(0) is not 0, and padding must be
		for last := h.Strip(h.Count() - 1); len(last) > 0; last = last[kernel.Lanes:] {
			clear(last[used:kernel.Lanes])
		}
	}
}
