package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/rarebit/internal/parallel"
	"example.com/rarebit/internal/spill"
)

// Table is a set of logs at four bytes a cell, in memory or spilled. Columns are matched by name across files.
type Table struct {
	Columns []*Column
	Rows    int
	Files   []*File
	Repairs Repairs
	// SparseWidth is one more than the highest index of a LIBSVM feature, and 0 if there are none.
	SparseWidth int
	Space       *spill.Space // where anything with a value for each record belongs

	shelves        shelves
	bytes, threads int
	copied         map[int][]Cell // columns of a spilled table, each of which cost a pass over the disk
	blocks         []*Block       // all with the table's columns and codes
	starts         []int          // the first row of each block, and then Rows
	coarse         []int32        // the block of every 2^coarseShift-th row
}

const coarseShift = 8

// Column is a field with the texts that occur in it.
type Column struct {
	Field
	Texts []string

	codes     dictionary
	textBytes int
	state     dictionaryState
}

// File is a source with its place in the table.
type File struct {
	*Source
	First, Rows int
	Has         map[int]bool // the table's columns that occur in it
}

func (t *Table) locate(i int) (b *Block, row int) {
	k := t.coarse[i>>coarseShift]
	for t.starts[k+1] <= i {
		k++
	}
	return t.blocks[k], i - t.starts[k]
}

// Record is one row of a table or a block.
type Record struct {
	Cells []Cell
	Index []int32
	Value []float32
}

// Row returns the cells of record i.
func (t *Table) Row(i int) []Cell {
	b, row := t.locate(i)
	return b.Row(row)
}

// Record returns record i with its indexed features.
func (t *Table) Record(i int) Record {
	b, row := t.locate(i)
	return b.Record(row)
}

// ErrorAt places a fault at record i.
func (t *Table) ErrorAt(i int, err error) *Error {
	b, row := t.locate(i)
	return b.ErrorAt(row, err)
}

// Blocks returns the table's records in runs, and the first row of each.
func (t *Table) Blocks() (blocks []*Block, starts []int) { return t.blocks, t.starts }

// Layout returns the table's columns and their texts, as a block has them.
func (t *Table) Layout() ([]Field, [][]string) { return t.blocks[0].Fields, t.blocks[0].Texts }

// Cells returns column c, which must not be changed.
func (t *Table) Cells(c int) []Cell {
	cells := t.copied[c]
	if cells == nil {
		cells = copyColumn(t, c, func(b *Block) []Cell { return b.Cells })
	}
	if t.Space.Spilled() {
		t.copied[c] = cells
	}
	return cells
}

// Wide copies column c as float64, from a table read with Options.Wide.
func (t *Table) Wide(c int) []float64 {
	return copyColumn(t, c, func(b *Block) []float64 { return b.Wide })
}

func copyColumn[T any](t *Table, c int, of func(*Block) []T) []T {
	values := spill.MustMake[T](t.Space, t.Rows)
	parallel.Each(t.threads, len(t.blocks), func(_, k int) {
		t.Space.Trim()
		all, part := of(t.blocks[k]), values[t.starts[k]:t.starts[k+1]]
		for i, width := 0, len(all)/len(part); i < len(part) && width > 0; i++ {
			part[i] = all[i*width+c]
		}
	})
	return values
}

// index prepares for locate.
func (t *Table) index() {
	t.starts = append(t.starts, t.Rows)
	for k := range t.blocks {
		for len(t.coarse)<<coarseShift < t.starts[k+1] {
			t.coarse = append(t.coarse, int32(k))
		}
	}
}

// Join adds the one column of labels to t, record by record.
func (t *Table) Join(labels *Table) error {
	if labels.Rows != t.Rows || t.Find(labels.Columns[0].Name) >= 0 {
		return fmt.Errorf("%s has %d labels and %s has %d records; give one label for each, and no column named label besides", labels.Place(), labels.Rows, t.Place(), t.Rows)
	}
	width, cells, wide := len(t.Columns), labels.Cells(0), labels.Wide(0)
	layout := make([]int, width)
	for c := range layout {
		layout[c] = c
	}
	fields, texts := t.Layout()
	t.Columns, fields, texts = append(t.Columns, labels.Columns[0]), append(fields, labels.Columns[0].Field), append(texts, labels.Columns[0].Texts)
	for k, b := range t.blocks {
		b.widen(layout, fields, texts)
		for row := range b.Rows {
			if b.Row(row)[width] = cells[t.starts[k]+row]; b.Wide != nil {
				b.Wide[row*(width+1)+width] = wide[t.starts[k]+row]
			}
		}
		if t.Space.Spilled() {
			t.shelveCells(b)
		}
	}
	for _, file := range t.Files {
		file.Has[width] = true
	}
	return nil
}

// Find returns the position of the named column, or −1. A number that is no column's name is a position, from 1.
func (t *Table) Find(name string) int {
	key := Key(name)
	if c := slices.IndexFunc(t.Columns, func(c *Column) bool { return Key(c.Name) == key }); c >= 0 {
		return c
	}
	if position, err := strconv.Atoi(key); err == nil && position >= 1 && position <= len(t.Columns) {
		return position - 1
	}
	return -1
}

// Names lists the columns.
func (t *Table) Names() []string {
	names := make([]string, len(t.Columns))
	for c, column := range t.Columns {
		names[c] = column.Name
	}
	return names
}

// Place names the table's files, for a message about all of them.
func (t *Table) Place() string {
	if len(t.Files) > 2 {
		return t.Files[0].Name + " and " + strconv.Itoa(len(t.Files)-1) + " more files"
	}
	var names []string
	for _, file := range t.Files {
		names = append(names, file.Name)
	}
	return strings.Join(names, " and ")
}
