package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
)

// Kernel is an additive homogeneous kernel. Names ignore letter case.
type Kernel string

// The kernels, for x, y > 0.
const (
	Chi2          Kernel = "kchi2"   // 2xy/(x+y)
	Intersection  Kernel = "kinters" // min(x, y); also called kl1
	JensenShannon Kernel = "kjs"     // (x·log₂((x+y)/x) + y·log₂((x+y)/y))/2
)

// Window says how a kernel is made periodic. Names ignore letter case.
type Window string

// The windows.
const (
	Rectangular Window = "rectangular"
	Uniform     Window = "uniform"
)

// MaxOrder is the largest order of a kernel map.
const MaxOrder = 100

// KernelMap describes the homogeneous kernel map of Vedaldi and Zisserman (2012). It turns each
// value x into 2·Order+1 values ψ(x), so that ψ(x)·ψ(y) approximates the kernel k(x, y).
type KernelMap struct {
	Kernel Kernel  `json:"kernel"` // empty selects Chi2
	Order  *int    `json:"order"`  // nil selects 1
	Gamma  float64 `json:"gamma"`  // the degree of homogeneity; zero selects 1
	Window Window  `json:"window"` // empty selects Rectangular
	Period float64 `json:"period"` // zero selects a period that suits the other fields
}

// spectrum is a kernel's Fourier transform, with the default periods for order n.
type spectrum struct {
	at                   func(omega float64) float64
	uniform, rectangular func(n float64) float64
}

var intersectionSpectrum = spectrum{
	func(o float64) float64 { return 2 / math.Pi / (1 + 4*o*o) },
	func(n float64) float64 { return 2.38*math.Log(n+0.8) + 5.6 },
	func(n float64) float64 { return 2*math.Log(n+0.99) + 3.52 },
}

var spectra = map[Kernel]spectrum{
	Intersection: intersectionSpectrum,
	"kl1":        intersectionSpectrum,
	Chi2: {
		func(o float64) float64 { return 1 / math.Cosh(math.Pi*o) },
		func(n float64) float64 { return 5.86*math.Sqrt(n) + 3.65 },
		func(n float64) float64 { return 8.8*math.Sqrt(n+4.44) - 12.6 },
	},
	JensenShannon: {
		func(o float64) float64 { return 1 / math.Cosh(math.Pi*o) / (math.Ln2 * (1 + 4*o*o)) },
		func(n float64) float64 { return 6.64*math.Sqrt(n) + 7.24 },
		func(n float64) float64 { return 9.63*math.Sqrt(n+1) - 2.93 },
	},
}

// smoothed convolves the spectrum with the transform of a box one period wide, by VLFeat's own sum.
func (s spectrum) smoothed(omega, period float64) float64 {
	const points = 2049
	step, sum := 400/(points*period), 0.0
	for m := range points {
		u := -200/period + float64(m)*step
		sum += s.at(omega+u) * math.Sin(period*u/2) / (math.Pi * u)
	}
	return max(0, step*sum)
}

// Resolve returns k with every default filled in and its names in lower case, or an error.
func (k KernelMap) Resolve() (KernelMap, error) {
	k.Kernel = cmp.Or(Kernel(strings.ToLower(string(k.Kernel))), Chi2)
	k.Window = cmp.Or(Window(strings.ToLower(string(k.Window))), Rectangular)
	k.Order, k.Gamma = cmp.Or(k.Order, new(1)), cmp.Or(k.Gamma, 1)
	s, known := spectra[k.Kernel]
	switch {
	case !known:
		return k, fmt.Errorf("kernel %q is unknown; use kchi2, kinters (kl1) or kjs", k.Kernel)
	case k.Window != Rectangular && k.Window != Uniform:
		return k, fmt.Errorf("window %q is unknown; use rectangular or uniform", k.Window)
	case *k.Order < 0 || *k.Order > MaxOrder:
		return k, fmt.Errorf("order is %d; it must be from 0 to %d", *k.Order, MaxOrder)
	case !(k.Gamma > 0) || !(k.Period >= 0) || math.IsInf(k.Gamma+k.Period, 0):
		return k, fmt.Errorf("gamma is %v and period %v; both must be finite and above 0", k.Gamma, k.Period)
	}
	period := s.rectangular
	if k.Window == Uniform {
		period = s.uniform
	}
	k.Period = cmp.Or(k.Period, max(1, period(float64(*k.Order))))
	return k, nil
}

