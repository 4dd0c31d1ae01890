// Package metric turns scores and labels into figures. A figure that is undefined is NaN.
package metric

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"example.com/rarebit/internal/kernel"
	"example.com/rarebit/internal/spill"
)

// Ranking is a set of labelled scores, sorted from the highest down.
type Ranking struct {
	Records, Attacks int

	keys, spare []uint64 // the score's order in the high half, then the record's index, then its label
	weights     []float32
	space       *spill.Space
}

// Rank sorts the scores, none of which may be NaN.
func Rank(space *spill.Space, scores []float32, attack []bool) *Ranking {
	return RankWeighted(space, scores, attack, nil)
}

// RankWeighted is Rank with the weights of Reset.
func RankWeighted(space *spill.Space, scores []float32, attack []bool, weights []float32) *Ranking {
	r := &Ranking{keys: spill.MustMake[uint64](space, len(scores)), spare: spill.MustMake[uint64](space, len(scores)), space: space}
	r.Reset(scores, attack, weights)
	spill.Free(space, r.spare)
	r.spare = nil
	return r
}

// Free gives back the room of a ranking that is no longer needed.
func (r *Ranking) Free() { spill.Free(r.space, r.keys) }

// Narrow rounds scores to float32 without making new ties: where two would meet, as probabilities near 1 do,
// the higher moves up by the least step. If threshold is not nil, it is moved along with them.
func Narrow(space *spill.Space, scores []float64, threshold *float64) []float32 {
	narrow, exact := spill.MustMake[float32](space, len(scores)), true
	for i, x := range scores {
		narrow[i] = float32(min(max(x, -math.MaxFloat32/2), math.MaxFloat32/2))
		exact = exact && float64(narrow[i]) == x
	}
	if exact {
		return narrow
	}
	r := Rank(space, narrow, spill.MustMake[bool](space, len(scores)))
	defer r.Free()
	slices.Reverse(r.keys)
	value := func(key uint64) float64 { return scores[uint32(key)>>1] }
	for from, to := 0, 0; from < len(r.keys); from = to {
		for to < len(r.keys) && r.keys[to]>>32 == r.keys[from]>>32 {
			to++
		}
		if to-from > 1 {
			slices.SortFunc(r.keys[from:to], func(a, b uint64) int { return cmp.Compare(value(a), value(b)) })
		}
	}
	last, lastValue, placed := float32(-math.MaxFloat32), math.NaN(), threshold == nil
	for _, key := range r.keys {
		i := uint32(key) >> 1
		if scores[i] != lastValue {
			last, lastValue = max(narrow[i], math.Nextafter32(last, math.MaxFloat32)), scores[i]
		}
		if narrow[i] = last; !placed && scores[i] >= *threshold {
			*threshold, placed = float64(last), true
		}
	}
	if !placed {
		*threshold = max(*threshold, float64(math.Nextafter32(last, math.MaxFloat32)))
	}
	return narrow
}

// Reset ranks new scores in r's memory. If weights is not nil, record i counts weights[i] times in Points.
func (r *Ranking) Reset(scores []float32, attack []bool, weights []float32) {
	r.Records, r.Attacks, r.weights = len(scores), 0, weights
	r.keys, r.spare = slices.Grow(r.keys[:0], len(scores))[:len(scores)], slices.Grow(r.spare[:0], len(scores))[:len(scores)]
	for i, score := range scores {
		label := kernel.Bit(attack[i])
		r.keys[i] = uint64(kernel.Descending(math.Float32bits(score+0)))<<32 | uint64(i<<1|label) // +0 turns −0 into 0
		r.Attacks += label
	}
	r.keys, r.spare = kernel.SortByHighHalf(r.keys, r.spare)
}

