package mlp

import (
	"slices"

	"example.com/rarebit/internal/kernel"
)

// dropout is inverted dropout (Srivastava et al., 2014): kept units are divided by keep in training, so
// scoring needs no change. A unit's fate is a hash of the step, the layer and its record's place in the
// batch, so the backward pass can draw the same mask again and threads do not matter.
type dropout struct {
	keep     float32
	step     uint64
	firstRow int
}

func (d *dropout) apply(simd *kernel.Set, h kernel.Panels, layer int) {
	if d == nil {
		return
	}
	for k := range h.Count() {
		key := (d.step ^ uint64(layer)<<24 ^ uint64(k)) * 0x9e3779b97f4a7c15
		key = (key ^ key>>32) * 0xbf58476d1ce4e5b9
		simd.Dropout(h.Strip(k), uint32(key>>32)+uint32(d.firstRow*kernel.Lanes), d.keep)
	}
}

func (d *dropout) gain() float32 {
	if d == nil {
		return 1
	}
	return 1 / d.keep
}

// worker takes its share of a batch forward and back, a tile at a time, and sums the gradient.
type worker struct {
	*Scorer
	grad []float32
	loss float64
	gate kernel.Epilogue
	drop *dropout

	turned             kernel.Panels // scratch for factors.renew
	deltas             [2][]float32  // ∂loss/∂pre-activation of the layer at hand, and of the one below
	weight, sign, ones []float32     // for each record of the tile
	counting, zeros    []int32
	bounds             []int32
}

func newWorker(net *Network, rows, denseCols int, dropRate float64) *worker {
	w := &worker{Scorer: net.NewScorer(), grad: kernel.Floats(len(net.params)), bounds: make([]int32, 2)}
	w.reserve(rows, denseCols)
	largest, widest := 0, 0
	for _, h := range w.hidden {
		largest, widest = max(largest, len(h.Data)), max(widest, h.Cols)
	}
	w.turned = kernel.NewPanels(2*kernel.Lanes, widest)
	w.deltas = [2][]float32{kernel.Floats(largest), kernel.Floats(largest)}
	w.weight, w.sign, w.ones = kernel.Floats(kernel.Pad(rows)), kernel.Floats(kernel.Pad(rows)), slices.Repeat([]float32{1}, rows)
	w.zeros = make([]int32, rows)
	for i := range rows + 1 {
		w.counting = append(w.counting, int32(i))
	}
	if dropRate > 0 {
		w.drop = &dropout{keep: float32(1 - dropRate)}
	}
	return w
}

// accumulate adds scale times the records' weighted loss, and its gradient, to the worker's sums.
func (w *worker) accumulate(data *Data, classWeights *[2]float64, records []int32, scale float32) {
	for i, record := range records {
		c := kernel.Bit(data.Y[record])
		w.weight[i], w.sign[i] = float32(classWeights[c]*data.weight(int(record)))*scale, float32(1-2*c)
	}
	data.X.Read(&w.block, records)
	w.load(w.block.Rows)
	w.forward(w.drop)

	padded := kernel.Pad(len(records))
	clear(w.weight[len(records):padded])
	w.simd.CrossEntropy(w.logits[:padded], w.weight, w.sign)
	var loss, biasGrad float32
	for i, g := range w.logits[:len(records)] {
		loss, biasGrad = loss+w.weight[i], biasGrad+g
	}
	w.loss += float64(loss)
	w.net.layout.output().bias(w.grad)[0] += biasGrad
	w.backward(w.logits[:len(records)])
}

// addRows sets sum += Σᵢ weights[i]·(row i of x).
func (w *worker) addRows(sum []float32, x kernel.Panels, weights []float32) {
	w.bounds[1] = int32(x.Rows)
	w.simd.Gather(kernel.Vector(sum[:kernel.Pad(x.Cols)]), kernel.Sparse{Offsets: w.bounds, Index: w.counting, Value: weights}, x,
		&kernel.Epilogue{Start: kernel.FromResult})
}

// backward spreads g, the loss's derivative by each logit, through the tile.
func (w *worker) backward(g []float32) {
	last, top := w.net.layout.output(), len(w.hidden)-1
	if top < 0 {
		sum := last.vector(w.grad)
		w.addRows(sum, w.dense, g)
		for i := range g {
			for k := w.sparse.Offsets[i]; k < w.sparse.Offsets[i+1]; k++ {
				sum[w.sparse.Index[k]] += g[i] * w.sparse.Value[k]
			}
		}
		return
	}
	w.addRows(last.vector(w.grad), w.hidden[top], g)

	delta := w.delta(top)
	w.simd.Gather(delta, kernel.Sparse{Offsets: w.counting, Index: w.zeros, Value: g}, kernel.Vector(last.vector(w.net.params)), w.gateOf(top))
	relu := w.net.activation == ReLU
	for k := top; k >= 0; k-- {
		if !relu {
			for strip := range delta.Count() {
				w.simd.SquashSlope(delta.Strip(strip), w.hidden[k].Strip(strip), w.net.activation.curve(), w.drop.gain())
			}
			w.drop.apply(w.simd, delta, k)
		}
		l, f, in, below, gate := w.net.layout[k], &w.factors[k], w.dense, kernel.Panels{}, (*kernel.Epilogue)(nil)
		w.addRows(l.bias(w.grad), delta, w.ones)
		if k > 0 {
			in, below, gate = w.hidden[k-1], w.delta(k-1), w.gateOf(k-1)
		}
		if f.gated {
			for i := range g {
				g[i] *= w.drop.gain()
			}
			w.multiplier.MultiplyGated(below, kernel.Gated{Open: w.hidden[k], Left: g, Right: last.vector(w.net.params)}, f.backward, gate, l.weights(w.grad), in)
		} else if w.multiplier.AddTransposed(l.weights(w.grad), in, delta, f.paired, relu && k > 0); k > 0 {
			w.multiplier.Multiply(below, delta, f.backward, f.paired, relu, gate)
		}
		if k > 0 {
			delta = below
		}
	}
	if len(w.sparse.Index) > 0 {
		w.simd.Scatter(w.net.layout[0].weights(w.grad), w.sparse, delta)
	}
}

// delta is the room for the loss's derivative by a layer's pre-activations.
func (w *worker) delta(layer int) kernel.Panels {
	delta := w.hidden[layer]
	delta.Data = w.deltas[layer%2]
	return delta
}

// gateOf applies ReLU's derivative. A dropped unit is 0, so that covers dropout too.
func (w *worker) gateOf(layer int) *kernel.Epilogue {
	if w.net.activation == ReLU {
		w.gate = kernel.Epilogue{Finish: kernel.Gate, Gate: w.hidden[layer].Data, Scale: w.drop.gain()}
	}
	return &w.gate
}
