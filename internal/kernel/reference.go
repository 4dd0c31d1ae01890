package kernel

import (
	"math"
	"math/bits"
)

// twin is the plain Go tier: the fallback on other CPUs, and the truth that tests hold the assembly to.
var twin = Set{
	Name: "Go",
	products: products{
		multiply:      []variant[multiplyFunc]{{1, multiplyGo(addScaled)}},
		addTransposed: []variant[addTransposedFunc]{{1, addTransposedGo(addScaled)}},
		masked:        []variant[maskedFunc]{{1, maskedGo}},
	},
	pairs: products{
		multiply:      []variant[multiplyFunc]{{1, multiplyGo(addPairs)}},
		addTransposed: []variant[addTransposedFunc]{{1, addTransposedGo(addPairs)}},
	},
	gather:  []variant[gatherFunc]{{1, gatherGo}},
	scatter: []variant[scatterFunc]{{1, scatterGo}},

	findZeros: findZerosGo, sumSubsets: sumSubsetsGo, pickSubsets: pickSubsetsGo,
	pair: pairGo, rowDots: rowDotsGo, transpose: transposeGo, runningSum: runningSumGo, countUpTo: countUpToGo,
	squash: squashGo, squashSlope: squashSlopeGo, dropout: dropoutGo, crossEntropy: crossEntropyGo,
	adam: adamGo, momentum: momentumGo, drain: drainGo, approach: approachGo, standardize: standardizeGo,
	dot32: dotGo[float32], dot64: dotGo[float64], axpy32: axpyGo[float32], axpy64: axpyGo[float64],
	matchBytes: matchBytesGo, positions: positionsGo, decimals: decimalsGo, mulAdds: mulAddsGo, prefetch: func(uintptr, []int, int, int) {},
}

const (
	// expLimit bounds the argument of exp, so that no gradient is small enough to become denormal.
	expLimit = 40
	// Adding and subtracting a grid rounds away whatever is 2⁻²⁴ of it. Denormals cost some CPUs
	// a hundred cycles each, and the state of a dead unit would decay into them.
	gradientGrid = 0x1p-30
	stateGrid    = 0x1p-60
)

type lanes = [Lanes]float32

func rowOf(strip []float32, i int) *lanes { return (*lanes)(strip[i*Lanes:]) }

func addScaled(sum *lanes, a float32, x *lanes) {
	for j := range sum {
		sum[j] += a * x[j]
	}
}

func startRow(row *lanes, bias []float32, start Start) {
	switch start {
	case FromZero:
		*row = lanes{}
	case FromBias:
		*row = lanes(bias)
	case FromResult:
	}
}

func finishRow(c, gate []float32, i int, finish Finish, scale float32) {
	for j := i * Lanes; j < (i+1)*Lanes && finish != Plain; j++ {
		switch {
		case finish == ReLU:
			c[j] = max(c[j], 0)
		case gate[j] > 0:
			c[j] *= scale
		default:
			c[j] = 0
		}
	}
}

func addPairs(sum *lanes, a float32, x *lanes) {
	high := func(pair float32) float32 { return math.Float32frombits(math.Float32bits(pair) &^ 0xffff) }
	low := func(pair float32) float32 { return math.Float32frombits(math.Float32bits(pair) << 16) }
	for j := range sum {
		sum[j] += high(a) * high(x[j])
		sum[j] += low(a) * low(x[j])
	}
}

func pairGo(dst, low, high []float32, n int) {
	round := func(x float32) uint32 { return (math.Float32bits(x) + 0x7fff + math.Float32bits(x)>>16&1) >> 16 }
	for i := range n {
		dst[i] = math.Float32frombits(round(high[i])<<16 | round(low[i]))
	}
}

func multiplyGo(add func(*lanes, float32, *lanes)) multiplyFunc {
	return func(c, a, b []float32, rows, depth, _, aStride, _ int, bias, gate []float32, start Start, finish Finish, scale float32) {
		for i := range rows {
			startRow(rowOf(c, i), bias, start)
			for k := range depth {
				add(rowOf(c, i), a[k/Lanes*aStride+i*Lanes+k%Lanes], rowOf(b, k))
			}
			finishRow(c, gate, i, finish, scale)
		}
	}
}

func addTransposedGo(add func(*lanes, float32, *lanes)) addTransposedFunc {
	return func(c, a, b []float32, rows, depth, _, aStride, _ int) {
		for i := range rows {
			for k := range depth {
				add(rowOf(c, i), a[i/Lanes*aStride+k*Lanes+i%Lanes], rowOf(b, k))
			}
		}
	}
}

func findZerosGo(masks []uint64, strip []float32, quarter, rows int) {
	for i := range rows {
		masks[i] &^= 0xffff << (quarter * Lanes)
		for j, x := range rowOf(strip, i) {
			if math.Float32bits(x) == 0 {
				masks[i] |= 1 << (quarter*Lanes + j)
			}
		}
	}
}

func maskedGo(c, a, b []float32, masks []uint64, places []int32, rows, _, aStep int, bias, gate []float32, start Start, finish Finish, scale float32) {
	for i, mask := range masks[:rows] {
		startRow(rowOf(c, i), bias, start)
		for ; mask != 0; mask &= mask - 1 {
			k := bits.TrailingZeros64(mask)
			addScaled(rowOf(c, i), a[i*aStep+int(places[k])], rowOf(b, k))
		}
		finishRow(c, gate, i, finish, scale)
	}
}

