package schema

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/known"
	"example.com/rarebit/internal/store"
)

// Type is what a column holds.
type Type string

// The types.
const (
	Number   Type = "number"
	Category Type = "category"
	Time     Type = "time"
	Empty    Type = "empty"
)

// typeOf also counts the cells of a number column that are text.
func typeOf(field cell.Field, p *store.Profile) (t Type, strays int) {
	strays = countWords(p) + p.Dates
	present := p.Numbers + p.Texts + p.Dates
	name := known.Column(field.Name)
	switch {
	case present == 0:
		return Empty, 0
	case 2*p.Dates > present || field.Declared == cell.AsTime:
		return Time, 0
	case field.Declared == cell.AsCategory || field.Declared == cell.AsAddress:
		return Category, 0
	case 5*strays > present || p.Lists > 0:
		return Category, 0
	case (name.IsPort() || name.IsCode()) && !hasFraction(p.Sample) || holdsCodes(p):
		return Category, 0
	}
	return Number, strays
}

// countWords estimates how many of the texts are not words such as T and no, which stand for numbers.
func countWords(p *store.Profile) int {
	if p.Texts == 0 {
		return 0
	}
	texts, truths := 0, 0
	for k, raw := range p.Sample.Cells {
		if raw.IsSpelled() && raw.Kind() >= cell.List {
			texts++
			if !math.IsNaN(p.Sample.Value(k).Quantity()) {
				truths++
			}
		}
	}
	return p.Texts - p.Texts*truths/max(texts, 1)
}

func hasFraction(sample cell.Column) bool {
	for k := range sample.Cells {
		if x := sample.Value(k).Float(); x-math.Floor(x) > 0 {
			return true
		}
	}
	return false
}

// holdsCodes reports whether a column has a few recurring numbers that are names and no amounts: most are in
// hexadecimal, or two of them differ by so little that a feature's float32 would blur them, like Windows status codes.
func holdsCodes(p *store.Profile) bool {
	const mostHexadecimal, mostBlurred, large, blur = 256, 64, 1 << 24, 1e-5
	if p.Sample.Pool.Texts() == 0 && max(-p.Min.Float(), p.Max.Float()) < large {
		return false
	}
	counts, isFew := p.Sample.TallyUpTo(mostHexadecimal)
	if !isFew {
		return false
	}
	counts = slices.DeleteFunc(counts, func(c cell.Count) bool { return !c.Value.IsNumber() })
	numbers, hexadecimal := 0, 0
	for _, c := range counts {
		numbers += c.Count
		if strings.ContainsAny(c.Value.Text(), "xX") {
			hexadecimal += c.Count
		}
	}
	if numbers < 4*len(counts) {
		return false
	}
	if 2*hexadecimal > numbers || len(counts) > mostBlurred {
		return 2*hexadecimal > numbers
	}
	counts = slices.DeleteFunc(counts, func(c cell.Count) bool { return c.Count < 2 })
	slices.SortFunc(counts, func(a, b cell.Count) int { return cmp.Compare(a.Value.Float(), b.Value.Float()) })
	for k := 1; k < len(counts); k++ {
		low, high := counts[k-1].Value, counts[k].Value
		gap, size := high.Float()-low.Float(), math.Abs(high.Float())
		if low.Key() != high.Key() && (gap == 0 || size >= large && gap < blur*size) {
			return true
		}
	}
	return false
}
