package metric

import "math"

// Calibrate fits Platt's (1999) sigmoid, with his softened targets, by Newton's method with
// backtracking (Lin, Lin and Weng, 2007). The slope stays positive, so the order of scores is kept.
// Weights may be nil.
func Calibrate(scores []float32, attack []bool, weights []float32) Calibration {
	const (
		mostTries    = 100
		smallestSize = 1e-6 // of a step, as a share of Newton's
		tolerance    = 1e-9 // on the relative fall of the loss
	)
	problem := newPlattProblem(scores, attack, weights)
	c := Calibration{Slope: 1e-6, Offset: math.Log((problem.attacks + 1) / (problem.normal + 1))}
	loss, step := problem.lossAndStep(c)
	size := 1.0
	for tries := 0; tries < mostTries && size > smallestSize; tries++ {
		trial := Calibration{Slope: c.Slope + size*step.Slope, Offset: c.Offset + size*step.Offset}
		trialLoss, nextStep := problem.lossAndStep(trial)
		acceptable := trialLoss <= loss && trial.Slope > 0 // false for a NaN
		if !acceptable {
			size /= 2
			continue
		}
		if loss-trialLoss < tolerance*loss {
			return trial
		}
		c = trial
		loss = trialLoss
		step = nextStep
		size = 1
	}
	return c
}

// plattProblem is the records that a sigmoid is fitted to.
type plattProblem struct {
	scores  []float32
	attack  []bool
	weights []float32 // may be nil

	attacks, normal float64 // the total weight of each class
}

func newPlattProblem(scores []float32, attack []bool, weights []float32) *plattProblem {
	p := &plattProblem{scores: scores, attack: attack, weights: weights}
	for i, isAttack := range attack {
		if isAttack {
			p.attacks += p.weight(i)
		} else {
			p.normal += p.weight(i)
		}
	}
	return p
}

func (p *plattProblem) weight(record int) float64 {
	if p.weights == nil {
		return 1
	}
	return float64(p.weights[record])
}

// lossAndStep returns the cross-entropy at c, and Newton's step −H⁻¹·g from there.
func (p *plattProblem) lossAndStep(c Calibration) (loss float64, step Calibration) {
	const ridge = 1e-9 // keeps H invertible
	attackTarget := (p.attacks + 1) / (p.attacks + 2)
	normalTarget := 1 / (p.normal + 2)

	var gSlope, gOffset, hCross float64
	hSlope, hOffset := ridge, ridge
	for i := range p.scores {
		score := float64(p.scores[i])
		weight := p.weight(i)
		target := normalTarget
		if p.attack[i] {
			target = attackTarget
		}
		z := c.Slope*score + c.Offset
		probability := Sigmoid(z)
		loss += weight * (Softplus(z) - target*z)

		g := weight * (probability - target)
		gSlope += g * score
		gOffset += g

		h := weight * probability * (1 - probability)
		hSlope += h * score * score
		hCross += h * score
		hOffset += h
	}
	determinant := hSlope*hOffset - hCross*hCross
	step.Slope = (hCross*gOffset - hOffset*gSlope) / determinant
	step.Offset = (hCross*gSlope - hSlope*gOffset) / determinant
	return loss, step
}
