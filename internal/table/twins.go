package table

import (
	"math"
	"math/rand/v2"

	"example.com/rarebit/internal/parallel"
	"example.com/rarebit/internal/spill"
)

func mix(hash, x uint64) uint64 {
	hash = (hash ^ x) * 0x9e3779b97f4a7c15
	return hash ^ hash>>32
}

// weightedSum is a multilinear hash, whose terms do not wait for each other. Cells are first folded,
// as the low bits of most are zero.
func weightedSum(cells []Cell, factors []uint64) (sum uint64) {
	for c, cell := range cells[:len(factors)] {
		sum += uint64(cell^cell>>16) * factors[c]
	}
	return sum
}

// Hashes returns a hash of each record's cells in the given columns, and of its indexed features.
func (t *Table) Hashes(columns []int, threads int) []uint64 {
	factors, random := make([]uint64, len(t.Columns)), rand.NewPCG(1, 1)
	for _, c := range columns {
		factors[c] = random.Uint64() | 1
	}
	hashes := spill.MustMake[uint64](t.Space, t.Rows)
	parallel.Each(threads, len(t.blocks), func(_, k int) {
		b := t.blocks[k]
		t.Space.Trim()
		for i := range b.Rows {
			r := b.Record(i)
			hash := weightedSum(r.Cells, factors)
			for e, index := range r.Index {
				hash = mix(hash, uint64(index)<<32|uint64(math.Float32bits(r.Value[e])))
			}
			hashes[t.starts[k]+i] = mix(mix(hash, 0), 0)
		}
	})
	return hashes
}

// Twins gives each record the first one that has its hash.
func Twins(space *spill.Space, hashes []uint64) []int32 {
	twins := spill.MustMake[int32](space, len(hashes))
	for i := range twins {
		twins[i] = int32(i)
	}
	if !space.Spilled() {
		eachRepeat(nil, hashes, func(i, first int32) { twins[i] = first })
		return twins
	}

	// Dealt by their high bits, the records that must meet lie in one pile, which fits in memory.
	const bytesEach = 8 + 4 + 16
	piles := 1 + len(hashes)/(space.Limit()/8/bytesEach+1)
	pileOf := func(hash uint64) int { return int(hash >> 32 * uint64(piles) >> 32) }
	next := make([]int, piles+1)
	for _, hash := range hashes {
		next[pileOf(hash)+1]++
	}
	for k := range piles {
		next[k+1] += next[k]
	}
	dealt, rows := spill.MustMake[uint64](space, len(hashes)), spill.MustMake[int32](space, len(hashes))
	defer spill.Free(space, dealt)
	defer spill.Free(space, rows)
	for i, hash := range hashes {
		at := &next[pileOf(hash)]
		dealt[*at], rows[*at] = hash, int32(i)
		*at++
	}
	from := 0
	for _, to := range next[:piles] {
		home, pile := space, rows[from:to]
		if len(pile) <= 2*len(hashes)/piles { // only one record repeated very often makes a larger one
			home = nil
		}
		eachRepeat(home, dealt[from:to], func(i, first int32) { twins[pile[i]] = pile[first] })
		from = to
	}
	return twins
}

func eachRepeat(space *spill.Space, hashes []uint64, visit func(i, first int32)) {
	size := 16
	for size < 2*len(hashes) {
		size *= 2
	}
	first := spill.MustMake[int32](space, size) // one more than the first record with a hash
	defer spill.Free(space, first)
	for i, hash := range hashes {
		at := int(hash) & (size - 1)
		for first[at] != 0 && hashes[first[at]-1] != hash {
			at = (at + 1) & (size - 1)
		}
		if first[at] == 0 {
			first[at] = int32(i + 1)
		} else {
			visit(int32(i), first[at]-1)
		}
	}
}
