package metric

import "math"

// Sigmoid is 1/(1+exp(−z)).
func Sigmoid(z float64) float64 { return 1 / (1 + math.Exp(-z)) }

// Logit is the inverse of Sigmoid.
func Logit(p float64) float64 { return math.Log(p / (1 - p)) }

// Softplus is ln(1+exp(z)), finite for any finite z.
func Softplus(z float64) float64 { return max(z, 0) + math.Log1p(math.Exp(-math.Abs(z))) }

// Calibration turns a score into a probability, σ(Slope·score + Offset).
type Calibration struct {
	Slope  float64 `json:"slope"`
	Offset float64 `json:"offset"`
}

// Probability is the chance that a record with this score is an attack.
func (c Calibration) Probability(score float32) float64 {
	return Sigmoid(c.Slope*float64(score) + c.Offset)
}

// Score is the score that has the given probability.
func (c Calibration) Score(probability float64) float32 {
	return float32(min(max((Logit(probability)-c.Offset)/c.Slope, -math.MaxFloat32), math.MaxFloat32))
}

// Calibrate fits Platt's (1999) sigmoid, with his softened targets, by Newton's method with
// backtracking (Lin, Lin and Weng, 2007). The slope stays positive, so the order of scores is kept.
// Weights may be nil.
func Calibrate(scores []float32, attack []bool, weights []float32) Calibration {
	weight := func(i int) float64 {
		if weights == nil {
			return 1
		}
		return float64(weights[i])
	}
	var attacks, normal float64
	for i, y := range attack {
		if y {
			attacks += weight(i)
		} else {
			normal += weight(i)
		}
	}
	// measure returns the loss, and the Newton step from c.
	measure := func(c Calibration) (loss float64, step Calibration) {
		gSlope, gOffset, hSlope, hCross, hOffset := 0.0, 0.0, 1e-9, 0.0, 1e-9
		for i, score := range scores {
			s, w, target := float64(score), weight(i), 1/(normal+2)
			if attack[i] {
				target = (attacks + 1) / (attacks + 2)
			}
			z := c.Slope*s + c.Offset
			p := Sigmoid(z)
			loss += w * (Softplus(z) - target*z)
			g, h := w*(p-target), w*p*(1-p)
			gSlope, gOffset, hSlope, hCross, hOffset = gSlope+g*s, gOffset+g, hSlope+h*s*s, hCross+h*s, hOffset+h
		}
		det := hSlope*hOffset - hCross*hCross
		return loss, Calibration{(hCross*gOffset - hOffset*gSlope) / det, (hCross*gSlope - hSlope*gOffset) / det}
	}
	c := Calibration{1e-6, math.Log((attacks + 1) / (normal + 1))}
	loss, step := measure(c)
	for size, tries := 1.0, 0; size > 1e-6 && tries < 100; tries++ {
		trial := Calibration{c.Slope + size*step.Slope, c.Offset + size*step.Offset}
		trialLoss, next := measure(trial)
		if !(trialLoss <= loss && trial.Slope > 0) {
			size /= 2
			continue
		}
		if loss-trialLoss < 1e-9*loss {
			return trial
		}
		c, loss, step, size = trial, trialLoss, next, 1
	}
	return c
}