func sumSubsetsGo(table, strip, scales []float32, rows int) {
	clear(table)
	for i := range rows {
		for subset := range 16 {
			if subset>>(i%4)&1 == 1 {
				addScaled(rowOf(table, i/4*16+subset), scales[i], rowOf(strip, i))
			}
		}
	}
}

func pickSubsetsGo(c, table []float32, masks []uint64, scales []float32, rows int, bias, gate []float32, start Start, finish Finish, scale float32) {
	for i, mask := range masks[:rows] {
		startRow(rowOf(c, i), bias, start)
		for nibble := range 16 {
			addScaled(rowOf(c, i), scales[i], rowOf(table, nibble*16+int(mask>>(4*nibble)&15)))
		}
		finishRow(c, gate, i, finish, scale)
	}
}

func gatherGo(c, b []float32, offsets, index []int32, value []float32, rows, _, _ int, bias, gate []float32, start Start, finish Finish, scale float32) {
	for i := range rows {
		startRow(rowOf(c, i), bias, start)
		for k := offsets[i]; k < offsets[i+1]; k++ {
			addScaled(rowOf(c, i), value[k], rowOf(b, int(index[k])))
		}
		finishRow(c, gate, i, finish, scale)
	}
}

func scatterGo(c, b []float32, offsets, index []int32, value []float32, rows, _, _ int) {
	for i := range rows {
		for k := offsets[i]; k < offsets[i+1]; k++ {
			addScaled(rowOf(b, int(index[k])), value[k], rowOf(c, i))
		}
	}
}

func rowDotsGo(dst, a, weights []float32, rows, panels, aStride int) {
	for i := range rows {
		dst[i] = 0
		for j, w := range weights[:panels*Lanes] {
			dst[i] += a[j/Lanes*aStride+i*Lanes+j%Lanes] * w
		}
	}
}

func transposeGo(dst, src []float32, blocks, dstStride int) {
	for i := range blocks * Lanes {
		for j, x := range rowOf(src, i) {
			dst[i/Lanes*dstStride+j*Lanes+i%Lanes] = x
		}
	}
}

func runningSumGo(dst, src []float32, first, step, rows int) {
	var sum lanes
	for i := range rows {
		addScaled(&sum, 1, rowOf(src[first+i*step:], 0))
		*rowOf(dst[first+i*step:], 0) = sum
	}
}

func countUpToGo(counts []int32, x, limits []float32, rows int, _ uint32) {
	clear(counts)
	for at, limit := range limits[:rows*Lanes] {
		if limit <= x[at%Lanes] {
			counts[at%Lanes]++
		}
	}
}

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
		if x[i] *= scale; float32(hash>>8) >= limit {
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

func matchBytesGo(masks []uint64, text []byte, n int, first, second uint32) {
	for i := range n / 64 {
		masks[i] = matchWord(text[64*i:][:64], byte(first), byte(second))
	}
}

func matchWord(text []byte, first, second byte) (mask uint64) {
	for i, c := range text {
		if c == first || c == second {
			mask |= 1 << i
		}
	}
	return mask
}

func positionsGo(dst []int32, masks []uint64, n int) {
	for i, mask := range masks[:n] {
		for ; mask != 0; mask &= mask - 1 {
			dst[0], dst = int32(64*i+bits.TrailingZeros64(mask)), dst[1:]
		}
	}
}

// decimalsGo reads the first 16 characters as M/10ᵏ, of which both parts are exact in float64. The whole
// text lies between that and (M+1)/10ᵏ, so the rest matters only if those two round apart.
func decimalsGo(out, _ []uint32, text []byte, before, ends []int32, n int, _ float64, mark uint32) {
	for i := range n {
		cell := text[before[i]+1 : ends[i]]
		mantissa, scale, sign, cut, digits, whole := 0.0, 1.0, float32(1), 0.0, 0, len(cell)
		for at, c := range cell[:min(len(cell), 24)] {
			switch c ^= '0'; {
			case c == '-'^'0' && at == 0:
				sign = -1
			case c == byte(mark) && at < min(whole, 16) && whole == len(cell):
				whole = at
			case c > 9:
				digits = math.MinInt32
			case at >= 16:
				cut = 1
			default:
				if mantissa, digits = 10*mantissa+float64(c), digits+1; at > whole {
					scale *= 10
				}
			}
		}
		value := float32(mantissa / scale)
		padded := len(cell) > 1 && cell[0] == '0' && cell[1]-'0' <= 9
		out[i] = math.Float32bits(sign*value + 0)
		if padded || digits <= 0 || whole > 15 || len(cell) > 24 || value != float32((mantissa+cut)/scale) {
			out[i] = NotDecimal
		}
	}
}

func mulAddsGo(sums []float32, lines int) {
	var sum, ones lanes
	for j := range ones {
		ones[j] = 1
	}
	for range lines {
		addScaled(&sum, 1, &ones)
	}
	sums[0] = Lanes * sum[0]
}
