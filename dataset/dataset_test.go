package dataset_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"example.com/rarebit/dataset"
	. "example.com/rarebit/internal/testkit"
)

func expand(t *testing.T, k dataset.KernelMap, values ...float64) []float64 {
	t.Helper()
	var block dataset.Block[float64]
	x := Must(dataset.NewDense(1, len(values), values))(t)
	mapped := Must(dataset.NewKernelMapped(x, k))(t)
	mapped.Read(&block, []int32{0})
	return block.Rows[0].Dense
}

func TestKernelMapEqualsVLFeat(t *testing.T) {
	cases := Decoded[struct {
		Cases []struct {
			dataset.KernelMap
			Inputs  []float64
			Outputs [][]float64
		}
	}](t, Shared(t, "spec/homkermap.json")).Cases
	Equal(t, "cases", len(cases), 36)
	for n, c := range cases {
		got := expand(t, c.KernelMap, c.Inputs...)
		for i, x := range c.Inputs {
			for j, want := range c.Outputs[i] {
				tolerance := 1e-6 * max(1, math.Pow(math.Abs(x), c.Gamma/2))
				Near(t, fmt.Sprint("case ", n, " at ", x), got[i*len(c.Outputs[i])+j], want, tolerance)
			}
		}
	}
}

func TestKernelMapApproximatesItsKernel(t *testing.T) {
	const x, y = 0.3, 0.8
	for kernel, c := range map[dataset.Kernel]struct{ value, tolerance float64 }{
		"KChi2":               {value: 2 * x * y / (x + y), tolerance: 0.0005},
		"kl1":                 {value: x, tolerance: 0.09},
		dataset.JensenShannon: {value: (x*math.Log2((x+y)/x) + y*math.Log2((x+y)/y)) / 2, tolerance: 0.0005},
	} {
		psi := expand(t, dataset.KernelMap{Kernel: kernel, Order: new(3)}, x, -y)
		product := 0.0
		for j := range 7 {
			product -= psi[j] * psi[7+j]
		}
		Near(t, string(kernel), product, c.value, c.tolerance)
	}
}

// VLFeat gives zeros outside [2⁻¹⁹, 256).
func TestKernelMapFollowsTheFormulaEverywhere(t *testing.T) {
	const period = 7
	random := rand.New(rand.NewPCG(1, 1))
	spacing := 2 * math.Pi / period
	for range 200 {
		x := math.Exp(60 * random.NormFloat64())
		psi := expand(t, dataset.KernelMap{Window: dataset.Uniform, Period: period, Order: new(2)}, x)
		size := math.Sqrt(2 * spacing * x / math.Cosh(2*math.Pi*spacing))
		Near(t, "ψ₀", psi[0]/math.Sqrt(spacing*x), 1, 1e-10)
		Near(t, "ψ₄", psi[4]/size, math.Sin(2*spacing*math.Log(x)), 1e-10)
	}
}

func TestBadMatricesAreRefused(t *testing.T) {
	_, err := dataset.NewDense(2, 2, []float32{1})
	Fails(t, err, "1 values do not make 2 records")
	_, err = dataset.NewSparse(3, []int{0, 0, 2}, []int32{1, 1}, []float32{1, 1})
	Fails(t, err, "record 2: index 1 occurs twice")
	_, err = dataset.NewSparse(3, []int{0, 1}, []int32{3}, []float32{1})
	Fails(t, err, "index 3 is outside")
	infinite := Must(dataset.NewDense(1, 2, []float64{1, math.Inf(1)}))(t)
	for want, k := range map[string]dataset.KernelMap{
		"record 1, feature 2": {},
		"kernel":              {Kernel: "rbf"},
		"order":               {Order: new(-1)},
		"gamma":               {Gamma: -1},
	} {
		_, err = dataset.NewKernelMapped(infinite, k)
		Fails(t, err, want)
	}
}
