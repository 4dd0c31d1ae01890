package cell

import (
	"fmt"
	"testing"

	. "example.com/rarebit/internal/testkit"
)

func TestAWiderBatchLeavesTheFirstAsItIs(t *testing.T) {
	b := Batch{Fields: []Field{{Name: "a"}}, Rows: 2, Cells: []Cell{FloatCell(1), Missing}, Pools: []*Pool{nil}}
	pool := new(Pool)
	wider := b.WithColumn(Field{Name: "b"}, Column{Cells: []Cell{pool.Add(Parse("x")), pool.Add(Int(1 << 40))}, Pool: pool})
	Equal(t, "the first", fmt.Sprint(Names(b.Fields), len(b.Cells)), "[a] 2")
	Equal(t, "the wider", [4]Value{wider.Value(0, 0), wider.Value(0, 1), wider.Value(1, 0), wider.Value(1, 1)},
		[4]Value{Int(1), Parse("x"), {}, Int(1 << 40)})
	Equal(t, "its size", wider.Size(), 4*4+1+4+8)
	Equal(t, "column −1", wider.Value(0, -1), Value{})
	Equal(t, "the first present", wider.FirstPresent(1, []int{0, 1}), 1)
	Equal(t, "the first of no columns", wider.FirstPresent(1, nil), -1)
}

func TestSparseRowsAreSortedAndRefuseRepeats(t *testing.T) {
	s := SparseRows{Offsets: []int32{0}}
	add := func(indices ...int32) error {
		for _, index := range indices {
			s.Index = append(s.Index, index)
			s.Value = append(s.Value, float32(10*index))
			s.Precise = append(s.Precise, float64(100*index))
		}
		return s.EndRow()
	}
	Check(t, add(9))
	Fails(t, add(4, 2, 4), "index 4 occurs twice")
	Check(t, add())
	Check(t, add(3, 1, 2))
	Equal(t, "the rows", fmt.Sprint(s), "{[0 1 1 4] [9 1 2 3] [90 10 20 30] [900 100 200 300]}")
	Equal(t, "the last", fmt.Sprint((&Batch{Sparse: s}).Indexed(2)), "[1 2 3] [10 20 30]")
}
