package table

import (
	"math"
	"slices"

	"example.com/rarebit/internal/kernel"
	"example.com/rarebit/internal/parallel"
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
		at, _ := stretch(k, len(rows), limit)
		picked[k] = rows[at]
	}
	return picked
}

// stretch cuts n items into count stretches, and returns the item that stands for the k-th, and its length.
// The offset within each stretch varies, so that no period in the log can hide from the sample.
func stretch(k, n, count int) (at, length int) {
	from, to := k*n/count, (k+1)*n/count
	return from + int(uint32(k)*0x9e3779b1>>8)%(to-from), to - from
}

// Picker is Spread for items that come one at a time.
type Picker struct {
	total, count int
	seen, picked int
	at, length   int // of the next pick
}

// NewPicker returns a Picker of at most limit out of total items.
func NewPicker(total, limit int) Picker {
	p := Picker{total: total, count: min(total, limit)}
	p.aim()
	return p
}

func (p *Picker) aim() {
	if p.picked < p.count {
		p.at, p.length = stretch(p.picked, p.total, p.count)
	}
}

// Next returns how many items the next one stands for, or 0 if it is not picked.
func (p *Picker) Next() (standsFor int) {
	if p.seen == p.at {
		standsFor = p.length
		p.picked++
		p.aim()
	}
	p.seen++
	return standsFor
}

// CountWhere counts the rows that pass a test.
func CountWhere(rows []int32, test func(int32) bool) (count int) {
	for _, i := range rows {
		if test(i) {
			count++
		}
	}
	return count
}

// SpreadClasses is Spread for the rows that are not marked and for those that are, without a list of each.
func SpreadClasses(rows []int32, marked func(int32) bool, limit int) (picked [2][]int32, totals [2]int) {
	totals[1] = CountWhere(rows, marked)
	totals[0] = len(rows) - totals[1]
	pickers := [2]Picker{NewPicker(totals[0], limit), NewPicker(totals[1], limit)}
	for _, i := range rows {
		if class := kernel.Bit(marked(i)); pickers[class].Next() > 0 {
			picked[class] = append(picked[class], i)
		}
	}
	return picked, totals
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
		if t.Space.Trim(); from%fetchedRows == 0 {
			t.fetchScattered(rows[from:min(from+fetchedRows, len(rows))])
		}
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
	parts := min(parallel.Threads(threads), 1+len(rows)/4096)
	tallies := make([][]tally, parts)
	parallel.Each(threads, parts, func(_, part int) {
		mine := slices.Repeat([]tally{{low: math.MaxFloat32, high: -math.MaxFloat32}}, len(t.Columns))
		for k, i := range rows[part*len(rows)/parts : (part+1)*len(rows)/parts] {
			if k%1024 == 0 {
				t.Space.Trim()
			}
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
func Tally(cells []Cell) []Count { return TallyUpTo(cells, len(cells)) }

// TallyUpTo is Tally, but gives up with one count too many if there are more than limit.
func TallyUpTo(cells []Cell, limit int) []Count {
	var counts []Count
	places, last := map[Cell]int{}, 0
	for _, cell := range cells {
		if len(counts) == 0 || counts[last].Cell != cell {
			var known bool
			if last, known = places[cell]; !known {
				last, places[cell], counts = len(counts), len(counts), append(counts, Count{Cell: cell})
			}
		}
		if counts[last].Count++; len(counts) > limit {
			break
		}
	}
	slices.SortStableFunc(counts, func(a, b Count) int { return b.Count - a.Count })
	return counts
}
