package metric

import (
	"math"
	"math/rand/v2"
	"slices"
)

// blocks assigns each record to one of count blocks, which the bootstrap draws whole.
type blocks struct {
	of    []uint8
	count int
}

// randomBlocks deals independent records into blocks. of has a place for each.
func randomBlocks(of []uint8, seed uint64) blocks {
	const mostBlocks = 256
	if len(of) <= mostBlocks {
		for i := range of {
			of[i] = uint8(i)
		}
		return blocks{of: of, count: len(of)}
	}
	random := rand.NewPCG(seed, 0xb10c)
	for i := range of {
		of[i] = uint8(random.Uint64())
	}
	return blocks{of: of, count: mostBlocks}
}

// timeBlocks cuts records into about ∛n runs of consecutive times and equal size, from 20 to 100 of
// them. Records with one time share a block. The times need no order.
func timeBlocks(of []uint8, times []int64) blocks {
	ends := blockEnds(times)
	block := 0
	for i, t := range times {
		// Most records are in the block of the one before, which saves the search.
		if block > 0 && t <= ends[block-1] || block < len(ends) && t > ends[block] {
			block, _ = slices.BinarySearch(ends, t)
		}
		of[i] = uint8(block)
	}
	return blocks{of: of, count: len(ends) + 1}
}

// blockEnds returns the last time of each block but the final one, as a sample of the times shows them.
func blockEnds(times []int64) []int64 {
	const (
		sampleSize   = 1 << 14
		fewestBlocks = 20
		mostBlocks   = 100
	)
	var sample []int64
	stride := len(times)/sampleSize + 1
	for i := 0; i < len(times); i += stride {
		sample = append(sample, times[i])
	}
	slices.Sort(sample)

	cubeRoot := int(math.Cbrt(float64(len(times))))
	count := min(max(cubeRoot, fewestBlocks), mostBlocks, len(sample))
	var ends []int64
	for k := 1; k < count; k++ {
		end := sample[k*len(sample)/count-1]
		if end < sample[len(sample)-1] {
			ends = append(ends, end)
		}
	}
	return slices.Compact(ends)
}
