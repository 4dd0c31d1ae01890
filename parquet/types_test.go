package parquet

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/big"
	"testing"
	"time"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/source"
	"example.com/rarebit/internal/source/sourcetest"
	. "example.com/rarebit/internal/testkit"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
)

func TestTypes(t *testing.T) {
	const at = 1499954700 // 2017-07-13T14:05:00Z
	nineBytes := parquet.FixedLenByteArrayType(9)
	for _, c := range []struct {
		node  parquet.Node
		value any
		want  string
	}{
		{parquet.Leaf(parquet.BooleanType), true, "1"},
		{parquet.Int(8), int32(-5), "-5"},
		{parquet.Leaf(parquet.Int32Type), int32(1<<24 + 1), "16777217"},
		{parquet.Uint(32), int32(-1), "4294967295"},
		{parquet.Int(64), int64(math.MinInt64), "-9223372036854775808"},
		{parquet.Uint(64), int64(-1), "18446744073709551615"},
		{parquet.Leaf(parquet.FloatType), float32(0.1), "0.1"},
		{parquet.Leaf(parquet.DoubleType), float64(1<<24 + 1), "16777217"},
		{parquet.Leaf(parquet.DoubleType), math.NaN(), "_"},
		{parquet.Decimal(2, 9, parquet.Int32Type), int32(-150), "-1.5"},
		{parquet.Decimal(0, 18, parquet.Int64Type), int64(1<<53 + 1), "9007199254740993"},
		{parquet.Decimal(1, 20, nineBytes), [9]byte{0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xfb}, "-0.5"},
		{parquet.Decimal(0, 20, nineBytes), [9]byte{1, 8: 1}, "#18446744073709551617"},
		{parquet.Timestamp(parquet.Millisecond), int64(at*1e3 + 1), "@2017-07-13T14:05:00.001Z"},
		{parquet.Timestamp(parquet.Nanosecond), int64(at*1e9 + 1), "@2017-07-13T14:05:00.000000001Z"},
		{parquet.Timestamp(parquet.Microsecond), int64(253402214400e6), "'9999-12-31T00:00:00Z'"},
		{parquet.Leaf(parquet.Int96Type), deprecated.Int96{1e9, 0, 2440589}, "@1970-01-02T00:00:01Z"},
		{parquet.Date(), int32(at / 86400), "@2017-07-13T00:00:00Z"},
		{parquet.Time(parquet.Millisecond), int32(at%86400*1e3 + 500), "<14:05:00.5>"},
		{parquet.UUID(), [16]byte{0xab, 15: 1}, "'ab000000000000000000000000000001'"},
		{parquet.String(), "80", "80"},
		{parquet.Leaf(parquet.ByteArrayType), "x\x96", `'x\x96'`},
	} {
		var out bytes.Buffer
		w := parquet.NewWriter(&out, parquet.NewSchema("", parquet.Group{"a": c.node}))
		Must(w.WriteRows([]parquet.Row{{parquet.ValueOf(c.value).Level(0, 0, 0)}}))(t)
		Check(t, w.Close())
		Equal(t, c.node.String(), Must(sourcetest.Read(t, source.Options{}, inMemory(out.String())))(t).String(), "a|"+c.want)
	}
}

// decoded takes one value through a decoder, into a column that keeps all digits.
func decoded(decode decoder, v parquet.Value) cell.Value {
	b := source.NewBuilder(source.NewPlanner(&source.Options{AllPrecise: true}))
	b.Begin(new(source.Source), 1, 0)
	b.AddColumns([]source.Plan{b.Plan(cell.Field{Name: "a"})}, &dialect)
	return b.Batch().Pools[0].Value(decode(b.Sinks()[0], 0, v))
}

func TestHalfFloats(t *testing.T) {
	Equal(t, "3e00", decoded(half, parquet.FixedLenByteArrayValue([]byte{0, 0x3e})).Float(), 1.5)
}

// FuzzConversion compares decimals with math/big, and times with package time.
func FuzzConversion(f *testing.F) {
	MinimizeBriefly(f)
	f.Add(int64(-150), uint8(2))
	f.Add(int64(1<<53+1), uint8(0))
	f.Add(int64(1499954700001), uint8(9))
	f.Fuzz(func(t *testing.T, n int64, scale uint8) {
		scale %= 39
		want := new(big.Rat).SetFrac(big.NewInt(n), new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil))
		got := decoded(decimal(int(scale)), parquet.Int64Value(n))
		Equal(t, "from bytes, it", decoded(decimal(int(scale)), parquet.ByteArrayValue(binary.BigEndian.AppendUint64(nil, uint64(n)))), got)
		if want.IsInt() {
			Equal(t, "a whole decimal", got, cell.Int(want.Num().Int64()))
		}
		x, _ := want.Float64()
		Near(t, "a decimal", got.Float(), x, math.Abs(x)*0x1p-51)

		for unit, want := range map[time.Duration]time.Time{time.Millisecond: time.UnixMilli(n), time.Microsecond: time.UnixMicro(n)} {
			got := decoded(instant(unit), parquet.Int64Value(n))
			fits := want.Year() > 1678 && want.Year() < 2261
			if (fits || got.IsInstant()) && !time.Unix(0, got.Int()).Equal(want) {
				t.Errorf("%d units of %v are %v, want %v", n, unit, got, want.UTC())
			}
		}
	})
}
