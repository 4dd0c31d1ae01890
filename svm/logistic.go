package svm

import (
	"math"
	"sync"

	"example.com/rarebit/internal/metric"
)

// logistic is the loss ln(1 + exp(−y·s)). Each SDCA step waits for the one before, so the latency of exp
// would set the pace. It works from a table of σ and its integral instead, with Taylor series between nodes.
type logistic struct{}

const (
	nodesPerUnit = 256
	nodeLimit    = 16
)

var (
	sigmoidNodes, softplusNodes [2*nodeLimit*nodesPerUnit + 1]float64

	fillNodes = sync.OnceFunc(func() {
		for k := range sigmoidNodes {
			z := float64(k)/nodesPerUnit - nodeLimit
			sigmoidNodes[k] = metric.Sigmoid(z)
			softplusNodes[k] = metric.Softplus(z)
		}
	})
)

// nearestNode requires |z| < nodeLimit.
func nearestNode(z float64) (k int, node float64) {
	k = int(z*nodesPerUnit + (nodeLimit*nodesPerUnit + 0.5))
	return k, float64(k)/nodesPerUnit - nodeLimit
}

func (logistic) value(s, y float64) float64 {
	z := -y * s
	if !(math.Abs(z) < nodeLimit) {
		return metric.Softplus(z)
	}
	k, node := nearestNode(z)
	v := sigmoidNodes[k]
	d := z - node
	slope := v * (1 - v)
	return softplusNodes[k] + d*(v+d*slope*(0.5+d*((1-2*v)*(1.0/6)+d*(1-6*slope)*(1.0/24))))
}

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
// From the last node it inverts f's Taylor series, which leaves a relative error near 1e-10.
func (logistic) step(a, s, y, q float64) float64 {
	const saturated = 745 // σ is 0 or 1 beyond this
	margin := y * s
	old := y * a
	low := clip(-margin-q*(1-old), -saturated, saturated)
	high := clip(-margin+q*old, -saturated, saturated)
	z := clip(-margin, -saturated, saturated)
	lastMove := math.Inf(1)
	for range 200 {
		var v float64
		if math.Abs(z) < nodeLimit {
			k, node := nearestNode(z)
			z = node
			v = sigmoidNodes[k]
		} else {
			v = metric.Sigmoid(z)
		}
		f := z + margin + q*(v-old)
		slope := v * (1 - v) // σ′
		rise := 1 + q*slope  // f′
		bend := 0.5 - v      // σ″/(2·σ′)
		if math.Abs(f) < 1.5/nodesPerUnit*rise {
			// With h = −f/f′ and u = 1/f′, σ moves by σ′·h·(1 + u·h·(c₂ + h·(c₃ − 2·c₂²·(1−u)))).
			u := 1 / rise
			h := -f * u
			return y * (v + slope*h*(1+u*h*(bend+h*(1.0/6-slope-2*bend*bend*(1-u)))))
		}
		if f > 0 {
			high = z
		} else {
			low = z
		}
		d := -f * rise / (rise*rise - f*q*slope*bend)
		next := z + d
		acceptable := next >= low && next <= high && math.Abs(d) < lastMove/2 // false for NaN
		if !acceptable {
			d = (low+high)/2 - z
		}
		z += d
		lastMove = math.Abs(d)
		if d == 0 {
			break
		}
	}
	return y * metric.Sigmoid(z)
}
