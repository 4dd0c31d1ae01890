package kernel

import (
	"math"
)

const (
	// expLimit bounds the argument of exp, so that no gradient is small enough to become denormal.
	expLimit = 40
	// Adding and subtracting a grid rounds away whatever is 2⁻²⁴ of it. Denormals cost some CPUs
	// a hundred cycles each, and the state of a dead unit would decay into them.
	gradientGrid = 0x1p-30
	stateGrid    = 0x1p-60
)

func exp(x float32) float64 { return math.Exp(float64(min(max(x, -expLimit), expLimit))) }

func squashGo(x []float32, n int, slope, height, low float32) {
	for i := range n {
		x[i] = low + height/float32(1+exp(-slope*x[i]))
	}
}

func squashSlopeGo(delta, y []float32, n int, low, high, scale float32) {
	for i := range n {
		delta[i] *= (high - y[i]) * (y[i] - low) * scale
	}
}

func dropoutGo(x []float32, _ []int32, n int, key uint32, limit, scale float32) {
	for i := range n {
		hash := (key + uint32(i)) * 0x9e3779b1
		hash = (hash ^ hash>>15) * 0x7feb352d
		hash = (hash ^ hash>>15) * 0x846ca68b
		x[i] *= scale
		if float32(hash>>8) >= limit {
			x[i] = 0
		}
	}
}

func crossEntropyGo(z, weight, sign []float32, n int) {
	for i := range n {
		margin := sign[i] * z[i]
		z[i] = weight[i] * sign[i] / float32(1+exp(-margin))
		weight[i] *= max(margin, 0) + float32(math.Log1p(exp(min(margin, -margin))))
	}
}

func snap(x, grid float32) float32 { return float32(x+grid) - grid }

func adamGo(theta, grad, mean, square []float32, n int, l2, shrink, rate, epsilon, gain1, gain2 float32) {
	for i := range n {
		g := snap(grad[i]+l2*theta[i], gradientGrid)
		mean[i] = snap(mean[i]+gain1*(g-mean[i]), stateGrid)
		square[i] = max(square[i]+gain2*(g*g-square[i]), gradientGrid*gradientGrid*0x1p-40)
		theta[i] = shrink*theta[i] - rate*mean[i]/(float32(math.Sqrt(float64(square[i])))+epsilon)
		grad[i] = 0
	}
}

func momentumGo(theta, grad, velocity []float32, n int, l2, shrink, rate, mu float32) {
	for i := range n {
		velocity[i] = snap(mu*velocity[i]-rate*(grad[i]+l2*theta[i]), stateGrid)
		theta[i] = shrink*theta[i] + velocity[i]
		grad[i] = 0
	}
}

func drainGo(dst, src []float32, n int) {
	for i := range n {
		dst[i] += src[i]
		src[i] = 0
	}
}

func approachGo(dst, src []float32, n int, gain float32) {
	for i := range n {
		dst[i] += gain * (src[i] - dst[i])
	}
}

func standardizeGo(x, logged, mean, scale []float32, n int, limit float32) {
	for i := range n {
		t := min(max(x[i], -math.MaxFloat32/4), math.MaxFloat32/4)
		if logged[i] > 0 {
			t = float32(math.Copysign(math.Log1p(math.Abs(float64(t))), float64(t)))
		}
		x[i] = min(max((t-mean[i])*scale[i], -limit), limit)
	}
}

func dotGo[T Float](sums, w []float64, x, _ []T, n int) {
	clear(sums)
	for j := range n {
		sums[j%len(Partials{})] += w[j] * float64(x[j])
	}
}

func axpyGo[T Float](w []float64, x []T, n int, a float64) {
	for j := range n {
		w[j] += a * float64(x[j])
	}
}
