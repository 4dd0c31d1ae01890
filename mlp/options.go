package mlp

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// FullBatch is the Options.Batch that puts every record in each step.
const FullBatch = math.MaxInt32

// Balanced is the Options.PosWeight that selects the ratio of the negative class's weight to the positive's.
const Balanced = -1

// MaxParameters is the limit on a network's size.
const MaxParameters = 1 << 28

// EarlyStop is the validation figure that chooses the epoch whose weights are returned.
type EarlyStop string

// The figures. The empty string selects StopOnAP. Without validation data, the last epoch is returned.
const (
	StopOnAP   EarlyStop = "ap" // average precision; of equal ones, the lower loss
	StopOnLoss EarlyStop = "loss"
	StopNever  EarlyStop = "none"
)

// Span is the columns [From, To).
type Span struct{ From, To int }

// Options are the choices of training. The zero value fits a logistic regression with Adam.
type Options struct {
	Hidden     []int // the width of each hidden layer
	Activation Activation
	Init       Init
	PriorBias  bool     // start the output's bias at the log-odds of the weighted classes
	Start      *Network // if set, training continues from it, and the four fields above are not read

	Epochs    int       // zero selects 30
	Batch     int       // zero selects 256; an epoch has ⌈N/Batch⌉ steps, the last one short
	Optimizer Optimizer // nil selects Adam
	Rate      float64   // zero selects the optimizer's default
	Schedule  Schedule  // nil selects Constant

	L2          float64 // adds L2·θ to the gradient, for the penalty L2/2·‖θ‖²; θ includes the biases
	WeightDecay float64 // multiplies θ by 1 − rate·WeightDecay in each step
	Dropout     float64 // the chance of dropping a hidden unit
	PosWeight   float64 // multiplies the loss of positive records; zero selects 1. See Balanced.

	EarlyStop EarlyStop
	Patience  int // stop after this many epochs without a better one; zero runs them all

	// PerClass limits how many records of each class an epoch visits; zero visits all. Successive epochs
	// take different ones, weighted so that the expected loss is unchanged.
	PerClass int
	// Ramps lists ascending runs of columns that interpolate between ordered knots. The first layer learns
	// the differences between neighbouring knots, so what one record teaches reaches the knots above it.
	// That is the piecewise-linear encoding of Gorishniy et al. (2022), for two entries a number.
	Ramps []Span

	Precision Precision
	Seed      uint64
	Threads   int // zero selects all cores

	// OnEpoch is called after each epoch. An error ends training and is returned with the result so far.
	OnEpoch func(Epoch) error
	// OnState is called likewise, with a function that copies the run's state until OnState returns.
	// A run that is given that state as Resume goes on from there, and ends with the same weights.
	OnState func(state func() *State) error
	Resume  *State
}

// Check reports the first option that is out of range.
func (o *Options) Check() error {
	for _, v := range []struct {
		name  string
		value float64
	}{
		{"epochs", float64(o.Epochs)},
		{"batch", float64(o.Batch)},
		{"rate", o.Rate},
		{"l2", o.L2},
		{"weight decay", o.WeightDecay},
		{"dropout", o.Dropout},
		{"patience", float64(o.Patience)},
		{"records per class", float64(o.PerClass)},
		{"threads", float64(o.Threads)},
	} {
		if !(v.value >= 0 && v.value <= math.MaxFloat32) {
			return fmt.Errorf("%s is %v; it must be finite and not negative", v.name, v.value)
		}
	}
	switch {
	case slices.ContainsFunc(o.Hidden, func(width int) bool { return width < 1 || width > MaxParameters }):
		return fmt.Errorf("hidden widths are %v; each must be from 1 to %d", o.Hidden, MaxParameters)
	case float32(o.Dropout) >= 1:
		return fmt.Errorf("dropout is %v; it is the chance of dropping a unit, so it must be below 1", o.Dropout)
	case !(o.PosWeight >= 0 && o.PosWeight <= 1e12) && o.PosWeight != Balanced:
		return fmt.Errorf("the positive weight is %v; it must be above 0 and at most 1e12, or balanced", o.PosWeight)
	case !slices.Contains([]Init{"", Uniform, Glorot, He}, o.Init):
		return fmt.Errorf("init %q is unknown; use uniform, glorot or he", o.Init)
	case !slices.Contains([]EarlyStop{"", StopOnAP, StopOnLoss, StopNever}, o.EarlyStop):
		return fmt.Errorf("early stop %q is unknown; use ap, loss or none", o.EarlyStop)
	case !slices.Contains([]Precision{"", Auto, Float32, BFloat16}, o.Precision):
		return fmt.Errorf("precision %q is unknown; use auto, f32 or bf16", o.Precision)
	case o.Optimizer != nil:
		return errors.Join(checkOptimizer(o.Optimizer), o.Activation.check())
	}
	return o.Activation.check()
}

func (o Options) withDefaults() *Options {
	if o.Optimizer == nil {
		o.Optimizer = Adam{}
	}
	if o.Schedule == nil {
		o.Schedule = Constant{}
	}
	o.Epochs = cmp.Or(o.Epochs, 30)
	o.Batch = cmp.Or(o.Batch, 256)
	o.Rate = cmp.Or(o.Rate, DefaultRate(o.Optimizer))
	o.PosWeight = cmp.Or(o.PosWeight, 1)
	o.EarlyStop = cmp.Or(o.EarlyStop, StopOnAP)
	if o.Start != nil {
		widths := o.Start.Widths()
		o.Hidden = widths[1 : len(widths)-1]
		o.Activation = o.Start.activation
	}
	return &o
}

// widths returns the network's shape for the given data.
func (o *Options) widths(cols int) ([]int, error) {
	widths := slices.Concat([]int{cols}, o.Hidden, []int{1})
	size := 0
	for k := 1; k < len(widths); k++ {
		size += widths[k-1] * widths[k]
		if size > MaxParameters {
			return nil, fmt.Errorf("a network of widths %v is over the limit of %d parameters; use narrower layers", widths, MaxParameters)
		}
	}
	end := 0
	for _, ramp := range o.Ramps {
		if ramp.From < end || ramp.To <= ramp.From || ramp.To > cols {
			return nil, fmt.Errorf("ramp %v is empty, out of order, or outside the %d columns", ramp, cols)
		}
		end = ramp.To
	}
	if o.Start != nil && o.Start.layout[0].inputs != cols {
		return nil, fmt.Errorf("the data has %d features and the starting network %d inputs", cols, o.Start.layout[0].inputs)
	}
	return widths, nil
}
