package mlp

import "example.com/rarebit/internal/kernel"

// layout places the layers in a flat buffer. Parameters, gradients and optimizer state all share it.
// Every size is padded to kernel.Lanes with zeros, and stays zero as its gradient is zero.
type layout []layer

// layer is the place of one layer: its weights and then its biases. A hidden layer's weights are
// panels; the output layer's are a plain vector.
type layer struct {
	inputs, outputs int
	at, biasAt, end int
	isOutput        bool
}

func newLayout(widths []int) layout {
	layers := make(layout, len(widths)-1)
	at := 0
	for k := range layers {
		l := layer{inputs: widths[k], outputs: widths[k+1], at: at, isOutput: k == len(layers)-1}
		l.biasAt = at + kernel.Pad(l.inputs)*kernel.Pad(l.outputs)
		if l.isOutput {
			l.biasAt = at + kernel.Pad(l.inputs)
		}
		l.end = l.biasAt + kernel.Pad(l.outputs)
		layers[k] = l
		at = l.end
	}
	return layers
}

func (ls layout) size() int      { return ls.output().end }
func (ls layout) output() *layer { return &ls[len(ls)-1] }
func (ls layout) hidden() layout { return ls[:len(ls)-1] }

func (l *layer) vector(flat []float32) []float32 { return flat[l.at:l.biasAt] }
func (l *layer) bias(flat []float32) []float32   { return flat[l.biasAt:l.end] }

func (l *layer) weights(flat []float32) kernel.Panels {
	rows := kernel.Pad(l.inputs)
	return kernel.Panels{Data: l.vector(flat), Rows: rows, Cols: l.outputs, Stride: rows * kernel.Lanes}
}

// eachRun visits the weights in the order of their storage, in runs, each with its index in Layer.Weights.
func (l *layer) eachRun(flat []float32, visit func(at int, run []float32)) {
	if l.isOutput {
		visit(0, l.vector(flat)[:l.inputs])
		return
	}
	panels := l.weights(flat)
	for k := range panels.Count() {
		strip := panels.Strip(k)
		width := min(kernel.Lanes, l.outputs-k*kernel.Lanes)
		for i := range l.inputs {
			visit(i*l.outputs+k*kernel.Lanes, strip[i*kernel.Lanes:][:width])
		}
	}
}

// tileRows is how many records go through the network together. A narrow network's activations should
// stay in the cache; a wide one's weights do not fit there, so each load of them should serve many rows.
func (ls layout) tileRows() int {
	const cachedParams = 1 << 15
	if ls.size()-ls[0].end <= cachedParams {
		return 128
	}
	return 256
}
