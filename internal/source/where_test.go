package source_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/fault"
	"example.com/rarebit/internal/source"
	"example.com/rarebit/internal/source/records"
	"example.com/rarebit/internal/source/sourcetest"
	. "example.com/rarebit/internal/testkit"
)

func where(t *testing.T, texts ...string) source.Options {
	t.Helper()
	return source.Options{Where: Must(source.ParseConditions(texts))(t)}
}

func TestConditionsSeeExactValues(t *testing.T) {
	const log = "Event Type,id,x,time\n" +
		"flow,9007199254740992,80,2017-07-13T14:05:00Z\n" +
		"FLOW,9007199254740993,0x50,2017-07-13T16:05:00+02:00\n" +
		"dns,007,0.1,2017-07-14T00:00:00Z\n" +
		",7,0.10000000001,\n"
	for conditions, want := range map[string]string{
		"event_type=Flow":        "[2 3]",
		"event_type!=flow,dns":   "[5]",
		"event_type=":            "[5]",
		"id=9007199254740993":    "[3]",
		"id=7":                   "[5]",
		"id=007":                 "[4]",
		"x=80.0":                 "[2 3]",
		"x=0x50":                 "[2 3]",
		"x=0.1":                  "[4]",
		"time=2017-07-13T14:05Z": "[2 3]",
		"time=2017-07-14":        "[4]",
		"event_type!=dns x!=80":  "[5]",
	} {
		picked := Must(sourcetest.Read(t, where(t, strings.Fields(conditions)...), sourcetest.Text(log)))(t)
		Equal(t, "the lines with "+conditions, fmt.Sprint(picked.Lines()), want)
		Equal(t, "the others", picked.Repairs[source.NotPicked], 4-len(picked.Records))
	}
}

func TestAConditionTellsVersionsApart(t *testing.T) {
	const log = "version,amount\n1.1,1.1\n1.10,1.10\n"
	for condition, want := range map[string]string{"version=1.10": "[3]", "version=1.1": "[2]", "amount=1.10": "[2 3]"} {
		picked := Must(sourcetest.Read(t, where(t, condition), sourcetest.Text(log)))(t)
		Equal(t, "the lines with "+condition, fmt.Sprint(picked.Lines()), want)
	}
}

func TestConditionsAndAbsentColumns(t *testing.T) {
	const events = `{"type":"flow","flow":{"bytes":5,"ok":true}}` + "\n" + `{"type":"dns"}` + "\n{}\n"
	sourcetest.Run(t, map[string]sourcetest.Case{
		"in some records": {Text: events, Options: where(t, "type=FLOW"), Want: "type flow.bytes flow.ok|'flow' 5 1"},
		"in none":         {Text: events, Options: where(t, "kind=flow"), Fails: `log: no record has a column "kind"`},
		"in none, denied": {Text: "{\"a\":1}\n", Options: where(t, "kind!=flow"), Want: "a|1"},
		"not in a header": {Text: flows, Options: where(t, "kind!=flow"), Fails: `log: there is no column "kind"`},
		"twins":           {Text: "Status,status\n1,2\n2,1\n", Options: where(t, "status=1"), Want: "Status status|2 1"},
	})
}

func TestKeptTextAndBadLinesFollowTheirRecords(t *testing.T) {
	o := where(t, "a!=1")
	o.Verbatim = []string{"b"}
	var before []int
	batches(t, o, "a,b\n1,1.0\n2,2.0\n1,3.0\nbad\n2,4.0\n", func(b *source.Batch) {
		before = append(before, b.Bad[0].Before)
		Equal(t, "the kept text", fmt.Sprint(b.Kept), "[[] [2.0 4.0]]")
	})
	Equal(t, "the row after the bad line", fmt.Sprint(before), "[1]")
}

func TestTypedOptionsAreChecked(t *testing.T) {
	o := Must(source.ParseOptions(source.Typed{Where: []string{"a!=b,c=d"}, Decimal: ","}))(t)
	Equal(t, "the options", fmt.Sprintf("%q %q %t", o.Decimal, o.Where[0].Values, o.Where[0].Not), `"comma" ["b" "c=d"] true`)
	for _, typed := range []source.Typed{
		{Where: []string{"a"}}, {Where: []string{"!=a"}}, {Decimal: ";"}, {Encoding: "morse"}, {Threads: -1},
	} {
		_, err := source.ParseOptions(typed)
		Equal(t, fmt.Sprintf("%+v is refused", typed), errors.Is(err, fault.ErrOption), true)
	}
}

// FuzzWhere requires that a condition is written as it was read, and that it and its opposite share the records between them.
func FuzzWhere(f *testing.F) {
	MinimizeBriefly(f)
	f.Add("a=80,tcp", "0x50")
	f.Add("time!=2017-07-13", "2017-07-13 00:00Z")
	f.Fuzz(func(t *testing.T, text, value string) {
		conditions, err := source.ParseConditions([]string{text})
		if err != nil {
			Equal(t, "the kind of error", errors.Is(err, fault.ErrOption), true)
			return
		}
		c := conditions[0]
		Equal(t, "the condition", c.String(), text)
		c.Column = cell.Clean(c.Column)
		input := records.Input([]map[string]any{{c.Column: value}, {c.Column: c.Values[0]}, {c.Column: 80}, {c.Column: nil}})
		var lines []int
		for _, c.Not = range []bool{false, true} {
			log := Must(sourcetest.Read(t, source.Options{Where: []source.Condition{c}}, input))(t)
			lines = append(lines, log.Lines()...)
			if !c.Not && utf8.ValidString(text) && !slices.Contains(lines, 2) {
				t.Errorf("%v does not pick %q", c, c.Values[0])
			}
		}
		slices.Sort(lines)
		Equal(t, "the lines of both", fmt.Sprint(lines), "[1 2 3 4]")
	})
}
