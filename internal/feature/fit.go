package feature

import (
	"cmp"
	"math"
	"slices"

	"example.com/rarebit/internal/kernel"
	"example.com/rarebit/internal/parallel"
	"example.com/rarebit/internal/table"
)

// Recipe is the choices of an encoding.
type Recipe struct {
	Knots int     // the most knots of a number; 0 for none
	Clip  float32 // the dense values are held within ±Clip
}

// Source is a column to encode.
type Source struct {
	Column   int
	IsNumber bool
}

// Training is the records that an encoder is fitted on.
type Training struct {
	Table    *table.Table
	Rows     []int32
	Sampled  []int32 // those whose cells the profiles hold
	Attacks  []int32 // a sample of those of the period
	IsAttack func(row int32) bool
	Profiles []table.Profile // over Rows
	Sources  []Source
	Threads  int
}

const (
	maxCategories = 256
	summaryBins   = 16
)

// Fit returns the encoder for the training records.
func Fit(t *Training, recipe Recipe) (*Encoder, error) {
	sampled, attackCells := t.Sampled, t.Table.Gather(t.Table.SampleRows(t.Attacks))
	e := &Encoder{Features: make([]Feature, len(t.Sources)), Clip: recipe.Clip}
	parallel.Each(t.Threads, len(t.Sources), func(_, k int) {
		c := t.Sources[k].Column
		s := samples{Profile: &t.Profiles[c], texts: t.Table.Columns[c].Texts, attacks: attackCells[c], whole: len(sampled) == len(t.Rows)}
		for j := 0; j < len(sampled); j += len(sampled)/1024 + 1 {
			if !t.IsAttack(sampled[j]) {
				s.normal = append(s.normal, s.Sample[j])
			}
		}
		f := &e.Features[k]
		f.Name, f.Missing = t.Table.Columns[c].Name, float64(s.Missing)/float64(len(t.Rows))
		if t.Sources[k].IsNumber {
			f.fitNumber(&s, recipe)
		} else {
			f.fitCategory(&s)
		}
	})
	e.Indexed = fitIndexed(t)
	return e, e.Prepare()
}

// samples are the cells of one column.
type samples struct {
	*table.Profile
	texts           []string
	attacks, normal []table.Cell
	whole           bool // the profile's sample is all records
}

// sorted returns the finite numbers among cells.
func (s *samples) sorted(cells []table.Cell) []float32 {
	values := make([]float32, 0, len(cells))
	for _, cell := range cells {
		if x := cell.Float(); x-x == 0 {
			values = append(values, min(max(x, -math.MaxFloat32/4), math.MaxFloat32/4))
		} else if code := cell.Code(); code >= 0 {
			if truth, ok := table.Truth(s.texts[code]); ok {
				values = append(values, truth)
			}
		}
	}
	kernel.SortFloats(values)
	return values
}

// quantiles returns the distinct values at steps+1 even steps through sorted.
func quantiles(sorted []float32, steps int) []float32 {
	var values []float32
	for k := 0; k <= steps && len(sorted) > 0; k++ {
		values = append(values, sorted[k*(len(sorted)-1)/steps])
	}
	return slices.Compact(values)
}

// moments returns the mean, deviation and skewness of f over sorted values.
func moments(sorted []float32, f func(float32) float64) (mean, deviation, skew float64) {
	var sums [3]float64
	origin, n := f(sorted[len(sorted)/2]), float64(len(sorted))
	for i, d := 0, 0.0; i < len(sorted); i++ {
		if i == 0 || sorted[i] != sorted[i-1] {
			d = f(sorted[i]) - origin
		}
		sums[0], sums[1], sums[2] = sums[0]+d, sums[1]+d*d, sums[2]+d*d*d
	}
	m := sums[0] / n
	deviation = math.Sqrt(max(sums[1]/n-m*m, 0))
	return origin + m, deviation, (sums[2]/n - 3*m*sums[1]/n + 2*m*m*m) / (deviation * deviation * deviation)
}

func (f *Feature) fitNumber(s *samples, recipe Recipe) {
	values := s.sorted(s.Sample)
	f.summarize(values, s)
	if s.Min <= s.Max && (len(values) == 0 || values[0] == values[len(values)-1] && s.Min < s.Max) { // the sample missed what varies
		values = slices.Concat(s.sorted([]table.Cell{table.Number(float64(s.Min))}), values, s.sorted([]table.Cell{table.Number(float64(s.Max))}))
	}
	f.Scale, f.FlagMissing = 1, s.Missing+s.Instants > 0 || slices.ContainsFunc(s.Sample, func(cell table.Cell) bool { return cell.Code() >= 0 && len(s.sorted([]table.Cell{cell})) == 0 })
	if len(values) == 0 {
		return
	}

	// A heavy tail is a skewed column with values large enough for the logarithm to change.
	mean, deviation, skew := moments(values, func(x float32) float64 { return float64(x) })
	largest := max(-values[0], values[len(values)-1])
	if f.Log = math.Abs(skew) > 1 && largest > 2 || largest > 1e15; f.Log {
		mean, deviation, _ = moments(values, signedLog)
	}
	if f.Mean = float32(mean); deviation > 1e-30 {
		f.Scale = float32(1 / deviation)
	}
	if recipe.Knots > 0 {
		f.placeKnots(values, s.sorted(s.attacks), recipe.Knots)
	}
}

