// Package numpy reads NumPy's .npy files.
package numpy

import (
	"bytes"
	"io"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/source"
)

const magic = "\x93NUMPY"

// Format goes whole to the first part.
var Format = source.Format{Magic: magic, Read: read}

var dialect = source.Dialect{Mark: cell.Point}

func read(f *source.File) error {
	if f.Part.Index > 0 {
		return nil
	}
	a, err := readHeader(f.Reader)
	if err != nil || a.rowBytes == 0 {
		return err
	}
	f.Source.Format = "NumPy"
	plans := f.Declare(f.Source, a.fields(f))
	step := max(1, f.BatchBytes()/a.rowBytes)
	var whole []byte
	if a.byColumn {
		whole, err = a.readRows(f.Reader, a.rows, step)
	}
	for first := 0; first < a.rows && err == nil; first += step {
		err = a.submit(f, plans, whole, first, min(step, a.rows-first))
	}
	return err
}

func (a *array) fields(f *source.File) []cell.Field {
	names := a.names
	if names == nil && len(f.Columns) == len(a.types) {
		names = f.Columns
	} else if names == nil {
		names = f.NameByPosition(f.Source, len(a.types))
	}
	fields := make([]cell.Field, len(names))
	for c, name := range names {
		fields[c].Name = name
	}
	return fields
}

// readRows lets memory follow what the file holds, and not what it claims.
func (a *array) readRows(r io.Reader, rows, likely int) ([]byte, error) {
	buffer := bytes.NewBuffer(make([]byte, 0, min(rows, likely)*a.rowBytes+bytes.MinRead))
	if _, err := io.CopyN(buffer, r, int64(rows)*int64(a.rowBytes)); err != nil {
		return nil, source.Damaged(err)
	}
	return buffer.Bytes(), nil
}

// submit reads a batch of rows, unless raw holds the whole array already.
func (a *array) submit(f *source.File, plans []source.Plan, raw []byte, first, rows int) (err error) {
	if !a.byColumn {
		raw, err = a.readRows(f.Reader, rows, rows)
		if err != nil {
			return err
		}
	}
	return f.Submit(func(b *source.Builder) error {
		b.Begin(f.Source, first+1, rows*len(plans))
		b.AddColumns(plans, &dialect)
		cells, sinks := b.Allocate(rows), b.Sinks()
		column, offset := 0, 0
		for c, t := range a.types {
			at, stride := offset, a.rowBytes
			if a.byColumn {
				at, stride = offset*a.rows+first*t.size, t.size
			}
			offset += t.size
			if plans[c].Skip {
				continue
			}
			for row := range rows {
				cells[row*len(sinks)+column] = t.put(sinks[column], row, raw[at+row*stride:])
			}
			column++
		}
		return nil
	})
}
