package feature

import (
	"math"
	"slices"

	"example.com/rarebit/dataset"
	"example.com/rarebit/internal/kernel"
	"example.com/rarebit/internal/table"
)

// Binding is an encoder tied to the columns and text codes of a block or a table.
// Training, the command and the Go API all encode through it. Goroutines may share it.
type Binding struct {
	*Encoder
	Sources []int // the column of each feature, or −1 if there is none
	Texts   [][]string

	numberSources []int
	truths        [][]float32 // for each number feature, the value of each text; NaN for most
	places        [][]int32   // for each category feature, the category of each text
}

// Bind finds the encoder's columns by name.
func (e *Encoder) Bind(fields []table.Field, texts [][]string) *Binding {
	columns := make(map[string]int, len(fields))
	for c, field := range fields {
		columns[table.Key(field.Name)] = c + 1
	}
	b := &Binding{Encoder: e, Sources: make([]int, len(e.Features)), Texts: make([][]string, len(e.Features))}
	for k := range e.Features {
		if b.Sources[k] = columns[table.Key(e.Features[k].Name)] - 1; b.Sources[k] >= 0 {
			b.Texts[k] = texts[b.Sources[k]]
		}
	}
	for _, k := range e.numbers {
		truths := slices.Repeat([]float32{float32(math.NaN())}, len(b.Texts[k]))
		for code, text := range b.Texts[k] {
			if truth, ok := table.Truth(text); ok {
				truths[code] = truth
			}
		}
		b.numberSources, b.truths = append(b.numberSources, b.Sources[k]), append(b.truths, truths)
	}
	for _, k := range e.categories {
		places := make([]int32, len(b.Texts[k]))
		for code := range places {
			places[code] = e.Features[k].Category(table.TextCell(code), b.Texts[k])
		}
		b.places = append(b.places, places)
	}
	return b
}

// Own returns the binding for records with one cell for each feature, as Feature.Cell gives them.
func (e *Encoder) Own() *Binding {
	fields, texts := make([]table.Field, len(e.Features)), make([][]string, len(e.Features))
	for k := range e.Features {
		fields[k].Name, texts[k] = e.Features[k].Name, e.Features[k].Categories
	}
	return e.Bind(fields, texts)
}

// Cell returns the cell of feature k in a record.
func (b *Binding) Cell(cells []table.Cell, k int) table.Cell {
	if b.Sources[k] < 0 {
		return table.Missing
	}
	return cells[b.Sources[k]]
}

// Adopt appends a record's cells in the form that Own reads.
func (b *Binding) Adopt(own, cells []table.Cell) []table.Cell {
	for k := range b.Features {
		cell := b.Cell(cells, k)
		if code := cell.Code(); code >= 0 {
			cell, _ = b.Features[k].Cell(b.Texts[k][code])
		}
		own = append(own, cell)
	}
	return own
}

// Surprises counts, for each feature, the values that training did not prepare it for:
// categories without an input of their own, text in a number column, and a gap where it had none.
type Surprises []int

// AddTo adds the counts that are not zero to a map by column.
func (s Surprises) AddTo(counts map[string]int, e *Encoder) {
	for k, count := range s {
		if count > 0 {
			counts[e.Features[k].Name] += count
		}
	}
}

// Encode fills dst with the encoded records. surprises may be nil.
func (b *Binding) Encode(dst *dataset.Block[float32], records []table.Record, surprises Surprises) {
	dense, entries := kernel.Pad(len(b.numbers)), len(records)*b.entries
	for i := range records {
		entries += len(records[i].Index)
	}
	dst.Resize(len(records))
	values, indices := dst.Space(len(records)*dense+entries, 2*dense+entries)
	scratch, indices := indices[:2*dense], indices[2*dense:]
	for i := range records {
		x, value := values[:dense], values[dense:]
		n := b.encodeNumbers(records[i].Cells, x, scratch, indices, value, surprises)
		n += b.encodeCategories(records[i].Cells, indices[n:], value[n:], surprises)
		if b.Indexed != nil {
			n += b.Indexed.encode(&records[i], indices[n:], value[n:])
		}
		dst.Rows[i] = dataset.Row[float32]{Dense: x[:len(b.numbers)], Index: indices[:n], Value: value[:n]}
		values, indices = value[n:], indices[n:]
	}
}

