package dataset

import (
	"cmp"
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

// Resolve returns k with every default filled in and its names in lower case, or an error.
func (k KernelMap) Resolve() (KernelMap, error) {
	k.Kernel = cmp.Or(Kernel(strings.ToLower(string(k.Kernel))), Chi2)
	k.Window = cmp.Or(Window(strings.ToLower(string(k.Window))), Rectangular)
	k.Order = cmp.Or(k.Order, new(1))
	k.Gamma = cmp.Or(k.Gamma, 1)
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
	s := spectra[k.Kernel]
	spacing := 2 * math.Pi / k.Period
	weight := func(j int) float64 {
		if k.Window == Uniform {
			return s.at(float64(j) * spacing)
		}
		return s.smoothed(float64(j)*spacing, k.Period)
	}
	terms := []power{newPower(math.Sqrt(spacing*weight(0)), complex(k.Gamma/2, 0))}
	j := 0
	for i := 1; i <= *k.Order; i++ {
		j++
		for weight(j) <= 0 && j < 3*i-1 { // passes over frequencies without weight
			j++
		}
		terms = append(terms, newPower(math.Sqrt(2*spacing*weight(j)), complex(k.Gamma/2, float64(j)*spacing)))
	}
	return terms
}
