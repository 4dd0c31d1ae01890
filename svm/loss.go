package svm

import (
	"math"

	"example.com/rarebit/internal/metric"
)

// Loss is the cost of score s for label y. Names ignore letter case.
type Loss string

// The losses.
const (
	Hinge    Loss = "hinge"    // max(0, 1 − y·s)
	Hinge2   Loss = "hinge2"   // max(0, 1 − y·s)²
	L1       Loss = "l1"       // |y − s|
	L2       Loss = "l2"       // (y − s)²
	Logistic Loss = "logistic" // ln(1 + exp(−y·s))
)

// loss is what the solvers need of a Loss. a is a record's dual variable.
type loss interface {
	value(s, y float64) float64
	slope(s, y float64) float64
	// dual is −ℓ*(−a), with ℓ* the convex conjugate.
	dual(a, y float64) float64
	// step returns the a that maximizes the dual objective along this record, whose curvature is
	// q = p·(‖x‖² + B²)/(λ·N) (Shalev-Shwartz and Zhang, 2013, section 6).
	step(a, s, y, q float64) float64
	// bounds is the range of y·a.
	bounds() (low, high float64)
}

var losses = map[Loss]loss{
	Hinge: absolute{oneSided: true}, L1: absolute{}, Hinge2: squared{oneSided: true}, L2: squared{}, Logistic: logistic{},
}

// shortfall is y − s, or 0 if the loss is one-sided and s is past the margin.
func shortfall(s, y float64, oneSided bool) float64 {
	if oneSided && y*s >= 1 {
		return 0
	}
	if oneSided && y == 0 { // solver None allows a zero label
		return 1
	}
	return y - s
}

type absolute struct{ oneSided bool }

func (l absolute) value(s, y float64) float64 { return math.Abs(shortfall(s, y, l.oneSided)) }
func (absolute) dual(a, y float64) float64    { return y * a }

func (l absolute) slope(s, y float64) float64 {
	switch {
	case l.oneSided && y*s >= 1:
		return 0
	case s < y:
		return -1
	}
	return 1
}

func (l absolute) bounds() (low, high float64) {
	if l.oneSided {
		return 0, 1
	}
	return -1, 1
}

func (l absolute) step(a, s, y, q float64) float64 {
	if q == 0 {
		return y
	}
	low, high := l.bounds()
	return y * min(max(y*a+(1-y*s)/q, low), high)
}

type squared struct{ oneSided bool }

func (l squared) slope(s, y float64) float64 { return -2 * shortfall(s, y, l.oneSided) }
func (squared) dual(a, y float64) float64    { return y*a - a*a/4 }

func (l squared) value(s, y float64) float64 {
	d := shortfall(s, y, l.oneSided)
	return d * d
}

func (l squared) bounds() (low, high float64) {
	if l.oneSided {
		return 0, math.Inf(1)
	}
	return math.Inf(-1), math.Inf(1)
}

func (l squared) step(a, s, y, q float64) float64 {
	low, _ := l.bounds()
	return y * max(y*(a+(y-s-a/2)/(q+0.5)), low)
}

type logistic struct{}

func (logistic) value(s, y float64) float64  { return metric.Softplus(-y * s) }
func (logistic) slope(s, y float64) float64  { return -y * metric.Sigmoid(-y*s) }
func (logistic) bounds() (low, high float64) { return 0, 1 }

func (logistic) dual(a, y float64) float64 {
	v := y * a
	if v <= 0 || v >= 1 {
		return 0
	}
	return -v*math.Log(v) - (1-v)*math.Log(1-v)
}

// step returns y·σ(z) for the root z of f(z) = z + y·s + q·(σ(z) − y·a), which rises. It takes Halley's
// steps inside a bracket, and halves the bracket when one would leave it or gains too little.
func (logistic) step(a, s, y, q float64) float64 {
	const (
		closeEnough = 1e-4 // the error after a step d is of order d³
		saturated   = 745  // σ is 0 or 1 beyond this
	)
	margin, old := y*s, y*a
	low, high := max(-margin-q*(1-old), -saturated), min(-margin+q*old, saturated)
	z, lastMove := min(max(-margin, -saturated), saturated), math.Inf(1)
	for {
		v := metric.Sigmoid(z)
		f, slope := z+margin+q*(v-old), v*(1-v)
		if f > 0 {
			high = z
		} else {
			low = z
		}
		rise, bend := 1+q*slope, slope*(1-2*v)
		d := -f * rise / (rise*rise - 0.5*f*q*bend)
		if math.Abs(d) < closeEnough && math.Abs(f) < 2*closeEnough*rise {
			return y * (v + d*(slope+d*(bend/2+d*slope*(1-6*slope)/6)))
		}
		if next := z + d; !(next >= low && next <= high && math.Abs(d) < lastMove/2) {
			d = (low+high)/2 - z
		}
		if !(high-low > 1e-12) {
			return y * v
		}
		z, lastMove = z+d, math.Abs(d)
	}
}