// placeKnots takes half the knots from the quantiles of all records and half from those of the attacks,
// which are too rare to show in the first.
func (f *Feature) placeKnots(all, attacks []float32, most int) {
	raw := slices.Concat(quantiles(all, most/2-1), quantiles(attacks, most/2-1))
	slices.Sort(raw)
	raw = slices.Compact(raw)
	if len(raw) < 3 && len(slices.Compact(slices.Clone(all))) < 3 { // the dense value says it all
		return
	}
	// The same routine as in encoding, so that a value at a knot lands exactly on it.
	z, logged := make([]float32, kernel.Pad(len(raw))), float32(0)
	if copy(z, raw); f.Log {
		logged = 1
	}
	fill := func(x float32) []float32 { return slices.Repeat([]float32{x}, len(z)) }
	kernel.Best.Standardize(z, fill(logged), fill(f.Mean), fill(f.Scale), Limit)
	const closest = 1e-3 // in deviations; nearer knots would only magnify rounding
	for _, knot := range z[:len(raw)] {
		if len(f.Knots) == 0 || knot-f.Knots[len(f.Knots)-1] >= closest {
			f.Knots = append(f.Knots, knot+0)
		}
	}
	if len(f.Knots) < 2 {
		f.Knots = nil
	}
}

func (f *Feature) summarize(values []float32, s *samples) {
	if normal := s.sorted(s.normal); 2*len(normal) > len(s.normal) {
		f.Typical = table.Number(float64(normal[len(normal)/2])).Spell(nil)
	}
	// A value that fills a bin gets one of its own.
	for k := 1; k < summaryBins && len(values) > 0; k++ {
		edge := values[k*len(values)/summaryBins]
		if f.Edges = append(f.Edges, edge); edge == values[(k-1)*len(values)/summaryBins] {
			f.Edges = append(f.Edges, math.Nextafter32(edge, math.MaxFloat32))
		}
	}
	slices.Sort(f.Edges)
	f.Edges = slices.Compact(f.Edges)
	below := 0
	for k := range len(f.Edges) + 1 {
		end := len(values)
		if k < len(f.Edges) {
			end, _ = slices.BinarySearch(values, f.Edges[k])
		}
		f.Shares, below = append(f.Shares, float32(end-below)/float32(len(s.Sample))), end
	}
	f.Shares = append(f.Shares, float32(len(s.Sample)-len(values))/float32(len(s.Sample)))
}

// fitCategory gives an input to each value that occurs twice or more, up to a limit.
// Attacks count in full even if the sample holds few of them.
func (f *Feature) fitCategory(s *samples) {
	inSample, counts := map[table.Cell]int{}, table.Tally(s.Sample)
	for _, count := range counts {
		inSample[count.Cell] = count.Count
	}
	if !s.whole {
		counts = table.Tally(slices.Concat(s.Sample, s.attacks))
	}
	slices.SortFunc(counts, func(a, b table.Count) int {
		if a.Count != b.Count {
			return b.Count - a.Count
		}
		return cmp.Compare(a.Cell.Spell(s.texts), b.Cell.Spell(s.texts))
	})
	rest := len(s.Sample)
	f.Categories = []string{}
	for _, count := range counts {
		if count.Count < 2 && len(f.Categories) > 0 || len(f.Categories) == maxCategories || (count.Cell == table.OtherText || count.Cell == table.Instant) && len(counts) > 1 {
			f.HasOther = true
			continue
		}
		f.Categories = append(f.Categories, count.Cell.Spell(s.texts))
		f.Shares, rest = append(f.Shares, float32(inSample[count.Cell])/float32(len(s.Sample))), rest-inSample[count.Cell]
	}
	if f.Shares = append(f.Shares, float32(rest)/float32(len(s.Sample))); len(s.normal) > 0 {
		f.Typical = table.Tally(s.normal)[0].Cell.Spell(s.texts)
	}
}

// fitIndexed scales each LIBSVM feature by its largest value, which unlike centring keeps zeros.
func fitIndexed(t *Training) *Indexed {
	largest := make([]float32, t.Table.SparseWidth)
	for _, i := range t.Rows[:len(t.Rows)*min(len(largest), 1)] {
		r := t.Table.Record(int(i))
		for e, j := range r.Index {
			if size := max(r.Value[e], -r.Value[e]); size > largest[j] {
				largest[j] = size
			}
		}
	}
	var x Indexed
	for j, size := range largest {
		if size > 1e-30 {
			x.Index, x.Scale = append(x.Index, int32(j)), append(x.Scale, float32(1/signedLog(size)))
		}
	}
	if x.Index == nil {
		return nil
	}
	return &x
}
