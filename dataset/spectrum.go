package dataset

import (
	"math"
)

// spectrum is a kernel's Fourier transform, with the default periods for order n.
type spectrum struct {
	at                   func(omega float64) float64
	uniform, rectangular func(n float64) float64
}

var intersectionSpectrum = spectrum{
	at:          func(o float64) float64 { return 2 / math.Pi / (1 + 4*o*o) },
	uniform:     func(n float64) float64 { return 2.38*math.Log(n+0.8) + 5.6 },
	rectangular: func(n float64) float64 { return 2*math.Log(n+0.99) + 3.52 },
}

var spectra = map[Kernel]spectrum{
	Intersection: intersectionSpectrum,
	"kl1":        intersectionSpectrum,
	Chi2: {
		at:          func(o float64) float64 { return 1 / math.Cosh(math.Pi*o) },
		uniform:     func(n float64) float64 { return 5.86*math.Sqrt(n) + 3.65 },
		rectangular: func(n float64) float64 { return 8.8*math.Sqrt(n+4.44) - 12.6 },
	},
	JensenShannon: {
		at:          func(o float64) float64 { return 1 / math.Cosh(math.Pi*o) / (math.Ln2 * (1 + 4*o*o)) },
		uniform:     func(n float64) float64 { return 6.64*math.Sqrt(n) + 7.24 },
		rectangular: func(n float64) float64 { return 9.63*math.Sqrt(n+1) - 2.93 },
	},
}

// smoothed convolves the spectrum with the transform of a box one period wide, by VLFeat's own sum.
func (s spectrum) smoothed(omega, period float64) float64 {
	const points = 2049
	step := 400 / (points * period)
	sum := 0.0
	for m := range points {
		u := -200/period + float64(m)*step
		sum += s.at(omega+u) * math.Sin(period*u/2) / (math.Pi * u)
	}
	return max(0, step*sum)
}
