// Package parquet lets rarebit read Parquet files. Import it for that effect alone:
//
//	import _ "example.com/rarebit/parquet"
//
// It is separate so that a sensor, which only scores, does not carry Parquet's libraries.
package parquet

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/source"
	"example.com/rarebit/internal/source/formats"
	"github.com/parquet-go/parquet-go"
)

func init() {
	formats.ReadParquet = func(f *source.File) error {
		return f.Seekable(func(r io.ReaderAt, size int64) error { return read(f, r, size) })
	}
}

// guard turns the panics that the Parquet library raises on damaged files into errors.
func guard(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
}

// file is an open file's columns and row groups.
type file struct {
	fields   []cell.Field
	decoders []decoder
	lists    []string // for each field, the name of the list or map that it lies in, if any
	groups   []rowGroup
}

type rowGroup struct {
	rows   int
	chunks []parquet.ColumnChunk
}

func open(r io.ReaderAt, size int64) (_ *file, err error) {
	defer guard(&err)
	var footer [4]byte
	if _, err := r.ReadAt(footer[:], size-8); err != nil || int64(binary.LittleEndian.Uint32(footer[:])) > size {
		return nil, errors.New("its footer is missing")
	}
	opened, err := parquet.OpenFile(r, size, parquet.SkipBloomFilters(true), parquet.SkipPageIndex(true), parquet.ReadBufferSize(32<<10))
	if err != nil {
		return nil, err
	}
	paths := opened.Schema().Columns()
	f := &file{fields: make([]cell.Field, len(paths)), decoders: make([]decoder, len(paths)), lists: make([]string, len(paths))}
	for c, path := range paths {
		f.fields[c].Name = strings.Join(path, ".")
		if leaf, _ := opened.Schema().Lookup(path...); leaf.MaxRepetitionLevel == 0 {
			f.fields[c].Declared, f.decoders[c] = typeOf(leaf.Node.Type())
		} else {
			f.lists[c] = cmp.Or(path[0], f.fields[c].Name)
		}
	}
	for _, group := range opened.RowGroups() {
		f.groups = append(f.groups, rowGroup{rows: int(group.NumRows()), chunks: group.ColumnChunks()[:len(paths)]})
	}
	return f, nil
}

func read(f *source.File, r io.ReaderAt, size int64) error {
	opened, err := open(r, size)
	if err != nil {
		return source.Damaged(err)
	}
	if len(opened.fields) > source.MaxColumns {
		return source.ErrWide
	}
	f.Source.Format = "Parquet"
	plans := f.Declare(f.Source, opened.fields)
	for c, list := range opened.lists {
		if list == "" || plans[c].Skip {
			continue
		}
		if !cell.Listed(f.SkipNested, list) {
			return source.Unreadable("column %q has the unsupported type LIST or MAP; flatten it, or leave it out with {Drop}", list)
		}
		plans[c].PassOver(list)
	}
	first := 0
	for k, group := range opened.groups {
		if f.Part.Has(k, len(opened.groups)) {
			g := &groupReader{file: f, plans: plans, first: first}
			for c, chunk := range group.chunks {
				if !plans[c].Skip {
					g.columns = append(g.columns, &column{chunk: chunk, decode: opened.decoders[c]})
				}
			}
			if err := g.read(group.rows); err != nil {
				return err
			}
		}
		first += group.rows
	}
	return nil
}