// At returns the record of the given rank, counted from 0. Equal scores keep the records' order.
func (r *Ranking) At(rank int) (record int, score float32, attack bool) {
	key := r.keys[rank]
	return int(uint32(key) >> 1), math.Float32frombits(kernel.Descending(uint32(key >> 32))), key&1 == 1
}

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
		for rank, key := range r.keys {
			weight, attack := 1.0, float64(int(key&1))
			if r.weights != nil {
				weight = float64(r.weights[uint32(key)>>1])
			}
			p.True += weight * attack
			p.False += weight * (1 - attack)
			if rank+1 == len(r.keys) || r.keys[rank+1]>>32 != key>>32 {
				if _, p.Score, _ = r.At(rank); !yield(p) {
					return
				}
			}
		}
	}
}

// Filter returns the ranking of the records that keep accepts.
func (r *Ranking) Filter(keep func(record int) bool) *Ranking {
	kept := &Ranking{keys: spill.MustMake[uint64](r.space, r.Records)[:0], weights: r.weights, space: r.space}
	for _, key := range r.keys {
		if keep(int(uint32(key) >> 1)) {
			kept.keys = append(kept.keys, key)
			kept.Attacks += int(key & 1)
		}
	}
	kept.Records = len(kept.keys)
	return kept
}

// Partition splits the ranking into parts; group[record] says which.
func (r *Ranking) Partition(group []uint8, parts int) []Ranking {
	rankings := make([]Ranking, parts)
	for _, g := range group {
		rankings[g].Records++
	}
	for g := range rankings {
		rankings[g] = Ranking{Records: rankings[g].Records, keys: spill.MustMake[uint64](r.space, rankings[g].Records)[:0], weights: r.weights, space: r.space}
	}
	for _, key := range r.keys {
		part := &rankings[group[uint32(key)>>1]]
		part.keys, part.Attacks = append(part.keys, key), part.Attacks+int(key&1)
	}
	return rankings
}

// BothClasses reports whether there are attacks and normal records.
func (r *Ranking) BothClasses() bool { return r.Attacks > 0 && r.Attacks < r.Records }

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

// Deepest returns the lowest threshold that ok accepts, where ok accepts all thresholds above some
// score. If it accepts none, the point has no alerts and lies just above the highest score.
func (r *Ranking) Deepest(ok func(Point) bool) Point {
	deepest := Point{Score: math.MaxFloat32}
	if r.Records > 0 {
		_, highest, _ := r.At(0)
		deepest.Score = math.Nextafter32(highest, math.MaxFloat32)
	}
	for p := range r.Points() {
		if !ok(p) {
			break
		}
		deepest = p
	}
	return deepest
}

// AtFalsePositiveRate returns the lowest threshold that alerts on at most that share of the normal records.
func (r *Ranking) AtFalsePositiveRate(rate float64) Point {
	allowed := rate * float64(r.Records-r.Attacks) * (1 + 1e-12)
	return r.Deepest(func(p Point) bool { return p.False <= allowed })
}

// BestF1 returns the threshold with the highest F1 = 2·TP/(alerts + attacks). It lies halfway
// between the lowest score that alerts and the next one, which leaves a margin on both sides.
func (r *Ranking) BestF1() float32 {
	best, threshold, wasBest := -1.0, float32(0), false
	for p := range r.Points() {
		if middle := threshold/2 + p.Score/2; wasBest && middle > p.Score {
			threshold = middle
		}
		f1 := 2 * p.True / (p.Alerts() + float64(r.Attacks))
		if wasBest = f1 > best; wasBest {
			best, threshold = f1, p.Score
		}
	}
	return threshold
}

// Top returns the lowest score among the k highest, and the share of the records with exactly that
// score which fit among the k. Counting those by that share makes the order of ties irrelevant.
func (r *Ranking) Top(k int) (edge float32, share, attacks float64) {
	var last Point
	for p := range r.Points() {
		if p.Alerts() >= float64(k) {
			share = (float64(k) - last.Alerts()) / (p.Alerts() - last.Alerts())
			return p.Score, share, last.True + share*(p.True-last.True)
		}
		last = p
	}
	return last.Score, 1, last.True
}
