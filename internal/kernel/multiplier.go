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
		p = &m.set.pairs
		a = m.set.pairColumns(&m.left, a)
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
		p = &m.set.pairs
		a = m.set.pairHalves(&m.left, a)
		b = m.set.pairHalves(&m.right, b)
	}
	if hasZeros && m.skips(p, a, c) {
		m.nonzeros.addTransposed(p, c, a, b)
	} else {
		p.AddTransposed(c, a, b)
	}
}

// skips reports whether skipping the zeros of a is faster. If it is, they have been marked.
func (m *Multiplier) skips(p *products, a, c Panels) bool {
	// Smaller products do not repay marking a and packing b.
	const leastSide, leastPanels, leastTerms = 16, 4, 1 << 19
	if p.masked == nil || min(a.Rows, a.Cols) < leastSide || c.Count() < leastPanels || a.Rows*a.Cols*c.Cols < leastTerms {
		return false
	}
	share := m.nonzeros.mark(m.set, a)
	return share < p.breakEven(m.set)
}

var breakEvens sync.Map // from *products to a share

// breakEven is the share of nonzeros below which skipping is faster. CPUs differ in how many loads they
// afford to a multiplication, so it is measured, once, in about half a millisecond.
func (p *products) breakEven(s *Set) float64 {
	if share, known := breakEvens.Load(p); known {
		return share.(float64) //nolint:forcetypeassert // stored below
	}
	even := p.measureBreakEven(s)
	breakEvens.Store(p, even)
	return even
}

func (p *products) measureBreakEven(s *Set) float64 {
	const (
		rows  = 96
		depth = 2 * maskBits
		cols  = blockPanels * Lanes
		share = 0.5 // of nonzeros in the left factor
		tries = 5
	)
	lefts := NewPanels(rows, tries*depth)
	b := NewPanels(depth, cols)
	c := NewPanels(rows, cols)
	random := rand.NewPCG(1, 1)
	for i := range lefts.Data {
		lefts.Data[i] = float32(random.Uint64() & 1)
	}
	var z nonzeros
	dense := time.Duration(math.MaxInt64)
	masked := time.Duration(math.MaxInt64)
	for try := range tries {
		a := lefts.Columns(try*depth, (try+1)*depth) // new masks each time, or the branches would be learnt
		z.mark(s, a)
		began := time.Now()
		z.multiply(p, c, a, b, new(Epilogue))
		between := time.Now()
		p.Multiply(c, a, b, new(Epilogue))
		dense = min(dense, time.Since(between))
		masked = min(masked, between.Sub(began))
	}
	// A clock too coarse for this (Windows) makes the two times equal.
	return share * float64(dense+1) / float64(masked+1)
}
