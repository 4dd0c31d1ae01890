package schema_test

import (
	"errors"
	"fmt"
	"testing"

	"example.com/rarebit/internal/fault"
	"example.com/rarebit/internal/schema"
	. "example.com/rarebit/internal/testkit"
	"example.com/rarebit/internal/testkit/fixture"
)

func TestAnInspectionByHand(t *testing.T) {
	log := "ts,bytes,proto,label\n" +
		"2026-01-01T00:00:00Z,9007199254740993,tcp,normal\n" +
		"2026-01-01T13:00:00Z,,tcp,scan\n" +
		"2026-01-02T00:00:00Z,-3,udp,normal\n" +
		"2026-01-03T00:00:00Z,7,tcp,unknown\n"
	s := Must(schema.Inspect(t.Context(), fixture.Inputs(t, log), fixture.Reading()))(t)
	Equal(t, "the faults", len(s.Faults), 0)
	Equal(t, "the span", s.From+" "+s.To, "2026-01-01T00:00:00Z 2026-01-03T00:00:00Z")
	Equal(t, "the labels", fmt.Sprint(s.Label), "[{normal normal 2} {scan attack 1} {unknown ignored 1}]")
	Equal(t, "the numbers", fixture.JSON(t, s.Columns[1]),
		`{"name":"bytes","type":"number","role":"feature","missing":1,"missing_share":0.25,"min":-3,"max":9007199254740993}`)
	Equal(t, "the categories", fmt.Sprint(s.Columns[2].Commonest), "[{tcp 0.75} {udp 0.25}]")
	var records, attacks int
	for _, period := range s.Periods {
		records += period.Records
		attacks += period.Attacks
	}
	Equal(t, "records and attacks in the periods", [2]int{records, attacks}, [2]int{4, 1})
}

func TestAnInspectionReportsWhatWouldStopTraining(t *testing.T) {
	inputs := fixture.Inputs(t, "timestamp,label\ndawn,1\ndusk,2\n")
	o := fixture.Reading()
	s := Must(schema.Inspect(t.Context(), inputs, o))(t)
	FailsAs(t, errors.Join(s.Faults...), fault.ErrLabels)
	FailsAs(t, errors.Join(s.Faults...), fault.ErrClock)
	Equal(t, "the role of the broken clock", s.Columns[0].Role, schema.AsClock)

	o.Label = "absent"
	_, err := schema.Inspect(t.Context(), inputs, o)
	FailsAs(t, err, fault.ErrMissingColumn, `"absent"`)
}
