package table

import (
	"errors"
	"fmt"
	"io"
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
	// Read passes the next values through k to cells[0], cells[stride], and so on.
	Read(k *Sink, cells []Cell, stride, rows int) error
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
			for field, column := range columns {
				if earlier != nil {
					receive(o.ctx, earlier)
				}
				if err := o.ctx.Err(); err != nil {
					return err
				}
				if err := column.Read(b.sinks[field], b.block.Cells[field:], len(columns), b.block.Rows); err != nil {
					return damaged(err) // which cancels the batches that wait
				}
				mine <- struct{}{}
			}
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
