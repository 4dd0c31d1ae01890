package engine

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/feature"
	"example.com/rarebit/internal/model"
)

// Reason is how much one column's value moved a score.
type Reason struct {
	Column       string  `json:"column"`
	Value        string  `json:"value"`
	Typical      string  `json:"typical"` // the column's median or commonest value among normal training records
	Contribution float32 `json:"contribution"`
}

// userOrders is how many orders of the columns an explanation for a user averages.
const userOrders = 8

// Explainer attributes scores to columns. Use one for each goroutine.
//
// It starts from the typical normal record, gives it the real record's values one column at a time, and
// credits each column with the change in score. The credits therefore sum to the distance between the two
// scores. They are averaged over several orders, each also reversed, which estimates Shapley values
// (Štrumbelj and Kononenko, 2014). For a linear model every order gives the same, exact credits.
type Explainer struct {
	scorer   *Scorer
	isLinear bool
	typical  []cell.Value
	layout   *feature.Layout
	pair     cell.Batch // the typical record and the real one, with a column for each feature
	binding  feature.Binding

	cells   []cell.Cell
	records []feature.Record
	scores  []float32
}

// NewExplainer returns an Explainer for m.
func NewExplainer(m *model.Model) *Explainer {
	fields := m.Encoder.Fields()
	x := &Explainer{scorer: NewScorer(m), isLinear: m.IsLinear(), layout: m.Encoder.Layout(fields, nil)}
	x.pair = cell.Batch{Fields: fields, Rows: 2, Cells: make([]cell.Cell, 2*len(fields))}
	for k := range m.Encoder.Features {
		x.typical = append(x.typical, cell.Parse(m.Encoder.Features[k].Typical))
		x.pair.Pools = append(x.pair.Pools, new(cell.Pool))
	}
	return x
}

// areAlike reports whether a feature takes two values for one.
func areAlike(f *feature.Feature, a, b cell.Value) bool {
	if a.Key() == b.Key() {
		return true
	}
	if f.IsNumber() {
		return f.Number(a) == f.Number(b)
	}
	return f.Category(a) == f.Category(b) && f.Category(a) != feature.Unknown
}

// load puts a record beside the typical one, and lists the parts in which they differ: features, and then LIBSVM entries after them.
func (x *Explainer) load(r *feature.Record) (parts []int) {
	features := x.layout.Encoder.Features
	for k, pool := range x.pair.Pools {
		pool.Reset()
		x.pair.Row(0)[k] = pool.Add(x.typical[k])
		x.pair.Row(1)[k] = pool.Add(r.Value(k))
		if !areAlike(&features[k], x.typical[k], r.Value(k)) {
			parts = append(parts, k)
		}
	}
	x.binding.Bind(x.layout, &x.pair)
	for e := range r.Index {
		parts = append(parts, len(features)+e)
	}
	return parts
}

// walk returns the scores of the typical record as it takes on the parts, one more at each step.
func (x *Explainer) walk(r *feature.Record, parts []int) []float32 {
	const batch = 64 // bounds the memory for wide records
	width := len(x.typical)
	current := feature.Record{Binding: &x.binding, Cells: slices.Clone(x.pair.Row(0))}
	x.scores = x.scores[:0]
	x.cells = slices.Grow(x.cells[:0], min(batch, len(parts)+1)*width)
	x.take(current)
	for _, part := range parts {
		if len(x.records) == batch {
			x.flush()
		}
		if part < width {
			current.Cells[part] = x.pair.Row(1)[part]
		} else {
			current.Index = append(current.Index, r.Index[part-width])
			current.Values = append(current.Values, r.Values[part-width])
		}
		x.take(current)
	}
	x.flush()
	return x.scores
}

// take queues a copy of a record.
func (x *Explainer) take(r feature.Record) {
	x.cells = append(x.cells, r.Cells...)
	r.Cells = x.cells[len(x.cells)-len(r.Cells):]
	x.records = append(x.records, r)
}

func (x *Explainer) flush() {
	done := len(x.scores)
	x.scores = slices.Grow(x.scores, len(x.records))[:done+len(x.records)]
	x.scorer.Score(x.scores[done:], x.records)
	x.cells, x.records = x.cells[:0], x.records[:0]
}

// Explain returns the credit of every column in which a record differs from the typical normal one,
// highest first. orders is an even number.
func (x *Explainer) Explain(r *feature.Record, orders int) []Reason {
	if x.isLinear {
		orders = 1
	}
	parts := x.load(r)
	credits := make([]float64, len(x.typical)+len(r.Index))
	random := rand.New(rand.NewPCG(1, 1))
	for order := range orders {
		slices.Reverse(parts)
		if order%2 == 0 {
			random.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
		}
		scores := x.walk(r, parts)
		for step, part := range parts {
			credits[part] += float64(scores[step+1]) - float64(scores[step])
		}
	}
	slices.Sort(parts)
	reasons := make([]Reason, len(parts))
	for k, part := range parts {
		reasons[k] = x.describe(r, part)
		reasons[k].Contribution = float32(credits[part] / float64(orders))
	}
	slices.SortStableFunc(reasons, func(a, b Reason) int { return cmp.Compare(b.Contribution, a.Contribution) })
	return reasons
}

func (x *Explainer) describe(r *feature.Record, part int) Reason {
	features := x.layout.Encoder.Features
	if e := part - len(features); e >= 0 {
		return Reason{Column: strconv.Itoa(int(r.Index[e])), Value: cell.Float(float64(r.Values[e])).Rounded().String(), Typical: "0"}
	}
	return Reason{Column: features[part].Name, Value: r.Value(part).String(), Typical: features[part].Typical}
}

// Importance is how much a detector leans on a column.
type Importance struct {
	Column string  `json:"column"`
	Share  float64 `json:"share"` // of the size of all credits
}

// Importances sums the size of each column's credit over some records, and returns the largest shares.
func Importances(m *model.Model, records []feature.Record) []Importance {
	const listed, orders = 20, 2
	x := NewExplainer(m)
	sums := map[string]float64{}
	total := 0.0
	for k := range records {
		for _, reason := range x.Explain(&records[k], orders) {
			size := math.Abs(float64(reason.Contribution))
			sums[reason.Column] += size
			total += size
		}
	}
	importances := []Importance{}
	for column, sum := range sums {
		if sum > 0 {
			importances = append(importances, Importance{Column: column, Share: sum / total})
		}
	}
	slices.SortFunc(importances, func(a, b Importance) int {
		return cmp.Or(cmp.Compare(b.Share, a.Share), cmp.Compare(a.Column, b.Column))
	})
	return importances[:min(len(importances), listed)]
}
