package mlp

import (
	"math"

	"example.com/rarebit/internal/kernel"
	"example.com/rarebit/internal/metric"
	"example.com/rarebit/internal/parallel"
)

// validator measures a network, without dropout, while it is being trained.
type validator struct {
	data                 *Data
	pool                 *parallel.Pool
	scorers              []*Scorer
	posWeight            float64
	scores, weight, sign []float32
	ranking              metric.Ranking
}

func newValidator(data *Data, s *stepper, posWeight float64) *validator {
	n := kernel.Pad(len(data.Y))
	v := &validator{
		data:      data,
		pool:      s.pool,
		posWeight: posWeight,
		scores:    make([]float32, n),
		weight:    make([]float32, n),
		sign:      make([]float32, n),
	}
	for range s.workers {
		v.scorers = append(v.scorers, s.net.NewScorer())
	}
	return v
}

// measure returns the mean loss, weighted as in training, and the average precision.
func (v *validator) measure() (loss, ap float64) {
	n := len(v.data.Y)
	tasks := len(v.scorers)
	if n == 0 {
		return math.NaN(), math.NaN()
	}
	v.pool.Run(func(task int) {
		v.scorers[task].scoreRange(v.scores, v.data.X, task*n/tasks, (task+1)*n/tasks)
	})
	v.ranking.Reset(v.scores[:n], v.data.Y, v.data.Weights)
	total := 0.0
	for i, y := range v.data.Y {
		weight := v.data.weight(i)
		total += weight
		if y {
			v.weight[i] = float32(weight * v.posWeight)
			v.sign[i] = -1
		} else {
			v.weight[i] = float32(weight)
			v.sign[i] = 1
		}
	}
	kernel.Best.CrossEntropy(v.scores, v.weight, v.sign) // the weights become losses
	for _, l := range v.weight[:n] {
		loss += float64(l)
	}
	return loss / total, v.ranking.AP()
}

// beats reports whether e is a better epoch than best by the given figure.
// Where AP is undefined, the loss decides.
func (e Epoch) beats(best Epoch, figure EarlyStop) bool {
	switch {
	case figure == StopNever || math.IsNaN(e.ValidLoss):
		return true
	case figure == StopOnAP && !math.IsNaN(e.ValidAP) && e.ValidAP != best.ValidAP:
		return e.ValidAP > best.ValidAP
	}
	return e.ValidLoss < best.ValidLoss
}