// number returns the value of number feature j, or NaN.
func (b *Binding) number(cells []table.Cell, j int) float32 {
	cell := b.Cell(cells, b.numbers[j])
	if code := cell.Code(); code >= 0 {
		return b.truths[j][code]
	}
	return cell.Float()
}

// copyNumbers copies the cells of the sources up to the first that is absent or no number, and counts them.
//
//go:noinline
func copyNumbers(x []float32, cells []table.Cell, sources []int) int {
	x = x[:len(sources)]
	for j, c := range sources {
		if uint(c) >= uint(len(cells)) || !cells[c].IsNumber() {
			return j
		}
		x[j] = cells[c].Float()
	}
	return len(sources)
}

// clip holds x within ±limit. It compares bits, which needs no branch.
//
//go:noinline
func clip(x []float32, limit float32) {
	const sign = 1 << 31
	most := math.Float32bits(limit)
	for j, z := range x {
		bits := math.Float32bits(z)
		x[j] = math.Float32frombits(bits&sign | min(bits&^sign, most))
	}
}

func (b *Binding) encodeNumbers(cells []table.Cell, x []float32, scratch, index []int32, value []float32, surprises Surprises) (n int) {
	if len(x) == 0 {
		return 0
	}
	missing, scratch := scratch[:0], scratch[len(x):]
	clear(x[len(b.numbers):])
	for j := 0; j < len(b.numbers); j++ {
		if j += copyNumbers(x[j:], cells, b.numberSources[j:]); j == len(b.numbers) {
			break
		} else if x[j] = b.number(cells, j); x[j] != x[j] {
			x[j], missing = 0, append(missing, int32(j))
		}
	}
	if b.knots.columns == nil {
		kernel.Best.Standardize(x, b.logged, b.mean, b.scale, b.Clip)
	} else {
		kernel.Best.Standardize(x, b.logged, b.mean, b.scale, Limit)
		for _, j := range missing {
			x[j] = float32(math.NaN())
		}
		n = b.knots.encode(x, scratch, index, value)
		clip(x[:len(b.numbers)], b.Clip)
	}
	for _, j := range missing {
		k := b.numbers[j]
		f := &b.Features[k]
		if x[j] = 0; f.FlagMissing {
			index[n], value[n] = f.first+int32(len(f.Knots)), 1
			n++
		}
		if surprises != nil && (f.Missing == 0 || b.Cell(cells, k) != table.Missing) {
			surprises[k]++
		}
	}
	return n
}

func (b *Binding) encodeCategories(cells []table.Cell, index []int32, value []float32, surprises Surprises) (n int) {
	for j, k := range b.categories {
		f, cell, place := &b.Features[k], b.Cell(cells, k), int32(0)
		if code := cell.Code(); code >= 0 {
			place = b.places[j][code]
		} else {
			place = f.Category(cell, nil)
		}
		if place < 0 && surprises != nil {
			surprises[k]++
		}
		if place < 0 && f.HasOther {
			place = int32(len(f.Categories))
		}
		if place >= 0 {
			index[n], value[n] = f.first+place, 1
			n++
		}
	}
	return n
}

// signedLog is sign(x)·ln(1+|x|), finite for infinite x.
func signedLog(x float32) float64 {
	if x == 1 {
		return math.Ln2
	}
	return math.Copysign(math.Log1p(min(math.Abs(float64(x)), math.MaxFloat32/4)), float64(x))
}

func (x *Indexed) encode(r *table.Record, index []int32, value []float32) (n int) {
	for e, j := range r.Index {
		if v := r.Value[e]; uint(j) < uint(len(x.place)) && x.place[j] > 0 && v == v && v != 0 {
			k := x.place[j] - 1
			index[n], value[n] = x.first+k, min(max(float32(signedLog(v))*x.Scale[k], -Limit), Limit)
			n++
		}
	}
	return n
}
