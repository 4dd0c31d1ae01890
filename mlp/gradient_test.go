package mlp

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/rarebit/dataset"
	"example.com/rarebit/internal/kernel"
	. "example.com/rarebit/internal/testkit"
)

// mixedRows has dense columns followed by sparse ones.
type mixedRows struct {
	shape dataset.Shape
	rows  []dataset.Row[float32]
}

func (m mixedRows) Shape() dataset.Shape { return m.shape }

func (m mixedRows) Read(dst *dataset.Block[float32], rows []int32) {
	dst.Resize(len(rows))
	for k, i := range rows {
		dst.Rows[k] = m.rows[i]
	}
}

func randomData(records, dense, sparse int) Data {
	random := rand.New(rand.NewPCG(1, 2))
	x := mixedRows{shape: dataset.Shape{Rows: records, Cols: dense + sparse, DenseCols: dense}}
	var data Data
	for i := range records {
		positive := i%4 == 0
		var row dataset.Row[float32]
		for j := range dense + sparse {
			value := float32(random.NormFloat64())
			if positive {
				value++
			}
			if j < dense {
				row.Dense = append(row.Dense, value)
			} else if random.IntN(3) == 0 {
				row.Index = append(row.Index, int32(j))
				row.Value = append(row.Value, value)
			}
		}
		x.rows = append(x.rows, row)
		data.Y = append(data.Y, positive)
		data.Weights = append(data.Weights, 0.5+random.Float32())
	}
	data.X = x
	return data
}

func exactActivation(a Activation, z float64) float64 {
	switch a {
	case Tanh:
		return math.Tanh(z)
	case Sigmoid:
		return 1 / (1 + math.Exp(-z))
	default:
		return max(z, 0)
	}
}

// exactLogit is the forward pass of record i in float64, written without the kernels. masks holds each hidden
// layer's dropout factors.
func exactLogit(layers []Layer, a Activation, masks []kernel.Panels, i int, row *dataset.Row[float32]) float64 {
	h := make([]float64, layers[0].Inputs)
	for j, x := range row.Dense {
		h[j] = float64(x)
	}
	for e, j := range row.Index {
		h[j] = float64(row.Value[e])
	}
	for k, l := range layers {
		next := make([]float64, l.Outputs)
		for j := range next {
			next[j] = float64(l.Bias[j])
			for m, x := range h {
				next[j] += x * float64(l.Weights[m*l.Outputs+j])
			}
			if k < len(masks) {
				next[j] = float64(*masks[k].At(i, j)) * exactActivation(a, next[j])
			}
		}
		h = next
	}
	return h[0]
}

// exactLoss is the training objective in float64.
func exactLoss(layers []Layer, o *Options, data Data, masks []kernel.Panels) (loss float64) {
	dataset.Scan(data.X, new(dataset.Block[float32]), 0, len(data.Y), func(i int, row *dataset.Row[float32]) {
		logit := exactLogit(layers, o.Activation, masks, i, row)
		if data.Y[i] {
			loss += data.weight(i) * o.PosWeight * math.Log1p(math.Exp(-logit)) / float64(len(data.Y))
		} else {
			loss += data.weight(i) * math.Log1p(math.Exp(logit)) / float64(len(data.Y))
		}
	})
	for _, l := range layers {
		for _, w := range slices.Concat(l.Weights, l.Bias) {
			loss += o.L2 / 2 * float64(w) * float64(w)
		}
	}
	return loss
}

// One step of SGD at rate 1 moves each parameter by minus its gradient.
func TestGradientEqualsFiniteDifferences(t *testing.T) {
	data := randomData(7, 3, 4)
	o := Options{Optimizer: SGD{}, L2: 0.1, PosWeight: 3, Threads: 1}
	for _, activation := range []Activation{ReLU, Tanh, Sigmoid} {
		for _, hidden := range [][]int{nil, {5}, {17, 3, 4}} {
			for _, rate := range []float64{0, 0.3} {
				o.Activation = activation
				o.Hidden = hidden
				o.Dropout = rate
				t.Run(fmt.Sprint(activation, hidden, rate), func(t *testing.T) { checkGradient(t, data, o) })
			}
		}
	}
}

