package pipeline

import (
	"cmp"
	"context"
	"errors"
	"math"

	"example.com/rarebit/internal/metric"
	"example.com/rarebit/mlp"
	"example.com/rarebit/svm"
)

// PathStep is one lambda that was tried.
type PathStep struct {
	Lambda    float64       `json:"lambda"`
	ValidAP   metric.Figure `json:"valid_ap"`
	Epochs    float64       `json:"epochs"`
	Converged bool          `json:"converged"`
}

const (
	// unchosenLambda is used where validation cannot choose.
	unchosenLambda = 1e-4
	// A step of the path ends at this duality gap, as a share of the objective, or after this many epochs.
	pathGap, pathEpochs = 0.01, 40
)

var lambdaPath = []float64{1e-1, 1e-2, 3e-3, 1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 3e-6, 1e-6}

// linearProblem is the training period as package svm takes it.
type linearProblem struct {
	mlp.Data
	labels  []float64
	options svm.Options
}

func newLinearProblem(data mlp.Data, posWeight float64) (*linearProblem, float64) {
	p := &linearProblem{Data: data, labels: make([]float64, len(data.Y))}
	p.options.Weights = make([]float64, len(data.Y))
	var normal, attacks float64
	for i, y := range data.Y {
		if p.labels[i], p.options.Weights[i] = -1, 1; data.Weights != nil {
			p.options.Weights[i] = float64(data.Weights[i])
		}
		if y {
			p.labels[i], attacks = 1, attacks+p.options.Weights[i]
		} else {
			normal += p.options.Weights[i]
		}
	}
	if posWeight == mlp.Balanced {
		posWeight = normal / attacks
	}
	for i, y := range data.Y {
		if y {
			p.options.Weights[i] *= posWeight
		}
	}
	// The objective of a model that says "normal" to everything sets the scale of the first tolerance.
	p.options.Epsilon = pathGap * min(normal, posWeight*attacks) / float64(len(data.Y))
	p.options.MaxNumIterations = pathEpochs * int64(max(len(data.Y), 5000))
	return p, posWeight
}

// solve resumes from the last lambda's dual variables.
func (p *linearProblem) solve(ctx context.Context, lambda float64) (*svm.Result, []Epoch, error) {
	var history []Epoch
	p.options.DiagnosticFunction = func(i svm.Info) {
		history = append(history, Epoch{len(history) + 1, i.Iteration, metric.Undefined, metric.Figure(i.Objective), metric.Undefined, metric.Undefined, new(i.DualityGap)})
	}
	r, err := svm.Train(ctx, p.X, p.labels, lambda, p.options)
	if r != nil {
		p.options.Dual, p.options.Epsilon = r.Dual, max(pathGap*r.Info.DualObjective, 1e-9)
	}
	return r, history, err
}

func asNetwork(r *svm.Result) (*mlp.Network, error) {
	weights := make([]float32, len(r.W))
	for j, w := range r.W {
		weights[j] = float32(w)
	}
	return mlp.New("", mlp.Layer{Inputs: len(weights), Outputs: 1, Weights: weights, Bias: []float32{float32(r.B)}})
}

// lambdas returns the path down to the last lambda that may be chosen, and whether validation chooses.
func (j *Job) lambdas(plan *Plan) (path []float64, search bool) {
	last := plan.Lambda
	if last == 0 && j.Splits.Valid.Decisive() {
		return lambdaPath, true
	} else if last == 0 {
		last = unchosenLambda
	}
	for lambda := 0.1; lambda > 2*last; lambda /= 10 {
		path = append(path, lambda)
	}
	return append(path, last), false
}

// fitLinear follows lambda down while the validation AP keeps rising.
func (j *Job) fitLinear(ctx context.Context, f *Fitted, e *encoding, threads int) error {
	perClass := f.Plan.Network.PerClass
	if j.Space.Spilled() { // the solver visits its records in any order, again and again
		perClass = min(cmp.Or(perClass, math.MaxInt), j.perClassInMemory())
	}
	p, posWeight := newLinearProblem(e.data(sampleKey{perClass: perClass}), f.Plan.Network.PosWeight)
	if !(p.options.Epsilon > 0) {
		return errors.New("the records of one class all have weight 0; check --weight")
	}
	p.options.Loss, p.options.Seed, p.options.Threads = f.Plan.Loss, j.Options.Seed, threads
	valid, t := e.data(j.validSample(f.Plan)), &f.Training
	path, search := j.lambdas(f.Plan)
	const patience, worthwhile = 2, 1e-4
	var ranking metric.Ranking
	var stopped error
	for best, waited, k := math.Inf(-1), 0, 0; k < len(path) && waited < patience && stopped == nil; k++ {
		r, history, err := p.solve(ctx, path[k])
		if stopped = err; r == nil {
			return err
		}
		network, err := asNetwork(r)
		if err != nil {
			return err
		}
		scores, err := network.Scores(valid.X, threads)
		if err != nil {
			return err
		}
		ranking.Reset(scores, valid.Y, valid.Weights)
		step := PathStep{path[k], metric.Figure(ranking.AP()), r.Info.Epoch, r.Converged}
		if t.Path, waited = append(t.Path, step), waited+1; !search || float64(step.ValidAP) > best+worthwhile {
			f.Network, best, waited, history[len(history)-1].ValidAP = network, float64(step.ValidAP), 0, step.ValidAP
			t.Lambda, t.Converged, t.History, t.Iterations = step.Lambda, &step.Converged, history, r.Info.Iteration
		}
	}
	t.Epochs, t.BestEpoch, t.Penalized, t.PosWeight = len(t.History), len(t.History), true, posWeight

	if f.Calibration = (metric.Calibration{Slope: 1, Offset: 0 - math.Log(posWeight)}); f.Plan.Learner == SVM {
		if !j.Splits.Valid.Decisive() {
			valid = p.Data
		}
		scores, err := f.Network.Scores(valid.X, threads)
		if err != nil {
			return err
		}
		f.Calibration = metric.Calibrate(scores, valid.Y, valid.Weights)
	}
	return stopped
}
