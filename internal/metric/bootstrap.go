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

// Interval is the lower and the upper end of a 95% confidence interval.
type Interval [2]Figure

// centralInterval returns the central 95% of the values that are defined. It is undefined unless most are.
func centralInterval(values []float64) Interval {
	defined := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	if 2*len(defined) <= len(values) {
		return Interval{Undefined, Undefined}
	}
	slices.Sort(defined)
	tail := len(defined) / 40
	return Interval{Figure(defined[tail]), Figure(defined[len(defined)-1-tail])}
}

// bootstrapAP returns the AP, and that of each bootstrap resample of the blocks. There are no resamples if AP is
// undefined or the blocks are too few. Equal seeds draw equal resamples, so two rankings can be compared in pairs.
func (r *Ranking) bootstrapAP(b blocks, seed uint64) (ap float64, resampled []float64) {
	const fewestBlocks = 5
	ap = r.AP()
	if !r.BothClasses() || b.count < fewestBlocks {
		return ap, nil
	}
	banded := bandedAP(r.bands(b), drawBlocks(b.count, seed))
	bandingError := banded[0] - ap
	resampled = banded[1:]
	for i := range resampled {
		resampled[i] = min(max(resampled[i]-bandingError, 0), 1)
	}
	return ap, resampled
}

// drawBlocks returns how often each block is drawn, in a row for each resample.
// A further row comes first, which has each block once: the records as they are.
func drawBlocks(count int, seed uint64) kernel.Panels {
	draws := kernel.NewPanels(1+resamples, count)
	draws.SetRow(0, slices.Repeat([]float32{1}, count))
	random := rand.New(rand.NewPCG(seed, 0xb007))
	for row := 1; row <= resamples; row++ {
		for range count {
			*draws.At(row, random.IntN(count))++
		}
	}
	return draws
}

// band counts, for each block, the attacks and normal records in a run of consecutive ranks.
type band struct{ attacks, normal []float32 }

// bands cuts the ranking into bands. Each ends with an attack's score, or with the ranking.
// They are narrowest at the top, where precision moves most.
func (r *Ranking) bands(b blocks) []band {
	var bands []band
	attacksAbove := 0
	for rank := 0; rank < len(r.keys); {
		next := band{attacks: make([]float32, b.count), normal: make([]float32, b.count)}
		wanted := 1 + min(r.Attacks/rankBands, attacksAbove/64)
		attacks := 0
		for full := false; !full && rank < len(r.keys); rank++ {
			key := r.keys[rank]
			block := b.of[recordOf(key)]
			if labelOf(key) == 1 {
				next.attacks[block]++
				attacks++
			} else {
				next.normal[block]++
			}
			full = attacks >= wanted && !r.tiesWithNext(rank)
		}
		bands = append(bands, next)
		attacksAbove += attacks
	}
	return bands
}

// bandedAP returns the average precision for each row of draws, taking the records of a band as tied.
func bandedAP(bands []band, draws kernel.Panels) []float64 {
	totals := bandTotals(bands, draws)
	values := make([]float64, draws.Rows)
	for row := range values {
		var p Point
		sum := 0.0
		for k := range bands {
			attacks := float64(*totals.At(row, 2*k))
			normal := float64(*totals.At(row, 2*k+1))
			p.True += attacks
			p.False += normal
			if attacks > 0 {
				sum += attacks * p.Precision()
			}
		}
		if p.False == 0 {
			values[row] = math.NaN()
		} else {
			values[row] = sum / p.True
		}
	}
	return values
}

// bandTotals returns, for each row of draws, the attacks of band k in column 2k and its normal records in column 2k+1.
// They are one matrix product.
func bandTotals(bands []band, draws kernel.Panels) kernel.Panels {
	counts := kernel.NewPanels(draws.Cols+1, 2*len(bands))
	for k, b := range bands {
		for block := range draws.Cols {
			*counts.At(block, 2*k) = b.attacks[block]
			*counts.At(block, 2*k+1) = b.normal[block]
		}
	}
	totals := kernel.NewPanels(draws.Rows, 2*len(bands))
	kernel.Best.Multiply(totals, draws, counts, new(kernel.Epilogue))
	return totals
}
