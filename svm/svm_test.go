package svm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/rarebit/dataset"
	"example.com/rarebit/internal/metric"
	. "example.com/rarebit/internal/testkit"
	"pgregory.net/rapid"
)

var allLosses = []Loss{Hinge, Hinge2, L1, L2, Logistic}

const width = 19

// blobs returns records that a plane nearly separates, a third of their values zero.
func blobs(t testing.TB, records int) (x *dataset.Stored[float64], values, labels []float64) {
	t.Helper()
	random := rand.New(rand.NewPCG(7, 7))
	for i := range records {
		label := -1.0
		if i%3 == 0 {
			label = 1
		}
		labels = append(labels, label)
		for range width {
			value := float32(0.15*label + 0.2 + random.NormFloat64()/2) // so that a float32 matrix can hold the same data
			if random.IntN(3) == 0 {
				value = 0
			}
			values = append(values, float64(value))
		}
	}
	return Must(dataset.NewDense(records, width, values))(t), values, labels
}

// train is Train for a run that must succeed.
func train[T dataset.Float](t *testing.T, x dataset.Matrix[T], labels []float64, lambda float64, o Options) *Result {
	t.Helper()
	return Must(Train(t.Context(), x, labels, lambda, o))(t)
}

func sameModel(t *testing.T, got, want *Result, tolerance float64) {
	t.Helper()
	for j, w := range want.W {
		Near(t, "a weight", got.W[j], w, tolerance)
	}
	Near(t, "the bias", got.B, want.B, tolerance)
}

func TestSquaredLossByHand(t *testing.T) {
	// λ/2·w² + (1 − 2w)² is least at w = 4/(8 + λ).
	x := Must(dataset.NewDense(1, 1, []float32{2}))(t)
	r := train(t, x, []float64{1}, 2, Options{Loss: "L2", BiasMultiplier: new(0.0)})
	Near(t, "w", r.W[0], 0.4, 1e-12)
	Near(t, "the objective", r.Info.Objective, 0.2, 1e-12)
	Equal(t, "iterations", r.Info.Iteration, 1)
	Equal(t, "epochs", r.Info.Epoch, 1)
}

func TestSGDByHand(t *testing.T) {
	// t₀ = 2 and η = 1, so w = 2 and b = 0.5. Then the margin is met, and η = 2/3 only shrinks them.
	x := Must(dataset.NewDense(1, 1, []float64{2}))(t)
	r := train(t, x, []float64{1}, 0.5, Options{Solver: SGD, MaxNumIterations: 2, DiagnosticFrequency: 2})
	Near(t, "w", r.W[0], 2*(1-1.0/3), 1e-12)
	Near(t, "b", r.B, 0.5*(1-1.0/6), 1e-12)
	Near(t, "the score variation", r.Info.ScoreVariation, 4.5, 1e-12)
}

func TestGapIsNeverNegativeAndBoundsTheError(t *testing.T) {
	x, _, labels := blobs(t, 300)
	weights := slices.Repeat([]float64{2.7, 0.3, 0, 1.1}, 75) // VLFeat's weighted L1 gives NaN
	for _, loss := range allLosses {
		var trace []Info
		r := train(t, x, labels, 0.01, Options{
			Loss:               loss,
			Weights:            weights,
			Epsilon:            1e-10,
			MaxNumIterations:   1e7,
			DiagnosticFunction: func(i Info) { trace = append(trace, i) },
		})
		Equal(t, string(loss)+" converged", r.Converged, true)
		for k, i := range trace {
			const rounding = 1e-13
			negativeGap := i.Objective-i.DualObjective < -rounding
			errorAboveGap := i.Objective-r.Info.Objective > i.DualityGap+rounding
			dualFell := k > 0 && i.DualObjective < trace[k-1].DualObjective-rounding
			if negativeGap || errorAboveGap || dualFell {
				t.Fatalf("%s, diagnostic %d: %v", loss, k, i)
			}
		}
		Equal(t, "a record of weight 0 is scored", r.Scores[2] != 0, true)

		sgd := train(t, x, labels, 0.01, Options{Solver: SGD, Loss: loss, Weights: weights, Epsilon: 1e-9, MaxNumIterations: 300_000})
		Near(t, string(loss)+" by SGD", sgd.Info.Objective, r.Info.Objective, 1e-3) // VLFeat's diverges for HINGE2 and L2
		Near(t, "its bias", sgd.B, r.B, 0.05)
	}
}

