package table

import (
	"errors"
	"fmt"
	"io"
	"slices"
)

// Columnar is an open file that stores records column by column.
type Columnar struct {
	Fields []Field
	Lists  map[int]string // the fields that lie within a list or map, and its name
	Groups []RowGroup
}

// RowGroup is a run of records.
type RowGroup struct {
	Rows int
	Open func(column int) ColumnReader
}

// ColumnReader reads one column of a row group.
type ColumnReader interface {
	// Read passes the next values through k, to fill cells.
	Read(k *Sink, cells []Cell) error
	io.Closer
}

var openParquet func(r io.ReaderAt, size int64) (*Columnar, error)

// RegisterParquet is called when the package that reads Parquet is linked in.
func RegisterParquet(open func(r io.ReaderAt, size int64) (*Columnar, error)) { openParquet = open }

func (o *opener) readParquet(source *Source, r io.ReaderAt, size int64, part Part) error {
	if openParquet == nil {
		return errors.New(`to read Parquet, add import _ "example.com/rarebit/parquet"`)
	}
	file, err := openParquet(r, size)
	if err != nil {
		return damaged(err)
	}
	if source.Format = "Parquet"; len(file.Fields) > MaxColumns {
		return errWide
	}
	plans := o.declare(source, file.Fields)
	for c := range plans {
		switch list, isList := file.Lists[c]; {
		case !isList || plans[c].skip:
		case named(o.SkipNested, Key(list)):
			plans[c].skip, source.Nested = true, append(source.Nested, Key(list))
		default:
			return fmt.Errorf("column %q has the unsupported type LIST or MAP; flatten it, or leave it out with --drop", list)
		}
	}
	first := 0
	for k, group := range file.Groups {
		if first += group.Rows; !part.Has(k, len(file.Groups)) {
			continue
		}
		var columns []ColumnReader
		for c := range plans {
			if !plans[c].skip {
				columns = append(columns, group.Open(c))
			}
		}
		if err := o.readRowGroup(source, plans, columns, first-group.Rows, group.Rows); err != nil {
			return err
		}
	}
	return nil
}

// readRowGroup cuts a group into batches that take turns at each column: while one batch is at the next
// column, the following batch can begin.
func (o *opener) readRowGroup(source *Source, plans []plan, columns []ColumnReader, first, rows int) error {
	step := max(16, chunkSize/4/max(len(columns), 1))
	var finished chan struct{} // the last batch sends a token as it leaves each column
	for from := 0; from < rows; from += step {
		earlier, mine := finished, make(chan struct{}, len(columns))
		finished = mine
		if err := o.submit(source, func(b *builder) error {
			b.beginRecords(source, first+from, min(step, rows-from), plans)
			n := b.block.Rows
			b.byColumn = slices.Grow(b.byColumn[:0], len(b.block.Cells))[:len(b.block.Cells)]
			for field, column := range columns {
				if earlier != nil {
					receive(o.ctx, earlier)
				}
				if err := o.ctx.Err(); err != nil {
					return err
				}
				if err := column.Read(b.sinks[field], b.byColumn[field*n:][:n]); err != nil {
					return damaged(err) // which cancels the batches that wait
				}
				mine <- struct{}{}
			}
			interleave(b.block.Cells, b.byColumn, n)
			return o.ctx.Err()
		}); err != nil {
			return err
		}
	}
	receive(o.ctx, o.turn)
	if err := o.ctx.Err(); err != nil {
		return err
	}
	for _, column := range columns {
		if err := column.Close(); err != nil {
			return err
		}
	}
	return nil
}

// interleave turns columns of n cells into rows, four columns at a time within a tile that stays in the cache.
func interleave(rows, columns []Cell, n int) {
	const tile = 64
	width := len(rows) / n
	for from := 0; from < n; from += tile {
		count, c := min(tile, n-from), 0
		column := func(c int) []Cell { return columns[c*n+from:][:count] }
		for ; c+4 <= width; c += 4 {
			first, second, third, fourth, at := column(c), column(c+1), column(c+2), column(c+3), from*width+c
			for i := range count {
				out := rows[at : at+4 : at+4]
				out[0], out[1], out[2], out[3], at = first[i], second[i], third[i], fourth[i], at+width
			}
		}
		for ; c < width; c++ {
			for i, cell := range column(c) {
				rows[(from+i)*width+c] = cell
			}
		}
	}
}
