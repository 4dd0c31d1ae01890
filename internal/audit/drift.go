package audit

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"example.com/rarebit/internal/feature"
	"example.com/rarebit/internal/table"
)

// Census counts new records in the bins of an encoder's summary.
type Census struct {
	encoder *feature.Encoder
	records int
	columns []columnCensus
}

type columnCensus struct {
	bins    []int
	missing int
	unseen  map[string]int
}

// NewCensus returns an empty census.
func NewCensus(e *feature.Encoder) *Census {
	c := &Census{encoder: e, columns: make([]columnCensus, len(e.Features))}
	for k := range c.columns {
		c.columns[k] = columnCensus{bins: make([]int, len(e.Features[k].Shares)), unseen: map[string]int{}}
	}
	return c
}

// Add counts one record.
func (c *Census) Add(b *feature.Binding, cells []table.Cell) {
	const mostValues, longestValue = 1000, 200 // bounds the memory for unseen values
	c.records++
	for k := range c.columns {
		f, column, cell := &c.encoder.Features[k], &c.columns[k], b.Cell(cells, k)
		bin, isKnown := 0, true
		if f.IsNumber() {
			x := cell.Float()
			if code := cell.Code(); code >= 0 {
				own, _ := f.Cell(b.Texts[k][code])
				x = own.Float()
			}
			bin, isKnown = f.Bin(x), x == x
		} else if bin = int(f.Category(cell, b.Texts[k])); bin < 0 {
			bin, isKnown = len(f.Categories), false
		}
		if column.bins[bin]++; cell == table.Missing {
			column.missing++
		} else if !isKnown {
			if value := cell.Spell(b.Texts[k]); column.unseen[value] > 0 || len(column.unseen) < mostValues && len(value) <= longestValue {
				column.unseen[value]++
			}
		}
	}
}

// Shift is how far one column has moved.
type Shift struct {
	Column string `json:"column"`
	// PSI is the population stability index, Σ (p − q)·ln(p/q) over the bins' shares now and in training.
	// By custom, under 0.1 is little and over 0.25 is much.
	PSI           float64  `json:"psi"`
	Missing       float64  `json:"missing"` // shares of the records
	MissingBefore float64  `json:"missing_in_training"`
	Unseen        float64  `json:"unseen"`
	UnseenValues  []string `json:"unseen_values"` // the commonest
}

// Shifts ranks the columns by how far they have moved.
func (c *Census) Shifts() []Shift {
	const listed = 5
	n, shifts := float64(c.records), make([]Shift, len(c.columns))
	floor := max(1e-4, 0.5/n) // stands in for an empty bin
	for k, column := range c.columns {
		f, s := &c.encoder.Features[k], &shifts[k]
		*s = Shift{Column: f.Name, Missing: float64(column.missing) / n, MissingBefore: f.Missing}
		for bin, count := range column.bins {
			p, q := max(float64(count)/n, floor), max(float64(f.Shares[bin]), floor)
			s.PSI += (p - q) * math.Log(p/q)
		}
		if s.Unseen = float64(column.bins[len(column.bins)-1]) / n; f.IsNumber() || f.Category(table.Missing, nil) < 0 {
			s.Unseen -= s.Missing
		}
		values := slices.SortedFunc(maps.Keys(column.unseen), func(a, b string) int { return cmp.Or(column.unseen[b]-column.unseen[a], cmp.Compare(a, b)) })
		s.UnseenValues = append([]string{}, values[:min(len(values), listed)]...)
	}
	slices.SortStableFunc(shifts, func(a, b Shift) int { return cmp.Compare(b.PSI, a.PSI) })
	return shifts
}
