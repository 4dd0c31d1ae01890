// Package split divides records into the training, validation and test periods.
package split

import (
	"cmp"
	"math"
	"slices"

	"example.com/rarebit/internal/spill"
)

// Cut says which records a later period takes: those from a starting time, or else a share of all.
// The zero value takes none.
type Cut struct {
	Share float64
	Start *int64
}

// Parts are the records of each period.
type Parts struct{ Train, Valid, Test []int32 }

// SortByTime orders records by time. Those with one time keep their order.
func SortByTime(space *spill.Space, rows []int32, times []int64) {
	if slices.IsSortedFunc(rows, func(a, b int32) int { return cmp.Compare(times[a], times[b]) }) {
		return
	}
	type dated struct {
		at  int64
		row int32
	}
	list := spill.MustMake[dated](space, len(rows))
	defer spill.Free(space, list)
	for k, i := range rows {
		list[k] = dated{times[i], i}
	}
	slices.SortFunc(list, func(a, b dated) int {
		if a.at != b.at {
			return cmp.Compare(a.at, b.at)
		}
		return int(a.row - b.row)
	})
	for k, d := range list {
		rows[k] = d.row
	}
}

// ByTime sorts the rows and cuts the test period, and before it the validation period, from their end.
// Records with one time stay together. If counts is not nil, it tells how many records each stands for.
func ByTime(space *spill.Space, rows []int32, times []int64, counts []float32, valid, test Cut) Parts {
	SortByTime(space, rows, times)
	firstFrom := func(at int64) int {
		k, _ := slices.BinarySearchFunc(rows, at, func(i int32, at int64) int { return cmp.Compare(times[i], at) })
		return k
	}
	start := func(c Cut, end int) int {
		if c.Start != nil {
			return min(firstFrom(*c.Start), end)
		}
		wanted := max(0, end-int(math.Round(c.Share*float64(len(rows)))))
		if counts != nil {
			wanted = startOfShare(rows, counts, end, c.Share)
		}
		if wanted == end {
			return end
		}
		before, after := firstFrom(times[rows[wanted]]), min(firstFrom(times[rows[wanted]]+1), end)
		if before == 0 || after < end && after-wanted < wanted-before {
			return after
		}
		return before
	}
	testStart := start(test, len(rows))
	validStart := start(valid, testStart)
	parts := Parts{rows[:validStart:validStart], rows[validStart:testStart:testStart], rows[testStart:]}
	if space.Spilled() { // a disk is read in its own order
		slices.Sort(parts.Train)
		slices.Sort(parts.Valid)
		slices.Sort(parts.Test)
	}
	return parts
}

// startOfShare returns where the rows before end begin that stand for a share of all.
func startOfShare(rows []int32, counts []float32, end int, share float64) int {
	left := 0.0
	for _, i := range rows {
		left += share * float64(counts[i])
	}
	for ; end > 0 && left > 0; end-- {
		left -= float64(counts[rows[end-1]])
	}
	return end
}
