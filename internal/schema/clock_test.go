package schema_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"example.com/rarebit/internal/clock"
	"example.com/rarebit/internal/fault"
	"example.com/rarebit/internal/schema"
	. "example.com/rarebit/internal/testkit"
	"example.com/rarebit/internal/testkit/fixture"
)

func clockOf(t *testing.T, o *schema.Options, log string) (*schema.Clock, error) {
	t.Helper()
	table := Must(schema.Load(t.Context(), fixture.Inputs(t, log), o, false))(t)
	return schema.ReadClock(table, 1, o)
}

func column(name string, values ...string) string {
	return fixture.Lines(name+",x", len(values), func(i int) string { return values[i] + ",1" })
}

func TestTheClocksUnitIsSettledForTheWholeColumn(t *testing.T) {
	const second, start = int64(time.Second), 1_700_000_000 * int64(time.Second)
	for _, c := range []struct {
		values []string
		want   []int64
	}{
		{[]string{"1700000000", "1700000001.5"}, []int64{start, start + 3*second/2}},
		{[]string{"1700000000000", "1700000000001"}, []int64{start, start + second/1e3}},
		{[]string{"1700000000000000", "1700000000000001"}, []int64{start, start + second/1e6}},
		{[]string{"1700000000000000000", "1700000000000000001"}, []int64{start, start + 1}},
		{[]string{"2023-11-14T22:13:20Z", "2023-11-14T23:13:21+01:00"}, []int64{start, start + second}},
	} {
		read := Must(clockOf(t, fixture.Reading(), column("ts", c.values...)))(t)
		Equal(t, fmt.Sprint("the times of ", c.values), fmt.Sprint(read.Times), fmt.Sprint(c.want))
		Equal(t, "it has dates", read.HasDates(), true)
	}
}

// Cell by cell, some of these ticks would pass for seconds since 1970 and some for milliseconds.
func TestACounterThatPassesThroughEpochTimesKeepsItsOrder(t *testing.T) {
	ticks := []string{"5", "900000", "1700000000", "2000000000", "90000000000", "1600000000000", "1700000000000", "9000000000000"}
	read := Must(clockOf(t, fixture.Reading(), column("ts", ticks...)))(t)
	Equal(t, "it has dates", read.HasDates(), false)
	for k, tick := range ticks {
		Equal(t, "the time of "+tick, read.Times[k], Must(strconv.ParseInt(tick, 10, 64))(t)*read.Style.Scale)
	}
}

func TestOneDateSettlesTheOrderOfDayAndMonth(t *testing.T) {
	for last, want := range map[string]string{"13/04/2026 15:00": "2026-02-01T15:00:00Z", "04/13/2026 15:00": "2026-01-02T15:00:00Z"} {
		read := Must(clockOf(t, fixture.Reading(), column("ts", "01/02/2026 15:00", last)))(t)
		Equal(t, "the first time", clock.Format(read.Times[0]), want)
	}
}

func TestAModelsOrderOfDayAndMonthServesWhereALogLeavesItOpen(t *testing.T) {
	for order, want := range map[clock.Order]string{clock.DayFirst: "2026-02-01T15:00:00Z", clock.MonthFirst: "2026-01-02T15:00:00Z"} {
		o := fixture.Reading().Like(&schema.Schema{Time: "ts", Clock: clock.Style{Order: order}}, nil)
		read := Must(clockOf(t, &o, column("ts", "01/02/2026 15:00", "02/01/2026 15:00")))(t)
		Equal(t, "the first time", clock.Format(read.Times[0]), want)
	}
}

func TestTheClockIsTheStartThatHasHours(t *testing.T) {
	log := "day,end,start\n2026-01-01,2026-01-01T15:00:09Z,2026-01-01T15:00:00Z\n2026-01-02,2026-01-02T15:00:09Z,2026-01-02T15:00:00Z\n"
	Equal(t, "the column", Must(clockOf(t, fixture.Reading(), log))(t).Column, 2)
	o := fixture.Reading()
	o.Time = schema.None
	Equal(t, "the clock when it is turned off", Must(clockOf(t, o, log))(t), nil)
}

func TestADateIsJoinedWithATimeOfDay(t *testing.T) {
	read := Must(clockOf(t, fixture.Reading(), "date,time\n2026-01-01,15:04:05\n2026-01-02,00:00:01\n"))(t)
	Equal(t, "the first time", clock.Format(read.Times[0]), "2026-01-01T15:04:05Z")
}

func TestDoubtfulClocksAreRefused(t *testing.T) {
	for want, values := range map[string][]string{
		"not a time in a known spelling": {"dawn", "dusk"},
		"day first and others the month": {"13/01/2026 15:00", "01/14/2026 15:00"},
		"no AM or PM":                    {"13/01/2026 11:00", "13/01/2026 12:30", "13/01/2026 1:00"},
	} {
		_, err := clockOf(t, fixture.Reading(), column("timestamp", values...))
		FailsAs(t, err, fault.ErrClock, want)
	}
}
