package mlp

import (
	"cmp"
	"math"
)

// Schedule changes the learning rate during training.
type Schedule interface {
	// Factor multiplies Options.Rate in the next step. done is the share of all planned steps
	// already taken, and history holds the finished epochs.
	Factor(done float64, history []Epoch) float64
}

// Constant keeps the rate.
type Constant struct{}

// Factor implements Schedule.
func (Constant) Factor(float64, []Epoch) float64 { return 1 }

// Linear lowers the rate along a line and then keeps it (Goodfellow et al., 2016, section 8.3.1).
type Linear struct {
	Until float64 // the share of the steps over which it falls; zero selects 0.75
	Floor float64 // the last factor; zero selects 0.01
}

// Factor implements Schedule.
func (l Linear) Factor(done float64, _ []Epoch) float64 {
	progress := min(done/cmp.Or(l.Until, 0.75), 1)
	return 1 - progress*(1-cmp.Or(l.Floor, 0.01))
}

// Step multiplies the rate by a constant every few epochs.
type Step struct {
	Every int     // zero selects 10
	By    float64 // zero selects 0.1
}

// Factor implements Schedule.
func (s Step) Factor(_ float64, history []Epoch) float64 {
	cuts := len(history) / cmp.Or(s.Every, 10)
	return math.Pow(cmp.Or(s.By, 0.1), float64(cuts))
}

// Plateau multiplies the rate by a constant each time the validation loss has gone Patience epochs
// without a new low. Without validation data it watches the training loss.
type Plateau struct {
	Patience int     // zero selects 3
	By       float64 // zero selects 0.5
}

// Factor implements Schedule.
func (p Plateau) Factor(_ float64, history []Epoch) float64 {
	factor := 1.0
	lowest := math.Inf(1)
	waited := 0
	for _, epoch := range history {
		loss := epoch.ValidLoss
		if math.IsNaN(loss) {
			loss = epoch.TrainLoss
		}
		waited++
		if loss < lowest*(1-1e-4) {
			lowest = loss
			waited = 0
		} else if waited == cmp.Or(p.Patience, 3) {
			factor *= cmp.Or(p.By, 0.5)
			waited = 0
		}
	}
	return factor
}

// Cosine lowers the rate to zero along half a cosine (Loshchilov and Hutter, 2017).
type Cosine struct{}

// Factor implements Schedule.
func (Cosine) Factor(done float64, _ []Epoch) float64 { return (1 + math.Cos(math.Pi*done)) / 2 }

// OneCycle raises the rate from 1/25 of its peak and then lowers it to zero, both along half a cosine
// (Smith and Topin, 2019). Momentum is not cycled.
type OneCycle struct {
	Warmup float64 // the share of the steps before the peak; zero selects 0.3
}

// Factor implements Schedule.
func (c OneCycle) Factor(done float64, _ []Epoch) float64 {
	warmup := cmp.Or(c.Warmup, 0.3)
	if done < warmup {
		return 1 - (1-1.0/25)*Cosine{}.Factor(done/warmup, nil)
	}
	return Cosine{}.Factor((done-warmup)/(1-warmup), nil)
}
