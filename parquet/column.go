package parquet

import (
	"errors"
	"slices"

	"example.com/rarebit/internal/table"
	"github.com/parquet-go/parquet-go"
)

// column reads one column of a row group.
type column struct {
	chunk    parquet.ColumnChunk
	pages    parquet.Pages
	decode   decoder
	isNumber bool // its physical values are its numbers

	page    parquet.Page
	left    int // the page's values that are still unread
	values  parquet.ValueReader
	buffer  []parquet.Value
	indexes []int32      // of the rest of a dictionary page, with −1 for null
	known   []table.Cell // the cell of each dictionary entry, or table.Instant if it has to be decoded
	texts   []int32      // the entries of known that hold a code of the current block
}

func (c *column) nextPage() (err error) {
	if parquet.Release(c.page); c.pages == nil {
		c.pages = c.chunk.Pages()
	}
	if c.page, err = c.pages.ReadPage(); err != nil {
		return err
	}
	if c.left, c.values = int(c.page.NumValues()), nil; c.page.Dictionary() == nil {
		c.values = c.page.Values()
		return nil
	}
	if c.known == nil {
		c.known = slices.Repeat([]table.Cell{table.Instant}, c.page.Dictionary().Len())
	}
	data := c.page.Data()
	if c.indexes = data.Int32(); c.page.NumNulls() > 0 {
		present, levels := c.indexes, c.page.DefinitionLevels()
		c.indexes = slices.Repeat([]int32{-1}, len(levels))
		for i, highest := 0, slices.Max(levels); i < len(levels) && len(present) > 0; i++ {
			if levels[i] == highest {
				c.indexes[i], present = present[0], present[1:]
			}
		}
	}
	return nil
}

// Read implements table.ColumnReader.
func (c *column) Read(k *table.Sink, cells []table.Cell) (err error) {
	defer guard(&err)
	for _, entry := range c.texts {
		c.known[entry] = table.Instant
	}
	c.texts = c.texts[:0]
	for row := 0; row < len(cells) && err == nil; {
		out := cells[row:min(row+c.left, len(cells))]
		n := len(out)
		switch {
		case n == 0:
			err = c.nextPage()
			continue
		case c.values == nil:
			c.readIndexes(k, out, row)
		case c.isNumber && c.page.NumNulls() == 0 && k.TakesNumbers():
			c.readNumbers(k, out)
		default:
			n, err = c.readValues(k, out, row)
		}
		row, c.left = row+n, c.left-n
	}
	return err
}

func (c *column) readIndexes(k *table.Sink, out []table.Cell, row int) {
	known := c.known
	for i, entry := range c.indexes[:len(out)] {
		cell := table.Missing
		if entry >= 0 {
			cell = known[entry]
		}
		if cell == table.Instant {
			cell = c.decode(k, row+i, c.page.Dictionary().Index(entry))
			if k.Repeatable() {
				if known[entry] = cell; cell.Code() >= 0 {
					c.texts = append(c.texts, entry)
				}
			}
		}
		out[i] = cell
	}
	c.indexes = c.indexes[len(out):]
}

func (c *column) readNumbers(k *table.Sink, out []table.Cell) {
	switch data, done := c.page.Data(), int(c.page.NumValues())-c.left; c.chunk.Type().Kind() {
	case parquet.Int32:
		table.PutNumbers(k, out, data.Int32()[done:])
	case parquet.Int64:
		table.PutNumbers(k, out, data.Int64()[done:])
	case parquet.Float:
		table.PutNumbers(k, out, data.Float()[done:])
	default:
		table.PutNumbers(k, out, data.Double()[done:])
	}
}

func (c *column) readValues(k *table.Sink, out []table.Cell, row int) (int, error) {
	const batch = 256
	c.buffer = slices.Grow(c.buffer[:0], batch)
	n, _ := c.values.ReadValues(c.buffer[:min(len(out), batch)])
	if n == 0 {
		return 0, errors.New("a page holds fewer values than it claims")
	}
	for i, v := range c.buffer[:n] {
		if out[i] = table.Missing; !v.IsNull() {
			out[i] = c.decode(k, row+i, v)
		}
	}
	return n, nil
}

// Close implements table.ColumnReader.
func (c *column) Close() error {
	if parquet.Release(c.page); c.pages == nil {
		return nil
	}
	return c.pages.Close()
}
