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
	score := (Logit(probability) - c.Offset) / c.Slope
	return float32(min(max(score, -math.MaxFloat32), math.MaxFloat32))
}
