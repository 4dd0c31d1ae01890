package cell

import (
	"fmt"
	"slices"
)

// MaxSparseIndex is the limit on the index of a LIBSVM feature.
const MaxSparseIndex = 1 << 26

// Batch is a run of records.
type Batch struct {
	Fields []Field
	Rows   int
	Cells  []Cell  // Rows × len(Fields), one record after another
	Pools  []*Pool // one for each field
	Sparse SparseRows
}

// SparseRows are the indexed features of LIBSVM records. Indices are as the file has them.
type SparseRows struct {
	Offsets []int32 // nil for other formats
	Index   []int32
	Value   []float32
	Precise []float64 // the same values, if they were asked for
}

// Row returns the cells of a record.
func (b *Batch) Row(row int) []Cell { return b.Cells[row*len(b.Fields):][:len(b.Fields)] }

// Value returns what a record has in column c. In column −1, every value is missing.
func (b *Batch) Value(row, c int) Value {
	if c < 0 {
		return Value{}
	}
	return b.Pools[c].Value(b.Cells[row*len(b.Fields)+c])
}

// Indexed returns the LIBSVM features of a record.
func (b *Batch) Indexed(row int) (index []int32, value []float32) {
	s := &b.Sparse
	if s.Offsets == nil {
		return nil, nil
	}
	from, to := s.Offsets[row], s.Offsets[row+1]
	return s.Index[from:to], s.Value[from:to]
}

// FirstPresent returns the first of the columns in which a record has a value, or else the first, or −1.
func (b *Batch) FirstPresent(row int, columns []int) int {
	for _, c := range columns {
		if len(columns) == 1 || b.Row(row)[c] != Missing {
			return c
		}
	}
	if len(columns) == 0 {
		return -1
	}
	return columns[0]
}

// WithColumn returns the records with one more column. b is left as it is.
func (b *Batch) WithColumn(field Field, column Column) Batch {
	wider := *b
	wider.Fields = append(slices.Clip(b.Fields), field)
	wider.Pools = append(slices.Clip(b.Pools), column.Pool)
	wider.Cells = make([]Cell, 0, len(b.Cells)+b.Rows)
	for row := range b.Rows {
		wider.Cells = append(append(wider.Cells, b.Row(row)...), column.Cells[row])
	}
	return wider
}

// Size is about the bytes that the batch holds.
func (b *Batch) Size() int {
	size := 4*len(b.Cells) + 8*(len(b.Sparse.Index)+len(b.Sparse.Precise))
	for _, pool := range b.Pools {
		size += pool.Size()
	}
	return size
}

// Truncate drops the entries from n on.
func (s *SparseRows) Truncate(n int) {
	s.Index = s.Index[:n]
	s.Value = s.Value[:n]
	s.Precise = s.Precise[:min(n, len(s.Precise))]
}

// EndRow makes a record of the entries after the last one's. It orders them, so that their order in the log
// changes no bit of a score. If an index occurs twice, the entries are dropped.
func (s *SparseRows) EndRow() error {
	start := int(s.Offsets[len(s.Offsets)-1])
	if !slices.IsSorted(s.Index[start:]) {
		s.sortFrom(start)
	}
	for e := start + 1; e < len(s.Index); e++ {
		if index := s.Index[e]; index == s.Index[e-1] {
			s.Truncate(start)
			return fmt.Errorf("index %d occurs twice", index)
		}
	}
	s.Offsets = append(s.Offsets, int32(len(s.Index)))
	return nil
}

func (s *SparseRows) sortFrom(start int) {
	order := make([]uint64, len(s.Index)-start) // each index, above its place
	for k, index := range s.Index[start:] {
		order[k] = uint64(index)<<32 | uint64(k)
	}
	slices.Sort(order)
	values := slices.Clone(s.Value[start:])
	precise := slices.Clone(s.Precise[min(start, len(s.Precise)):])
	for k, entry := range order {
		s.Index[start+k] = int32(entry >> 32)
		s.Value[start+k] = values[uint32(entry)]
		if len(precise) > 0 {
			s.Precise[start+k] = precise[uint32(entry)]
		}
	}
}
