package model

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"example.com/rarebit/internal/feature"
	"example.com/rarebit/internal/table"
)

// Assembler builds records from named values, for the Go API and the service, and scores them.
// Use one for each goroutine. It allocates nothing once it has seen a batch as large.
type Assembler struct {
	*Model
	Binding *feature.Binding
	Records []table.Record

	scorer *Scorer
	places map[string]int // by name as it is, and by key
	cells  []table.Cell
	index  []int32
	value  []float32
	scores []float32
}

// NewAssembler returns an Assembler for m.
func (m *Model) NewAssembler() *Assembler {
	a := &Assembler{Model: m, Binding: m.Encoder.Own(), scorer: m.NewScorer(), places: map[string]int{}}
	for k, name := range m.Encoder.Columns() {
		a.places[name], a.places[table.Key(name)] = k, k
	}
	return a
}

// Reset forgets the records.
func (a *Assembler) Reset() {
	a.Records, a.cells, a.index, a.value = a.Records[:0], a.cells[:0], a.index[:0], a.value[:0]
}

// Begin adds a record in which every value is missing.
func (a *Assembler) Begin() {
	from := len(a.cells)
	for range a.Encoder.Features {
		a.cells = append(a.cells, table.Missing)
	}
	a.Records = append(a.Records, table.Record{Cells: a.cells[from:]})
}

func (a *Assembler) last() *table.Record { return &a.Records[len(a.Records)-1] }

// Place returns the feature that a field feeds, or −1. A LIBSVM index i has the place len(Features)+i.
func (a *Assembler) Place(name string) int {
	if k, found := a.places[name]; found {
		return k
	}
	if a.Encoder.Indexed != nil && name != "" && name[0] >= '0' && name[0] <= '9' {
		if index, err := strconv.Atoi(name); err == nil && index <= table.MaxSparseIndex {
			return len(a.Encoder.Features) + index
		}
	}
	var buffer [64]byte
	if k, found := a.places[string(table.AppendKey(buffer[:0], name))]; found {
		return k
	}
	return -1
}

// SetNumber gives the last record a number at a place.
func (a *Assembler) SetNumber(place int, x float64) {
	r := a.last()
	if place < len(r.Cells) {
		r.Cells[place] = table.Number(x)
		return
	}
	a.index, a.value = append(a.index, int32(place-len(r.Cells))), append(a.value, float32(x))
	r.Index, r.Value = a.index[len(a.index)-len(r.Index)-1:], a.value[len(a.value)-len(r.Index)-1:]
}

// SetText gives the last record a value as a log would spell it.
func (a *Assembler) SetText(place int, text string) error {
	text = table.Clean(strings.TrimSpace(text))
	ok, name := false, ""
	if r := a.last(); place < len(r.Cells) {
		r.Cells[place], ok = a.Encoder.Features[place].Cell(text)
		name = a.Encoder.Features[place].Name
	} else if x, isNumber := table.ParseValue(text); isNumber {
		a.SetNumber(place, x)
		return nil
	} else {
		name = strconv.Itoa(place - len(r.Cells))
	}
	if !ok {
		return NotNumber(name, strings.Clone(text))
	}
	return nil
}

// NotNumber is the error for text where training had numbers.
func NotNumber(field, text string) error {
	return fmt.Errorf("field %q: %.40q is not a number; give a number, or no value", field, text)
}

// End checks the last record.
func (a *Assembler) End() error {
	r := a.last()
	if !slices.IsSorted(r.Index) { // the order of a sum changes its last bits
		entries := table.SparseRows{Index: r.Index, Value: r.Value}
		if err := entries.SortFrom(0); err != nil {
			return err
		}
	}
	return a.CheckKeys(a.Binding, r.Cells)
}

// Add adds a record of Go values. Nested maps give names joined by dots.
func (a *Assembler) Add(record map[string]any) error {
	a.Begin()
	found := 0
	for k := range a.Encoder.Features { // the usual case: flat, with the names as in training
		if value, present := record[a.Encoder.Features[k].Name]; present {
			if err := a.set(k, a.Encoder.Features[k].Name, value); err != nil {
				return err
			}
			found++
		}
	}
	if found < len(record) && (found < len(a.Encoder.Features) || a.Encoder.Indexed != nil) {
		var prefix [128]byte
		if err := a.search(prefix[:0], record, 1); err != nil {
			return err
		}
	}
	return a.End()
}

// search fills in what is still missing from fields in another letter case, or nested ones.
func (a *Assembler) search(prefix []byte, record map[string]any, depth int) (err error) {
	if depth > table.MaxDepth {
		return fmt.Errorf("the record is nested %w of %d levels", table.ErrLimit, table.MaxDepth)
	}
	for name, value := range record {
		path := append(prefix, name...) // siblings share the buffer
		if nested, isMap := value.(map[string]any); isMap {
			err = a.search(append(path, '.'), nested, depth+1)
		} else if k := a.Place(table.View(path)); k >= len(a.Encoder.Features) || k >= 0 && a.last().Cells[k] == table.Missing {
			err = a.set(k, name, value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *Assembler) set(place int, name string, value any) error {
	switch v := value.(type) {
	case nil:
	case float64:
		a.SetNumber(place, v)
	case string:
		return a.SetText(place, v)
	case json.Number:
		return a.SetText(place, string(v))
	case []byte:
		return a.SetText(place, table.View(v))
	default:
		return a.setOther(place, name, reflect.ValueOf(value))
	}
	return nil
}

func (a *Assembler) setOther(place int, name string, v reflect.Value) error {
	switch {
	case v.CanInt():
		a.SetNumber(place, float64(v.Int()))
	case v.CanUint():
		a.SetNumber(place, float64(v.Uint()))
	case v.CanFloat():
		a.SetNumber(place, v.Float())
	case v.Kind() == reflect.Bool:
		return a.SetText(place, strconv.FormatBool(v.Bool()))
	case v.Kind() == reflect.String:
		return a.SetText(place, v.String())
	case v.Kind() == reflect.Slice: // as Zeek writes a set
		items := make([]string, v.Len())
		for i := range items {
			items[i] = fmt.Sprint(v.Index(i))
		}
		return a.SetText(place, strings.Join(items, ","))
	default:
		return fmt.Errorf("field %q: a %s cannot be scored; give a number, a string or a bool", name, v.Type())
	}
	return nil
}

// Scores scores the records. The result is valid until the next call.
func (a *Assembler) Scores() []float32 {
	a.scores = slices.Grow(a.scores[:0], len(a.Records))[:len(a.Records)]
	a.scorer.Score(a.scores, a.Binding, a.Records, nil)
	return a.scores
}