// powers returns, for a resolved map, the terms c·x^(γ/2 + iω) whose parts are ψ(x).
func (k KernelMap) powers() []power {
	s, spacing := spectra[k.Kernel], 2*math.Pi/k.Period
	weight := func(j int) float64 {
		if k.Window == Uniform {
			return s.at(float64(j) * spacing)
		}
		return s.smoothed(float64(j)*spacing, k.Period)
	}
	terms := []power{newPower(math.Sqrt(spacing*weight(0)), complex(k.Gamma/2, 0))}
	for i, j := 1, 1; i <= *k.Order; i, j = i+1, j+1 {
		for weight(j) <= 0 && j < 3*i-1 {
			j++
		}
		terms = append(terms, newPower(math.Sqrt(2*spacing*weight(j)), complex(k.Gamma/2, float64(j)*spacing)))
	}
	return terms
}

type mapped[T Float] struct {
	source *Stored[T]
	terms  []power
}

// NewKernelMapped returns x seen through the map k. Rows are expanded as they are read and never
// stored: feature d fills columns d·(2·Order+1) onwards. A sparse x stays sparse, as ψ(0) = 0.
func NewKernelMapped[T Float](x *Stored[T], k KernelMap) (Matrix[float64], error) {
	k, err := k.Resolve()
	if err != nil {
		return nil, err
	}
	if x.shape.Cols*(2**k.Order+1) > math.MaxInt32 {
		return nil, errors.New("the kernel map would have over 2^31 features; lower its order")
	}
	if err := CheckFinite(x); err != nil {
		return nil, err
	}
	return mapped[T]{x, k.powers()}, nil
}

func (m mapped[T]) width() int { return 2*len(m.terms) - 1 }

func (m mapped[T]) Shape() Shape {
	return Shape{m.source.shape.Rows, m.source.shape.Cols * m.width(), m.source.shape.DenseCols * m.width()}
}

func (m mapped[T]) Read(dst *Block[float64], rows []int32) {
	x, width, entries := m.source, m.width(), 0
	bounds := func(i int32) (from, to int) {
		if x.offsets == nil {
			return 0, 0
		}
		return x.offsets[i], x.offsets[i+1]
	}
	for _, i := range rows {
		from, to := bounds(i)
		entries += to - from
	}
	dst.Resize(len(rows))
	values, indices := dst.Space((len(rows)*x.shape.DenseCols+entries)*width, entries*width)
	for k, i := range rows {
		from, to := bounds(i)
		row := &dst.Rows[k]
		row.Dense, values = m.expand(values, x.dense[int(i)*x.shape.DenseCols:][:x.shape.DenseCols])
		row.Value, values = m.expand(values, x.value[from:to])
		row.Index, indices = indices[:len(row.Value)], indices[len(row.Value):]
		for e := range row.Index {
			row.Index[e] = x.index[from+e/width]*int32(width) + int32(e%width)
		}
	}
}

func (m mapped[T]) expand(space []float64, values []T) (expanded, rest []float64) {
	width := m.width()
	expanded, rest = space[:len(values)*width], space[len(values)*width:]
	clear(expanded)
	for d, value := range values {
		if value == 0 {
			continue
		}
		psi, sign, size := expanded[d*width:][:width], math.Copysign(1, float64(value)), math.Abs(float64(value))
		psi[0] = sign * real(m.terms[0].at(size))
		for i := 1; i < len(m.terms); i++ {
			z := m.terms[i].at(size)
			psi[2*i-1], psi[2*i] = sign*real(z), sign*imag(z)
		}
	}
	return expanded, rest
}
