package mlp

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/rarebit/dataset"
	"example.com/rarebit/internal/kernel"
	"example.com/rarebit/internal/metric"
	. "example.com/rarebit/internal/testkit"
)

func TestAnEpochHasCeilNOverBIterations(t *testing.T) {
	for _, c := range []struct{ records, batch, epochs, want int }{
		{records: 1000, batch: 64, epochs: 1, want: 16},
		{records: 21056, batch: 256, epochs: 1, want: 83},
		{records: 5000, batch: 256, epochs: 30, want: 600},
		{records: 600, batch: FullBatch, epochs: 3, want: 3},
	} {
		r := Must(Train(t.Context(), randomData(c.records, 1, 0), Data{}, Options{Batch: c.batch, Epochs: c.epochs}))(t)
		Equal(t, "iterations", r.History[c.epochs-1].Iterations, c.want)
	}
}

func TestParametersAreCounted(t *testing.T) {
	Equal(t, "parameters", newNetwork(ReLU, []int{22, 256, 256, 1}).Parameters(), 71937)
}

// steps applies an optimizer to θ = 1 with the given gradients, and returns the last change.
func steps(o Options, rate float64, gradients ...float32) float32 {
	state := newOptimizerState(&o, kernel.Lanes)
	theta := slices.Repeat([]float32{1}, kernel.Lanes)
	grad := make([]float32, kernel.Lanes)
	var last float32
	for _, g := range gradients {
		grad[0] = g
		last = theta[0]
		state.begin(rate)
		state.apply(kernel.Best, theta, grad, 0, kernel.Lanes)
	}
	return theta[0] - last
}

func TestOptimizerArithmetic(t *testing.T) {
	for _, g := range []float32{1e-4, 1, 1e4} {
		Near(t, "Adam's first step", steps(Options{Optimizer: Adam{}}, 0.001, g), -0.001, 1e-6)
	}
	heavy := Options{Optimizer: Momentum{Mu: 0.9}}
	Near(t, "a step where gradients agree", steps(heavy, 0.01, slices.Repeat([]float32{1}, 150)...), -0.01/(1-0.9), 1e-5)
	Near(t, "a step where they alternate", steps(heavy, 0.01, slices.Repeat([]float32{-1, 1}, 75)...), -0.01/(1+0.9), 1e-5)
	Near(t, "the shrink", 1+steps(Options{Optimizer: SGD{}, L2: 0.01}, 0.1, 0), 0.999, 1e-7)
	withL2 := steps(Options{Optimizer: SGD{}, L2: 0.5}, 0.1, 1, 2)
	withDecay := steps(Options{Optimizer: SGD{}, WeightDecay: 0.5}, 0.1, 1, 2)
	Near(t, "SGD's L2 against its decay", withL2, withDecay, 1e-7)
	Near(t, "Adam with L2", steps(Options{Optimizer: Adam{}, L2: 0.5}, 0.1, 1), -0.1, 1e-6)
	Near(t, "Adam with decay", steps(Options{Optimizer: Adam{}, WeightDecay: 0.5}, 0.1, 1), -0.15, 1e-6)
}

func TestBalancedWeight(t *testing.T) {
	data := randomData(21056, 1, 0)
	data.Weights = nil
	for i := range data.Y {
		data.Y[i] = i < 515
	}
	Near(t, "the weight", Must(Train(t.Context(), data, Data{}, Options{PosWeight: Balanced, Epochs: 1}))(t).PosWeight, 39.9, 0.05)
}

func TestSchedules(t *testing.T) {
	losses := func(values ...float64) (history []Epoch) {
		for _, loss := range values {
			history = append(history, Epoch{ValidLoss: loss})
		}
		return history
	}
	for name, c := range map[string]struct{ got, want float64 }{
		"linear, halfway down": {Linear{Until: 0.5, Floor: 0.2}.Factor(0.25, nil), 0.6},
		"linear, after":        {Linear{Until: 0.5, Floor: 0.2}.Factor(0.9, nil), 0.2},
		"step":                 {Step{Every: 2, By: 0.1}.Factor(0, losses(1, 1, 1, 1, 1)), 0.01},
		"plateau":              {Plateau{Patience: 2, By: 0.5}.Factor(0, losses(3, 2, 2, 2, 1, 1, 1, 1)), 0.25},
		"cosine":               {Cosine{}.Factor(1.0/3, nil), 0.75},
		"one-cycle, start":     {OneCycle{}.Factor(0, nil), 0.04},
		"one-cycle, peak":      {OneCycle{}.Factor(0.3, nil), 1},
		"one-cycle, end":       {OneCycle{}.Factor(1, nil), 0},
	} {
		Near(t, name, c.got, c.want, 1e-12)
	}
}

func TestInitialScales(t *testing.T) {
	data := randomData(4, 200, 0)
	for rule, variance := range map[Init]float64{Uniform: 1.0 / 600, Glorot: 2.0 / 300, He: 2.0 / 200} {
		r := Must(newRun(&data, new(Data), Options{Hidden: []int{100}, Init: rule, Threads: 1}))(t)
		first := r.Network.Layers()[0]
		sum := 0.0
		for _, w := range first.Weights {
			sum += float64(w * w)
		}
		Near(t, string(rule)+"'s variance", sum/20000, variance, variance/20)
		Equal(t, "biases are drawn", first.Bias[0] != 0, rule == Uniform)
	}
}

func TestLossIsFiniteForAnyLogit(t *testing.T) {
	z := make([]float32, kernel.Lanes)
	weight := slices.Repeat([]float32{1}, kernel.Lanes)
	sign := slices.Repeat([]float32{1}, kernel.Lanes)
	copy(z, []float32{1e30, -1e30, 100, 0})
	kernel.Best.CrossEntropy(z, weight, sign)
	for i, want := range [][2]float64{{1e30, 1}, {0, 0}, {100, 1}, {math.Ln2, 0.5}} {
		Near(t, "the loss", weight[i], want[0], 1e-6*(1+want[0]))
		Near(t, "its slope", z[i], want[1], 1e-6)
	}
}

