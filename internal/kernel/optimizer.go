package kernel

import "math"

// Step holds what one optimizer step needs besides its buffers.
type Step struct {
	Rate, L2, Decay       float64
	Beta1, Beta2, Epsilon float64 // Momentum reads Beta1 as μ
	Count                 int     // 1 for the first step
}

// AdamStep is a Step with the bias corrections folded into its rate and epsilon.
type AdamStep struct{ l2, shrink, rate, epsilon, gain1, gain2 float32 }

// Adam folds the corrections as in section 2 of Kingma and Ba (2015).
func (t Step) Adam() AdamStep {
	first := 1 - math.Pow(t.Beta1, float64(t.Count))
	second := math.Sqrt(1 - math.Pow(t.Beta2, float64(t.Count)))
	return AdamStep{
		l2:      float32(t.L2),
		shrink:  float32(1 - t.Rate*t.Decay),
		rate:    float32(t.Rate * second / first),
		epsilon: float32(t.Epsilon * second),
		gain1:   float32(1 - t.Beta1),
		gain2:   float32(1 - t.Beta2),
	}
}

// Adam takes one step and clears grad.
func (s *Set) Adam(theta, grad, mean, square []float32, t AdamStep) {
	n := whole(theta)
	s.adam(theta, grad[:n], mean[:n], square[:n], n, t.l2, t.shrink, t.rate, t.epsilon, t.gain1, t.gain2)
}

// Momentum takes one step, v ← μ·v − η·(g + l2·θ) and θ ← (1 − η·decay)·θ + v, and clears grad.
func (s *Set) Momentum(theta, grad, velocity []float32, t *Step) {
	n := whole(theta)
	shrink := float32(1 - t.Rate*t.Decay)
	s.momentum(theta, grad[:n], velocity[:n], n, float32(t.L2), shrink, float32(t.Rate), float32(t.Beta1))
}