func checkGradient(t *testing.T, data Data, o Options) {
	r := Must(newRun(&data, new(Data), o))(t)
	before := r.stepper.net.Layers()
	r.stepper.step(inOrder(len(data.Y)), 1)
	var masks []kernel.Panels
	for k, width := range o.Hidden {
		mask := kernel.NewPanels(len(data.Y), width)
		copy(mask.Data, slices.Repeat([]float32{1}, len(mask.Data)))
		r.stepper.workers[0].drop.apply(kernel.Best, mask, k)
		masks = append(masks, mask)
	}
	loss := func() float64 { return exactLoss(before, r.options, data, masks) }
	for k, after := range r.stepper.net.Layers() {
		what := fmt.Sprint("the gradient of layer ", k)
		for at, w := range before[k].Weights {
			Near(t, what, w-after.Weights[at], centralDifference(loss, &before[k].Weights[at]), 1e-5)
		}
		for at, b := range before[k].Bias {
			Near(t, what, b-after.Bias[at], centralDifference(loss, &before[k].Bias[at]), 1e-5)
		}
	}
}

// centralDifference returns the slope of loss along one parameter, which it leaves as it was.
func centralDifference(loss func() float64, parameter *float32) float64 {
	const step = 0x1p-15
	original := *parameter
	up := original + step
	down := original - step
	*parameter = up
	high := loss()
	*parameter = down
	low := loss()
	*parameter = original
	return (high - low) / float64(up-down)
}

func sameLayers(t *testing.T, got, want []Layer, tolerance float64) {
	t.Helper()
	for k := range want {
		all := slices.Concat(got[k].Weights, got[k].Bias)
		for at, w := range slices.Concat(want[k].Weights, want[k].Bias) {
			Near(t, fmt.Sprint("a parameter of layer ", k), all[at], w, tolerance)
		}
	}
}

func TestTwentyStepsEqualPyTorch(t *testing.T) {
	reference := Decoded[struct {
		X, Weights []float32
		Y          []bool
		Start      []Layer
		Runs       map[string]struct {
			End    []Layer
			Losses []float64
		}
	}](t, "testdata/pytorch.json")
	x := Must(dataset.NewDense(len(reference.Y), 3, reference.X))(t)
	data := Data{X: x, Y: reference.Y, Weights: reference.Weights}
	for name, o := range map[string]Options{
		"sgd":      {Optimizer: SGD{}, Rate: 0.1, L2: 0.01},
		"momentum": {Optimizer: Momentum{Mu: 0.9}, Rate: 0.05},
		"adam":     {Rate: 0.01, L2: 0.05},
		"adamw":    {Rate: 0.01, WeightDecay: 0.5},
	} {
		o.Start = Must(New(ReLU, reference.Start...))(t)
		o.Epochs = 20
		o.Batch = FullBatch
		o.PosWeight = 2
		r := Must(Train(t.Context(), data, Data{}, o))(t)
		sameLayers(t, r.Network.Layers(), reference.Runs[name].End, 1e-5)
		for k, loss := range reference.Runs[name].Losses {
			Near(t, name+"'s loss", r.History[k].TrainLoss, loss, 1e-5)
		}
	}
}

// Learning the differences between knots equals learning from the thermometer code, in which column j holds
// the sum of the ramp's columns from j on.
func TestRampsEqualTheThermometerCode(t *testing.T) {
	data := randomData(40, 2, 6)
	ramp := Span{From: 3, To: 7}
	thermometer := data
	var values []float32
	dataset.Scan(data.X, new(dataset.Block[float32]), 0, 40, func(_ int, row *dataset.Row[float32]) {
		full := append(slices.Clone(row.Dense), make([]float32, 6)...)
		for e, j := range row.Index {
			full[j] = row.Value[e]
		}
		for j := ramp.To - 2; j >= ramp.From; j-- {
			full[j] += full[j+1]
		}
		values = append(values, full...)
	})
	thermometer.X = Must(dataset.NewDense(40, 8, values))(t)
	o := Options{Hidden: []int{20}, Activation: Tanh, Epochs: 5, Batch: 16, Rate: 0.01, WeightDecay: 0.1}
	reference := Must(Train(t.Context(), thermometer, Data{}, o))(t).Network
	want := Must(reference.Scores(thermometer.X, 1))(t)
	o.Ramps = []Span{ramp}
	trained := Must(Train(t.Context(), data, Data{}, o))(t).Network
	for i, score := range Must(trained.Scores(data.X, 1))(t) {
		Near(t, "a score", score, want[i], 1e-4)
	}
	o.Start = trained
	o.Rate = 1e-12
	sameLayers(t, Must(Train(t.Context(), data, Data{}, o))(t).Network.Layers(), trained.Layers(), 1e-6)
}

