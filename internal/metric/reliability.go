package metric

import (
	"math"

	"example.com/rarebit/internal/kernel"
)

// Reliability compares probabilities with how often their records were attacks.
type Reliability struct {
	Brier Figure `json:"brier"` // the mean of (probability − label)²
	Error Figure `json:"error"` // the mean distance, over bins weighted by their records, of predicted from observed
	Bins  []Bin  `json:"bins"`
}

// Bin is the records whose probabilities lie in one range.
type Bin struct {
	Records   int    `json:"records"`
	Predicted Figure `json:"predicted"`
	Observed  Figure `json:"observed"`
}

// probabilityEdges are finest near 0, where most records of a rare-attack log lie.
var probabilityEdges = [...]float64{0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99}

// binOf counts the edges at or below a probability. It runs for every record, so it does not branch.
func binOf(probability float64) int {
	bin := 0
	for _, edge := range &probabilityEdges {
		bin += kernel.Bit(probability >= edge)
	}
	return bin
}

// binSums adds up the records of a bin.
type binSums struct {
	records                int
	probabilities, attacks float64
}

// reliability returns nil if there are no probabilities.
func (s *Scored) reliability() *Reliability {
	if s.Calibration == nil || len(s.Scores) == 0 {
		return nil
	}
	var sums [len(probabilityEdges) + 1]binSums
	squaredErrors := 0.0
	for i, score := range s.Scores {
		probability := s.Calibration.Probability(score)
		label := float64(kernel.Bit(s.Attack[i]))
		sum := &sums[binOf(probability)]
		sum.records++
		sum.probabilities += probability
		sum.attacks += label
		squaredErrors += (probability - label) * (probability - label)
	}

	records := float64(len(s.Scores))
	r := &Reliability{Brier: ratio(squaredErrors, records)}
	for _, sum := range sums {
		if sum.records == 0 {
			continue
		}
		r.Error += ratio(math.Abs(sum.probabilities-sum.attacks), records)
		r.Bins = append(r.Bins, Bin{
			Records:   sum.records,
			Predicted: ratio(sum.probabilities, float64(sum.records)),
			Observed:  ratio(sum.attacks, float64(sum.records)),
		})
	}
	return r
}
