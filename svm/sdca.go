package svm

import (
	"math"

	"example.com/rarebit/dataset"
)

// sdca is stochastic dual coordinate ascent (Shalev-Shwartz and Zhang, 2013). It maximizes
//
//	1/N·Σᵢ pᵢ·(−ℓ*(−aᵢ)) − λ/2·(‖w‖² + w_b²),  with  w = Σᵢ pᵢ·aᵢ·xᵢ/(λ·N)  and  w_b = B·Σᵢ pᵢ·aᵢ/(λ·N)
//
// over one aᵢ at a time. It stores aᵢ itself and not pᵢ·aᵢ, which rounding would push out of its range.
type sdca[T dataset.Float] struct {
	*problem[T]
	dual        []float64
	perRecord   float64 // 1/(λ·N)
	all, active []int32
}

func newSDCA[T dataset.Float](p *problem[T]) *sdca[T] {
	s := &sdca[T]{problem: p, dual: make([]float64, len(p.scores)), perRecord: 1 / (p.lambda * float64(len(p.scores))), all: p.allRecords()}
	if copy(s.dual, p.Dual) > 0 {
		r := p.readers[0]
		for from := 0; from < len(s.all); from += len(r.picked) {
			p.x.Read(&r.Block, s.all[from:min(from+len(r.picked), len(s.all))])
			for k := range r.Rows {
				s.add(r, k, p.weight(from+k)*s.perRecord*s.dual[from+k])
			}
		}
	}
	return s
}

func (s *sdca[T]) add(r *reader[T], k int, m float64) {
	if m != 0 {
		r.addTo(k, s.w, m)
		s.wb += m * s.multiplier
	}
}

func (s *sdca[T]) visit(records []int32) {
	// Loading the block's scalars together lets their cache misses overlap.
	var scalars [len(reader[float32]{}.picked)]struct{ a, y, gain, q float64 }
	for k, i := range records {
		gain := s.weight(int(i)) * s.perRecord
		scalars[k].a, scalars[k].y, scalars[k].gain, scalars[k].q = s.dual[i], s.labels[i], gain, gain*(s.squares[i]+s.multiplier*s.multiplier)
	}
	r := s.readers[0]
	s.x.Read(&r.Block, records)
	for k, i := range records {
		if c := &scalars[k]; c.gain > 0 {
			a := s.loss.step(c.a, r.dot(k, s.w)+s.wb*s.multiplier, c.y, c.q)
			s.dual[i] = a
			s.add(r, k, c.gain*(a-c.a))
		}
	}
}

// candidates shrinks the problem, as LIBLINEAR does (Hsieh et al., 2008, section 3.2): for one epoch it
// leaves out the records whose aᵢ is held at a bound by a margin that the scores' drift is unlikely to close.
// Every diagnostic covers all records, so the gap is exact.
func (s *sdca[T]) candidates(fresh bool) []int32 {
	if !fresh || s.Loss == Logistic || s.Loss == L2 { // these never reach a bound
		return s.all
	}
	low, high := s.loss.bounds()
	reach := shrinkReach * math.Sqrt(s.drift)
	s.active = s.active[:0]
	for i, score := range s.scores {
		a, margin := s.labels[i]*s.dual[i], s.labels[i]*score
		if held := a == low && margin > 1+reach || a == high && margin < 1-reach; !held && s.weight(i) > 0 {
			s.active = append(s.active, int32(i))
		}
	}
	if len(s.active) == 0 {
		return s.all
	}
	return s.active
}

var shrinkReach = 0.5

func (s *sdca[T]) diagnose(info *Info) bool {
	s.evaluate(info, s.dual)
	info.DualObjective = info.DualLoss - info.Regularizer
	info.DualityGap = max(0, info.Objective-info.DualObjective) // only rounding can make it negative
	return info.DualityGap < s.Epsilon
}
