package metric

import (
	"math"
	"math/rand/v2"
	"slices"

	"example.com/rarebit/internal/kernel"
)

const (
	resamples = 400
	// rankBands bounds the cost of a resample. With fewer distinct attack scores it is exact.
	rankBands = 1024
)

// Blocks assigns each record to one of Count blocks, which the bootstrap draws whole.
type Blocks struct {
	Of    []uint8
	Count int
}

// randomBlocks deals independent records into blocks. of has a place for each.
func randomBlocks(of []uint8, seed uint64) Blocks {
	b, random := Blocks{of, min(len(of), 256)}, rand.NewPCG(seed, 0xb10c)
	for i := range b.Of {
		if b.Of[i] = uint8(i); len(of) > 256 {
			b.Of[i] = uint8(random.Uint64())
		}
	}
	return b
}

// timeBlocks cuts records into about ∛n runs of consecutive times and equal size, from 20 to 100 of
// them. Records with one time share a block. The edges come from a sample, so times need no order.
func timeBlocks(of []uint8, times []int64) Blocks {
	const sampleSize = 1 << 14
	var sample []int64
	for i := 0; i < len(times); i += len(times)/sampleSize + 1 {
		sample = append(sample, times[i])
	}
	slices.Sort(sample)
	count := min(max(int(math.Cbrt(float64(len(times)))), 20), 100, len(sample))
	var lasts []int64
	for k := 1; k < count; k++ {
		if last := sample[k*len(sample)/count-1]; last < sample[len(sample)-1] {
			lasts = append(lasts, last)
		}
	}
	lasts = slices.Compact(lasts)
	b, block := Blocks{of, len(lasts) + 1}, 0
	for i, t := range times {
		if block > 0 && t <= lasts[block-1] || block < len(lasts) && t > lasts[block] {
			block, _ = slices.BinarySearch(lasts, t)
		}
		b.Of[i] = uint8(block)
	}
	return b
}

// bands counts, for each block, the attacks and normal records in consecutive bands of the ranking.
// A band ends with an attack's score; bands are narrowest at the top, where precision moves most.
type bands struct{ attacks, normal [][]float32 }

func (r *Ranking) bands(blocks Blocks) bands {
	var b bands
	inBand, above, open := 0, 0, false
	for rank, key := range r.keys {
		if !open {
			b.attacks, b.normal = append(b.attacks, make([]float32, blocks.Count)), append(b.normal, make([]float32, blocks.Count))
		}
		block, last := blocks.Of[uint32(key)>>1], len(b.attacks)-1
		if key&1 == 1 {
			b.attacks[last][block]++
			inBand++
		} else {
			b.normal[last][block]++
		}
		width := 1 + min(r.Attacks/rankBands, above/64)
		if open = inBand < width || rank+1 < len(r.keys) && r.keys[rank+1]>>32 == key>>32; !open {
			above, inBand = above+inBand, 0
		}
	}
	return b
}

// ap returns, for each row of times, the average precision when block k is drawn times[k] times.
// The counts of all bands in all resamples are one matrix product.
func (b bands) ap(times kernel.Panels) []float64 {
	counts, sums := kernel.NewPanels(times.Cols+1, 2*len(b.attacks)), kernel.NewPanels(times.Rows, 2*len(b.attacks))
	for band := range b.attacks {
		for k := range times.Cols {
			*counts.At(k, 2*band), *counts.At(k, 2*band+1) = b.attacks[band][k], b.normal[band][k]
		}
	}
	kernel.Best.Multiply(sums, times, counts, new(kernel.Epilogue))
	values := make([]float64, times.Rows)
	for i := range values {
		var p Point
		for band := range b.attacks {
			attacks := float64(*sums.At(i, 2*band))
			if p.True, p.False = p.True+attacks, p.False+float64(*sums.At(i, 2*band+1)); attacks > 0 {
				values[i] += attacks * p.Precision()
			}
		}
		if values[i] /= p.True; p.False == 0 {
			values[i] = math.NaN()
		}
	}
	return values
}

// ResampledAP returns the AP of each bootstrap resample of the blocks, or nil if AP is undefined or
// the blocks are too few. Equal seeds draw equal resamples, so two rankings can be compared in pairs.
func (r *Ranking) ResampledAP(blocks Blocks, seed uint64) []float64 {
	if !r.BothClasses() || blocks.Count < 5 {
		return nil
	}
	times, random := kernel.NewPanels(1+resamples, blocks.Count), rand.New(rand.NewPCG(seed, 0xb007))
	times.SetRow(0, slices.Repeat([]float32{1}, blocks.Count)) // the records as they are
	for i := range resamples * blocks.Count {
		*times.At(1+i/blocks.Count, random.IntN(blocks.Count))++
	}
	values := r.bands(blocks).ap(times)
	bandingError := values[0] - r.AP()
	for i := range values {
		values[i] = min(max(values[i]-bandingError, 0), 1)
	}
	return values[1:]
}

// Interval returns the central 95% of the values that are defined, or NaNs if under half are.
func Interval(values []float64) (low, high float64) {
	defined := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	if 2*len(defined) <= len(values) {
		return math.NaN(), math.NaN()
	}
	slices.Sort(defined)
	tail := len(defined) / 40
	return defined[tail], defined[len(defined)-1-tail]
}