func TestThreadsChangeOnlyRounding(t *testing.T) {
	data := randomData(700, 37, 9)
	o := Options{
		Hidden:     []int{300, 37},
		Activation: Tanh,
		Optimizer:  Momentum{Mu: 0.9},
		Dropout:    0.2,
		Batch:      600,
		Epochs:     2,
		Precision:  Float32,
	}
	train := func(threads int) []Layer {
		o.Threads = threads
		return Must(Train(t.Context(), data, Data{}, o))(t).Network.Layers()
	}
	sameLayers(t, train(5), train(1), 1e-5)
	sameLayers(t, train(5), train(5), 0)
}

// Tiles of 64 records take the top layer's products through tables, and smaller ones do not.
func TestTablesGiveTheSameGradient(t *testing.T) {
	data := randomData(151, 37, 9)
	for _, hidden := range [][]int{{90}, {21, 131}, {70, 64, 48}} {
		train := func(threads int, tables bool) []Layer {
			o := Options{Hidden: hidden, Optimizer: SGD{}, Dropout: 0.2, Precision: Float32, Threads: threads}
			r := Must(newRun(&data, new(Data), o))(t)
			defer r.stepper.pool.Close()
			Equal(t, "the use of tables", r.stepper.factors[len(hidden)-1].gated, tables)
			r.stepper.step(inOrder(151), 1)
			return r.stepper.net.Layers()
		}
		sameLayers(t, train(1, true), train(4, false), 1e-6)
	}
}

// Factors of eight bits leave a gradient right to about one part in a hundred, but not to float32's precision.
func TestBFloat16GivesNearlyTheSameGradient(t *testing.T) {
	data := randomData(301, 37, 9)
	for _, o := range []Options{
		{Hidden: []int{5}, Activation: Tanh},
		{Hidden: []int{130, 47, 17}, Activation: Tanh},
		{Hidden: []int{64, 96}, Activation: Tanh},
		{Hidden: []int{40, 80}, Activation: ReLU},
	} {
		o.Optimizer = SGD{}
		o.Threads = 3
		gradient := func(p Precision) (g []float64) {
			o.Precision = p
			r := Must(newRun(&data, new(Data), o))(t)
			defer r.stepper.pool.Close()
			r.stepper.step(inOrder(301), 0.5) // so that the second step reads renewed copies
			before := slices.Clone(r.stepper.net.params)
			r.stepper.step(inOrder(301), 1)
			for i, w := range r.stepper.net.params {
				g = append(g, float64(before[i]-w))
			}
			return g
		}
		exact := gradient(Float32)
		rounded := gradient(BFloat16)
		var gap, size float64
		for i, g := range exact {
			gap = math.Hypot(gap, g-rounded[i])
			size = math.Hypot(size, g)
		}
		if !(gap > 1e-5*size && gap < 0.01*size) {
			t.Errorf("%v: the gradients differ by %g of their length", o.Hidden, gap/size)
		}
	}
}

func TestStepAllocatesNothing(t *testing.T) {
	data := randomData(300, 22, 5)
	for _, p := range []Precision{Float32, BFloat16} {
		r := Must(newRun(&data, new(Data), Options{Hidden: []int{128, 128}, Dropout: 0.1, Precision: p, Threads: 2}))(t)
		batch := inOrder(256)
		allocations := testing.AllocsPerRun(20, func() { r.stepper.step(batch, 0.001) })
		if !Race {
			Equal(t, "allocations", allocations, 0)
		}
		r.stepper.pool.Close()
	}
}

func TestScoresHaveTheSameBitsAloneAndInABatch(t *testing.T) {
	for _, o := range []Options{{}, {Hidden: []int{300, 70, 21}}, {Hidden: []int{7, 70}, Activation: Sigmoid}} {
		data := randomData(139, 19, 6)
		o.Epochs = 1
		net := Must(Train(t.Context(), data, Data{}, o))(t).Network
		together := Must(net.Scores(data.X, 0))(t)
		scorer := net.NewScorer()
		alone := make([]float32, 1)
		dataset.Scan(data.X, new(dataset.Block[float32]), 0, 139, func(i int, row *dataset.Row[float32]) {
			scorer.Score(alone, []dataset.Row[float32]{*row})
			Equal(t, "a lone score", alone[0], together[i])
		})
	}
}
