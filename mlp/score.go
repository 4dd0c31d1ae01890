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
	const chunkRows = 1024
	scores := make([]float32, shape.Rows)
	parallel.Chunks(threads, shape.Rows, chunkRows, n.NewScorer, func(s *Scorer, from, to int) {
		s.scoreRange(scores, x, from, to)
	})
	return scores, nil
}

// Scorer holds the working memory for scoring. Use one for each goroutine.
type Scorer struct {
	net         *Network
	simd        *kernel.Set
	multiplier  kernel.Multiplier
	factors     []factors // nil except in training
	block       dataset.Block[float32]
	picked      []int32
	joinedIndex []int32
	joinedValue []float32

	// One tile: its inputs, the activations of each hidden layer, and its logits.
	dense  kernel.Panels
	sparse kernel.Sparse
	hidden []kernel.Panels
	logits []float32
	lone   loneRow
}

// NewScorer returns a Scorer for n.
func (n *Network) NewScorer() *Scorer {
	return &Scorer{
		net:        n,
		simd:       kernel.Best,
		multiplier: kernel.Best.NewMultiplier(),
		hidden:     make([]kernel.Panels, len(n.layout)-1),
	}
}

// Score writes the logit of each row to dst. A row gets the same bits alone as in any batch.
// Once it has seen a batch as large, Score allocates nothing. It panics if a row does not fit the network.
func (s *Scorer) Score(dst []float32, rows []dataset.Row[float32]) {
	tile := s.net.layout.tileRows()
	for len(rows) > 0 {
		n := min(tile, len(rows))
		s.load(rows[:n])
		s.forward(nil)
		copy(dst[:n], s.logits)
		dst = dst[n:]
		rows = rows[n:]
	}
}

func (s *Scorer) scoreRange(scores []float32, x dataset.Matrix[float32], from, to int) {
	tile := s.net.layout.tileRows()
	for ; from < to; from += tile {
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
		s.allocate(rows, denseCols)
	}
	s.dense.Rows = rows
	for k := range s.hidden {
		s.hidden[k].Rows = rows
	}
}

func (s *Scorer) allocate(rows, denseCols int) {
	s.dense = kernel.NewPanels(rows, denseCols)
	capacity := s.dense.Stride / kernel.Lanes // the rows that reserve will accept
	s.logits = kernel.Floats(kernel.Pad(capacity))
	widest := denseCols
	for k, l := range s.net.layout.hidden() {
		s.hidden[k] = kernel.NewPanels(rows, l.outputs)
		widest = max(widest, l.outputs)
	}
	s.lone = newLoneRow(widest)
}

// load takes rows into the tile. The kernels trust their indices, so they are checked here.
func (s *Scorer) load(rows []dataset.Row[float32]) {
	s.reserve(len(rows), len(rows[0].Dense))
	inputs := s.net.layout[0].inputs
	fits := s.dense.Cols <= inputs
	offsets := append(s.sparse.Offsets[:0], 0)
	entries := 0
	for i := range rows {
		row := &rows[i]
		fits = fits && len(row.Dense) == s.dense.Cols && len(row.Index) == len(row.Value)
		s.dense.SetRow(i, row.Dense)
		entries += len(row.Index)
		offsets = append(offsets, int32(entries))
	}
	s.sparse.Offsets = offsets
	s.sparse.Index, s.sparse.Value = s.joinEntries(rows, entries)
	if !fits || entries > math.MaxInt32 || !allBelow(s.sparse.Index, inputs) {
		panic("mlp: a row does not fit the network's inputs")
	}
}

// areJoined reports whether the rows' entries follow each other in the first one's memory.
func areJoined(rows []dataset.Row[float32], entries int) bool {
	if cap(rows[0].Index) < entries || cap(rows[0].Value) < entries {
		return false
	}
	index, value := rows[0].Index[:entries], rows[0].Value[:entries]
	at := 0
	for i := range rows {
		row := &rows[i]
		if len(row.Index) > 0 && len(row.Value) > 0 && (&row.Index[0] != &index[at] || &row.Value[0] != &value[at]) {
			return false
		}
		at += len(row.Index)
	}
	return true
}

// joinEntries returns the sparse entries of the rows, one row after another.
func (s *Scorer) joinEntries(rows []dataset.Row[float32], entries int) (index []int32, value []float32) {
	if areJoined(rows, entries) {
		return rows[0].Index[:entries], rows[0].Value[:entries]
	}
	index, value = s.joinedIndex[:0], s.joinedValue[:0]
	for i := range rows {
		row := &rows[i]
		if len(row.Index) > 0 {
			index = append(index, row.Index...)
			value = append(value, row.Value...)
		}
	}
	s.joinedIndex, s.joinedValue = index, value
	return index, value
}

func allBelow(indices []int32, limit int) bool {
	var highest uint32 // a negative index counts as a high one
	for _, j := range indices {
		highest = max(highest, uint32(j))
	}
	return len(indices) == 0 || highest < uint32(limit)
}
