package parquet

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"slices"
	"time"

	"example.com/rarebit/internal/table"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// decoder turns a value that is not null into a cell.
type decoder func(k *table.Sink, row int, v parquet.Value) table.Cell

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func decimal(scale int) decoder {
	return func(k *table.Sink, row int, v parquet.Value) table.Cell {
		if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
			return k.Number(row, float64(integer(v))/math.Pow10(scale), 64)
		}
		raw := v.ByteArray() // big-endian two's complement
		n := new(big.Int).SetBytes(raw)
		if len(raw) > 0 && raw[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
		}
		x, _ := n.Float64()
		return k.Number(row, x/math.Pow10(scale), 64)
	}
}

func instant(unit time.Duration) decoder {
	return func(k *table.Sink, row int, v parquet.Value) table.Cell {
		return k.Instant(row, integer(v)*int64(unit))
	}
}

func unsigned(k *table.Sink, row int, v parquet.Value) table.Cell {
	if v.Kind() == parquet.Int32 {
		return k.Integer(row, int64(v.Uint32()))
	}
	return k.Number(row, float64(v.Uint64()), 64)
}

var physicalTypes = map[parquet.Kind]struct {
	kind   table.Kind
	decode decoder
}{
	parquet.Boolean: {table.Quantity, func(k *table.Sink, row int, v parquet.Value) table.Cell { return k.Integer(row, v.Int64()&1) }},
	parquet.Int32:   {table.Quantity, func(k *table.Sink, row int, v parquet.Value) table.Cell { return k.Integer(row, int64(v.Int32())) }},
	parquet.Int64:   {table.Quantity, func(k *table.Sink, row int, v parquet.Value) table.Cell { return k.Integer(row, v.Int64()) }},
	parquet.Float:   {table.Quantity, func(k *table.Sink, row int, v parquet.Value) table.Cell { return k.Number(row, float64(v.Float()), 32) }},
	parquet.Double:  {table.Quantity, func(k *table.Sink, row int, v parquet.Value) table.Cell { return k.Number(row, v.Double(), 64) }},
	parquet.Int96: {table.Time, func(k *table.Sink, row int, v parquet.Value) table.Cell { // nanoseconds, then the Julian day
		const julian1970 = 2440588
		t := v.Int96()
		return k.Instant(row, (int64(t[2])-julian1970)*int64(24*time.Hour)+int64(t[1])<<32+int64(t[0]))
	}},
	// Logs are often saved with every column as strings, so a string's own text decides what it is.
	parquet.ByteArray:         {table.Undeclared, text},
	parquet.FixedLenByteArray: {table.Undeclared, text},
}

func text(k *table.Sink, row int, v parquet.Value) table.Cell {
	return k.Parse(row, table.View(v.ByteArray()))
}

func typeOf(t parquet.Type) (table.Kind, decoder) {
	if logical := t.LogicalType(); logical != nil {
		switch l := logical.Value.(type) {
		case *format.DecimalType:
			return table.Quantity, decimal(int(l.Scale))
		case *format.TimestampType:
			return table.Time, instant(l.Unit.Value.Duration())
		case *format.DateType:
			return table.Time, instant(24 * time.Hour)
		case *format.TimeType:
			return table.Time, func(k *table.Sink, row int, v parquet.Value) table.Cell {
				return k.Parse(row, time.Unix(0, integer(v)*int64(l.Unit.Value.Duration())).UTC().Format("15:04:05.999999999"))
			}
		case *format.IntType:
			if !l.IsSigned {
				return table.Quantity, unsigned
			}
		case *format.Float16Type:
			return table.Quantity, func(k *table.Sink, row int, v parquet.Value) table.Cell {
				return k.Number(row, table.HalfFloat(binary.LittleEndian.Uint16(v.ByteArray())), 32)
			}
		case *format.UUIDType:
			return table.Address, func(k *table.Sink, row int, v parquet.Value) table.Cell {
				return k.Parse(row, hex.EncodeToString(v.ByteArray()))
			}
		}
	}
	return physicalTypes[t.Kind()].kind, physicalTypes[t.Kind()].decode
}

// isPlainNumber reports whether a type's physical values are its numbers.
func isPlainNumber(t parquet.Type) bool {
	if logical := t.LogicalType(); logical != nil {
		if l, isInt := logical.Value.(*format.IntType); !isInt || !l.IsSigned {
			return false
		}
	}
	return slices.Contains([]parquet.Kind{parquet.Int32, parquet.Int64, parquet.Float, parquet.Double}, t.Kind())
}