func TestStorageAndThreadsDoNotMatter(t *testing.T) {
	dense, values, labels := blobs(t, 5000)
	offsets := []int{0}
	var index []int32
	var kept []float64
	var narrow []float32
	for at, v := range values {
		narrow = append(narrow, float32(v))
		if v != 0 {
			index = append(index, int32(at%width))
			kept = append(kept, v)
		}
		if at%width == width-1 {
			offsets = append(offsets, len(index))
		}
	}
	sparse := Must(dataset.NewSparse(width, offsets, index, kept))(t)
	for _, solver := range []Solver{SDCA, SGD} {
		o := Options{Solver: solver, MaxNumIterations: 12_000, Threads: 1}
		want := train(t, dense, labels, 0.01, o)
		o.Threads = 3
		sameModel(t, train(t, dense, labels, 0.01, o), want, 0)
		sameModel(t, train(t, sparse, labels, 0.01, o), want, 1e-9)
		sameModel(t, train(t, Must(dataset.NewDense(5000, width, narrow))(t), labels, 0.01, o), want, 0)

		mapped := Must(dataset.NewKernelMapped(dense, dataset.KernelMap{}))(t)
		want = train(t, dataset.Store(mapped), labels, 0.01, o)
		sameModel(t, train(t, mapped, labels, 0.01, o), want, 0)
		mappedSparse := Must(dataset.NewKernelMapped(sparse, dataset.KernelMap{}))(t)
		sameModel(t, train(t, mappedSparse, labels, 0.01, o), want, 1e-9)
	}
}

func TestWholeWeightsEqualRepeatedRecords(t *testing.T) {
	x, values, labels := blobs(t, 60)
	repeated := Must(dataset.NewDense(100, width, slices.Concat(values, values[:20*width], values[:20*width])))(t)
	weights := append(slices.Repeat([]float64{3}, 20), slices.Repeat([]float64{1}, 40)...)
	for _, loss := range allLosses {
		o := Options{Loss: loss, Epsilon: 1e-13, MaxNumIterations: 1e7}
		want := train(t, repeated, slices.Concat(labels, labels[:20], labels[:20]), 0.1*60/100, o)
		o.Weights = weights
		sameModel(t, train(t, x, labels, 0.1, o), want, 1e-5)
	}
}

func TestLogisticStepSolvesItsEquation(t *testing.T) {
	fillNodes()
	Near(t, "the step where VLFeat gives 0", logistic{}.step(0, 6, 1, 1), 0.00246655, 5e-9)
	random := rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		old := float64(random.IntN(3)) / 2 // at a bound, or between them
		if random.IntN(2) == 1 {
			old *= math.Pow(random.Float64(), 8) // close to zero
		}
		s := random.NormFloat64() * math.Exp(2*random.NormFloat64())
		q := math.Exp(5 * random.NormFloat64())
		low, high := -800.0, 800.0
		for range 70 {
			z := (low + high) / 2
			if z+s+q*(metric.Sigmoid(z)-old) > 0 {
				high = z
			} else {
				low = z
			}
		}
		want := metric.Sigmoid(low)
		Near(t, fmt.Sprint("the step at ", old, s, q), logistic{}.step(old, s, 1, q), want, 1e-9*want+1e-300)
		Near(t, "the loss", logistic{}.value(s, 1), metric.Softplus(-s), 1e-14)
	}
}

func TestSolverNoneEvaluates(t *testing.T) {
	calls := 0
	x := Must(dataset.NewDense(2, 2, []float64{1, 2, 3, 4}))(t)
	r := train(t, x, nil, 0, Options{
		Solver:             "NONE",
		Model:              []float64{1, -1},
		Bias:               0.5,
		BiasMultiplier:     new(10.0),
		DiagnosticFunction: func(Info) { calls++ },
	})
	Equal(t, "the model", fmt.Sprint(r.W, r.B), "[1 -1] 0.5")
	Equal(t, "the scores", fmt.Sprint(r.Scores), "[-0.5 -0.5]")
	Equal(t, "iterations", r.Info.Iteration, 0)
	Equal(t, "epochs", r.Info.Epoch, 0)
	Equal(t, "the loss", r.Info.Loss, 1)
	Equal(t, "diagnostics", calls, 1)
}

func TestWarmStartsLoseNothing(t *testing.T) {
	x, _, labels := blobs(t, 300)
	best := train(t, x, labels, 0.01, Options{Epsilon: 1e-9, MaxNumIterations: 1e7})
	var last Info
	o := Options{Solver: SGD, Model: best.W, Bias: best.B, MaxNumIterations: 300, DiagnosticFunction: func(i Info) { last = i }}
	sameModel(t, train(t, x, labels, 0.01, o), best, 0)
	Equal(t, "restarting the rate does harm", last.Objective > best.Info.Objective+0.01, true)
	o.StartingIteration = 30_000
	train(t, x, labels, 0.01, o)
	Near(t, "the objective when the rate resumes", last.Objective, best.Info.Objective, 1e-3)
	resumed := train(t, x, labels, 0.01, Options{Dual: best.Dual, Epsilon: 1e-6})
	Equal(t, "epochs from the dual optimum", resumed.Info.Epoch, 1)
}

