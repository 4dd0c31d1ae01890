package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// thinned returns a matrix whose cells are bfloat16 values, and mostly zero.
func (a *arena) thinned(rows, cols int) Panels {
	p := a.panels(rows, cols)
	share := a.Float64()
	for i, x := range p.Data {
		p.Data[i] = math.Float32frombits(math.Float32bits(x) &^ 0xffff)
		if a.Float64() > share {
			p.Data[i] = 0
		}
	}
	return p
}

func TestSkippingZerosChangesNoBit(t *testing.T) {
	for _, tier := range Available() {
		for _, p := range []*products{&tier.products, &tier.pairs} {
			if p.masked == nil {
				continue
			}
			var z nonzeros
			for seed := range uint64(25) {
				a := &arena{Rand: rand.New(rand.NewPCG(seed, 2))}
				left := a.thinned(a.size(), a.size())
				cols := 48 + a.size()
				right := a.thinned(Pad(left.Cols), cols)
				result := a.panels(left.Rows, cols)
				sum := a.panels(Pad(left.Cols), cols)
				other := a.thinned(left.Rows, cols)
				e := a.epilogue(result)
				dense := result
				denseSum := sum
				dense.Data = slices.Clone(result.Data)
				denseSum.Data = slices.Clone(sum.Data)
				p.Multiply(dense, left, right, e)
				p.AddTransposed(denseSum, left, other)
				z.mark(tier, left)
				z.multiply(p, result, left, right, e)
				z.addTransposed(p, sum, left, other)
				if !slices.Equal(result.Data, dense.Data) || !slices.Equal(sum.Data, denseSum.Data) {
					t.Fatalf("%s, seed %d: the results differ", tier.Name, seed)
				}
			}
		}
	}
}

// With eight bits of precision, 1+2⁻⁸ is a tie and goes down to 1, while 1+3·2⁻⁸ goes up to 1+2⁻⁶.
func TestPairsRoundToEvenAndSumInFloat32(t *testing.T) {
	for _, tier := range Available() {
		a := NewPanels(1, 17)
		b := NewPanels(32, 1)
		c := NewPanels(1, 1)
		m := tier.NewMultiplier()
		*a.At(0, 0) = 1 + 0x1p-8
		*a.At(0, 1) = 1
		*a.At(0, 16) = 1 + 3*0x1p-8
		*b.At(0, 0) = 1024
		*b.At(1, 0) = 0x1p-10
		*b.At(16, 0) = -2
		pairs := NewPanels(Paired(32), 1)
		tier.PairRows(pairs, b)
		m.Multiply(c, a, pairs, true, false, new(Epilogue))
		const want float32 = 1024 + 0x1p-10 - 2*(1+0x1p-6)
		got := *c.At(0, 0)
		if got != want {
			t.Errorf("%s: got %v, want %v", tier.Name, got, want)
		}
	}
}
