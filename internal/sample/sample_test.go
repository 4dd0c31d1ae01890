package sample

import (
	"fmt"
	"math/rand/v2"
	"testing"

	. "example.com/rarebit/internal/testkit"
)

func upTo(n int) []int32 {
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

func TestEachStretchGivesOneItem(t *testing.T) {
	Equal(t, "few items", fmt.Sprint(Spread(upTo(3), 5)), "[0 1 2]")
	picked := Spread(upTo(1000), 100)
	Equal(t, "the count", len(picked), 100)
	for k, item := range picked {
		Equal(t, "the stretch", int(item)/10, k)
	}
}

func TestNoPeriodHidesFromTheSample(t *testing.T) {
	for _, period := range []int32{2, 5, 10, 16} {
		hits := Count(Rows(80_000, 1000), func(i int32) bool { return i%period == 0 })
		Near(t, fmt.Sprint("the share of one row in ", period), float64(hits)/1000, 1/float64(period), 0.03)
	}
}

func TestRowsAndAPickerEqualSpread(t *testing.T) {
	for n := range 60 {
		for limit := 1; limit < 20; limit++ {
			want := fmt.Sprint(Spread(upTo(n), limit))
			Equal(t, "Rows", fmt.Sprint(Rows(n, limit)), want)
			picker, total := NewPicker(n, limit), 0
			var picked []int
			for i := range n {
				standsFor := picker.Next()
				total += standsFor
				if standsFor > 0 {
					picked = append(picked, i)
				}
			}
			Equal(t, "the picks", fmt.Sprint(picked), want)
			Equal(t, "what they stand for", total, n)
		}
	}
}

func TestClassesEqualsSpreadOfEachClass(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		rows, limit, period := upTo(random.IntN(200)), 1+random.IntN(40), 1+random.Int32N(9)
		isAttack := func(i int32) bool { return i%period > 0 }
		all := map[bool][]int32{}
		for _, i := range rows {
			all[isAttack(i)] = append(all[isAttack(i)], i)
		}
		normal, attacks := Classes(rows, isAttack, limit)
		Equal(t, "the normal records", fmt.Sprint(normal), fmt.Sprint(Class{Rows: Spread(all[false], limit), Total: len(all[false])}))
		Equal(t, "the attacks", fmt.Sprint(attacks), fmt.Sprint(Class{Rows: Spread(all[true], limit), Total: len(all[true])}))
	}
	Equal(t, "a weight", Class{Rows: upTo(4), Total: 10}.Weight(), 2.5)
}
