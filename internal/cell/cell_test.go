package cell

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	. "example.com/rarebit/internal/testkit"
)

func edgeValues() []Value {
	values := []Value{
		{}, Int(0), Int(math.MinInt64), Int(math.MaxInt64), Uint(1 << 63), Uint(math.MaxUint64), Float(0.1), Float(math.Inf(1)),
		Instant(Time, -1), Instant(LocalTime, 1), Spelled(Numeral, "007"), Spelled(Date, "1/2/2017"),
		Spelled(List, "a,b"), Spelled(Text, "é"),
	}
	for _, bound := range []int64{1 << 24, 1 << 29, 1 << 32, 1 << 53} {
		for n := bound - 2; n <= bound+2; n++ {
			values = append(values, Int(n), Int(-n))
		}
	}
	for _, x := range []float64{0.1, 1e-45, 1<<24 + 0.5, 0x1p64, 0x1p65, 3e38, 1e300} {
		values = append(values, Float(x).Rounded(), Float(-x).Rounded())
	}
	return values
}

func TestAPoolGivesBackEveryValue(t *testing.T) {
	values, random := edgeValues(), rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		n, x := int64(random.Uint64())>>random.IntN(64), math.Float32frombits(random.Uint32())
		values = append(values, Int(n), Float(float64(x)).Rounded())
	}
	var pool Pool
	var cells []Cell
	for _, v := range values {
		cells = append(cells, pool.Add(v))
	}
	clone := pool.Clone()
	pool.Reset()
	pool.Add(Spelled(Text, "overwrites the first texts"))
	for k, v := range values {
		Equal(t, "a value", clone.Value(cells[k]), v)
		if cells[k].IsInline() {
			Equal(t, "an inline number", cells[k].Inline32(), float32(v.Float()))
		}
	}
}

func TestWhichIntegersNeedNoPool(t *testing.T) {
	for n, want := range map[int64]bool{0: true, 1 << 24: true, 1<<29 - 1: true, 1 << 29: false, -1<<24 + 1: true, -1 << 24: false} {
		var pool Pool
		Equal(t, fmt.Sprint(n, " is inline"), pool.Add(Int(n)).IsInline(), want)
		Equal(t, fmt.Sprint(n, " leaves no pool"), pool.Clone() == nil, want)
	}
	Equal(t, "the cell of −0", FloatCell(float32(math.Copysign(0, -1))), FloatCell(0))
}

func TestAnInternerGivesEqualValuesOneCell(t *testing.T) {
	var in Interner
	for range 2 {
		cells := map[Value]Cell{}
		for _, v := range edgeValues() {
			cells[v] = in.Add(v)
		}
		size := in.Pool.Size()
		for v, c := range cells {
			Equal(t, "the second cell", in.Add(v), c)
			Equal(t, "its value", in.Pool.Value(c), v)
		}
		Equal(t, "the pool's size", in.Pool.Size(), size)
		in.Reset()
	}
}

func TestTallyPutsTheCommonestFirst(t *testing.T) {
	var in Interner
	column := Column{Pool: &in.Pool}
	for _, text := range []string{"b", "7", "a", "a", "7", "", "a", "c"} {
		column.Cells = append(column.Cells, in.Add(Parse(text)))
	}
	got := ""
	for _, count := range column.Tally() {
		got += fmt.Sprintf("%v×%d ", count.Value, count.Count)
	}
	Equal(t, "the tally", got, "a×3 7×2 b×1 ×1 c×1 ")
	_, within := column.TallyUpTo(5)
	Equal(t, "within 5", within, true)
	_, within = column.TallyUpTo(4)
	Equal(t, "within 4", within, false)
}
