package split_test

import (
	"fmt"
	"testing"

	"example.com/rarebit/internal/fault"
	"example.com/rarebit/internal/schema"
	"example.com/rarebit/internal/source"
	"example.com/rarebit/internal/split"
	. "example.com/rarebit/internal/testkit"
	"example.com/rarebit/internal/testkit/fixture"
)

func cut(t *testing.T, o split.Options, reading *schema.Options, logs ...string) (*schema.Log, *split.Parts) {
	t.Helper()
	l := fixture.Labelled(t, reading, logs...)
	return l, Must(split.Split(l, &o, reading))(t)
}

func periods(t *testing.T, valid, test string) split.Options {
	t.Helper()
	return split.Options{Valid: fixture.Period(t, valid), Test: fixture.Period(t, test)}
}

// atHours is a log with some records in each of the hours. Every second one is an attack.
func atHours(each int, hours ...int) string {
	return fixture.Lines("ts,x,label", each*len(hours), func(i int) string {
		return fmt.Sprintf("2026-01-01T%02d:00:00Z,%d,%d", hours[i/each], i%7, i%2)
	})
}

func spell(p *split.Parts) string { return fmt.Sprint(p.Train, p.Valid, p.Test) }

func TestSplitsByTimeKeepOneTimeTogether(t *testing.T) {
	l, parts := cut(t, periods(t, "", ""), fixture.Reading(), atHours(20, 5, 4), atHours(20, 0, 2, 1, 3))
	Equal(t, "the periods", parts.Tally(l), split.Tallies{
		Train: schema.Tally{Records: 80, Attacks: 40, From: "2026-01-01T00:00:00Z", To: "2026-01-01T03:00:00Z"},
		Valid: schema.Tally{Records: 20, Attacks: 10, From: "2026-01-01T04:00:00Z", To: "2026-01-01T04:00:00Z"},
		Test:  schema.Tally{Records: 20, Attacks: 10, From: "2026-01-01T05:00:00Z", To: "2026-01-01T05:00:00Z"},
	})
}

func TestSplitsByTimeByHand(t *testing.T) {
	log := atHours(1, 0, 1, 2, 3, 4, 5, 6, 7, 9, 8)
	for _, c := range []struct{ valid, test, want string }{
		{"30%", "0.1", "[0 1 2 3 4 5] [6 7 9] [8]"},
		{"none", "10%", "[0 1 2 3 4 5 6 7 9] [] [8]"},
		{"2026-01-01T03:00", "2026-01-01T08:30", "[0 1 2] [3 4 5 6 7 9] [8]"},
		{"20%", "2026-01-01T09:00", "[0 1 2 3 4 5 6] [7 9] [8]"},
		{"none", "none", "[0 1 2 3 4 5 6 7 8 9] [] []"},
	} {
		_, parts := cut(t, periods(t, c.valid, c.test), fixture.Reading(), log)
		Equal(t, "the periods at "+c.valid+" and "+c.test, spell(parts), c.want)
	}
}

func TestAStartIsReadInTheClocksUnit(t *testing.T) {
	for _, first := range []int64{100, 1_700_000_000, 1_700_000_000_000, 1_700_000_000_000_000_000} {
		log := fixture.Lines("ts,label", 6, func(i int) string { return fmt.Sprint(first+int64(i), ",", i%2) })
		_, parts := cut(t, periods(t, fmt.Sprint(first+3), fmt.Sprint(first+5)), fixture.Reading(), log)
		Equal(t, fmt.Sprint("the periods of a clock from ", first), spell(parts), "[0 1 2] [3 4] [5]")
	}
}

func TestASampleIsCutByTheRecordsThatItStandsFor(t *testing.T) {
	reading := fixture.Reading()
	l := fixture.Labelled(t, reading, atHours(1, 0, 1, 2, 3, 4, 5))
	l.Counts = []float32{9, 1, 4, 1, 4, 1}
	parts := Must(split.Split(l, new(periods(t, "25%", "25%")), reading))(t)
	Equal(t, "the periods", spell(parts), "[0 1] [2 3] [4 5]")
	Equal(t, "the training records", parts.Tally(l).Train.Records, 10)
}

func TestAPeriodsOwnFileIsTakenWithoutItsUnlabelledRecords(t *testing.T) {
	reading := fixture.Reading()
	l := fixture.Labelled(t, reading, "x,label\n1,0\n2,\n3,1\n", "x,label\n4,0\n5,unknown\n", "x,label\n6,1\n7,0\n")
	l.Pooled = 1
	own := split.Period{Inputs: make([]source.Input, 1)}
	parts := Must(split.Split(l, &split.Options{Valid: own, Test: own}, reading))(t)
	Equal(t, "the periods", spell(parts), "[0 2] [3] [5 6]")
	Equal(t, "the method", parts.Method, split.ByFiles)
}

func TestARecordWithoutATimeIsRefusedOrLeftOut(t *testing.T) {
	reading := fixture.Reading()
	l := fixture.Labelled(t, reading, atHours(1, 0, 1, 2, 3)+",1,0\n")
	o := periods(t, "25%", "25%")
	_, err := split.Split(l, &o, reading)
	FailsAs(t, err, fault.ErrClock, `:6: column "ts"`)
	reading.SkipBad = true
	parts := Must(split.Split(l, &o, reading))(t)
	Equal(t, "the periods", spell(parts), "[0 1] [2] [3]")
	Equal(t, "the records left out", parts.Undated, 1)
}

func TestSplitsThatCannotBeMade(t *testing.T) {
	for _, c := range []struct {
		log, valid, test string
		method           split.Method
		want             error
	}{
		{valid: "50%", test: "50%", want: fault.ErrOption},
		{valid: "2026-01-02", test: "2026-01-01", want: fault.ErrOption},
		{valid: "2026-01-02", method: split.AtRandom, want: fault.ErrOption},
		{method: "family", want: fault.ErrOption},
		{log: atHours(2, 0, 1), test: "15", want: fault.ErrOption},
		{log: atHours(2, 0, 1), test: "2027-01-01", want: fault.ErrPeriods},
		{log: "x,label\n1,0\n2,1\n", method: split.ByTime, want: fault.ErrClock},
	} {
		o := periods(t, c.valid, c.test)
		o.Method = c.method
		err := o.Check()
		if c.log != "" {
			Check(t, err)
			_, err = split.Split(fixture.Labelled(t, fixture.Reading(), c.log), &o, fixture.Reading())
		}
		FailsAs(t, err, c.want)
	}
}
