package table

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// parquetDecoder turns a value that is not null into a cell.
type parquetDecoder func(k *sink, row int, v parquet.Value) Cell

func parquetInteger(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func parquetDecimal(scale int) parquetDecoder {
	return func(k *sink, row int, v parquet.Value) Cell {
		if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
			return k.number(row, float64(parquetInteger(v))/math.Pow10(scale), 64)
		}
		raw := v.ByteArray() // big-endian two's complement
		n := new(big.Int).SetBytes(raw)
		if len(raw) > 0 && raw[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
		}
		x, _ := n.Float64()
		return k.number(row, x/math.Pow10(scale), 64)
	}
}

func parquetTime(unit time.Duration) parquetDecoder {
	return func(k *sink, row int, v parquet.Value) Cell { return k.instant(row, parquetInteger(v)*int64(unit)) }
}

func parquetUnsigned(k *sink, row int, v parquet.Value) Cell {
	if v.Kind() == parquet.Int32 {
		return k.integer(row, int64(v.Uint32()))
	}
	return k.number(row, float64(v.Uint64()), 64)
}

var parquetPhysical = map[parquet.Kind]struct {
	kind   Kind
	decode parquetDecoder
}{
	parquet.Boolean: {Quantity, func(k *sink, row int, v parquet.Value) Cell { return k.integer(row, v.Int64()&1) }},
	parquet.Int32:   {Quantity, func(k *sink, row int, v parquet.Value) Cell { return k.integer(row, int64(v.Int32())) }},
	parquet.Int64:   {Quantity, func(k *sink, row int, v parquet.Value) Cell { return k.integer(row, v.Int64()) }},
	parquet.Float:   {Quantity, func(k *sink, row int, v parquet.Value) Cell { return k.number(row, float64(v.Float()), 32) }},
	parquet.Double:  {Quantity, func(k *sink, row int, v parquet.Value) Cell { return k.number(row, v.Double(), 64) }},
	parquet.Int96: {Time, func(k *sink, row int, v parquet.Value) Cell { // nanoseconds, then the Julian day
		const julian1970 = 2440588
		t := v.Int96()
		return k.instant(row, (int64(t[2])-julian1970)*int64(24*time.Hour)+int64(t[1])<<32+int64(t[0]))
	}},
	// Logs are often saved with every column as strings, so a string's own text decides what it is.
	parquet.ByteArray:         {Undeclared, parquetText},
	parquet.FixedLenByteArray: {Undeclared, parquetText},
}

func parquetText(k *sink, row int, v parquet.Value) Cell { return k.parse(row, View(v.ByteArray())) }

func parquetType(t parquet.Type) (Kind, parquetDecoder) {
	if logical := t.LogicalType(); logical != nil {
		switch l := logical.Value.(type) {
		case *format.DecimalType:
			return Quantity, parquetDecimal(int(l.Scale))
		case *format.TimestampType:
			return Time, parquetTime(l.Unit.Value.Duration())
		case *format.DateType:
			return Time, parquetTime(24 * time.Hour)
		case *format.TimeType:
			return Time, func(k *sink, row int, v parquet.Value) Cell {
				return k.parse(row, time.Unix(0, parquetInteger(v)*int64(l.Unit.Value.Duration())).UTC().Format("15:04:05.999999999"))
			}
		case *format.IntType:
			if !l.IsSigned {
				return Quantity, parquetUnsigned
			}
		case *format.Float16Type:
			return Quantity, func(k *sink, row int, v parquet.Value) Cell {
				return k.number(row, halfFloat(binary.LittleEndian.Uint16(v.ByteArray())), 32)
			}
		case *format.UUIDType:
			return Address, func(k *sink, row int, v parquet.Value) Cell { return k.parse(row, hex.EncodeToString(v.ByteArray())) }
		}
	}
	return parquetPhysical[t.Kind()].kind, parquetPhysical[t.Kind()].decode
}

// guard turns the panics that the Parquet library raises on damaged files into errors.
func guard(err *error) {
	if cause := recover(); cause != nil {
		*err = damaged(fmt.Errorf("%v", cause))
	}
}

func (o *opener) readParquet(source *Source, r io.ReaderAt, size int64) (err error) {
	defer guard(&err)
	var footer [4]byte
	if _, err := r.ReadAt(footer[:], size-8); err != nil || int64(binary.LittleEndian.Uint32(footer[:])) > size {
		return damaged(errors.New("its footer is missing"))
	}
	file, err := parquet.OpenFile(r, size, parquet.SkipBloomFilters(true), parquet.SkipPageIndex(true), parquet.ReadBufferSize(32<<10))
	if err != nil {
		return damaged(err)
	}
	paths := file.Schema().Columns()
	if source.Format = "Parquet"; len(paths) > MaxColumns {
		return errWide
	}
	fields, decoders := make([]Field, len(paths)), make([]parquetDecoder, len(paths))
	for c, path := range paths {
		leaf, _ := file.Schema().Lookup(path...)
		fields[c].Name = strings.Join(path, ".")
		if leaf.MaxRepetitionLevel == 0 {
			fields[c].Kind, decoders[c] = parquetType(leaf.Node.Type())
		}
	}
	plans := o.declare(source, fields)
	for c, path := range paths {
		switch {
		case decoders[c] != nil || plans[c].skip:
		case named(o.SkipNested, Key(path[0])):
			plans[c].skip, source.Nested = true, append(source.Nested, Key(path[0]))
		default:
			return fmt.Errorf("column %q has the unsupported type LIST or MAP; flatten it, or leave it out with --drop", path[0])
		}
	}
	first := 0
	for _, group := range file.RowGroups() {
		var columns []*parquetColumn
		for c, chunk := range group.ColumnChunks() {
			if !plans[c].skip {
				columns = append(columns, &parquetColumn{pages: chunk.Pages(), decode: decoders[c]})
			}
		}
		if err := o.readRowGroup(source, plans, columns, first, int(group.NumRows())); err != nil {
			return err
		}
		first += int(group.NumRows())
	}
	return nil
}

func (o *opener) readRowGroup(source *Source, plans []plan, columns []*parquetColumn, first, rows int) error {
	step := max(16, chunkSize/4/max(len(columns), 1))
	var finished chan struct{} // the last batch sends a token as it leaves each column
	for from := 0; from < rows; from += step {
		earlier, mine := finished, make(chan struct{}, len(columns))
		finished = mine
		if err := o.submit(source, func(b *builder) (err error) {
			b.beginRecords(source, first+from, min(step, rows-from), plans)
			for field, column := range columns {
				if earlier != nil {
					receive(o.ctx, earlier)
				}
				if err == nil && o.ctx.Err() == nil {
					err = column.read(b, field)
				}
				if err != nil {
					return err // which cancels the batches that wait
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
		if err := column.close(); err != nil {
			return err
		}
	}
	return nil
}
