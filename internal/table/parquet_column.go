package table

import (
	"errors"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// parquetColumn reads one column of a row group. Batches take turns at it, so while one batch is at
// the next column, the following batch can begin.
type parquetColumn struct {
	pages  parquet.Pages
	decode parquetDecoder

	page    parquet.Page
	left    int // the page's values that are still unread
	values  parquet.ValueReader
	buffer  []parquet.Value
	indexes []int32 // of the rest of a dictionary page, with −1 for null
	known   []Cell  // the cell of each dictionary entry, or Instant if it has to be decoded
	texts   []int32 // the entries of known that hold a code of the current block
}

func (c *parquetColumn) nextPage() (err error) {
	parquet.Release(c.page)
	if c.page, err = c.pages.ReadPage(); err != nil {
		return err
	}
	if c.left, c.values = int(c.page.NumValues()), nil; c.page.Dictionary() == nil {
		c.values = c.page.Values()
		return nil
	}
	if c.known == nil {
		c.known = slices.Repeat([]Cell{Instant}, c.page.Dictionary().Len())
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

// read fills one field of the builder's block.
func (c *parquetColumn) read(b *builder, field int) (err error) {
	defer guard(&err)
	for _, entry := range c.texts {
		c.known[entry] = Instant
	}
	c.texts = c.texts[:0]
	k, width := b.sinks[field], len(b.block.Fields)
	for row := 0; row < b.block.Rows && err == nil; {
		n, out := min(c.left, b.block.Rows-row), b.block.Cells[row*width+field:]
		switch {
		case n == 0:
			err = c.nextPage()
			continue
		case c.values == nil:
			c.readIndexes(k, out, width, row, n)
		default:
			n, err = c.readValues(k, out, width, row, n)
		}
		row, c.left = row+n, c.left-n
	}
	if err != nil {
		return damaged(err)
	}
	return nil
}

func (c *parquetColumn) readIndexes(k *sink, out []Cell, stride, row, n int) {
	known := c.known
	for i, entry := range c.indexes[:n] {
		cell := Missing
		if entry >= 0 {
			cell = known[entry]
		}
		if cell == Instant {
			mended := k.repairs[Infinite] + k.repairs[NotUTF8]
			cell = c.decode(k, row+i, c.page.Dictionary().Index(entry))
			if k.plain && k.stamps == nil && mended == k.repairs[Infinite]+k.repairs[NotUTF8] {
				if known[entry] = cell; cell.Code() >= 0 {
					c.texts = append(c.texts, entry)
				}
			}
		}
		out[i*stride] = cell
	}
	c.indexes = c.indexes[n:]
}

func (c *parquetColumn) readValues(k *sink, out []Cell, stride, row, n int) (int, error) {
	const batch = 256
	c.buffer = slices.Grow(c.buffer[:0], batch)
	if n, _ = c.values.ReadValues(c.buffer[:min(n, batch)]); n == 0 {
		return 0, errors.New("a page holds fewer values than it claims")
	}
	for i, v := range c.buffer[:n] {
		if out[i*stride] = Missing; !v.IsNull() {
			out[i*stride] = c.decode(k, row+i, v)
		}
	}
	return n, nil
}

func (c *parquetColumn) close() error {
	parquet.Release(c.page)
	return c.pages.Close()
}
