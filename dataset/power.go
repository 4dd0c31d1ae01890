package dataset

import (
	"math"
	"math/cmplx"
)

// power evaluates c·x^s for x > 0 and a complex s, to about 1e-10, several times faster than
// cmplx.Pow. With x = 2^e·node·(1+δ), two tables give the first two factors, and the binomial
// series gives the third.
type power struct {
	c, s   complex128
	tables *powerTables // nil if s is too large for the series
}

const (
	nodeBits     = 8
	exponentSpan = 128 // tables cover 2^−64 to 2^64
	largestPower = 8
)

type powerTables struct {
	exponent [exponentSpan]complex128
	node     [1 << nodeBits]complex128
	inverse  [1 << nodeBits]float64
	binomial [4]complex128
}

func newPower(c float64, s complex128) power {
	p := power{c: complex(c, 0), s: s}
	if cmplx.Abs(s) > largestPower {
		return p
	}
	t := new(powerTables)
	for e := range t.exponent {
		t.exponent[e] = p.exact(math.Ldexp(1, e-exponentSpan/2))
	}
	for k := range t.node {
		node := 1 + (float64(k)+0.5)/(1<<nodeBits)
		t.node[k] = cmplx.Pow(complex(node, 0), s)
		t.inverse[k] = 1 / node
	}
	coefficient := complex(1, 0)
	for k := range t.binomial {
		coefficient *= (s - complex(float64(k), 0)) / complex(float64(k+1), 0)
		t.binomial[k] = coefficient
	}
	p.tables = t
	return p
}

func (p *power) exact(x float64) complex128 {
	fraction, exponent := math.Frexp(x) // math.Log is wrong for denormals on amd64
	return p.c * cmplx.Exp(p.s*complex(math.Log(fraction)+float64(exponent)*math.Ln2, 0))
}

func (p *power) at(x float64) complex128 {
	const mantissa, bias = 52, 1023
	t := p.tables
	bits := math.Float64bits(x)
	e := bits>>mantissa - bias + exponentSpan/2 // unsigned, so an exponent below the table is a large number
	k := uint8(bits >> (mantissa - nodeBits))
	if t == nil || e >= exponentSpan {
		return p.exact(x)
	}
	fraction := math.Float64frombits(bits&(1<<mantissa-1) | bias<<mantissa) // in [1, 2)
	delta := fraction*t.inverse[k] - 1
	b := &t.binomial
	series := complex(
		1+delta*(real(b[0])+delta*(real(b[1])+delta*(real(b[2])+delta*real(b[3])))),
		delta*(imag(b[0])+delta*(imag(b[1])+delta*(imag(b[2])+delta*imag(b[3])))))
	return t.exponent[e] * t.node[k] * series
}
