package parquet

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"slices"
	"time"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/source"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// decoder passes a value that is not null through a sink.
type decoder func(k *source.Sink, row int, v parquet.Value) cell.Cell

func typeOf(t parquet.Type) (cell.Declared, decoder) {
	if logical := t.LogicalType(); logical != nil {
		switch l := logical.Value.(type) {
		case *format.DecimalType:
			return cell.AsQuantity, decimal(int(l.Scale))
		case *format.TimestampType:
			return cell.AsTime, instant(l.Unit.Value.Duration())
		case *format.DateType:
			return cell.AsTime, instant(24 * time.Hour)
		case *format.TimeType:
			return cell.AsTime, timeOfDay(l.Unit.Value.Duration())
		case *format.IntType:
			if !l.IsSigned {
				return cell.AsQuantity, unsigned
			}
		case *format.Float16Type:
			return cell.AsQuantity, half
		case *format.UUIDType:
			return cell.AsAddress, uuid
		}
	}
	switch t.Kind() {
	case parquet.Boolean:
		return cell.AsQuantity, boolean
	case parquet.Int32, parquet.Int64:
		return cell.AsQuantity, signed
	case parquet.Float:
		return cell.AsQuantity, float
	case parquet.Double:
		return cell.AsQuantity, double
	case parquet.Int96:
		return cell.AsTime, julianInstant
	}
	return cell.Undeclared, text // logs are often saved with every column as strings, so a string's own text decides what it is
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

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func boolean(k *source.Sink, row int, v parquet.Value) cell.Cell {
	return k.Put(row, cell.Int(v.Int64()&1))
}

func signed(k *source.Sink, row int, v parquet.Value) cell.Cell {
	return k.Put(row, cell.Int(integer(v)))
}

func unsigned(k *source.Sink, row int, v parquet.Value) cell.Cell {
	if v.Kind() == parquet.Int32 {
		return k.Put(row, cell.Uint(uint64(v.Uint32())))
	}
	return k.Put(row, cell.Uint(v.Uint64()))
}

func half(k *source.Sink, row int, v parquet.Value) cell.Cell {
	return k.PutFloat32(row, cell.HalfFloat(binary.LittleEndian.Uint16(v.ByteArray())))
}

func float(k *source.Sink, row int, v parquet.Value) cell.Cell { return k.PutFloat32(row, v.Float()) }

func double(k *source.Sink, row int, v parquet.Value) cell.Cell { return k.PutFloat(row, v.Double()) }

func text(k *source.Sink, row int, v parquet.Value) cell.Cell {
	return k.Parse(row, cell.View(v.ByteArray()), source.String)
}

func uuid(k *source.Sink, row int, v parquet.Value) cell.Cell {
	return k.Parse(row, hex.EncodeToString(v.ByteArray()), source.String)
}

// decimal reads an integer that is to be divided by 10^scale. Warehouses store ids so, with a scale of 0.
func decimal(scale int) decoder {
	const mostPlaces = 100
	scale = min(max(scale, 0), mostPlaces)
	divisor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return func(k *source.Sink, row int, v parquet.Value) cell.Cell {
		var n big.Int
		if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
			n.SetInt64(integer(v))
		} else {
			raw := v.ByteArray() // big-endian two's complement
			n.SetBytes(raw)
			if len(raw) > 0 && raw[0] >= 0x80 {
				n.Sub(&n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
			}
		}
		if n.BitLen() <= 53 {
			return k.PutFloat(row, float64(n.Int64())/math.Pow10(scale))
		}
		return k.Parse(row, new(big.Rat).SetFrac(&n, divisor).FloatString(scale), source.Bare)
	}
}

// instant reads a count of units since 1970. One that nanoseconds cannot hold is kept as text, and never wraps round.
func instant(unit time.Duration) decoder {
	return func(k *source.Sink, row int, v parquet.Value) cell.Cell {
		return putTime(k, row, integer(v), unit, 0)
	}
}

func putTime(k *source.Sink, row int, count int64, unit time.Duration, nanoseconds int64) cell.Cell {
	if limit := math.MaxInt64/int64(unit) - 1; count > -limit && count < limit {
		return k.Put(row, cell.Instant(cell.Time, count*int64(unit)+nanoseconds))
	}
	seconds := int64(float64(count) * unit.Seconds())
	return k.Parse(row, time.Unix(seconds, nanoseconds).UTC().Format(time.RFC3339), source.String)
}

// julianInstant reads INT96: nanoseconds since midnight, and then the Julian day.
func julianInstant(k *source.Sink, row int, v parquet.Value) cell.Cell {
	const julian1970 = 2440588
	t := v.Int96()
	return putTime(k, row, int64(t[2])-julian1970, 24*time.Hour, int64(t[1])<<32+int64(t[0]))
}

func timeOfDay(unit time.Duration) decoder {
	return func(k *source.Sink, row int, v parquet.Value) cell.Cell {
		return k.Parse(row, time.Unix(0, integer(v)*int64(unit)).UTC().Format("15:04:05.999999999"), source.String)
	}
}
