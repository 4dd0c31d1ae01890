package feature

import (
	"runtime"
	"slices"
	"sync"

	"example.com/rarebit/dataset"
	"example.com/rarebit/internal/kernel"
	"example.com/rarebit/internal/table"
)

// View is the encoded form of some records of a table. Rows are encoded as they are read.
type View struct {
	binding *Binding
	table   *table.Table
	rows    []int32 // nil if they are all
	count   int
}

// View returns the given records of t as a matrix.
func (e *Encoder) View(t *table.Table, rows []int32) *View {
	return &View{e.Bind(t.Layout()), t, rows, len(rows)}
}

// ViewAll returns all records of t as a matrix.
func (e *Encoder) ViewAll(t *table.Table) *View { return &View{e.Bind(t.Layout()), t, nil, t.Rows} }

// Shape implements dataset.Matrix.
func (v *View) Shape() dataset.Shape {
	return dataset.Shape{Rows: v.count, Cols: v.binding.width, DenseCols: len(v.binding.numbers)}
}

// Read implements dataset.Matrix.
func (v *View) Read(dst *dataset.Block[float32], rows []int32) {
	buffer := recordBuffers.Get().(*[]table.Record) //nolint:forcetypeassert // New makes these
	defer recordBuffers.Put(buffer)
	records, touched := slices.Grow((*buffer)[:0], len(rows))[:len(rows)], table.Cell(0)
	for k, i := range rows {
		if v.rows != nil {
			i = v.rows[i]
		}
		records[k] = v.table.Record(int(i))
	}
	for k := range records { // lets the cache misses of scattered records overlap
		for c := 0; c < len(records[k].Cells); c += kernel.Lanes {
			touched |= records[k].Cells[c]
		}
	}
	runtime.KeepAlive(touched)
	*buffer = records
	v.binding.Encode(dst, records, nil)
}

var recordBuffers = sync.Pool{New: func() any { return new([]table.Record) }}

// Bytes estimates the memory that the rows would take if they were stored.
func (v *View) Bytes() int {
	return v.count * (4*len(v.binding.numbers) + 8*v.binding.entries + 8)
}
