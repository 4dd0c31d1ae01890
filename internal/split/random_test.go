package split_test

import (
	"fmt"
	"slices"
	"testing"

	"example.com/rarebit/internal/schema"
	"example.com/rarebit/internal/split"
	. "example.com/rarebit/internal/testkit"
	"example.com/rarebit/internal/testkit/fixture"
)

// checkDealt requires each record to be in one period, to hold its value in column c, and to share the period with its duplicates.
func checkDealt(t *testing.T, l *schema.Log, parts *split.Parts, c int, value func(i int) int) {
	t.Helper()
	all := slices.Concat(parts.Train, parts.Valid, parts.Test)
	slices.Sort(all)
	Equal(t, "each record is dealt once", slices.Equal(all, fixture.Rows(0, l.Table.Rows)), true)
	periodOf := map[int64]int{}
	for period, rows := range [][]int32{parts.Train, parts.Valid, parts.Test} {
		for _, i := range rows {
			x := l.Table.Value(i, c).Int()
			other, seen := periodOf[x]
			if x != int64(value(int(i))) || seen && other != period {
				t.Fatalf("record %d holds %d, which lies in periods %d and %d", i, x, other, period)
			}
			periodOf[x] = period
		}
	}
}

func TestRandomSplitsAreStratifiedAndKeepDuplicatesTogether(t *testing.T) {
	value := func(i int) int { return i * 7919 % 500 }
	log := fixture.Lines("id,x,label", 2000, func(i int) string { return fmt.Sprintf("%d,%d,%t", i, value(i), value(i)%10 == 0) })
	o := periods(t, "", "")
	l, parts := cut(t, o, fixture.Reading(), log)
	// Each record has three duplicates, so 28 of the 30 attacks and 268 of the 270 normal records fit.
	Equal(t, "the test period", l.Tally(parts.Test), schema.Tally{Records: 296, Attacks: 28})
	checkDealt(t, l, parts, 1, value)

	_, again := cut(t, o, fixture.Reading(), log)
	Equal(t, "one seed gives one split", spell(again) == spell(parts), true)
	o.Seed++
	_, other := cut(t, o, fixture.Reading(), log)
	Equal(t, "another seed gives the same", spell(other) == spell(parts), false)
}

func TestSpilledRandomSplitsAreStratifiedAndKeepDuplicatesTogether(t *testing.T) {
	value := func(i int) int {
		if i < 10_000 { // a third of the records are one attack
			return 0
		}
		return i * 7919 % 5000
	}
	log := fixture.Lines("", 30_000, func(i int) string { // as JSON, whose batches differ in their columns
		return fmt.Sprintf(`{"x":%d,"label":%t%s}`, value(i), value(i)%2 == 0, fixture.Cycle(i/20_000, "", `,"uid":"a"`))
	})
	reading := fixture.Reading()
	reading.Space = fixture.TinySpace(t)
	l := fixture.Labelled(t, reading, log)
	Equal(t, "the log is spilled", reading.Space.Spilled(), true)
	o := periods(t, "", "")
	for o.Seed = range uint64(4) {
		parts := Must(split.Split(l, &o, reading))(t)
		Equal(t, "the validation period", l.Tally(parts.Valid), schema.Tally{Records: 4500, Attacks: 3000})
		Equal(t, "the test period", l.Tally(parts.Test), schema.Tally{Records: 4500, Attacks: 3000})
		checkDealt(t, l, parts, 0, value)
	}
}
