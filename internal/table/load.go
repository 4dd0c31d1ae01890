package table

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"example.com/rarebit/internal/kernel"
	"example.com/rarebit/internal/spill"
)

// A column's dictionary holds at most this much. Later texts become OtherText.
const (
	maxTexts     = 1 << 17
	maxTextBytes = 8 << 20
)

type dictionaryState int

const (
	growing   dictionaryState = iota
	full                      // known texts are still looked up
	abandoned                 // most records have a text of their own, so the column is an identifier
)

// loader joins blocks into a table.
type loader struct {
	*Table
	options   *Options
	positions map[string]int
	layouts   [][]int // for each block, the table's column of each field
	read      int     // bytes of input
	mutex     sync.Mutex
	held      []*Block   // recoded, and still in memory
	marks     [2]*Source // the last files with a decimal comma, and with a thousands separator
}

// Load reads the paths into one table, in the order given.
func Load(ctx context.Context, paths []string, o *Options) (_ *Table, err error) {
	defer spill.Catch(&err)
	l := &loader{Table: &Table{Space: o.Space, threads: o.Threads, copied: map[int][]Cell{}}, options: o, positions: map[string]int{}}
	codes := make([][][]Cell, o.Workers())
	repairs, err := Stream(ctx, paths, o, Consumer{
		Emit: func(worker int, b *Block) (err error) {
			codes[worker], err = l.add(b)
			return err
		},
		after: func(worker int, b *Block) (bool, error) {
			b.recode(codes[worker])
			return l.settle(b)
		},
	})
	if err != nil {
		return nil, err
	}
	l.Repairs.Add(repairs)
	for k, path := range paths {
		if !slices.ContainsFunc(l.Files, func(f *File) bool { return f.Path == k && f.Rows > 0 }) {
			return nil, &Error{File: DisplayName(path), Err: EmptyError{l.emptiness()}}
		}
	}
	l.align()
	return l.Table, nil
}

// settle keeps a block in memory while the table fits there, and otherwise spills it with all earlier ones.
func (l *loader) settle(b *Block) (inMemory bool, err error) {
	defer spill.Catch(&err)
	l.mutex.Lock()
	held := append(l.held, b)
	if l.held, inMemory = held, !l.Space.Spilled(); !inMemory {
		l.held = nil
	}
	l.mutex.Unlock()
	for k := 0; k < len(held) && !inMemory; k++ {
		l.shelve(held[k])
	}
	if !inMemory && len(held) > 1 {
		debug.FreeOSMemory()
	}
	return inMemory, nil
}

// EmptyError tells that a path gave no records.
type EmptyError struct{ error }

func (l *loader) emptiness() error {
	if l.Repairs[NotPicked] > 0 {
		return fmt.Errorf("no record meets %v; check --where", l.options.Where)
	}
	return errors.New("there are no records; give a log with at least one line of data")
}

// add takes a block into the table, and returns the table's cell for each text of each field.
func (l *loader) add(b *Block) ([][]Cell, error) {
	if len(b.Bad) > 0 && !l.options.SkipBad {
		bad := *b.Bad[0].Err
		bad.Err = fmt.Errorf("%w; fix the line or pass --skip-bad-lines", bad.Err)
		return nil, &bad
	}
	l.Repairs[SkippedLine] += len(b.Bad)
	if len(l.Files) == 0 || l.Files[len(l.Files)-1].Source != b.Source {
		l.Files = append(l.Files, &File{Source: b.Source, First: l.Rows, Has: map[int]bool{}})
	}
	if l.read += b.bytes; b.Rows == 0 {
		return nil, nil
	}
	file, layout, codes := l.Files[len(l.Files)-1], make([]int, len(b.Fields)), make([][]Cell, len(b.Fields))
	l.blocks, l.starts, l.layouts = append(l.blocks, b), append(l.starts, l.Rows), append(l.layouts, layout)
	l.Rows, file.Rows = l.Rows+b.Rows, file.Rows+b.Rows
	for f, field := range b.Fields {
		c := l.position(f, field)
		layout[f], file.Has[c], codes[f] = c, true, l.Columns[c].encode(b.Texts[f], l.Rows)
	}
	if k := len(l.layouts) - 1; k > 0 && slices.Equal(layout, l.layouts[k-1]) {
		l.layouts[k] = l.layouts[k-1]
	}
	if l.bytes += b.size(); !fits(l.Space.Limit(), max(l.bytes, 4*l.Rows*len(l.Columns)), l.Rows, l.threads) {
		l.Space.Spill()
	}
	if len(b.Sparse.Index) > 0 {
		l.SparseWidth = max(l.SparseWidth, int(slices.Max(b.Sparse.Index))+1)
	}
	if err := l.checkLimits(b); err != nil {
		return nil, &Error{File: b.Source.Name, Err: err}
	}
	return codes, nil
}