func TestEarlyStoppingReturnsTheBestWeights(t *testing.T) {
	train, valid := randomData(40, 3, 0), randomData(400, 3, 0)
	valid.Weights = nil
	for figure, better := range map[EarlyStop]func(a, b Epoch) bool{
		StopOnAP:   func(a, b Epoch) bool { return a.ValidAP > b.ValidAP },
		StopOnLoss: func(a, b Epoch) bool { return a.ValidLoss < b.ValidLoss },
	} {
		o := Options{Hidden: []int{64}, Rate: 0.03, Epochs: 500, Patience: 20, EarlyStop: figure}
		r := Must(Train(t.Context(), train, valid, o))(t)
		best := r.History[r.BestEpoch-1]
		Equal(t, "epochs after the best", len(r.History)-r.BestEpoch, 20)
		Equal(t, "a better epoch exists", slices.ContainsFunc(r.History, func(e Epoch) bool { return better(e, best) }), false)
		Equal(t, "the returned network's AP", Must(metric.Rank(nil, Must(r.Network.Scores(valid.X, 0))(t), valid.Y))(t).AP(), best.ValidAP)
	}
}

type onDisk struct{ mixedRows }

func (onDisk) Fetch(int, int) {}

func TestSamplingKeepsTheExpectedLossAndVisitsEveryRecord(t *testing.T) {
	const records, attacks = 200_100, 50_025
	data := Data{Y: slices.Concat(make([]bool, records-attacks), slices.Repeat([]bool{true}, attacks))}
	for _, x := range []dataset.Matrix[float32]{nil, onDisk{}} {
		data.X = x
		s := newSampler(&data, attacks, rand.New(rand.NewPCG(1, 1)))
		visits := make([]int, records)
		var weights [2]float64
		steps := 0
		for range 3 {
			for batch := range s.epoch(1000) {
				steps++
				for _, i := range batch {
					visits[i]++
					weights[kernel.Bit(data.Y[i])] += s.weights()[kernel.Bit(data.Y[i])]
				}
			}
		}
		Equal(t, "steps", steps, 3*101)
		normal := visits[:records-attacks]
		Equal(t, "the fewest visits of a normal record", slices.Min(normal), 1)
		Equal(t, "the most visits of a normal record", slices.Max(normal), 1)
		Near(t, "the mean weight", (weights[0]+weights[1])/(6*attacks), 1, 1e-6)
		Near(t, "the positive share", weights[1]/(weights[0]+weights[1]), 0.25, 1e-6)
	}
}

func TestResumingGivesTheSameWeights(t *testing.T) {
	train, valid := randomData(600, 4, 6), randomData(90, 4, 6)
	for _, o := range []Options{
		{Hidden: []int{20, 50}, Dropout: 0.2, PerClass: 100, Ramps: []Span{{From: 5, To: 9}}, Schedule: OneCycle{}},
		{Hidden: []int{9}, Optimizer: Momentum{Mu: 0.9}, Batch: 50, Schedule: Plateau{Patience: 1}, Precision: BFloat16},
	} {
		var states []*State
		o.Epochs = 6
		o.OnState = func(state func() *State) error {
			states = append(states, state())
			return nil
		}
		unbroken := Must(Train(t.Context(), train, valid, o))(t)
		for _, state := range states {
			o.Resume = state
			resumed := Must(Train(t.Context(), train, valid, o))(t)
			sameLayers(t, resumed.Network.Layers(), unbroken.Network.Layers(), 0)
			Equal(t, "the same history", slices.Equal(resumed.History, unbroken.History), true)
		}
		o.Hidden = []int{40}
		if _, err := Train(t.Context(), train, valid, o); err == nil {
			t.Error("the state of another network was taken")
		}
	}
}

func TestCancellationKeepsTheBestSoFar(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r, err := Train(ctx, randomData(100, 2, 0), Data{}, Options{OnEpoch: func(e Epoch) error {
		if e.Epoch == 3 {
			cancel()
		}
		return nil
	}})
	Equal(t, "the error is the context's", errors.Is(err, context.Canceled), true)
	Equal(t, "the best epoch", r.BestEpoch, 3)
}

func TestBadInputIsNamed(t *testing.T) {
	good := randomData(8, 2, 0)
	withNaN := Must(dataset.NewDense(8, 2, append(make([]float32, 15), float32(math.NaN()))))(t)
	for want, c := range map[string]struct {
		Data
		Options
	}{
		"record 8, feature 2":   {Data: Data{X: withNaN, Y: good.Y}, Options: Options{Hidden: []int{4}}},
		"both classes":          {Data: Data{X: good.X, Y: make([]bool, 8)}},
		"8 records have 1":      {Data: Data{X: good.X, Y: good.Y[:1]}},
		"record 1 has weight":   {Data: Data{X: good.X, Y: good.Y, Weights: slices.Repeat([]float32{-1}, 8)}},
		"no matrix":             {},
		"dropout":               {Data: good, Options: Options{Dropout: 1}},
		"over the limit":        {Data: good, Options: Options{Hidden: []int{1 << 20, 1 << 20}}},
		"lower the rate":        {Data: good, Options: Options{Hidden: []int{16, 16}, Optimizer: SGD{}, Rate: 1e6}},
		"use relu, tanh or sig": {Data: good, Options: Options{Activation: "gelu"}},
	} {
		_, err := Train(t.Context(), c.Data, Data{}, c.Options)
		Fails(t, err, want)
	}
}
