package mlp

import (
	"cmp"
	"fmt"

	"example.com/rarebit/internal/kernel"
)

// Optimizer turns a gradient g into a step of the parameters θ at rate η: SGD, Momentum or Adam.
// Options.L2 is part of g. Options.WeightDecay is not: it multiplies θ by 1 − η·decay.
type Optimizer interface {
	// settings returns the optimizer's constants, with its usual rate.
	settings() (step kernel.Step, adaptive bool)
}

// SGD is plain gradient descent, θ ← θ − η·g. Its default rate is 0.1.
type SGD struct{}

func (SGD) settings() (kernel.Step, bool) { return kernel.Step{Rate: 0.1}, false }

// Momentum is gradient descent with a velocity (Rumelhart et al., 1986). Its default rate is 0.01.
//
//	v ← μ·v − η·g
//	θ ← θ + v
//
// Steps grow to 1/(1−μ) times a plain one where gradients agree, and shrink to 1/(1+μ) where they alternate.
type Momentum struct {
	Mu float64 // in [0, 1); zero gives plain SGD
}

func (m Momentum) settings() (kernel.Step, bool) { return kernel.Step{Rate: 0.01, Beta1: m.Mu}, false }

// Adam scales each step by running averages (Kingma and Ba, 2015). Its default rate is 0.001.
// With Options.WeightDecay it is AdamW (Loshchilov and Hutter, 2019).
//
//	m ← β₁·m + (1−β₁)·g
//	v ← β₂·v + (1−β₂)·g²
//	θ ← θ − η·m̂/(√v̂ + ε),  m̂ = m/(1−β₁ᵗ),  v̂ = v/(1−β₂ᵗ)
type Adam struct {
	Beta1, Beta2, Epsilon float64 // zero selects 0.9, 0.999 and 1e-8
}

func (a Adam) settings() (kernel.Step, bool) {
	return kernel.Step{
		Rate:    0.001,
		Beta1:   cmp.Or(a.Beta1, 0.9),
		Beta2:   cmp.Or(a.Beta2, 0.999),
		Epsilon: cmp.Or(a.Epsilon, 1e-8),
	}, true
}

// DefaultRate is the learning rate that o gets if none is given.
func DefaultRate(o Optimizer) float64 {
	step, _ := o.settings()
	return step.Rate
}

func checkOptimizer(o Optimizer) error {
	s, _ := o.settings()
	inRange := min(s.Beta1, s.Beta2, s.Epsilon) >= 0 && max(s.Beta1, s.Beta2) < 1 // false for NaN
	if !inRange {
		return fmt.Errorf("optimizer %+v: momentum and betas must be in [0, 1), and epsilon positive", o)
	}
	return nil
}

// optimizerState applies an Optimizer to ranges of a flat buffer.
type optimizerState struct {
	kernel.Step
	adaptive      bool
	adam          kernel.AdamStep
	first, second []float32
}

func newOptimizerState(o *Options, size int) *optimizerState {
	s := &optimizerState{first: kernel.Floats(size)}
	s.Step, s.adaptive = o.Optimizer.settings()
	s.L2 = o.L2
	s.Decay = o.WeightDecay
	if s.adaptive {
		s.second = kernel.Floats(size)
	}
	return s
}

// begin starts the next step.
func (s *optimizerState) begin(rate float64) {
	s.Rate = rate
	s.Count++
	if s.adaptive {
		s.adam = s.Adam()
	}
}

// apply steps theta[from:to] and clears that part of grad.
func (s *optimizerState) apply(simd *kernel.Set, theta, grad []float32, from, to int) {
	if s.adaptive {
		simd.Adam(theta[from:to], grad[from:], s.first[from:], s.second[from:], s.adam)
	} else {
		simd.Momentum(theta[from:to], grad[from:], s.first[from:], &s.Step)
	}
}
