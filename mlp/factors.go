package mlp

import "example.com/rarebit/internal/kernel"

// Precision is the type of the factors in training's matrix products. Sums, weights, the optimizer,
// validation and scoring are float32 in any case.
type Precision string

// The precisions. The empty string selects Auto.
const (
	Auto     Precision = "auto" // BFloat16 in wide layers on a CPU that it makes faster, and otherwise Float32
	Float32  Precision = "f32"
	BFloat16 Precision = "bf16" // emulated, and so slower, on a CPU without AVX-512 BF16
)

// pairs tells whether a layer multiplies in bfloat16. A narrow one would not repay the rounding.
func (p Precision) pairs(simd *kernel.Set, inputs, outputs int) bool {
	const leastInputs, leastOutputs = 64, 128
	switch {
	case inputs == 0 || p == Float32:
		return false
	case p == BFloat16:
		return true
	}
	return simd.PairsPay() && inputs >= leastInputs && outputs >= leastOutputs
}

// factors are the copies of a hidden layer's weights that the products read. All workers share them.
type factors struct {
	paired    bool          // they hold bfloat16
	gated     bool          // the backward products go by kernel.Gated, which reads float32
	forward   kernel.Panels // the rows that meet dense inputs; only if paired
	backward  kernel.Panels // the transpose; the first layer has none
	denseRows int
}

func newFactors(net *Network, denseCols, tile int, p Precision, simd *kernel.Set) []factors {
	const leastRows, leastOutputs = 64, 48 // to repay kernel.Gated's tables
	list := make([]factors, len(net.layout.hidden()))
	for k, l := range net.layout.hidden() {
		f := &list[k]
		f.denseRows = l.inputs
		if k == 0 {
			f.denseRows = denseCols
		}
		isTop := k == len(list)-1
		f.gated = isTop && net.activation == ReLU && tile >= leastRows && l.outputs >= leastOutputs
		f.paired = p.pairs(simd, f.denseRows, l.outputs)
		if f.paired {
			f.forward = kernel.NewPanels(kernel.Paired(kernel.Pad(f.denseRows)), l.outputs)
		}
		depth := kernel.Pad(l.outputs)
		if f.paired && !f.gated {
			depth = kernel.Paired(depth)
		}
		if k > 0 {
			f.backward = kernel.NewPanels(depth, l.inputs)
		}
	}
	return list
}

// grain is how many strips of weights must be renewed together: the two that share the transpose's cells.
func (f *factors) grain() int {
	if f.paired {
		return 2
	}
	return 1
}

// renew copies one grain of the weights, from the given strip on. scratch has 2·Lanes rows as long as the transpose's.
func (f *factors) renew(simd *kernel.Set, weights kernel.Panels, strip int, scratch kernel.Panels) {
	first := strip * kernel.Lanes
	part := weights.Columns(first, min(first+f.grain()*kernel.Lanes, weights.Cols))
	if f.paired {
		simd.PairRows(f.forward.Columns(first, first+part.Cols), part.Slice(0, kernel.Pad(f.denseRows)))
	}
	if f.backward.Data == nil {
		return
	}
	if f.paired && !f.gated {
		scratch.Rows = kernel.Pad(part.Cols)
		scratch.Cols = f.backward.Cols
		simd.Transpose(scratch, part)
		simd.PairRows(f.backward.Slice(first/2, first/2+kernel.Lanes), scratch)
	} else {
		simd.Transpose(f.backward.Slice(first, first+kernel.Pad(part.Cols)), part)
	}
}
