package svm

import (
	"math"

	"example.com/rarebit/internal/kernel"
)

// shrinking spends SDCA's iterations where they gain, much as LIBLINEAR does (Hsieh et al., 2008,
// section 3.2). An epoch that follows a diagnostic makes repeated passes over the records that can
// still move. Every diagnostic covers all records, so the duality gap stays exact.
type shrinking struct {
	all, active, moving []int32
	low, high           float64 // the bounds of y·a
	reach               float64 // how far a score is expected to drift
}

// keepUnlessHeld appends record to list, unless its margin holds its dual variable at a bound.
// The choice is hard to predict, so it is made without a branch.
func (s *shrinking) keepUnlessHeld(list []int32, record int32, a, margin float64) []int32 {
	heldLow := kernel.Bit(a == s.low) & kernel.Bit(margin > 1+s.reach)
	heldHigh := kernel.Bit(a == s.high) & kernel.Bit(margin < 1-s.reach)
	return append(list, record)[:len(list)+1-(heldLow|heldHigh)]
}

func (s *sdca[T]) firstPass(fresh bool) []int32 {
	const reachInDrifts = 0.05
	s.active = s.active[:0]
	s.moving = s.moving[:0]
	s.reach = math.Inf(1)
	if !fresh {
		return s.all
	}
	if s.Loss == Logistic {
		return s.largestGaps()
	}
	s.reach = reachInDrifts * math.Sqrt(s.drift)
	for i, score := range s.scores {
		s.active = s.keepUnlessHeld(s.active, int32(i), s.labels[i]*s.dual[i], s.labels[i]*score)
	}
	return s.active
}

func (s *sdca[T]) nextPass() []int32 {
	s.active, s.moving = s.moving, s.active[:0]
	return s.active
}

// largestGaps serves the logistic loss, which never reaches a bound. It leaves out the records whose gap,
// with what the scores' drift would add to it, is well below the mean.
func (s *sdca[T]) largestGaps() []int32 {
	const shareOfMean = 0.2
	sum := 0.0
	for i, a := range s.dual {
		v := math.Abs(a)
		s.gaps[i] += s.weight(i) * v * (1 - v) * s.drift / 2
		sum += s.gaps[i]
	}
	least := shareOfMean * sum / float64(len(s.gaps))
	for i, gap := range s.gaps {
		keep := kernel.Bit(gap >= least) // hard to predict, so made without a branch
		s.active = append(s.active, int32(i))[:len(s.active)+keep]
	}
	return s.active
}
