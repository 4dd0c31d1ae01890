package store

import (
	"slices"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/source"
)

// columnSet matches the fields of all batches by name. Names that differ only by folding are one column,
// unless some record has them side by side.
type columnSet struct {
	fields, unread []cell.Field // each name once, as it came
	seen           map[string]bool
	folded         map[string]bool // true if its spellings are twins

	last      []cell.Field // of the last batch
	lookalike [][]int      // its columns that differ only by folding
	positions map[string]int
}

func newColumnSet(twins []string) *columnSet {
	s := &columnSet{seen: map[string]bool{}, folded: map[string]bool{}}
	for _, name := range twins {
		s.folded[cell.Fold(name)] = true
	}
	return s
}

// count is about the number of columns so far.
func (s *columnSet) count() int { return len(s.fields) }

// add takes in the fields of a batch. It returns them in memory that equal batches share.
func (s *columnSet) add(b *source.Batch) []cell.Field {
	if !slices.Equal(b.Fields, s.last) {
		s.last = slices.Clone(b.Fields)
		s.fields = s.appendNew(s.fields, b.Fields)
		s.lookalike = cell.NewIndex(b.Fields).Lookalikes()
	}
	s.unread = s.appendNew(s.unread, b.Unread)
	for _, columns := range s.lookalike {
		if !b.Source.Keyed || occurTogether(&b.Batch, columns) {
			s.folded[cell.Fold(b.Fields[columns[0]].Name)] = true
		}
	}
	return s.last
}

func (s *columnSet) appendNew(list, fields []cell.Field) []cell.Field {
	for _, field := range fields {
		if !s.seen[field.Name] {
			s.seen[field.Name] = true
			list = append(list, field)
		}
	}
	return list
}

func occurTogether(b *cell.Batch, columns []int) bool {
	for row := range b.Rows {
		present := 0
		for _, c := range columns {
			if b.Row(row)[c] != cell.Missing {
				present++
			}
		}
		if present > 1 {
			return true
		}
	}
	return false
}

// key is what the fields of one column have in common.
func (s *columnSet) key(name string) string {
	folded := cell.Fold(name)
	if s.folded[folded] {
		return folded + "\x00" + name
	}
	return folded
}

// settle returns the table's columns, each named as it first came.
func (s *columnSet) settle() (fields, unread []cell.Field, twins []string) {
	s.positions = map[string]int{}
	for k, field := range slices.Concat(s.fields, s.unread) {
		key := s.key(field.Name)
		if _, known := s.positions[key]; known {
			continue
		}
		s.positions[key] = len(fields)
		if k >= len(s.fields) {
			unread = append(unread, field)
			continue
		}
		fields = append(fields, field)
		if s.folded[cell.Fold(field.Name)] {
			twins = append(twins, field.Name)
		}
	}
	return fields, unread, twins
}

// layout returns the table's column of each field.
func (s *columnSet) layout(fields []cell.Field) []int {
	layout := make([]int, len(fields))
	for f, field := range fields {
		layout[f] = s.positions[s.key(field.Name)]
	}
	return layout
}

// widen moves field f of a batch to column layout[f] of the given ones, and tells whether that made new cells.
func widen(b *cell.Batch, layout []int, fields []cell.Field) bool {
	narrow := *b
	b.Fields = fields
	inPlace := len(layout) == len(fields)
	for f, c := range layout {
		inPlace = inPlace && f == c
	}
	if inPlace {
		return false
	}
	b.Cells = slices.Repeat([]cell.Cell{cell.Missing}, b.Rows*len(fields))
	b.Pools = make([]*cell.Pool, len(fields))
	filled := make([]bool, len(fields))
	for f, c := range layout {
		if filled[c] {
			merge(b, c, &narrow, f)
			continue
		}
		filled[c] = true
		b.Pools[c] = narrow.Pools[f]
		for row := range b.Rows {
			b.Cells[row*len(fields)+c] = narrow.Cells[row*len(layout)+f]
		}
	}
	return true
}

// merge fills the gaps in column c of b from field f of other.
func merge(b *cell.Batch, c int, other *cell.Batch, f int) {
	var values cell.Interner
	for row := range b.Rows {
		v := b.Value(row, c)
		if v.Kind == cell.None {
			v = other.Value(row, f)
		}
		b.Row(row)[c] = values.Add(v)
	}
	b.Pools[c] = values.Pool.Clone()
}
