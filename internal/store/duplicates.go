package store

import (
	"math"
	"math/rand/v2"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/source"
	"example.com/rarebit/internal/spill"
)

func mix(hash, x uint64) uint64 {
	hash = (hash ^ x) * 0x9e3779b97f4a7c15
	return hash ^ hash>>32
}

// term is what a cell adds to a hash. It is folded, as the low bits of most are zero.
func term(c cell.Cell) uint64 { return uint64(c ^ c>>16) }

// termOf is the same for all values with one key.
func termOf(v cell.Value) uint64 {
	if c, ok := v.Key().Inline(); ok {
		return term(c)
	}
	return v.Hash()
}

// weightedSum is a multilinear hash, whose terms do not wait for each other.
func weightedSum(cells []cell.Cell, factors []uint64) (sum uint64) {
	for c, raw := range cells[:len(factors)] {
		sum += term(raw) * factors[c]
	}
	return sum
}

// Hashes returns a hash of each record's values in the given columns, and of its indexed features.
func (t *Table) Hashes(columns []int) ([]uint64, error) {
	factors, random := make([]uint64, len(t.Fields)), rand.NewPCG(1, 1)
	for _, c := range columns {
		factors[c] = random.Uint64() | 1
	}
	all, err := spill.Make[uint64](t.Space, t.Rows)
	if err != nil {
		return nil, err
	}
	t.eachBatch(func(_ int, b *source.Batch, first int) {
		hashes := all[first:][:b.Rows]
		for row := range hashes {
			hashes[row] = weightedSum(b.Row(row), factors)
		}
		for _, c := range columns {
			if b.Pools[c] != nil {
				addPooled(hashes, &b.Batch, c, factors[c])
			}
		}
		for row, hash := range hashes {
			index, value := b.Indexed(row)
			for e := range index {
				hash = mix(hash, uint64(index[e])<<32|uint64(math.Float32bits(value[e])))
			}
			hashes[row] = mix(mix(hash, 0), 0)
		}
	})
	return all, nil
}

// addPooled replaces, in the sums, the cells that point into the pool of column c by their values.
func addPooled(sums []uint64, b *cell.Batch, c int, factor uint64) {
	pool := b.Pools[c]
	textTerms := make([]uint64, pool.Texts()) // 0 until it is needed
	for row := range sums {
		raw := b.Cells[row*len(b.Fields)+c]
		switch {
		case raw.IsSpelled():
			known := &textTerms[raw.Place()]
			if *known == 0 {
				*known = termOf(pool.Value(raw))
			}
			sums[row] += (*known - term(raw)) * factor
		case !raw.IsInline():
			sums[row] += (termOf(pool.Value(raw)) - term(raw)) * factor
		}
	}
}

// Duplicates gives each record the first one that equals it in the given columns and its indexed features.
func (t *Table) Duplicates(columns []int) ([]int32, error) {
	hashes, err := t.Hashes(columns)
	if err != nil {
		return nil, err
	}
	defer spill.Free(t.Space, hashes)
	firsts, err := spill.Make[int32](t.Space, len(hashes))
	if err != nil {
		return nil, err
	}
	for i := range firsts {
		firsts[i] = int32(i)
	}
	if t.Space.Spilled() {
		return firsts, repeatsByPiles(t.Space, hashes, firsts)
	}
	return firsts, eachRepeat(nil, hashes, func(i, first int32) { firsts[i] = first })
}

// repeatsByPiles deals the records by their hashes' high bits. Those that must meet then lie in one pile, which fits in memory.
func repeatsByPiles(space *spill.Space, hashes []uint64, firsts []int32) error {
	const bytesEach = 8 + 4 + 16
	piles := 1 + len(hashes)/(space.Limit()/8/bytesEach+1)
	pileOf := func(hash uint64) int { return int(hash >> 32 * uint64(piles) >> 32) }
	next := make([]int, piles+1) // where each pile's next record goes
	for _, hash := range hashes {
		next[pileOf(hash)+1]++
	}
	for k := range piles {
		next[k+1] += next[k]
	}
	dealt, err := spill.Make[uint64](space, len(hashes))
	if err != nil {
		return err
	}
	defer spill.Free(space, dealt)
	rows, err := spill.Make[int32](space, len(hashes))
	if err != nil {
		return err
	}
	defer spill.Free(space, rows)
	for i, hash := range hashes {
		at := &next[pileOf(hash)]
		dealt[*at], rows[*at] = hash, int32(i)
		*at++
	}
	from := 0
	for _, to := range next[:piles] {
		pile := rows[from:to]
		var home *spill.Space
		if len(pile) > 2*len(hashes)/piles { // only one record repeated very often makes so large a pile
			home = space
		}
		if err := eachRepeat(home, dealt[from:to], func(i, first int32) { firsts[pile[i]] = pile[first] }); err != nil {
			return err
		}
		from = to
	}
	return nil
}

func eachRepeat(space *spill.Space, hashes []uint64, visit func(i, first int32)) error {
	size := 16
	for size < 2*len(hashes) {
		size *= 2
	}
	slots, err := spill.Make[int32](space, size) // one more than the first record with a hash
	if err != nil {
		return err
	}
	defer spill.Free(space, slots)
	for i, hash := range hashes {
		at := int(hash) & (size - 1)
		for slots[at] != 0 && hashes[slots[at]-1] != hash {
			at = (at + 1) & (size - 1)
		}
		if slots[at] == 0 {
			slots[at] = int32(i + 1)
		} else {
			visit(int32(i), slots[at]-1)
		}
	}
	return nil
}
