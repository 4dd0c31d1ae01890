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

// fits reports whether l has the given number of inputs, and as many weights and biases as its shape needs.
func (l Layer) fits(inputs int) bool {
	if l.Inputs != inputs || l.Inputs < 1 || l.Outputs < 1 || len(l.Bias) != l.Outputs {
		return false
	}
	return len(l.Weights)%l.Outputs == 0 && len(l.Weights)/l.Outputs == l.Inputs // Inputs·Outputs could overflow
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
		if !l.fits(widths[k]) {
			return nil, fmt.Errorf("layer %d: %d weights and %d biases do not lead from %d inputs to %d outputs",
				k+1, len(l.Weights), len(l.Bias), widths[k], l.Outputs)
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
	return &Network{activation: activation, layout: l, params: kernel.Floats(l.size())}
}

// Layers returns a copy of the weights.
func (n *Network) Layers() []Layer {
	layers := make([]Layer, len(n.layout))
	for k, l := range n.layout {
		weights := make([]float32, l.inputs*l.outputs)
		l.eachRun(n.params, func(at int, run []float32) { copy(weights[at:], run) })
		bias := slices.Clone(l.bias(n.params)[:l.outputs])
		layers[k] = Layer{Inputs: l.inputs, Outputs: l.outputs, Weights: weights, Bias: bias}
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
	return &Network{activation: n.activation, layout: n.layout, params: params}
}

// clone returns a copy that starts on a cache line.
func clone(params []float32) []float32 {
	copied := kernel.Floats(len(params))
	copy(copied, params)
	return copied
}

// finite reports whether no value is NaN or infinite. It reads every parameter after each epoch, so it has no branch.
func finite(values []float32) bool {
	const exponent = 0x7f800000 // all ones in NaN and infinity, so adding one to it carries
	carries := uint32(0)
	for _, x := range values {
		carries |= math.Float32bits(x)&exponent + 1<<23
	}
	return carries>>31 == 0
}
