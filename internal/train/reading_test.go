package train_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/clock"
	"example.com/rarebit/internal/model"
	"example.com/rarebit/internal/schema"
	"example.com/rarebit/internal/source"
	"example.com/rarebit/internal/split"
	. "example.com/rarebit/internal/testkit"
	"example.com/rarebit/internal/testkit/fixture"
)

// trainAndReload returns a linear model of a log without later periods, as its file has it.
func trainAndReload(t *testing.T, reading *schema.Options, log string) *model.Model {
	t.Helper()
	o := fixture.Options(t, "learner=logistic")
	o.Periods = split.Options{}
	o.Reading = *reading
	m, _ := fixture.Train(t, o, log)
	return fixture.Reload(t, m)
}

// repeated is a log of 200 records that take the lines in turn.
func repeated(header string, records ...string) string {
	return fixture.Lines(header, 200, func(i int) string { return fixture.Cycle(i, records...) })
}

func alerts(t *testing.T, m *model.Model, log string) string {
	t.Helper()
	var all []bool
	for _, score := range fixture.Scores(t, m, log) {
		all = append(all, m.Alerts(score))
	}
	return fmt.Sprint(all)
}

func TestExactValuesReachTheModel(t *testing.T) {
	for name, log := range map[string]string{
		"status codes": repeated("status,label", "3221225578,0", "3221225572,1"),
		"event ids":    repeated("event_id,label", "9007199254740992,0", "9007199254740993,1"),
		"twins":        repeated("Status,status,label", "ok,ok,0", "ok,bad,1", "bad,ok,0", "bad,bad,1"),
	} {
		m := trainAndReload(t, fixture.Reading(), log)
		Equal(t, "the alerts on "+name, alerts(t, m, strings.Join(lines(log)[:5], "")), "[false true false true]")
	}
}

func TestACounterNearFiveBillionIsLearntFrom(t *testing.T) {
	log := fixture.Lines("counter,label", 1000, func(i int) string {
		return fmt.Sprint(5_000_000_000+i*37%100, ",", i*37%100 >= 80) // float32 has steps of 512 here
	})
	m := trainAndReload(t, fixture.Reading(), log)
	Equal(t, "the origin", m.Encoder.Features[0].Origin, 5_000_000_000)
	Equal(t, "the alerts", alerts(t, m, "counter,label\n5000000070,0\n5000000090,0\n"), "[false true]")
}

func TestAModelRemembersItsEncoding(t *testing.T) {
	reading := fixture.Reading()
	reading.Encoding = "windows-1252"
	m := trainAndReload(t, reading, repeated("r\xe9gion,label", "caf\xe9,0", "caf\xe8,1"))
	Equal(t, "the encoding", m.Schema.Encoding, "windows-1252")
	Equal(t, "the categories", fmt.Sprint(m.Encoder.Features[0].Categories), "[cafè café]")
	Equal(t, "the alerts", alerts(t, m, "r\xe9gion,label\ncaf\xe9,0\ncaf\xe8,0\n"), "[false true]")
	Equal(t, "the alerts on JSON, which is UTF-8", alerts(t, m, `{"région":"café"}`+"\n"+`{"région":"cafè"}`+"\n"), "[false true]")
}

func TestAModelRemembersItsDecimalMark(t *testing.T) {
	m := trainAndReload(t, fixture.Reading(), repeated("size;label", "1,25;0", "900,5;1"))
	Equal(t, "the mark", m.Schema.Decimal, cell.Comma)
	Equal(t, "the alerts on numbers that could have thousands", alerts(t, m, "size;label\n1,250;0\n900,500;0\n"), "[false true]")
}

func TestAModelRemembersItsFormatHeaderAndConditions(t *testing.T) {
	reading := fixture.Reading()
	reading.Where = Must(source.ParseConditions([]string{"sensor=east"}))(t)
	m := trainAndReload(t, reading, repeated("sensor,size,label", "east,1,0", "east,9,1", "west,1,1"))
	Equal(t, "the format", m.Schema.Format, "CSV")
	Equal(t, "the training records", m.Training.Records, 134)
	Equal(t, "the alerts on a file without a header", alerts(t, m, "east,9,0\nwest,9,0\neast,1,0\n"), "[true false]")

	m = trainAndReload(t, fixture.Reading(), repeated("", `{"size":1,"label":0}`, `{"size":9,"label":1}`))
	Equal(t, "the format", m.Schema.Format, "JSON Lines")
	Equal(t, "its records name their columns", m.Schema.Keyed, true)
}

func TestAModelRemembersItsClock(t *testing.T) {
	m := trainAndReload(t, fixture.Reading(), repeated("ts,x,label", "13/01/2026 15:00,1,0", "02/03/2026 16:00,2,1"))
	Equal(t, "the order", m.Schema.Clock.Order, clock.DayFirst)
	Equal(t, "the end of training", clock.Format(*m.Training.Until), "2026-03-02T16:00:00Z")
}
