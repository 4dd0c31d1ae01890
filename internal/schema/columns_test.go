package schema_test

import (
	"fmt"
	"testing"

	"example.com/rarebit/internal/fault"
	"example.com/rarebit/internal/schema"
	. "example.com/rarebit/internal/testkit"
	"example.com/rarebit/internal/testkit/fixture"
)

// decide returns the decision on one column of a dated log of 1000 records, of which the first 700 are for training.
// Every tenth record is an attack.
func decide(t *testing.T, o *schema.Options, name string, value func(i int) string) schema.Column {
	t.Helper()
	o.Time = "ts"
	o.Label = "label"
	l := fixture.Labelled(t, o, fixture.Lines(name+",ts,label", 1000, func(i int) string {
		return fmt.Sprintf("%s,2026-01-01T00:%02d:%02dZ,%d", value(i), i/60, i%60, i%10/9)
	}))
	return Must(schema.Decide(l, fixture.Rows(0, 700), o))(t).Columns[0]
}

func inTurn(values ...string) func(int) string {
	return func(i int) string { return fixture.Cycle(i, values...) }
}

// scattered gives each number from first to first+996 in an order that has no trend.
func scattered(format string, first int) func(int) string {
	return func(i int) string { return fmt.Sprintf(format, first+i*389%997) }
}

func switchesAt(at int, before, after string) func(int) string {
	return func(i int) string {
		if i < at {
			return before
		}
		return after
	}
}

func TestTypesOfFeatures(t *testing.T) {
	for _, c := range []struct {
		name   string
		value  func(int) string
		want   schema.Type
		strays int
	}{
		{name: "bytes", value: inTurn("1", "20", "300"), want: schema.Number},
		{name: "flag", value: inTurn("T", "F", "F"), want: schema.Number},
		{name: "size", value: inTurn("1", "2", "3", "4", "5", "6", "oops"), want: schema.Number, strays: 100},
		{name: "service", value: inTurn("http", "dns", "80"), want: schema.Category},
		{name: "dst_port", value: inTurn("22", "53", "443"), want: schema.Category},
		{name: "mask", value: inTurn("0x10", "0x12", "0x2"), want: schema.Category},
		{name: "status", value: inTurn("3221225578", "3221225572", "0"), want: schema.Category},
		{name: "failures", value: inTurn("0", "1", "2", "3", "4", "4294967295", "4294967294"), want: schema.Number},
		{name: "payee", value: inTurn("4111111111111111", "5491745431097203"), want: schema.Category},
		{name: "version", value: inTurn("1.1", "1.10", "1.2"), want: schema.Category},
		{name: "counter", value: func(i int) string { return fmt.Sprint(5_000_000_000 + i*37%101) }, want: schema.Number},
	} {
		want := schema.Column{Name: c.name, Type: c.want, Role: schema.AsFeature, Strays: c.strays}
		Equal(t, "the decision", decide(t, fixture.Reading(), c.name, c.value), want)
	}
}

func TestReasonsToDropAColumn(t *testing.T) {
	for _, c := range []struct {
		name  string
		value func(int) string
		want  schema.Reason
	}{
		{"uid", inTurn("a", "b", "c"), schema.Identifier},
		{"src_ip", inTurn("1", "2", "3"), schema.Address},
		{"peer", inTurn("10.0.0.1", "fe80::1", "aa:bb:cc:dd:ee:ff"), schema.Address},
		{"src_port", inTurn("1024", "1025", "4000"), schema.SourcePort},
		{"token", scattered("C%x", 1<<20), schema.MostlyDistinct},
		{"n", scattered("%d", 0), schema.CountsRecords},
		{"noted", scattered("%d", 1_700_000_000), schema.SecondClock},
		{"uptime", func(i int) string { return fmt.Sprint(3 * i) }, schema.RisesWithTime},
		{"truth", func(i int) string { return fixture.Cycle(i%10/9, "Benign", "dos") }, schema.SecondLabel},
		{"late", switchesAt(700, "7", "8"), schema.Constant},
		{"later", switchesAt(700, "", "8"), schema.AlwaysEmpty},
	} {
		column := decide(t, fixture.Reading(), c.name, c.value)
		Equal(t, "the role of "+c.name, column.Role, schema.Dropped)
		Equal(t, "the reason for "+c.name, column.Reason, c.want)
	}
}

func TestUseAndDropOverrule(t *testing.T) {
	o := fixture.Reading()
	o.Use = []string{"UID"}
	Equal(t, "an identifier that is asked for", decide(t, o, "uid", inTurn("a", "b")).Role, schema.AsFeature)
	Equal(t, "a constant that is asked for", decide(t, o, "uid", inTurn("a")).Reason, schema.Unusable)
	o = fixture.Reading()
	o.Drop = []string{"1"}
	Equal(t, "a column dropped by position", decide(t, o, "bytes", inTurn("1", "2")).Reason, schema.NamedByDrop)
}

func TestUseAndDropAreChecked(t *testing.T) {
	o := fixture.Reading()
	l := fixture.Labelled(t, o, "x,label\n1,0\n2,1\n")
	o.Use = []string{"label"}
	_, err := schema.Decide(l, fixture.Rows(0, 2), o)
	Fails(t, err, "cannot be a feature")
	o.Drop = []string{"absent"}
	_, err = schema.Decide(l, fixture.Rows(0, 2), o)
	FailsAs(t, err, fault.ErrMissingColumn, `"absent"`)
}

func TestNamesThatDifferByCaseAreSeparateColumns(t *testing.T) {
	for _, log := range []string{
		"Status,status,label\n200,ok,0\n404,bad,1\n",
		`{"Status":200,"status":"ok","label":0}` + "\n" + `{"status":"bad","Status":404,"label":1}` + "\n",
	} {
		o := fixture.Reading()
		o.Drop = []string{"status"}
		l := fixture.Labelled(t, o, log)
		columns := Must(schema.Decide(l, fixture.Rows(0, 2), o))(t).Columns
		Equal(t, "the first", columns[0], schema.Column{Name: "Status", Type: schema.Number, Role: schema.AsFeature})
		dropped := schema.Column{Name: "status", Type: schema.Category, Role: schema.Dropped, Reason: schema.NamedByDrop}
		Equal(t, "the second", columns[1], dropped)
	}
}
