package mlp

import (
	"example.com/rarebit/internal/kernel"
)

func (s *stepper) hasRamps(p piece) bool { return s.ramps != nil && p.layer == 0 && p.strip != noStrip }

// differenceRamps turns theta's weights along each ramp into the differences between neighbouring knots.
func (s *stepper) differenceRamps() {
	values := s.net.layout[0].weights(s.net.params)
	steps := s.net.layout[0].weights(s.theta)
	for _, ramp := range s.ramps {
		for i := ramp.From + 1; i < ramp.To; i++ {
			for j := range values.Cols {
				*steps.At(i, j) -= *values.At(i-1, j)
			}
		}
	}
}

// sumRamps undoes differenceRamps for one strip: params is theta, with running sums along each ramp.
func (s *stepper) sumRamps(params, theta []float32) {
	done := 0
	for _, ramp := range s.ramps {
		from, to := ramp.From*kernel.Lanes, ramp.To*kernel.Lanes
		copy(params[done:from], theta[done:])
		s.simd.PrefixSums(params[from:], theta[from:to])
		done = to
	}
	copy(params[done:], theta[done:])
}

// rampGradients turns one strip's gradient by the weights into that by their differences.
// A difference is part of every later weight of its ramp.
func (s *stepper) rampGradients(grad []float32) {
	for _, ramp := range s.ramps {
		s.simd.SuffixSums(grad[ramp.From*kernel.Lanes : ramp.To*kernel.Lanes])
	}
}