func (l *loader) position(guess int, field Field) int {
	if guess < len(l.Columns) && l.Columns[guess].Field == field {
		return guess
	}
	c, known := l.positions[Key(field.Name)]
	if !known {
		c, l.positions[Key(field.Name)] = len(l.Columns), len(l.Columns)
		l.Columns = append(l.Columns, &Column{Field: field})
	}
	return c
}

func (l *loader) checkLimits(b *Block) error {
	for k, repair := range []Repair{DecimalComma, GroupedDigits} {
		if b.Repairs[repair] > 0 {
			l.marks[k] = b.Source
		}
	}
	switch {
	case len(l.Columns) > MaxColumns:
		return errWide
	case l.Rows > MaxRecords:
		return fmt.Errorf("the records are %w of 2^31; train on a sample", ErrLimit)
	case l.Rows*len(l.Columns) > freeCells+maxCellsPerByte*l.read:
		return errSpread
	case l.marks == [2]*Source{b.Source, b.Source}:
		return errors.New("its commas look like decimal marks in some numbers and thousands separators in others; say which mark is decimal with --decimal")
	}
	return nil
}

// encode returns the column's cell for each text, adding new ones while there is room.
func (c *Column) encode(texts []string, rows int) []Cell {
	cells := slices.Repeat([]Cell{OtherText}, len(texts))
	if c.state == abandoned || len(texts) == 0 {
		return cells
	}
	c.codes.reserve()
	keys, starts := make([]uint64, len(texts)), make([]int, len(texts))
	for i, text := range texts {
		keys[i] = keyOf(text)
		starts[i] = c.codes.home(keys[i])
	}
	kernel.Prefetch(c.codes.slots, starts, 1)
	for i, text := range texts {
		key := keys[i]
		switch slot := c.codes.find(key, text); {
		case slot.key != 0:
			cells[i] = slot.cell
		case c.state == growing:
			cells[i], c.Texts, c.textBytes = TextCell(len(c.Texts)), append(c.Texts, strings.Clone(text)), c.textBytes+len(text)
			if c.codes.fill(slot, key, text, meaning{cell: cells[i]}); len(c.Texts) == maxTexts || c.textBytes > maxTextBytes {
				c.state = full
			}
		}
	}
	if c.state == full && 2*len(c.Texts) > rows {
		c.state, c.codes = abandoned, dictionary{}
	}
	return cells
}

// recode replaces the block's own text codes.
func (b *Block) recode(codes [][]Cell) {
	for f, cells := range codes {
		for at := f; len(cells) > 0 && at < len(b.Cells); at += len(codes) {
			if code := b.Cells[at].Code(); code >= 0 {
				b.Cells[at] = cells[code]
			}
		}
	}
	b.Fields, b.Texts, b.Bad = nil, nil, nil
}

// spread moves each row's values to the table's columns.
func spread[T any](values []T, rows int, layout []int, width int, absent T) []T {
	wider := slices.Repeat([]T{absent}, rows*width)
	for i := range rows {
		for f, c := range layout {
			wider[i*width+c] = values[i*len(layout)+f]
		}
	}
	return wider
}

// widen moves field f to column layout[f] of the given ones, and tells whether that made new cells.
func (b *Block) widen(layout []int, fields []Field, texts [][]string) bool {
	if b.Fields, b.Texts = fields, texts; len(layout) == len(fields) && slices.IsSorted(layout) {
		return false
	}
	b.Cells, b.stamps = spread(b.Cells, b.Rows, layout, len(fields), Missing), spread(b.stamps, 1, layout, len(fields), nil)
	if b.Wide != nil {
		b.Wide = spread(b.Wide, b.Rows, layout, len(fields), math.NaN())
	}
	if b.Kept != nil {
		b.Kept = spread(b.Kept, 1, layout, len(fields), nil)
	}
	return true
}

// align gives every block the table's columns, and indexes the rows.
func (l *loader) align() {
	fields, texts := make([]Field, len(l.Columns)), make([][]string, len(l.Columns))
	for c, column := range l.Columns {
		fields[c], texts[c], column.codes = column.Field, column.Texts, dictionary{}
	}
	spill.Each(l.options.Threads, len(l.blocks), func(_, k int) {
		if l.Space.Trim(); l.blocks[k].widen(l.layouts[k], fields, texts) && l.Space.Spilled() {
			l.shelveCells(l.blocks[k])
		}
	})
	l.index()
}
