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
	"fmt"
	"math"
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
func Train[T dataset.Float](ctx context.Context, x dataset.Matrix[T], labels []float64, lambda float64, options Options) (*Result, error) {
	began := time.Now()
	p, err := newProblem(x, labels, lambda, options)
	if err != nil {
		return nil, err
	}
	defer p.pool.Close()
	p.logSettings()

	r := &Result{Info: Info{Solver: p.Solver, Lambda: lambda, BiasMultiplier: p.multiplier}}
	diagnose := func(measure func(*Info) bool, iteration int64) error {
		r.Converged = measure(&r.Info)
		r.Info.Iteration, r.Info.Epoch = iteration, float64(iteration)/float64(len(p.scores))
		r.Info.ElapsedTime = time.Since(began).Seconds()
		if math.IsNaN(r.Info.Objective) || math.IsInf(r.Info.Objective, 0) {
			return errOverflow
		}
		p.logf(2, "%s", r.Info)
		if p.DiagnosticFunction != nil {
			p.DiagnosticFunction(r.Info)
		}
		return nil
	}

	switch p.Solver {
	case None:
		err = diagnose(func(info *Info) bool { p.evaluate(info, nil, nil); return true }, 0)
	case SDCA:
		s := newSDCA(p)
		err, r.Dual = p.iterate(ctx, s, r, diagnose), s.dual
	case SGD:
		s := newSGD(p)
		err = p.iterate(ctx, s, r, diagnose)
		s.keepBetter(r)
	}
	if errors.Is(err, errOverflow) {
		return nil, err
	}
	r.W, r.B, r.Scores = p.w, r.Info.Bias, p.scores
	p.logf(1, "%s: %s", map[bool]string{true: "converged", false: "out of iterations"}[r.Converged], r.Info)
	return r, err
}

var errOverflow = errors.New("the objective is too large for float64; scale down the data or the weights, or raise lambda")

// iterate runs epochs of N iterations, each made of shuffled passes over the records that the solver names.
func (p *problem[T]) iterate(ctx context.Context, s solver, r *Result, diagnose func(func(*Info) bool, int64) error) error {
	const blockRows = 32
	var pending []int32
	n := int64(len(p.scores))
	for done, diagnosed := int64(0), int64(-1); ; {
		if done%n == 0 {
			pending = p.shuffle(s.firstPass(diagnosed == done))
		}
		stop := done + min(n-done%n, p.DiagnosticFrequency-done%p.DiagnosticFrequency, p.MaxNumIterations-done, 1<<14)
		for done < stop {
			if len(pending) == 0 {
				pending = p.shuffle(s.nextPass())
			}
			if len(pending) == 0 {
				done = stop
			}
			count := min(int64(len(pending)), stop-done, blockRows)
			s.visit(pending[:count])
			pending, done = pending[count:], done+count
		}
		if last := done == p.MaxNumIterations; last || done%p.DiagnosticFrequency == 0 || ctx.Err() != nil {
			if err := diagnose(s.diagnose, done); err != nil || r.Converged || last {
				return err
			}
			if diagnosed = done; ctx.Err() != nil {
				return context.Cause(ctx)
			}
		}
	}
}

// shuffle is Fisher and Yates's, with the bias of at most 2⁻³³ that skipping rejection leaves.
func (p *problem[T]) shuffle(records []int32) []int32 {
	for i := len(records) - 1; i > 0; i-- {
		j, _ := bits.Mul64(p.random.Uint64(), uint64(i+1))
		records[i], records[j] = records[j], records[i]
	}
	return records
}

func (p *problem[T]) logSettings() {
	shape := p.x.Shape()
	p.logf(1, "%d records, %d features; solver %s, loss %s, lambda %g, epsilon %g, maxNumIterations %d, diagnosticFrequency %d, biasMultiplier %g, biasLearningRate %g, weighted %t",
		shape.Rows, shape.Cols, p.Solver, p.Loss, p.lambda, p.Epsilon, p.MaxNumIterations, p.DiagnosticFrequency, p.multiplier, *p.BiasLearningRate, p.Weights != nil)
}

func (p *problem[T]) logf(level int, format string, args ...any) {
	if p.Verbose >= level {
		_, _ = fmt.Fprintf(p.Log, "svm: "+format+"\n", args...) // a log that fails is no reason to stop training
	}
}
