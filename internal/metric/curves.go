package metric

import (
	"math"
	"sort"
)

// Curves is what charts show of a ranking. It has under a thousand points, however many the records.
type Curves struct {
	// Points trace the precision-recall and ROC curves, from the highest score to the lowest. A score has a point
	// if, since the last point, recall has grown by 1/300 or the alerts by 5%. There are none unless both classes occur.
	Points []Point
	// Histogram is nil if there are no records, or if its range would be infinite.
	Histogram *Histogram
}

// HistogramBins is the number of bins in a Histogram.
const HistogramBins = 40

// Histogram counts each class's scores in bins of equal width. Bin k begins at Low + k·Width.
// The highest and the lowest thousandth of the scores do not stretch the range: they count in the outer bins.
type Histogram struct {
	Low             float32
	Width           float64
	Normal, Attacks BinCounts
}

// BinCounts is the number of records in each bin of a Histogram.
type BinCounts [HistogramBins]int

// curves ignores any weights.
func (r *Ranking) curves() *Curves {
	return &Curves{Points: r.thinnedPoints(), Histogram: r.histogram()}
}

// thinnedPoints returns the points at which the recall or the number of alerts has moved visibly.
// It counts in integers and skips to the next such point, which costs a fraction of a pass over Points.
func (r *Ranking) thinnedPoints() []Point {
	const (
		recallSteps = 300
		alertGrowth = 1.05
	)
	if !r.BothClasses() {
		return nil
	}
	attackStep := int(math.Ceil(float64(r.Attacks) / recallSteps))
	var points []Point
	var alerts, attacks int
	for alerts < r.Records {
		grown := int(math.Ceil(alertGrowth * float64(alerts)))
		enoughAlerts := min(max(grown, 1), r.Records)
		taken, found := takeUntil(r.keys[alerts:enoughAlerts], attackStep)
		alerts += taken
		attacks += found
		for r.tiesWithNext(alerts - 1) {
			attacks += labelOf(r.keys[alerts])
			alerts++
		}
		lowest := scoreOf(r.keys[alerts-1])
		points = append(points, Point{Score: lowest, True: float64(attacks), False: float64(alerts - attacks)})
	}
	return points
}

// takeUntil counts keys from the front until they end or hold enough attacks.
func takeUntil(keys []uint64, enough int) (taken, attacks int) {
	for i, key := range keys {
		attacks += labelOf(key)
		if attacks == enough {
			return i + 1, attacks
		}
	}
	return len(keys), attacks
}

func (r *Ranking) histogram() *Histogram {
	const narrowestRange = 1e-6
	if r.Records == 0 {
		return nil
	}
	outliers := r.Records / 1000
	high := scoreOf(r.keys[outliers])
	low := scoreOf(r.keys[r.Records-1-outliers])
	span := float64(high) - float64(low)
	if !Figure(span).Defined() {
		return nil
	}
	h := &Histogram{Low: low, Width: max(span, narrowestRange) / HistogramBins}

	// The scores are sorted, so each bin is a run of keys, whose end a search finds.
	rest := r.keys
	for bin := HistogramBins - 1; bin >= 0; bin-- {
		records := sort.Search(len(rest), func(k int) bool { return h.binOf(scoreOf(rest[k])) < bin })
		h.Attacks[bin] = countAttacks(rest[:records])
		h.Normal[bin] = records - h.Attacks[bin]
		rest = rest[records:]
	}
	return h
}

func (h *Histogram) binOf(score float32) int {
	position := (float64(score) - float64(h.Low)) / h.Width
	return int(min(max(position, 0), HistogramBins-1))
}

func countAttacks(keys []uint64) int {
	attacks := 0
	for _, key := range keys {
		attacks += labelOf(key)
	}
	return attacks
}
