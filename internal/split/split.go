// Package split divides records into the training, validation and test periods.
package split

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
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
func SortByTime(rows []int32, times []int64) {
	if slices.IsSortedFunc(rows, func(a, b int32) int { return cmp.Compare(times[a], times[b]) }) {
		return
	}
	type dated struct {
		at  int64
		row int32
	}
	list := make([]dated, len(rows))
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
// Records with one time stay together.
func ByTime(rows []int32, times []int64, valid, test Cut) Parts {
	SortByTime(rows, times)
	firstFrom := func(at int64) int {
		k, _ := slices.BinarySearchFunc(rows, at, func(i int32, at int64) int { return cmp.Compare(times[i], at) })
		return k
	}
	start := func(c Cut, end int) int {
		if c.Start != nil {
			return min(firstFrom(*c.Start), end)
		}
		wanted := max(0, end-int(math.Round(c.Share*float64(len(rows)))))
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
	return Parts{rows[:validStart:validStart], rows[validStart:testStart:testStart], rows[testStart:]}
}

// AtRandom gives each later period its share of the attacks and of the normal records.
// Records with one group number, which must be below groups, stay together.
func AtRandom(rows []int32, isAttack func(row int32) bool, group []int32, groups int, valid, test float64, seed uint64) Parts {
	sizes, order := make([][2]int32, groups), make([]int32, 0, groups)
	var total [2]float64
	for _, i := range rows {
		if sizes[group[i]] == [2]int32{} {
			order = append(order, group[i])
		}
		class := 0
		if isAttack(i) {
			class = 1
		}
		sizes[group[i]][class]++
		total[class]++
	}
	rand.New(rand.NewPCG(seed, 0x5917)).Shuffle(len(order), func(a, b int) { order[a], order[b] = order[b], order[a] })

	var room [3][2]int32 // what each later period can still take, by class
	for class, n := range total {
		room[1][class], room[2][class] = int32(math.Round(valid*n)), int32(math.Round(test*n))
	}
	period := make([]uint8, groups)
	for k, g := range order {
		for _, p := range [2]int{1 + k%2, 2 - k%2} {
			if size := sizes[g]; size[0] <= room[p][0] && size[1] <= room[p][1] {
				period[g], room[p][0], room[p][1] = uint8(p), room[p][0]-size[0], room[p][1]-size[1]
				break
			}
		}
	}
	parts := [3][]int32{make([]int32, 0, len(rows))}
	for _, i := range rows {
		p := period[group[i]]
		parts[p] = append(parts[p], i)
	}
	return Parts{parts[0], parts[1], parts[2]}
}
