package svm

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"example.com/rarebit/dataset"
	"example.com/rarebit/internal/parallel"
)

// problem is the data, the model and the scores: all that the solvers share.
type problem[T dataset.Float] struct {
	Options
	x                  dataset.Matrix[T]
	labels             []float64
	lambda, multiplier float64
	loss               loss
	squares            []float64 // ‖xᵢ‖²

	w      []float64
	wb     float64
	scores []float64
	drift  float64 // the mean square change of the scores at the last evaluation

	random  *rand.PCG
	pool    *parallel.Pool
	readers []*reader[T] // one for each task of the pool; the solvers use the first
	sums    []chunkSums
}

// chunkRows is the unit of parallel work. Sums are formed by chunk, so threads do not change them.
const chunkRows = 512

type chunkSums struct{ loss, dual, drift float64 }

func newProblem[T dataset.Float](x dataset.Matrix[T], labels []float64, lambda float64, options Options) (*problem[T], error) {
	if x == nil || x.Shape().Rows == 0 {
		return nil, errors.New("there are no records")
	}
	shape := x.Shape()
	o, err := options.resolve(lambda, shape.Rows)
	if err != nil {
		return nil, err
	}
	if labels == nil {
		if o.Solver != None {
			return nil, errors.New("training needs labels")
		}
		labels = make([]float64, shape.Rows)
	}
	if err := o.checkLists(labels, shape); err != nil {
		return nil, err
	}

	if o.Loss == Logistic {
		fillNodes()
	}
	chunks := (shape.Rows + chunkRows - 1) / chunkRows
	p := &problem[T]{
		Options:    o,
		x:          x,
		labels:     labels,
		lambda:     lambda,
		multiplier: *o.BiasMultiplier,
		loss:       losses[o.Loss],
		squares:    make([]float64, shape.Rows),
		w:          make([]float64, shape.Cols),
		scores:     make([]float64, shape.Rows),
		random:     rand.NewPCG(o.Seed, 3),
		sums:       make([]chunkSums, chunks),
	}
	copy(p.w, o.Model)
	if o.Bias != 0 {
		p.wb = o.Bias / p.multiplier
	}
	const chunksPerTask = 4
	tasks := min(parallel.Threads(o.Threads), (chunks+chunksPerTask-1)/chunksPerTask)
	for range tasks {
		p.readers = append(p.readers, new(reader[T]))
	}
	p.pool = parallel.NewPool(tasks)
	if err := p.fillSquares(); err != nil {
		p.pool.Close()
		return nil, err
	}
	return p, nil
}

// fillSquares computes ‖xᵢ‖², which also finds the values that are not finite.
func (p *problem[T]) fillSquares() error {
	p.eachBlock(func(r *reader[T], first int) {
		for k := range r.Rows {
			p.squares[first+k] = sumSquares(r.Rows[k].Dense) + sumSquares(r.Rows[k].Value)
		}
	})
	i := slices.IndexFunc(p.squares, func(s float64) bool { return !isFinite(s) })
	if i < 0 {
		return nil
	}
	if err := dataset.CheckFinite(p.x); err != nil {
		return err
	}
	return fmt.Errorf("record %d is too large to square in float64; scale the data down", i+1)
}

func (p *problem[T]) weight(i int) float64 {
	if p.Weights == nil {
		return 1
	}
	return p.Weights[i]
}

func (p *problem[T]) allRecords() []int32 {
	all := make([]int32, len(p.scores))
	for i := range all {
		all[i] = int32(i)
	}
	return all
}

// eachBlock reads all records on all cores. The blocks of one chunk come to one goroutine, in order.
func (p *problem[T]) eachBlock(visit func(r *reader[T], first int)) {
	var taken atomic.Int64
	p.pool.Run(func(task int) {
		r := p.readers[task]
		for {
			chunk := int(taken.Add(1) - 1)
			start := chunk * chunkRows
			if start >= len(p.scores) {
				return
			}
			end := min(start+chunkRows, len(p.scores))
			for from := start; from < end; from += blockRows {
				rows := r.picked[:min(blockRows, end-from)]
				for k := range rows {
					rows[k] = int32(from + k)
				}
				p.x.Read(&r.Block, rows)
				visit(r, from)
			}
		}
	})
}

// evaluate scores every record and fills in the primal objective. If dual is not nil, it fills in DualLoss too,
// and sets gaps[i] to pᵢ·(ℓ(sᵢ) + ℓ*(−aᵢ) + aᵢ·sᵢ).
func (p *problem[T]) evaluate(info *Info, dual, gaps []float64) {
	bias := p.wb * p.multiplier
	if p.Solver == None {
		bias = p.Bias
	}
	p.eachBlock(func(r *reader[T], first int) {
		sums := &r.sums
		if first%chunkRows == 0 {
			*sums = chunkSums{}
		}
		scores := p.scores[first:][:len(r.Rows)]
		for k, old := range scores {
			scores[k] = r.dot(k, p.w) + bias
			sums.drift += (scores[k] - old) * (scores[k] - old)
		}
		for k, score := range scores {
			i := first + k
			weight := p.weight(i)
			loss := p.loss.value(score, p.labels[i])
			sums.loss += weight * loss
			if dual != nil {
				dualLoss := p.loss.dual(dual[i], p.labels[i])
				sums.dual += weight * dualLoss
				gaps[i] = weight * (loss - dualLoss + dual[i]*score)
			}
		}
		end := first + len(scores)
		if end%chunkRows == 0 || end == len(p.scores) {
			p.sums[first/chunkRows] = *sums
		}
	})
	var total chunkSums
	for _, sums := range p.sums {
		total.loss += sums.loss
		total.dual += sums.dual
		total.drift += sums.drift
	}
	n := float64(len(p.scores))
	info.Bias = bias
	info.Loss = total.loss / n
	info.DualLoss = total.dual / n
	p.drift = total.drift / n
	info.Regularizer = p.lambda / 2 * (sumSquares(p.w) + p.wb*p.wb)
	info.Objective = info.Regularizer + info.Loss
	if !isFinite(p.drift) { // a score overflowed, which a one-sided loss may not show
		info.Objective = math.NaN()
	}
}
