// Package feature turns the cells of a record into the numbers that a model reads.
//
// An encoded record has one dense value for each number column, and then sparse entries: a flag for
// a missing number, two weights that place a number between its knots, a one for each category, and
// the features of a LIBSVM file.
package feature

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/rarebit/internal/kernel"
	"example.com/rarebit/internal/table"
)

// Feature is how one column is encoded, with a summary of its training values.
type Feature struct {
	Name string `json:"name"`

	// A number x becomes z = (t − Mean)·Scale, where t = sign(x)·ln(1+|x|) if Log is set and x otherwise.
	Log         bool      `json:"log,omitempty"`
	Mean        float32   `json:"mean,omitempty"`
	Scale       float32   `json:"scale,omitempty"`
	Knots       []float32 `json:"knots,omitempty"` // ascending values of z; none, or two or more
	FlagMissing bool      `json:"flag_missing,omitempty"`

	// Categories is nil for a number. The empty string stands for a missing value.
	Categories []string `json:"categories,omitempty"`
	HasOther   bool     `json:"has_other,omitempty"` // rarer values share one more input

	Typical string    `json:"typical"`         // the median or commonest value of the normal records
	Missing float64   `json:"missing"`         // the share of training records without a value
	Edges   []float32 `json:"edges,omitempty"` // for a number: bin k holds the values from Edges[k−1] to below Edges[k]
	Shares  []float32 `json:"shares"`          // of the training records in each bin or category, and then the rest

	first  int32 // the first sparse input
	byText map[string]int32
	byCell map[table.Cell]int32
}

// IsNumber tells numbers from categories.
func (f *Feature) IsNumber() bool { return f.Categories == nil }

// First is the position of the feature's first sparse input. A number's knots come before its flag.
func (f *Feature) First() int { return int(f.first) }

// Indexed encodes LIBSVM features: index Index[k] with value x becomes sign(x)·ln(1+|x|)·Scale[k].
// Indices that training did not see are passed over.
type Indexed struct {
	Index []int32   `json:"index"`
	Scale []float32 `json:"scale"`

	first int32
	place []int32 // one more than k, by index
}

// First is the position of the first input.
func (x *Indexed) First() int { return int(x.first) }

// Encoder is the fitted encoding of a log. After Prepare it does not change, so goroutines may share it.
type Encoder struct {
	Features []Feature `json:"features"`
	Indexed  *Indexed  `json:"indexed,omitempty"`
	Clip     float32   `json:"clip"` // the dense values are held within ±Clip

	numbers, categories []int // positions in Features
	logged, mean, scale []float32
	width, entries      int
	knots               knotTable
}

// Limit holds every z finite before it meets the knots.
const Limit = 1e6

// Prepare checks the encoder, which may come from a file, and builds its tables.
func (e *Encoder) Prepare() error {
	e.numbers, e.categories, e.knots = nil, nil, knotTable{}
	for k := range e.Features {
		if e.Features[k].IsNumber() {
			e.numbers = append(e.numbers, k)
		} else {
			e.categories = append(e.categories, k)
		}
	}
	padded := kernel.Pad(len(e.numbers))
	e.logged, e.mean, e.scale = make([]float32, padded), make([]float32, padded), make([]float32, padded)
	e.width, e.entries = len(e.numbers), len(e.categories)
	for j, k := range e.numbers {
		if err := e.prepareNumber(j, &e.Features[k]); err != nil {
			return fmt.Errorf("feature %q: %w", e.Features[k].Name, err)
		}
	}
	for _, k := range e.categories {
		f := &e.Features[k]
		if len(f.Categories) == 0 || len(f.Shares) != len(f.Categories)+1 {
			return fmt.Errorf("feature %q: its summary does not fit its categories", f.Name)
		}
		f.first, f.byText, f.byCell = int32(e.width), map[string]int32{}, map[table.Cell]int32{}
		for i, name := range f.Categories {
			if x, ok := table.ParseValue(name); ok {
				f.byCell[table.Number(x)] = int32(i)
			} else {
				f.byText[name] = int32(i)
			}
		}
		f.addOtherCases()
		if e.width += len(f.Categories); f.HasOther {
			e.width++
		}
	}
	if x := e.Indexed; x != nil {
		if len(x.Index) == 0 || len(x.Scale) != len(x.Index) || !ascending(x.Index) || x.Index[0] < 0 || x.Index[len(x.Index)-1] > table.MaxSparseIndex {
			return errors.New("the indexed features are out of order or out of range")
		}
		x.first, x.place = int32(e.width), make([]int32, x.Index[len(x.Index)-1]+1)
		for k, index := range x.Index {
			x.place[index] = int32(k + 1)
		}
		e.width += len(x.Index)
	}
	if !(e.Clip > 0 && e.Clip <= Limit) {
		return errors.New("the clip is out of range")
	}
	return nil
}

