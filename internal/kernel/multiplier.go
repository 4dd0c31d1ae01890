package kernel

import (
	"math"
	"math/rand/v2"
	"sync"
	"time"
)

// Multiplier multiplies by left factors that may hold many zeros, and skips those where that is faster.
// The choice never changes a result. One goroutine uses it at a time.
type Multiplier struct {
	set         *Set
	nonzeros    nonzeros
	left, right Panels // factors in pairs
}

// NewMultiplier returns a Multiplier of the tier.
func (s *Set) NewMultiplier() Multiplier { return Multiplier{set: s} }

// Multiply is Set.Multiply. If b has its rows in pairs, as PairRows gives them, a is rounded to bfloat16 too.
func (m *Multiplier) Multiply(c, a, b Panels, paired, hasZeros bool, e *Epilogue) {
	p := &m.set.products
	if paired {
		p, a = &m.set.pairs, m.set.pairColumns(&m.left, a)
	}
	if hasZeros && m.skips(p, a, c) {
		m.nonzeros.multiply(p, c, a, b, e)
	} else {
		p.Multiply(c, a, b, e)
	}
}

// AddTransposed is Set.AddTransposed. If paired is set, it rounds a and b to bfloat16.
func (m *Multiplier) AddTransposed(c, a, b Panels, paired, hasZeros bool) {
	p := &m.set.products
	if paired {
		p, a, b = &m.set.pairs, m.set.pairHalves(&m.left, a), m.set.pairHalves(&m.right, b)
	}
	if hasZeros && m.skips(p, a, c) {
		m.nonzeros.addTransposed(p, c, a, b)
	} else {
		p.AddTransposed(c, a, b)
	}
}

func (m *Multiplier) skips(p *products, a, c Panels) bool {
	// Smaller products do not repay marking a and packing b.
	const leastSide, leastPanels, leastTerms = 16, 4, 1 << 19
	return p.masked != nil && min(a.Rows, a.Cols) >= leastSide && c.Count() >= leastPanels && a.Rows*a.Cols*c.Cols >= leastTerms &&
		m.nonzeros.mark(m.set, a) < p.breakEven(m.set)
}

var breakEvens sync.Map // from *products to a share

// breakEven is the share of nonzeros below which skipping is faster. CPUs differ in how many loads they
// afford to a multiplication, so it is measured, once, in about half a millisecond.
func (p *products) breakEven(s *Set) float64 {
	if share, known := breakEvens.Load(p); known {
		return share.(float64) //nolint:forcetypeassert // stored below
	}
	const rows, depth, cols, share, tries = 96, 2 * maskBits, blockPanels * Lanes, 0.5, 5
	a, b, c, random := NewPanels(rows, tries*depth), NewPanels(depth, cols), NewPanels(rows, cols), rand.NewPCG(1, 1)
	for i := range a.Data {
		a.Data[i] = float32(random.Uint64() & 1)
	}
	var z nonzeros
	dense, masked := time.Duration(math.MaxInt64), time.Duration(math.MaxInt64)
	for a.Cols = depth; len(a.Data) > 0; a.Data = a.Data[a.Count()*a.Stride:] { // new masks each time, or the branches would be learnt
		z.mark(s, a)
		began := time.Now()
		z.multiply(p, c, a, b, new(Epilogue))
		between := time.Now()
		p.Multiply(c, a, b, new(Epilogue))
		dense, masked = min(dense, time.Since(between)), min(masked, between.Sub(began))
	}
	// A clock too coarse for this (Windows) makes the two times equal.
	even := share * float64(dense+1) / float64(masked+1)
	breakEvens.Store(p, even)
	return even
}
