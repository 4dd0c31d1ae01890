// Package svm trains linear support vector machines and their relatives, as VLFeat's vl_svmtrain does.
//
// With N records xᵢ, labels yᵢ = ±1, weights pᵢ and bias multiplier B, it minimizes
//
//	λ/2·(‖w‖² + w_b²) + 1/N·Σᵢ pᵢ·loss(w·xᵢ + B·w_b, yᵢ)
//
// and returns w and the bias b = B·w_b. The model and all sums are float64. Memory beyond the data is
// O(N + D), and the result does not depend on the number of threads.
package svm

import (
	"context"
	"errors"
	"math/bits"
	"time"

	"example.com/rarebit/dataset"
)

// Result is a trained model.
type Result struct {
	W         []float64
	B         float64
	Scores    []float64 // w·xᵢ + b for every record
	Info      Info
	Converged bool      // false if training ran out of iterations; true for solver None
	Dual      []float64 // SDCA's dual variables, for Options.Dual
}

// solver moves a problem's model towards the optimum.
type solver interface {
	// visit takes one step for each record.
	visit(records []int32)
	// firstPass returns the records that an epoch begins with.
	// fresh tells that the problem's scores are those of its model.
	firstPass(fresh bool) []int32
	// nextPass returns the records to visit next if the epoch has iterations left; none skips those.
	nextPass() []int32
	// diagnose scores all records, fills in info, and tells whether the model has converged.
	diagnose(info *Info) bool
}

// Train learns a linear model from the rows of x and their labels, which are −1 or +1.
// With solver None it only evaluates Options.Model; labels may then be nil and lambda zero.
// If ctx is cancelled, Train returns the model so far with the context's error.
func Train[T dataset.Float](
	ctx context.Context, x dataset.Matrix[T], labels []float64, lambda float64, options Options,
) (*Result, error) {
	began := time.Now()
	p, err := newProblem(x, labels, lambda, options)
	if err != nil {
		return nil, err
	}
	defer p.pool.Close()
	p.logSettings()

	result := &Result{Info: Info{Solver: p.Solver, Lambda: lambda, BiasMultiplier: p.multiplier}}
	r := &run[T]{problem: p, result: result, began: began}
	switch p.Solver {
	case None:
		p.evaluate(&result.Info, nil, nil)
		result.Converged = true
		err = r.report(0)
	case SDCA:
		s := newSDCA(p)
		err = r.iterate(ctx, s)
		result.Dual = s.dual
	case SGD:
		s := newSGD(p)
		err = r.iterate(ctx, s)
		s.keepBetter(result)
	}
	if errors.Is(err, errOverflow) {
		return nil, err
	}
	result.W = p.w
	result.B = result.Info.Bias
	result.Scores = p.scores
	p.logOutcome(result)
	return result, err
}

// run is the state of one call of Train.
type run[T dataset.Float] struct {
	*problem[T]
	result  *Result
	began   time.Time
	pending []int32 // what is left of the pass at hand
}

var errOverflow = errors.New("the objective is too large for float64; scale down the data or the weights, or raise lambda")

// iterate runs epochs of N iterations, each made of shuffled passes over the records that the solver names.
func (r *run[T]) iterate(ctx context.Context, s solver) error {
	const cancelEvery = 1 << 14 // iterations between looks at ctx
	n := int64(len(r.scores))
	var done int64
	fresh := false // the scores are those of the model
	for {
		if done%n == 0 {
			r.pending = r.shuffle(s.firstPass(fresh))
		}
		toEpoch := n - done%n
		toDiagnostic := r.DiagnosticFrequency - done%r.DiagnosticFrequency
		count := min(toEpoch, toDiagnostic, r.MaxNumIterations-done, cancelEvery)
		r.advance(s, count)
		done += count
		fresh = false

		last := done == r.MaxNumIterations
		due := last || count == toDiagnostic || ctx.Err() != nil
		if !due {
			continue
		}
		r.result.Converged = s.diagnose(&r.result.Info)
		fresh = true
		if err := r.report(done); err != nil {
			return err
		}
		if r.result.Converged || last {
			return nil
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
}

// advance spends count iterations of an epoch. It skips those for which the solver names no records.
func (r *run[T]) advance(s solver, count int64) {
	for count > 0 {
		if len(r.pending) == 0 {
			r.pending = r.shuffle(s.nextPass())
		}
		if len(r.pending) == 0 {
			return
		}
		size := min(int64(len(r.pending)), count, blockRows)
		s.visit(r.pending[:size])
		r.pending = r.pending[size:]
		count -= size
	}
}

// report completes the Info of a diagnostic, and passes it to the log and the caller.
func (r *run[T]) report(iteration int64) error {
	info := &r.result.Info
	info.Iteration = iteration
	info.Epoch = float64(iteration) / float64(len(r.scores))
	info.ElapsedTime = time.Since(r.began).Seconds()
	if !isFinite(info.Objective) {
		return errOverflow
	}
	r.logf(2, "%s", *info)
	if r.DiagnosticFunction != nil {
		r.DiagnosticFunction(*info)
	}
	return nil
}

// shuffle is Fisher and Yates's, with the bias of at most 2⁻³³ that skipping rejection leaves.
func (p *problem[T]) shuffle(records []int32) []int32 {
	for i := len(records) - 1; i > 0; i-- {
		j, _ := bits.Mul64(p.random.Uint64(), uint64(i+1))
		records[i], records[j] = records[j], records[i]
	}
	return records
}
