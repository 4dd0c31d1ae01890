// Package mlp trains and runs multilayer perceptrons that tell two classes apart.
//
// A network has any number of hidden layers and one output, the logit of the positive class.
// Training is mini-batch gradient descent on cross-entropy. The same data, options and CPU tier
// give the same weights, bit for bit.
package mlp

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"example.com/rarebit/internal/kernel"
)

// Activation is the function of the hidden units.
type Activation string

// The activations. The empty string selects ReLU.
const (
	ReLU    Activation = "relu"
	Tanh    Activation = "tanh"
	Sigmoid Activation = "sigmoid"
)

func (a Activation) check() error {
	if !slices.Contains([]Activation{"", ReLU, Tanh, Sigmoid}, a) {
		return fmt.Errorf("activation %q is unknown; use relu, tanh or sigmoid", a)
	}
	return nil
}

// Layer is an affine map. Weights[i*Outputs+j] leads from input i to output j.
type Layer struct {
	Inputs, Outputs int
	Weights, Bias   []float32
}

// Network is a trained network. It does not change, so goroutines may share it.
type Network struct {
	activation Activation
	layout     layout
	params     []float32
}

// New returns the network with the given layers, of which the last has one output.
func New(activation Activation, layers ...Layer) (*Network, error) {
	if err := activation.check(); err != nil {
		return nil, err
	}
	if len(layers) == 0 || layers[len(layers)-1].Outputs != 1 {
		return nil, errors.New("the last layer must have one output")
	}
	widths := []int{layers[0].Inputs}
	for k, l := range layers {
		if l.Inputs != widths[k] || min(l.Inputs, l.Outputs) < 1 || len(l.Bias) != l.Outputs ||
			len(l.Weights)%l.Outputs != 0 || len(l.Weights)/l.Outputs != l.Inputs {
			return nil, fmt.Errorf("layer %d: %d weights and %d biases do not lead from %d inputs to %d outputs", k+1, len(l.Weights), len(l.Bias), widths[k], l.Outputs)
		}
		widths = append(widths, l.Outputs)
	}
	n := newNetwork(activation, widths)
	for k, l := range layers {
		n.layout[k].eachRun(n.params, func(at int, run []float32) { copy(run, l.Weights[at:]) })
		copy(n.layout[k].bias(n.params), l.Bias)
	}
	if !finite(n.params) {
		return nil, errors.New("a weight is not finite")
	}
	return n, nil
}

func newNetwork(activation Activation, widths []int) *Network {
	if activation == "" {
		activation = ReLU
	}
	l := newLayout(widths)
	return &Network{activation, l, kernel.Floats(l.size())}
}

// Layers returns a copy of the weights.
func (n *Network) Layers() []Layer {
	layers := make([]Layer, len(n.layout))
	for k, l := range n.layout {
		weights := make([]float32, l.inputs*l.outputs)
		l.eachRun(n.params, func(at int, run []float32) { copy(weights[at:], run) })
		layers[k] = Layer{l.inputs, l.outputs, weights, slices.Clone(l.bias(n.params)[:l.outputs])}
	}
	return layers
}

// Activation returns the function of the hidden units.
func (n *Network) Activation() Activation { return n.activation }

// Widths returns the number of inputs, the width of each hidden layer, and 1.
func (n *Network) Widths() []int {
	widths := []int{n.layout[0].inputs}
	for _, l := range n.layout {
		widths = append(widths, l.outputs)
	}
	return widths
}

// Parameters counts the weights and biases.
func (n *Network) Parameters() (count int) {
	for _, l := range n.layout {
		count += (l.inputs + 1) * l.outputs
	}
	return count
}

func (n *Network) withParams(params []float32) *Network {
	return &Network{n.activation, n.layout, params}
}

func clone(params []float32) []float32 { return append(kernel.Floats(len(params))[:0], params...) }

func finite(values []float32) bool {
	const exponent = 0x7f800000 // all ones in NaN and infinity, so adding one to it carries
	carries := uint32(0)
	for _, x := range values {
		carries |= math.Float32bits(x)&exponent + 1<<23
	}
	return carries>>31 == 0
}

// Init is a rule for the first weights of a layer with m inputs and n outputs.
type Init string

// The rules. The empty string selects Uniform.
const (
	Uniform Init = "uniform" // weights and biases uniform in ±1/√m, as PyTorch's nn.Linear draws them
	Glorot  Init = "glorot"  // weights uniform in ±√(6/(m+n)), biases zero (Glorot and Bengio, 2010)
	He      Init = "he"      // weights normal with deviation √(2/m), biases zero (He et al., 2015)
)

func (n *Network) initialize(rule Init, source *rand.PCG) {
	normal := rand.New(source)
	for _, l := range n.layout {
		limit := 1 / math.Sqrt(float64(l.inputs))
		draw := func(_ int, run []float32) {
			for j := range run {
				run[j] = float32(limit * 0x1p-63 * float64(int64(source.Uint64())))
			}
		}
		switch rule {
		case Glorot:
			limit = math.Sqrt(6 / float64(l.inputs+l.outputs))
		case He:
			draw = func(_ int, run []float32) {
				for j := range run {
					run[j] = float32(normal.NormFloat64() * math.Sqrt2 * limit)
				}
			}
		default:
			draw(0, l.bias(n.params)[:l.outputs])
		}
		l.eachRun(n.params, draw)
	}
}
