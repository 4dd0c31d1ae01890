// Package split divides records into the training, validation and test periods.
package split

import (
	"cmp"
	"math"
	"math/rand/v2"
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
	list := spill.Make[dated](space, len(rows))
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

// ByHash is AtRandom for more records than memory holds. Each goes where its hash says, so duplicates
// stay together, and the periods get their shares of each class only in the mean.
func ByHash(space *spill.Space, rows []int32, hashes []uint64, valid, test float64, seed uint64) Parts {
	var parts [3][]int32
	var sizes [3]int
	period := func(i int32) int {
		switch x := float64(rand.NewPCG(hashes[i], seed).Uint64()) * 0x1p-64; {
		case x < valid:
			return 1
		case x < valid+test:
			return 2
		}
		return 0
	}
	for _, i := range rows {
		sizes[period(i)]++
	}
	for p, size := range sizes {
		parts[p] = spill.Make[int32](space, size)[:0]
	}
	for _, i := range rows {
		parts[period(i)] = append(parts[period(i)], i)
	}
	return Parts{parts[0], parts[1], parts[2]}
}

// AtRandom gives each later period its share of the attacks and of the normal records.
// Records with one group number, which is itself a record's, stay together.
func AtRandom(rows []int32, isAttack func(row int32) bool, group []int32, valid, test float64, seed uint64) Parts {
	groups := len(group)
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
