package svm

import (
	"slices"

	"example.com/rarebit/dataset"
)

// sdca is stochastic dual coordinate ascent (Shalev-Shwartz and Zhang, 2013). It maximizes
//
//	1/N·Σᵢ pᵢ·(−ℓ*(−aᵢ)) − λ/2·(‖w‖² + w_b²),  with  w = Σᵢ pᵢ·aᵢ·xᵢ/(λ·N)  and  w_b = B·Σᵢ pᵢ·aᵢ/(λ·N)
//
// over one aᵢ at a time. It stores aᵢ itself and not pᵢ·aᵢ, which rounding would push out of its range.
type sdca[T dataset.Float] struct {
	*problem[T]
	dual, gaps []float64 // aᵢ, and each record's part of N times the duality gap
	perRecord  float64   // 1/(λ·N)
	shrinking
}

func newSDCA[T dataset.Float](p *problem[T]) *sdca[T] {
	n := len(p.scores)
	s := &sdca[T]{
		problem:   p,
		dual:      make([]float64, n),
		gaps:      make([]float64, n),
		perRecord: 1 / (p.lambda * float64(n)),
		shrinking: shrinking{all: p.allRecords(), active: make([]int32, 0, n), moving: make([]int32, 0, n)},
	}
	s.low, s.high = p.loss.bounds()
	if p.Dual != nil {
		s.resume(p.Dual)
	}
	return s
}

// resume takes over earlier dual variables, and builds their model.
func (s *sdca[T]) resume(dual []float64) {
	copy(s.dual, dual)
	r := s.readers[0]
	for records := range slices.Chunk(s.all, blockRows) {
		s.x.Read(&r.Block, records)
		for k, i := range records {
			s.add(r, k, s.weight(int(i))*s.perRecord*s.dual[i])
		}
	}
}

// add adds m times record k of the block, with its constant feature, to the model.
func (s *sdca[T]) add(r *reader[T], k int, m float64) {
	if m != 0 {
		r.addTo(k, s.w, m)
		s.wb += m * s.multiplier
	}
}

func (s *sdca[T]) visit(records []int32) {
	// Loading the block's scalars together lets their cache misses overlap.
	var scalars [blockRows]struct{ a, y, gain, q float64 }
	for k, i := range records {
		gain := s.weight(int(i)) * s.perRecord
		c := &scalars[k]
		c.a = s.dual[i]
		c.y = s.labels[i]
		c.gain = gain
		c.q = gain * (s.squares[i] + s.multiplier*s.multiplier)
	}
	r := s.readers[0]
	s.x.Read(&r.Block, records)
	for k, i := range records {
		c := &scalars[k]
		if c.gain > 0 {
			score := r.dot(k, s.w) + s.wb*s.multiplier
			a := s.loss.step(c.a, score, c.y, c.q)
			s.dual[i] = a
			s.add(r, k, c.gain*(a-c.a))
			s.moving = s.keepUnlessHeld(s.moving, i, c.y*a, c.y*score)
		}
	}
}

func (s *sdca[T]) diagnose(info *Info) bool {
	s.evaluate(info, s.dual, s.gaps)
	info.DualObjective = info.DualLoss - info.Regularizer
	info.DualityGap = max(0, info.Objective-info.DualObjective) // only rounding can make it negative
	return info.DualityGap < s.Epsilon
}