// addOtherCases lets TCP and Tcp stand for tcp, unless they are categories themselves.
// Short or mixed-case values, such as Zeek's histories, may differ by case alone, and are left as they are.
func (f *Feature) addOtherCases() {
	for i, name := range f.Categories {
		if _, isText := f.byText[name]; !isText || len(name) < 3 {
			continue
		}
		lower := strings.ToLower(name)
		first, size := utf8.DecodeRuneInString(lower)
		spellings := []string{lower, strings.ToUpper(name), string(unicode.ToUpper(first)) + lower[size:]}
		for _, spelling := range spellings {
			if _, taken := f.byText[spelling]; !taken && slices.Contains(spellings, name) {
				f.byText[spelling] = int32(i)
			}
		}
	}
}

// Texts yields, in order, each text that stands for a category, with that category's position.
func (f *Feature) Texts() iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for _, text := range slices.Sorted(maps.Keys(f.byText)) {
			if !yield(text, int(f.byText[text])) {
				return
			}
		}
	}
}

func ascending[T int32 | float32](values []T) bool {
	return slices.IsSorted(values) && len(slices.Compact(slices.Clone(values))) == len(values)
}

func (e *Encoder) prepareNumber(j int, f *Feature) error {
	if len(f.Knots) == 1 || !ascending(f.Knots) || !slices.IsSorted(f.Edges) || len(f.Shares) != len(f.Edges)+2 || !(f.Scale > 0) || math.Abs(float64(f.Mean)) > math.MaxFloat32/4 {
		return errors.New("its scale, knots or summary are malformed")
	}
	if e.mean[j], e.scale[j] = f.Mean, f.Scale; f.Log {
		e.logged[j] = 1
	}
	f.first = int32(e.width)
	e.knots.add(j, f)
	if e.width, e.entries = e.width+len(f.Knots), e.entries+min(len(f.Knots), 2); f.FlagMissing {
		e.width, e.entries = e.width+1, e.entries+1
	}
	return nil
}

// Width is the number of inputs.
func (e *Encoder) Width() int { return e.width }

// Columns lists the columns that the encoder reads.
func (e *Encoder) Columns() []string {
	names := make([]string, len(e.Features))
	for k := range e.Features {
		names[k] = e.Features[k].Name
	}
	return names
}

// Names lists the columns, and then the indices of any LIBSVM features.
func (e *Encoder) Names() []string {
	names := e.Columns()
	if e.Indexed != nil {
		for _, index := range e.Indexed.Index {
			names = append(names, strconv.Itoa(int(index)))
		}
	}
	return names
}

// Category returns the position in Categories of a cell of a column with the given texts, or −1.
func (f *Feature) Category(cell table.Cell, texts []string) int32 {
	place, known := int32(0), false
	if code := cell.Code(); code >= 0 {
		place, known = f.byText[texts[code]]
	} else {
		place, known = f.byCell[cell]
	}
	if !known {
		return -1
	}
	return place
}

// Cell reads a value's text, for the binding that Own returns. ok is false for a word in a number column.
func (f *Feature) Cell(text string) (cell table.Cell, ok bool) {
	if place, known := f.byText[text]; known {
		return table.TextCell(int(place)), true
	}
	if x, ok := table.ParseValue(text); ok {
		return table.Number(x), true
	}
	if truth, ok := table.Truth(text); ok && f.IsNumber() {
		return table.Number(float64(truth)), true
	}
	return table.OtherText, !f.IsNumber()
}

// Bin returns the position in Shares of a number, which is NaN if missing.
func (f *Feature) Bin(x float32) int {
	if x != x {
		return len(f.Edges) + 1
	}
	return sort.Search(len(f.Edges), func(k int) bool { return f.Edges[k] > x })
}
