package svm

import "math"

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
	Hinge:    absolute{oneSided: true},
	L1:       absolute{},
	Hinge2:   squared{oneSided: true},
	L2:       squared{},
	Logistic: logistic{},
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
	return y * clip(y*a+(1-y*s)*(1/q), low, high) // 1/q does not wait for s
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
	low, high := l.bounds()
	return y * clip(y*(a+(y-s-a/2)*(1/(q+0.5))), low, high)
}

// clip is quicker than min and max, which take care over NaN and −0. It turns NaN into low.
func clip(x, low, high float64) float64 {
	switch {
	case x > high:
		return high
	case x > low:
		return x
	}
	return low
}
