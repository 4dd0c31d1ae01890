package mlp

import (
	"slices"

	"example.com/rarebit/internal/kernel"
)

// worker takes its share of a batch forward and back, a tile at a time, and sums the gradient.
type worker struct {
	*Scorer
	grad []float32
	loss float64
	gate kernel.Epilogue
	drop *dropout

	transposed   kernel.Panels // scratch for factors.renew
	deltas       [2][]float32  // ∂loss/∂pre-activation of the layer at hand, and of the one below
	weight, sign []float32     // for each record of the tile

	// These spell a vector as a kernel.Sparse of one row or one column.
	ones     []float32
	zeros    []int32
	counting []int32 // 0, 1, 2, …
	bounds   []int32 // the offsets of one row
}

func newWorker(net *Network, rows, denseCols int, dropRate float64) *worker {
	w := &worker{
		Scorer:   net.NewScorer(),
		grad:     kernel.Floats(len(net.params)),
		weight:   kernel.Floats(kernel.Pad(rows)),
		sign:     kernel.Floats(kernel.Pad(rows)),
		ones:     slices.Repeat([]float32{1}, rows),
		zeros:    make([]int32, rows),
		counting: inOrder(rows + 1),
		bounds:   make([]int32, 2),
	}
	w.reserve(rows, denseCols)
	var largest, widest int
	for _, h := range w.hidden {
		largest = max(largest, len(h.Data))
		widest = max(widest, h.Cols)
	}
	w.transposed = kernel.NewPanels(2*kernel.Lanes, widest)
	w.deltas = [2][]float32{kernel.Floats(largest), kernel.Floats(largest)}
	if dropRate > 0 {
		w.drop = &dropout{keep: float32(1 - dropRate)}
	}
	return w
}

// accumulate adds scale times the records' weighted loss, and its gradient, to the worker's sums.
func (w *worker) accumulate(data *Data, classWeights *[2]float64, records []int32, scale float32) {
	for i, record := range records {
		class := kernel.Bit(data.Y[record])
		w.weight[i] = float32(classWeights[class]*data.weight(int(record))) * scale
		w.sign[i] = float32(1 - 2*class) // −1 for the positive class; a branch on shuffled labels would be mispredicted
	}
	data.X.Read(&w.block, records)
	w.load(w.block.Rows)
	w.forward(w.drop)

	padded := kernel.Pad(len(records))
	clear(w.weight[len(records):padded])
	w.simd.CrossEntropy(w.logits[:padded], w.weight, w.sign) // the weights become losses, and the logits their derivatives
	var loss, biasGrad float32
	for i, g := range w.logits[:len(records)] {
		loss += w.weight[i]
		biasGrad += g
	}
	w.loss += float64(loss)
	w.net.layout.output().bias(w.grad)[0] += biasGrad
	w.backward(w.logits[:len(records)])
}

// addRows sets sum += Σᵢ weights[i]·(row i of x).
func (w *worker) addRows(sum []float32, x kernel.Panels, weights []float32) {
	w.bounds[1] = int32(x.Rows)
	row := kernel.Sparse{Offsets: w.bounds, Index: w.counting, Value: weights}
	w.simd.Gather(kernel.Vector(sum[:kernel.Pad(x.Cols)]), row, x, &kernel.Epilogue{Start: kernel.FromResult})
}

// backward spreads g, the loss's derivative by each logit, through the tile.
func (w *worker) backward(g []float32) {
	if len(w.hidden) == 0 {
		w.backwardLinear(g)
		return
	}
	w.backwardOutput(g)
	for k := len(w.hidden) - 1; k >= 0; k-- {
		w.backwardHidden(k, g)
	}
	if len(w.sparse.Index) > 0 {
		w.simd.Scatter(w.net.layout[0].weights(w.grad), w.sparse, w.delta(0))
	}
}

// backwardLinear adds the gradient of a network without hidden layers: Σᵢ gᵢ·xᵢ.
func (w *worker) backwardLinear(g []float32) {
	sum := w.net.layout.output().vector(w.grad)
	w.addRows(sum, w.dense, g)
	for i := range g {
		for k := w.sparse.Offsets[i]; k < w.sparse.Offsets[i+1]; k++ {
			sum[w.sparse.Index[k]] += g[i] * w.sparse.Value[k]
		}
	}
}

// backwardOutput adds the output layer's gradient, and sets the top hidden layer's delta to g·(output weights)ᵀ.
func (w *worker) backwardOutput(g []float32) {
	output := w.net.layout.output()
	top := len(w.hidden) - 1
	w.addRows(output.vector(w.grad), w.hidden[top], g)
	column := kernel.Sparse{Offsets: w.counting, Index: w.zeros, Value: g}
	w.simd.Gather(w.delta(top), column, kernel.Vector(output.vector(w.net.params)), w.gateOf(top))
}

// backwardHidden adds layer k's gradient, inputᵀ·delta, and sets the delta of the layer below to delta·weightsᵀ.
func (w *worker) backwardHidden(k int, g []float32) {
	l := &w.net.layout[k]
	f := &w.factors[k]
	delta := w.delta(k)
	relu := w.net.activation == ReLU
	if !relu {
		w.applySlope(delta, k)
	}
	w.addRows(l.bias(w.grad), delta, w.ones)

	input := w.dense
	var below kernel.Panels
	var gate *kernel.Epilogue
	if k > 0 {
		input = w.hidden[k-1]
		below = w.delta(k - 1)
		gate = w.gateOf(k - 1)
	}
	if f.gated {
		for i := range g {
			g[i] *= w.drop.gain()
		}
		gated := kernel.Gated{Open: w.hidden[k], Left: g, Right: w.net.layout.output().vector(w.net.params)}
		w.multiplier.MultiplyGated(below, gated, f.backward, gate, l.weights(w.grad), input)
		return
	}
	inputHasZeros := relu && k > 0
	w.multiplier.AddTransposed(l.weights(w.grad), input, delta, f.paired, inputHasZeros)
	if k > 0 {
		w.multiplier.Multiply(below, delta, f.backward, f.paired, relu, gate)
	}
}

// applySlope multiplies delta by the derivative of tanh or the sigmoid, and by the layer's dropout mask.
func (w *worker) applySlope(delta kernel.Panels, layer int) {
	for strip := range delta.Count() {
		w.simd.SquashSlope(delta.Strip(strip), w.hidden[layer].Strip(strip), w.net.activation.curve(), w.drop.gain())
	}
	w.drop.apply(w.simd, delta, layer)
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
