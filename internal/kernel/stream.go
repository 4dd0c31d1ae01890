package kernel

import "unsafe"

// Float is an element of a data matrix.
type Float interface{ float32 | float64 }

// Partials is scratch space for Dot. One goroutine uses it at a time.
type Partials [8]float64

func as[U, T Float](x []T) []U {
	return unsafe.Slice((*U)(unsafe.Pointer(unsafe.SliceData(x))), len(x))
}

// Dot returns w·x, summed in float64, and meanwhile asks for len(x) values of ahead to be brought
// into the cache.
func Dot[T Float](s *Set, sums *Partials, w []float64, x, ahead []T) float64 {
	w = w[:len(x)]
	n := len(x) &^ (Lanes - 1)
	sum := 0.0
	for j := n; j < len(x); j++ {
		sum += w[j] * float64(x[j])
	}
	switch {
	case n == 0:
		return sum
	case unsafe.Sizeof(x[0]) == 4:
		s.dot32(sums[:], w, as[float32](x), as[float32](ahead), n)
	default:
		s.dot64(sums[:], w, as[float64](x), as[float64](ahead), n)
	}
	return sum + (((sums[0] + sums[1]) + (sums[2] + sums[3])) + ((sums[4] + sums[5]) + (sums[6] + sums[7])))
}

// Axpy sets w += a·x.
func Axpy[T Float](s *Set, w []float64, a float64, x []T) {
	w = w[:len(x)]
	n := len(x) &^ (Lanes - 1)
	switch {
	case n == 0:
	case unsafe.Sizeof(x[0]) == 4:
		s.axpy32(w, as[float32](x), n, a)
	default:
		s.axpy64(w, as[float64](x), n, a)
	}
	for j := n; j < len(x); j++ {
		w[j] += a * float64(x[j])
	}
}

// Prefetch asks for count values of x to be brought into the cache, from each of starts.
// It reads nothing, so they may lie outside x. It overwrites starts.
func Prefetch[T any](x []T, starts []int, count int) {
	if len(x) == 0 || len(starts) == 0 {
		return
	}
	size := int(unsafe.Sizeof(x[0]))
	for k := range starts {
		starts[k] *= size
	}
	Best.prefetch(uintptr(unsafe.Pointer(&x[0])), starts, len(starts), count*size+cacheLine-1)
}

// MulAdds does about n float32 multiply-adds that touch no memory, and returns their count. It measures the CPU's peak.
func (s *Set) MulAdds(n int) float64 {
	var count [1]float32
	s.mulAdds(count[:], max(n/Lanes, 1))
	return float64(count[0])
}
