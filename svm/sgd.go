package svm

import (
	"math"
	"slices"

	"example.com/rarebit/dataset"
)

// sgd is stochastic gradient descent at the rate of Pegasos (Shalev-Shwartz et al., 2007), with no
// averaging or projection. With η = 1/(λ·(t + t₀)), g = pᵢ·∂loss/∂s and r the bias's relative rate:
//
//	w   ← (1 − λ·η)·w − η·g·xᵢ
//	w_b ← (1 − λ·r·η)·w_b − r·η·g·B
//
// Between diagnostics the model is factor·w, so a sparse record costs only its entries.
type sgd[T dataset.Float] struct {
	*problem[T]
	clock        float64 // t + t₀
	factor       float64
	seen, change []float64 // each record's score at its last visit, and how far that was from the one before
	all          []int32
	start        *Info // the starting model's figures, if one was given
}

func newSGD[T dataset.Float](p *problem[T]) *sgd[T] {
	s := &sgd[T]{
		problem: p,
		clock:   max(2, math.Ceil(1/p.lambda)) + float64(p.StartingIteration),
		factor:  1,
		seen:    make([]float64, len(p.scores)),
		change:  slices.Repeat([]float64{math.Inf(1)}, len(p.scores)),
		all:     p.allRecords(),
	}
	if p.Model != nil || p.Bias != 0 {
		s.start = new(Info)
		p.evaluate(s.start, nil, nil)
	}
	return s
}

func (s *sgd[T]) firstPass(bool) []int32 { return s.all }
func (s *sgd[T]) nextPass() []int32      { return s.all }

func (s *sgd[T]) visit(records []int32) {
	r := s.readers[0]
	biasRate := *s.BiasLearningRate
	b := s.multiplier
	_, isSquared := s.loss.(squared)
	s.x.Read(&r.Block, records)
	for k, i := range records {
		score := s.factor*r.dot(k, s.w) + s.wb*b
		weight := s.weight(int(i))
		rate := 1 / (s.lambda * s.clock)
		previous := s.seen[i]
		s.seen[i] = score
		s.change[i] = score - previous
		g := weight * s.loss.slope(score, s.labels[i])
		if isSquared { // a longer step would carry the score past the label, and such steps diverge
			g /= max(1, 2*rate*weight*(s.squares[i]+biasRate*b*b))
		}
		s.factor *= 1 - s.lambda*rate
		s.wb = max(0, 1-s.lambda*biasRate*rate)*s.wb - biasRate*rate*g*b
		s.clock++
		if g != 0 {
			r.addTo(k, s.w, -rate*g/s.factor)
		}
	}
}

func (s *sgd[T]) diagnose(info *Info) bool {
	for j := range s.w {
		s.w[j] *= s.factor
	}
	s.factor = 1
	s.evaluate(info, nil, nil)
	info.ScoreVariation = math.Sqrt(sumSquares(s.change) / float64(len(s.change)))
	return info.ScoreVariation < s.Epsilon
}

// keepBetter goes back to the starting model if training made it worse.
func (s *sgd[T]) keepBetter(r *Result) {
	if s.start != nil && s.start.Objective < r.Info.Objective {
		clear(s.w)
		copy(s.w, s.Model)
		if s.multiplier > 0 {
			s.wb = s.Bias / s.multiplier
		}
		s.evaluate(&r.Info, nil, nil)
	}
}
