package metric

import (
	"iter"
	"math"
)

// Point is what a threshold gives: the attacks and normal records that score at least Score.
type Point struct {
	Score       float32
	True, False float64
}

// Alerts is the number of records at or above the threshold.
func (p Point) Alerts() float64 { return p.True + p.False }

// Precision is the share of attacks among the alerts.
func (p Point) Precision() float64 { return p.True / p.Alerts() }

// Points yields one point for each distinct score, from the highest down.
func (r *Ranking) Points() iter.Seq[Point] {
	return func(yield func(Point) bool) {
		var p Point
		keys := r.keys
		for rank, key := range keys {
			weight := 1.0
			if r.weights != nil {
				weight = float64(r.weights[recordOf(key)])
			}
			label := float64(labelOf(key)) // a branch on it would often be mispredicted
			p.True += weight * label
			p.False += weight * (1 - label)
			if rank+1 < len(keys) && sameScore(key, keys[rank+1]) {
				continue
			}
			p.Score = scoreOf(key)
			if !yield(p) {
				return
			}
		}
	}
}

// AP is average precision, Σₙ (Rₙ − Rₙ₋₁)·Pₙ over the distinct scores, as scikit-learn defines it:
// tied records enter together, and nothing is interpolated.
func (r *Ranking) AP() float64 {
	var last Point
	sum := 0.0
	for p := range r.Points() {
		if p.True > last.True {
			sum += (p.True - last.True) * p.Precision()
		}
		last = p
	}
	if last.False == 0 {
		return math.NaN()
	}
	return sum / last.True
}

// ROCAUC is the chance that an attack outscores a normal record, a tie counting half.
func (r *Ranking) ROCAUC() float64 {
	var last Point
	area := 0.0
	for p := range r.Points() {
		area += (p.False - last.False) * (p.True + last.True) / 2
		last = p
	}
	return area / (last.True * last.False)
}
