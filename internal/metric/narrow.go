package metric

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"example.com/rarebit/internal/spill"
)

// Narrow rounds scores to float32 without making new ties: where two would meet, as probabilities near 1 do,
// the higher moves up by the least step. If threshold is not nil, it is moved along with them.
func Narrow(space *spill.Space, scores []float64, threshold *float64) ([]float32, error) {
	const largest = math.MaxFloat32 / 2 // leaves room to move up
	narrow, err := spill.Make[float32](space, len(scores))
	if err != nil {
		return nil, err
	}
	exact := true
	for i, x := range scores {
		narrow[i] = float32(min(max(x, -largest), largest))
		if float64(narrow[i]) != x {
			exact = false
		}
	}
	if exact {
		if threshold != nil && float64(float32(*threshold)) < *threshold {
			*threshold = float64(justAbove(float32(*threshold)))
		}
		return narrow, nil
	}

	r, err := rankUnlabelled(space, narrow)
	if err != nil {
		spill.Free(space, narrow)
		return nil, err
	}
	defer r.Free()
	ascending := r.keys
	slices.Reverse(ascending)
	sortTies(ascending, scores)
	separateTies(ascending, scores, narrow)
	if threshold != nil {
		*threshold = narrowThreshold(*threshold, ascending, scores, narrow)
	}
	return narrow, nil
}

func rankUnlabelled(space *spill.Space, scores []float32) (*Ranking, error) {
	attack, err := spill.Make[bool](space, len(scores))
	if err != nil {
		return nil, err
	}
	defer spill.Free(space, attack)
	return Rank(space, scores, attack)
}

// sortTies puts each run of keys with one narrow score in the ascending order of the wide scores.
func sortTies(keys []uint64, wide []float64) {
	byWideScore := func(a, b uint64) int { return cmp.Compare(wide[recordOf(a)], wide[recordOf(b)]) }
	for from := 0; from < len(keys); {
		to := from + 1
		for to < len(keys) && sameScore(keys[from], keys[to]) {
			to++
		}
		if to-from > 1 {
			slices.SortFunc(keys[from:to], byWideScore)
		}
		from = to
	}
}

// separateTies raises narrow scores until they rise wherever the wide ones do.
func separateTies(ascending []uint64, wide []float64, narrow []float32) {
	lastNarrow := float32(-math.MaxFloat32)
	lastWide := math.NaN()
	for _, key := range ascending {
		i := recordOf(key)
		if wide[i] != lastWide {
			lastNarrow = max(narrow[i], justAbove(lastNarrow))
			lastWide = wide[i]
		}
		narrow[i] = lastNarrow
	}
}

// narrowThreshold returns a threshold on the narrow scores that alerts on the same records as this one on the wide.
func narrowThreshold(threshold float64, ascending []uint64, wide []float64, narrow []float32) float64 {
	lowestAlert := sort.Search(len(ascending), func(k int) bool { return wide[recordOf(ascending[k])] >= threshold })
	if lowestAlert < len(ascending) {
		return float64(narrow[recordOf(ascending[lowestAlert])])
	}
	highest := narrow[recordOf(ascending[len(ascending)-1])]
	return max(threshold, float64(justAbove(highest)))
}
