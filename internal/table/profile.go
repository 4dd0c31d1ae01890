package table

import (
	"math"
	"math/rand/v2"
	"slices"

	"example.com/rarebit/internal/kernel"
)

// Profile describes one column over a set of records. The counts and the range cover all of them.
type Profile struct {
	Numbers, Missing, Texts, Instants int
	Min, Max                          float32 // of the finite numbers
	Sample                            []Cell  // the cells of the sampled records
	Varies                            bool    // whether the cells differ at all
}

// Spread returns at most limit of the rows, evenly spaced.
func Spread[T any](rows []T, limit int) []T {
	if len(rows) <= limit {
		return rows
	}
	picked := make([]T, limit)
	for k := range picked {
		// The offset within each stretch varies, so that no period in the log can hide from the sample.
		from, to := k*len(rows)/limit, (k+1)*len(rows)/limit
		picked[k] = rows[from+int(uint32(k)*0x9e3779b1>>8)%(to-from)]
	}
	return picked
}

// SampleRows returns as many of the rows as a profile samples.
func (t *Table) SampleRows(rows []int32) []int32 {
	const mostRows, mostCells = 1 << 15, 1 << 22
	return Spread(rows, min(mostRows, max(256, mostCells/len(t.Columns))))
}

// Gather copies the cells of the given records, column by column.
func (t *Table) Gather(rows []int32) [][]Cell {
	cells, columns := make([]Cell, len(rows)*len(t.Columns)), make([][]Cell, len(t.Columns))
	for c := range columns {
		columns[c] = cells[c*len(rows):][:len(rows):len(rows)]
	}
	const tile = 16 // a cache line of each column
	var records [tile][]Cell
	for from := 0; from < len(rows); from += tile {
		n := min(tile, len(rows)-from)
		for k := range n {
			records[k] = t.Row(int(rows[from+k]))
		}
		for c, column := range columns {
			for k, record := range records[:n] {
				column[from+k] = record[c]
			}
		}
	}
	return columns
}

// tally is the part of a profile that every cell goes through. Cells within [low, high] change nothing.
type tally struct {
	low, high                float32
	missing, texts, instants int
	other                    Cell // the last cell that is no finite number
	othersVary               bool
}

func (y *tally) add(cell Cell) {
	if x := cell.Float(); x-x == 0 {
		y.low, y.high = min(y.low, x), max(y.high, x)
		return
	}
	y.othersVary, y.other = y.othersVary || y.other != 0 && y.other != cell, cell
	switch {
	case cell == Missing:
		y.missing++
	case cell == Instant:
		y.instants++
	case !cell.IsNumber():
		y.texts++
	}
}

// Profiles describes every column over the given records.
func (t *Table) Profiles(rows []int32, threads int) []Profile {
	parts := min(kernel.Threads(threads), 1+len(rows)/4096)
	tallies := make([][]tally, parts)
	kernel.Each(threads, parts, func(_, part int) {
		mine := slices.Repeat([]tally{{low: math.MaxFloat32, high: -math.MaxFloat32}}, len(t.Columns))
		for _, i := range rows[part*len(rows)/parts : (part+1)*len(rows)/parts] {
			for c, cell := range t.Row(int(i))[:len(mine)] {
				if x, y := cell.Float(), &mine[c]; !(x >= y.low && x <= y.high) {
					y.add(cell)
				}
			}
		}
		tallies[part] = mine
	})
	profiles := make([]Profile, len(t.Columns))
	for c, sample := range t.Gather(t.SampleRows(rows)) {
		p, other := Profile{Min: math.MaxFloat32, Max: -math.MaxFloat32, Sample: sample}, Cell(0)
		for _, part := range tallies {
			y := part[c]
			p.Missing, p.Texts, p.Instants, p.Min, p.Max = p.Missing+y.missing, p.Texts+y.texts, p.Instants+y.instants, min(p.Min, y.low), max(p.Max, y.high)
			p.Varies, other = p.Varies || y.othersVary || other != 0 && y.other != 0 && y.other != other, max(other, y.other)
		}
		p.Numbers, p.Varies = len(rows)-p.Missing-p.Texts-p.Instants, p.Varies || p.Min < p.Max || p.Min == p.Max && other != 0
		profiles[c] = p
	}
	return profiles
}

// Count is how often a cell occurs.
type Count struct {
	Cell  Cell
	Count int
}

// Tally counts the distinct cells, commonest first and otherwise in the order of their first use.
func Tally(cells []Cell) []Count {
	var counts []Count
	places, last := map[Cell]int{}, 0
	for _, cell := range cells {
		if len(counts) == 0 || counts[last].Cell != cell {
			var known bool
			if last, known = places[cell]; !known {
				last, places[cell], counts = len(counts), len(counts), append(counts, Count{Cell: cell})
			}
		}
		counts[last].Count++
	}
	slices.SortStableFunc(counts, func(a, b Count) int { return b.Count - a.Count })
	return counts
}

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
	hashes := make([]uint64, t.Rows)
	kernel.Each(threads, len(t.blocks), func(_, k int) {
		b := t.blocks[k]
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

// Twins numbers the distinct hashes from 0, in the order of their first use, and counts them.
func Twins(hashes []uint64) (group []int32, groups int) {
	size := 16
	for size < 2*len(hashes) {
		size *= 2
	}
	first := kernel.Large[int32](size) // one more than the first record with a hash
	group = make([]int32, len(hashes))
	for i, hash := range hashes {
		at := int(hash>>8) & (size - 1)
		for first[at] != 0 && hashes[first[at]-1] != hash {
			at = (at + 1) & (size - 1)
		}
		if first[at] == 0 {
			first[at], group[i] = int32(i+1), int32(groups)
			groups++
		}
		group[i] = group[first[at]-1]
	}
	return group, groups
}
