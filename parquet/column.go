package parquet

import (
	"errors"
	"slices"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/source"
	"github.com/parquet-go/parquet-go"
)

// column reads one column of a row group.
type column struct {
	chunk    parquet.ColumnChunk
	decode   decoder
	pages    parquet.Pages
	isNumber bool // its physical values are its numbers

	page   parquet.Page
	left   int                 // the page's values that are still unread
	values parquet.ValueReader // nil for a page of dictionary indexes
	buffer []parquet.Value

	indexes []int32     // of the rest of such a page, with −1 for null
	known   []cell.Cell // the cell of each dictionary entry, or undecoded
	pooled  []int32     // the entries whose cells hold only in the current batch
}

const undecoded = source.Slow

func (c *column) nextPage() (err error) {
	parquet.Release(c.page)
	if c.pages == nil {
		c.pages = c.chunk.Pages()
		c.isNumber = isPlainNumber(c.chunk.Type())
	}
	c.page, err = c.pages.ReadPage()
	if err != nil {
		return err
	}
	c.left = int(c.page.NumValues())
	c.values = nil
	if c.page.Dictionary() == nil {
		c.values = c.page.Values()
		return nil
	}
	if c.known == nil {
		c.known = slices.Repeat([]cell.Cell{undecoded}, c.page.Dictionary().Len())
	}
	data := c.page.Data()
	c.indexes = data.Int32()
	if c.page.NumNulls() > 0 {
		c.indexes = withNulls(c.indexes, c.page.DefinitionLevels())
	}
	return nil
}

// withNulls puts −1 among the indexes wherever a value is not defined.
func withNulls(present []int32, levels []byte) []int32 {
	indexes := slices.Repeat([]int32{-1}, len(levels))
	defined := slices.Max(levels)
	for i, level := range levels {
		if level == defined && len(present) > 0 {
			indexes[i] = present[0]
			present = present[1:]
		}
	}
	return indexes
}

// read passes the next values through k, to fill cells.
func (c *column) read(k *source.Sink, cells []cell.Cell) (err error) {
	defer guard(&err)
	for _, entry := range c.pooled {
		c.known[entry] = undecoded
	}
	c.pooled = c.pooled[:0]
	for row := 0; row < len(cells) && err == nil; {
		out := cells[row:min(row+c.left, len(cells))]
		n := len(out)
		switch {
		case n == 0:
			err = c.nextPage()
		case c.values == nil:
			c.readIndexes(k, out, row)
		case c.isNumber && c.page.NumNulls() == 0 && k.TakesSmall():
			c.readNumbers(k, out, row)
		default:
			n, err = c.readValues(k, out, row)
		}
		row += n
		c.left -= n
	}
	return err
}

func (c *column) readIndexes(k *source.Sink, out []cell.Cell, row int) {
	known := c.known
	for i, entry := range c.indexes[:len(out)] {
		value := cell.Missing
		if entry >= 0 {
			value = known[entry]
		}
		if value == undecoded {
			value = c.decodeEntry(k, row+i, entry)
		}
		out[i] = value
	}
	c.indexes = c.indexes[len(out):]
}

func (c *column) decodeEntry(k *source.Sink, row int, entry int32) cell.Cell {
	value, isRepeatable := k.Repeatable(func() cell.Cell { return c.decode(k, row, c.page.Dictionary().Index(entry)) })
	if isRepeatable {
		c.known[entry] = value
		if !value.IsInline() {
			c.pooled = append(c.pooled, entry)
		}
	}
	return value
}

func (c *column) readNumbers(k *source.Sink, out []cell.Cell, row int) {
	data, done := c.page.Data(), int(c.page.NumValues())-c.left
	switch c.chunk.Type().Kind() {
	case parquet.Int32:
		putNumbers(out, data.Int32()[done:], func(i int, n int32) cell.Cell { return k.Put(row+i, cell.Int(int64(n))) })
	case parquet.Int64:
		putNumbers(out, data.Int64()[done:], func(i int, n int64) cell.Cell { return k.Put(row+i, cell.Int(n)) })
	case parquet.Float:
		putNumbers(out, data.Float()[done:], func(i int, x float32) cell.Cell { return k.PutFloat32(row+i, x) })
	default:
		putNumbers(out, data.Double()[done:], func(i int, x float64) cell.Cell { return k.PutFloat(row+i, x) })
	}
}

// putNumbers leaves to large only the numbers that are not small.
func putNumbers[T int32 | int64 | float32 | float64](cells []cell.Cell, values []T, large func(i int, x T) cell.Cell) {
	for i, x := range values[:len(cells)] {
		cells[i] = cell.FloatCell(float32(x))
		if !cells[i].IsSmall() {
			cells[i] = large(i, x)
		}
	}
}

func (c *column) readValues(k *source.Sink, out []cell.Cell, row int) (int, error) {
	const run = 256
	c.buffer = slices.Grow(c.buffer[:0], run)
	n, _ := c.values.ReadValues(c.buffer[:min(len(out), run)]) // the page's end is no error
	if n == 0 {
		return 0, errors.New("a page holds fewer values than it claims")
	}
	for i, v := range c.buffer[:n] {
		out[i] = cell.Missing
		if !v.IsNull() {
			out[i] = c.decode(k, row+i, v)
		}
	}
	return n, nil
}

func (c *column) close() error {
	parquet.Release(c.page)
	if c.pages == nil {
		return nil
	}
	return c.pages.Close()
}
