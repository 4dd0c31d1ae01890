package kernel

// whole returns the length of x, which must be a positive multiple of Lanes.
func whole(x []float32) int {
	if len(x) == 0 || len(x)%Lanes != 0 {
		panic("kernel: length is not a positive multiple of Lanes")
	}
	return len(x)
}

// Curve is the S-shaped function Low + (High−Low)/(1+exp(−(High−Low)·x)).
type Curve struct{ Low, High float32 }

// The hyperbolic tangent and the logistic function.
var (
	Tanh    = Curve{Low: -1, High: 1}
	Sigmoid = Curve{Low: 0, High: 1}
)

// Squash applies c to x.
func (s *Set) Squash(x []float32, c Curve) {
	height := c.High - c.Low
	s.squash(x, whole(x), height, height, c.Low)
}

// SquashSlope multiplies delta by the slope of c where c's value, times gain, was y.
func (s *Set) SquashSlope(delta, y []float32, c Curve, gain float32) {
	s.squashSlope(delta, y[:len(delta)], whole(delta), c.Low*gain, c.High*gain, 1/(gain*gain))
}

var laneNumbers = []int32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}

// Dropout divides x[i] by keep with probability keep, and zeroes it otherwise. The choice depends
// on key+i alone.
func (s *Set) Dropout(x []float32, key uint32, keep float32) {
	s.dropout(x, laneNumbers, whole(x), key, keep*(1<<24), 1/keep)
}

// CrossEntropy replaces each weight by weight·ln(1+exp(sign·z)), the weighted loss of logit z, and z by
// that loss's derivative. The sign is −1 for the positive class and +1 for the other.
func (s *Set) CrossEntropy(z, weight, sign []float32) {
	s.crossEntropy(z, weight[:len(z)], sign[:len(z)], whole(z))
}

// Drain adds src to dst and clears src.
func (s *Set) Drain(dst, src []float32) { s.drain(dst, src[:len(dst)], whole(dst)) }

// Approach sets dst += gain·(src − dst).
func (s *Set) Approach(dst, src []float32, gain float32) {
	s.approach(dst, src[:len(dst)], whole(dst), gain)
}

// Standardize sets x to (t − mean)·scale, held within ±limit, where t is sign(x)·ln(1+|x|) if logged
// is positive and x otherwise. Infinite x is allowed, NaN is not.
func (s *Set) Standardize(x, logged, mean, scale []float32, limit float32) {
	n := whole(x)
	s.standardize(x, logged[:n], mean[:n], scale[:n], n, limit)
}
