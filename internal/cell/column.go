package cell

import "slices"

// Column is the values of some records. In a column that an Interner made, equal numbers and texts have equal cells.
type Column struct {
	Cells []Cell
	Pool  *Pool
}

// Value returns the k-th value.
func (c Column) Value(k int) Value { return c.Pool.Value(c.Cells[k]) }

// Count is how often a value occurs.
type Count struct {
	Cell  Cell
	Value Value
	Count int
}

// Tally counts the distinct cells, commonest first and otherwise in the order of their first use.
func (c Column) Tally() []Count {
	counts, _ := c.TallyUpTo(len(c.Cells))
	return counts
}

// TallyUpTo is Tally, but gives up if there are more than limit.
func (c Column) TallyUpTo(limit int) (counts []Count, ok bool) {
	places := map[Cell]int{}
	last := 0
	for _, cell := range c.Cells {
		if len(counts) == 0 || counts[last].Cell != cell {
			place, known := places[cell]
			if !known && len(counts) == limit {
				return nil, false
			}
			if !known {
				place = len(counts)
				places[cell] = place
				counts = append(counts, Count{Cell: cell, Value: c.Pool.Value(cell)})
			}
			last = place
		}
		counts[last].Count++
	}
	slices.SortStableFunc(counts, func(a, b Count) int { return b.Count - a.Count })
	return counts, true
}

// Interner fills a pool in which each value stands once. The zero value is ready.
type Interner struct {
	Pool  Pool
	texts Dictionary[Cell]
	words map[Value]Cell
}

// Add returns the one cell of v.
func (in *Interner) Add(v Value) Cell {
	if c, ok := v.Inline(); ok {
		return c
	}
	if v.IsSpelled() {
		key := KeyOf(v.text)
		c, known := in.texts.Find(key, v.text)
		if !known {
			c = in.Pool.Add(v)
			in.texts.Add(key, v.text, c)
		}
		return c
	}
	c, known := in.words[v]
	if !known {
		if in.words == nil {
			in.words = map[Value]Cell{}
		}
		c = in.Pool.Add(v)
		in.words[v] = c
	}
	return c
}

// Copy is Add for a cell of another pool. Times are not interned, as they seldom repeat and are never counted.
func (in *Interner) Copy(c Cell, from *Pool) Cell {
	v := from.Value(c)
	if v.IsInstant() {
		return in.Pool.Add(v)
	}
	return in.Add(v)
}

// Reset empties the pool, and keeps its memory.
func (in *Interner) Reset() {
	in.Pool.Reset()
	in.texts.Reset()
	clear(in.words)
}
