package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// thinned returns a matrix whose cells are bfloat16 values, and mostly zero.
func (a *arena) thinned(rows, cols int) Panels {
	p, share := a.panels(rows, cols), a.Float64()
	for i, x := range p.Data {
		if p.Data[i] = math.Float32frombits(math.Float32bits(x) &^ 0xffff); a.Float64() > share {
			p.Data[i] = 0
		}
	}
	return p
}

func TestSkippingZerosChangesNoBit(t *testing.T) {
	for _, tier := range Available() {
		for _, p := range []*products{&tier.products, &tier.pairs} {
			var z nonzeros
			for seed := uint64(0); seed < 25 && p.masked != nil; seed++ {
				a := &arena{Rand: rand.New(rand.NewPCG(seed, 2))}
				left, cols := a.thinned(a.size(), a.size()), 48+a.size()
				right, result, sum := a.thinned(Pad(left.Cols), cols), a.panels(left.Rows, cols), a.panels(Pad(left.Cols), cols)
				other, e := a.thinned(left.Rows, cols), a.epilogue(result)
				dense, denseSum := result, sum
				dense.Data, denseSum.Data = slices.Clone(result.Data), slices.Clone(sum.Data)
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
		a, b, c, m := NewPanels(1, 17), NewPanels(32, 1), NewPanels(1, 1), tier.NewMultiplier()
		*a.At(0, 0), *a.At(0, 1), *a.At(0, 16) = 1+0x1p-8, 1, 1+3*0x1p-8
		*b.At(0, 0), *b.At(1, 0), *b.At(16, 0) = 1024, 0x1p-10, -2
		pairs := NewPanels(Paired(32), 1)
		tier.PairRows(pairs, b)
		m.Multiply(c, a, pairs, true, false, new(Epilogue))
		if got, want := *c.At(0, 0), float32(1024+0x1p-10-2*(1+0x1p-6)); got != want {
			t.Errorf("%s: got %v, want %v", tier.Name, got, want)
		}
	}
}
