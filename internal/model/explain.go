package model

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"example.com/rarebit/internal/feature"
	"example.com/rarebit/internal/table"
)

// Reason is how much one column's value moved a score.
type Reason struct {
	Column       string  `json:"column"`
	Value        string  `json:"value"`
	Typical      string  `json:"typical"`
	Contribution float32 `json:"contribution"`
}

// ExplainPairs is how many orders of the columns, each with its reverse, an explanation for a user averages.
const ExplainPairs = 4

// Explainer attributes scores to columns. Use one for each goroutine.
//
// It starts from the typical normal record, gives it the real record's values one column at a time, and
// credits each column with the change in score. The credits therefore sum to the distance between the two
// scores. They are averaged over several orders, each also reversed, which estimates Shapley values
// (Štrumbelj and Kononenko, 2014). For a linear model every order gives the same, exact credits.
type Explainer struct {
	model   *Model
	scorer  *Scorer
	own     *feature.Binding
	typical []table.Cell

	cells   []table.Cell
	records []table.Record
	scores  []float32
}

// NewExplainer returns an Explainer for m.
func (m *Model) NewExplainer() *Explainer {
	x := &Explainer{model: m, scorer: m.NewScorer(), own: m.Encoder.Own()}
	for k := range m.Encoder.Features {
		cell, _ := m.Encoder.Features[k].Cell(m.Encoder.Features[k].Typical)
		x.typical = append(x.typical, cell)
	}
	return x
}

// departures lists where a record differs from the typical one: features, and then LIBSVM entries after them.
func (x *Explainer) departures(cells []table.Cell, r table.Record) []int {
	var parts []int
	for k, cell := range cells {
		if cell != x.typical[k] {
			parts = append(parts, k)
		}
	}
	for e := range r.Index {
		parts = append(parts, len(cells)+e)
	}
	return parts
}

// walk returns the scores of the typical record as it takes on the parts, one more at each step.
func (x *Explainer) walk(cells []table.Cell, r table.Record, parts []int) []float32 {
	const batch = 64 // bounds the memory for wide records
	var index []int32
	var value []float32
	current := slices.Clone(x.typical)
	x.scores = slices.Grow(x.scores[:0], len(parts)+1)[:len(parts)+1]
	x.cells, x.records = slices.Grow(x.cells[:0], batch*len(cells)), x.records[:0]
	for step := range x.scores {
		if step > 0 && parts[step-1] < len(cells) {
			current[parts[step-1]] = cells[parts[step-1]]
		} else if step > 0 {
			index, value = append(index, r.Index[parts[step-1]-len(cells)]), append(value, r.Value[parts[step-1]-len(cells)])
		}
		x.cells = append(x.cells, current...)
		if x.records = append(x.records, table.Record{Cells: x.cells[len(x.cells)-len(cells):], Index: index, Value: value}); len(x.records) == batch || step == len(parts) {
			x.scorer.Score(x.scores[step+1-len(x.records):], x.own, x.records, nil)
			x.cells, x.records = x.cells[:0], x.records[:0]
		}
	}
	return x.scores
}

// Explain returns the credit of every column in which a record differs from the typical normal one,
// highest first. pairs is the number of orders to try, each with its reverse.
func (x *Explainer) Explain(b *feature.Binding, r table.Record, pairs int) []Reason {
	cells := b.Adopt(nil, r.Cells)
	parts, random := x.departures(cells, r), rand.New(rand.NewPCG(1, 1))
	credits, orders := make([]float64, len(cells)+len(r.Index)), 2*pairs
	if len(x.model.Network.Widths()) == 2 {
		orders = 1
	}
	for order := range orders {
		if slices.Reverse(parts); order%2 == 0 {
			random.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
		}
		scores := x.walk(cells, r, parts)
		for step, part := range parts {
			credits[part] += float64(scores[step+1]) - float64(scores[step])
		}
	}
	slices.Sort(parts)
	reasons := make([]Reason, len(parts))
	for i, part := range parts {
		if e := part - len(cells); e >= 0 {
			reasons[i] = Reason{strconv.Itoa(int(r.Index[e])), table.Number(float64(r.Value[e])).Spell(nil), "0", 0}
		} else {
			reasons[i] = Reason{b.Features[part].Name, b.Cell(r.Cells, part).Spell(b.Texts[part]), b.Features[part].Typical, 0}
		}
		reasons[i].Contribution = float32(credits[part] / float64(orders))
	}
	slices.SortStableFunc(reasons, func(a, b Reason) int { return cmp.Compare(b.Contribution, a.Contribution) })
	return reasons
}

// Reliance is how much a detector leans on a column.
type Reliance struct {
	Column string  `json:"column"`
	Share  float64 `json:"share"` // of the size of all credits
}

// Leans sums the size of each column's credit over some records, and returns the largest shares.
func (m *Model) Leans(b *feature.Binding, records []table.Record) []Reliance {
	const listed = 20
	x, sums, total := m.NewExplainer(), map[string]float64{}, 0.0
	for _, r := range records {
		for _, reason := range x.Explain(b, r, 1) {
			sums[reason.Column] += math.Abs(float64(reason.Contribution))
			total += math.Abs(float64(reason.Contribution))
		}
	}
	leans := []Reliance{}
	for column, sum := range sums {
		if sum > 0 {
			leans = append(leans, Reliance{column, sum / total})
		}
	}
	slices.SortFunc(leans, func(a, b Reliance) int { return cmp.Or(cmp.Compare(b.Share, a.Share), cmp.Compare(a.Column, b.Column)) })
	return leans[:min(len(leans), listed)]
}