func TestLimitsAndDiagnostics(t *testing.T) {
	x, _, labels := blobs(t, 300)
	var at []int64
	var log bytes.Buffer
	r := train(t, x, labels, 1e-3, Options{
		Solver:              SGD,
		MaxNumIterations:    250,
		DiagnosticFrequency: 100,
		Verbose:             2,
		Log:                 &log,
		DiagnosticFunction:  func(i Info) { at = append(at, i.Iteration) },
	})
	Equal(t, "the diagnostics", fmt.Sprint(at, r.Converged, r.Info.ScoreVariation), "[100 200 250] false +Inf")
	Equal(t, "log lines", strings.Count(log.String(), "\n"), 5)
	Equal(t, "the status is logged", strings.Contains(log.String(), "out of iterations"), true)
	Equal(t, "infinity in JSON", bytes.Contains(Must(r.Info.MarshalJSON())(t), []byte(`"scoreVariation":null`)), true)

	defaults := Must(Options{}.resolve(0.1, 300))(t)
	Equal(t, "the defaults", fmt.Sprint(defaults.Epsilon, *defaults.BiasLearningRate, defaults.MaxNumIterations), "0.001 0.5 60000")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r, err := Train(ctx, x, labels, 1e-6, Options{})
	Equal(t, "a cancelled run gives its model", errors.Is(err, context.Canceled) && len(r.W) == width, true)
}

func TestBadInputIsNamed(t *testing.T) {
	x, y := Must(dataset.NewDense(2, 1, []float64{1, 2}))(t), []float64{1, -1}
	for want, c := range map[string]struct {
		labels []float64
		lambda float64
		Options
	}{
		"labels: record 2 has 0": {labels: []float64{1, 0}, lambda: 1},
		"labels has 1 values":    {labels: y[:1], lambda: 1},
		"lambda is 0":            {labels: y, lambda: 0, Options: Options{Solver: SGD}},
		"Weights: record 2":      {labels: y, lambda: 1, Options: Options{Weights: y}},
		"Model has 2":            {labels: y, lambda: 1, Options: Options{Solver: SGD, Model: y}},
		"cannot start":           {labels: y, lambda: 1, Options: Options{Bias: 1}},
		"BiasMultiplier above 0": {labels: y, lambda: 1, Options: Options{Solver: None, Bias: 1, BiasMultiplier: new(0.0)}},
		"MaxNumIterations":       {labels: y, lambda: 1, Options: Options{MaxNumIterations: -1}},
		"DiagnosticFrequency":    {labels: y, lambda: 1, Options: Options{DiagnosticFrequency: -1}},
		`loss "huber"`:           {labels: y, lambda: 1, Options: Options{Loss: "huber"}},
	} {
		_, err := Train(t.Context(), x, c.labels, c.lambda, c.Options)
		Fails(t, err, want)
	}
	_, err := Train(t.Context(), Must(dataset.NewDense(2, 1, []float64{1, math.NaN()}))(t), y, 1, Options{})
	Fails(t, err, "record 2, feature 1")
}

// Among these are VLFeat's q = 0, and its bias rate equal to t + t₀.
func TestNoInputYieldsANaNModel(t *testing.T) {
	size := rapid.SampledFrom([]float64{0, 1e-300, 1e-8, 1, 2, 1e8, 1e140, 1e300})
	trained := 0
	rapid.Check(t, func(r *rapid.T) {
		x := Must(dataset.NewDense(3, 2, rapid.SliceOfN(size, 6, 6).Draw(r, "x")))(t)
		result, err := Train(t.Context(), x, []float64{1, -1, 1}, size.Draw(r, "lambda"), Options{
			Solver:           rapid.SampledFrom([]Solver{SDCA, SGD}).Draw(r, "solver"),
			Loss:             rapid.SampledFrom(allLosses).Draw(r, "loss"),
			MaxNumIterations: 30,
			BiasMultiplier:   new(size.Draw(r, "B")),
			BiasLearningRate: new(size.Draw(r, "rate")),
			Weights:          rapid.SliceOfN(size, 3, 3).Draw(r, "weights"),
		})
		if err != nil {
			return
		}
		trained++
		numbers := slices.Concat(result.W, result.Scores, []float64{result.B, result.Info.DualityGap})
		if slices.ContainsFunc(numbers, math.IsNaN) {
			r.Fatalf("%+v", result)
		}
	})
	Equal(t, "some runs trained", trained > 0, true)
	zero := Must(dataset.NewDense(2, 1, []float64{0, 1}))(t)
	labels := []float64{1, -1}
	noBias := train(t, zero, labels, 1, Options{BiasMultiplier: new(0.0)})
	Equal(t, "q = 0 converges", noBias.Converged, true)
	fastBias := train(t, zero, labels, 1, Options{Solver: SGD, BiasLearningRate: new(2.0)})
	Equal(t, "b is finite", isFinite(fastBias.B), true)
}
