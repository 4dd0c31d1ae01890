// Package parquet lets rarebit.Train read Parquet files. Import it for that effect alone:
//
//	import _ "example.com/rarebit/parquet"
//
// It is separate so that a sensor, which only scores, does not carry Parquet's libraries.
package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"example.com/rarebit/internal/table"
	"github.com/parquet-go/parquet-go"
)

func init() { table.RegisterParquet(open) }

// guard turns the panics that the Parquet library raises on damaged files into errors.
func guard(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
}

func open(r io.ReaderAt, size int64) (_ *table.Columnar, err error) {
	defer guard(&err)
	var footer [4]byte
	if _, err := r.ReadAt(footer[:], size-8); err != nil || int64(binary.LittleEndian.Uint32(footer[:])) > size {
		return nil, errors.New("its footer is missing")
	}
	file, err := parquet.OpenFile(r, size, parquet.SkipBloomFilters(true), parquet.SkipPageIndex(true), parquet.ReadBufferSize(32<<10))
	if err != nil {
		return nil, err
	}
	paths := file.Schema().Columns()
	f, decoders := &table.Columnar{Fields: make([]table.Field, len(paths)), Lists: map[int]string{}}, make([]decoder, len(paths))
	for c, path := range paths {
		f.Fields[c].Name = strings.Join(path, ".")
		if leaf, _ := file.Schema().Lookup(path...); leaf.MaxRepetitionLevel == 0 {
			f.Fields[c].Kind, decoders[c] = typeOf(leaf.Node.Type())
		} else {
			f.Lists[c] = path[0]
		}
	}
	for _, group := range file.RowGroups() {
		chunks := group.ColumnChunks()[:len(paths)]
		f.Groups = append(f.Groups, table.RowGroup{Rows: int(group.NumRows()), Open: func(c int) table.ColumnReader {
			return &column{chunk: chunks[c], decode: decoders[c], isNumber: isPlainNumber(chunks[c].Type())}
		}})
	}
	return f, nil
}
