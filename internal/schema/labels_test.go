package schema_test

import (
	"fmt"
	"testing"

	"example.com/rarebit/internal/fault"
	"example.com/rarebit/internal/schema"
	. "example.com/rarebit/internal/testkit"
	"example.com/rarebit/internal/testkit/fixture"
)

func TestWhatALabelMeans(t *testing.T) {
	onlyNormal := schema.Rule{Normal: []string{"1"}}
	onlyAttack := schema.Rule{Attack: []string{"Scan"}}
	both := schema.Rule{Normal: []string{"a"}, Attack: []string{"b"}}
	for _, c := range []struct {
		rule  schema.Rule
		value string
		want  schema.Class
	}{
		{value: "BENIGN", want: schema.Normal},
		{value: "normal.", want: schema.Normal},
		{value: "b'normal.'", want: schema.Normal},
		{value: "0.0", want: schema.Normal},
		{value: "00", want: schema.Normal},
		{value: "false", want: schema.Normal},
		{value: "not malicious", want: schema.Normal},
		{value: "not normal", want: schema.Attack},
		{value: "1", want: schema.Attack},
		{value: "smurf.", want: schema.Attack},
		{value: "", want: schema.Ignored},
		{value: "Background", want: schema.Ignored},
		{rule: onlyNormal, value: "1.0", want: schema.Normal},
		{rule: onlyNormal, value: "0", want: schema.Attack},
		{rule: onlyAttack, value: "scan.", want: schema.Attack},
		{rule: onlyAttack, value: "flood", want: schema.Normal},
		{rule: onlyAttack, value: "unknown", want: schema.Ignored},
		{rule: both, value: "c", want: schema.Ignored},
		{rule: schema.Rule{Ignore: []string{"normal"}}, value: "Normal", want: schema.Ignored},
	} {
		Equal(t, fmt.Sprintf("%q under %v", c.value, c.rule), c.rule.Meaning(c.value), c.want)
	}
}

func TestLargeIntegersStayApartAsLabels(t *testing.T) {
	for _, pair := range [][2]string{
		{"16777216", "16777217"},
		{"3221225578", "3221225572"},
		{"9007199254740992", "9007199254740993"},
		{"18446744073709551614", "18446744073709551615"},
	} {
		o := fixture.Reading()
		o.Normal = pair[:1]
		l := fixture.Labelled(t, o, fmt.Sprintf("x,label\n1,%[1]s\n2,%[2]s\n3,%[1]s\n", pair[0], pair[1]))
		Equal(t, "the values", fmt.Sprint(l.Labels.Values), fmt.Sprintf("[{%s normal 2} {%s attack 1}]", pair[0], pair[1]))
		Equal(t, "the classes", fmt.Sprint(l.Labels.Classes), "[normal attack normal]")
	}
}

func TestTheLabelIsFoundByNameOrContent(t *testing.T) {
	for log, want := range map[string]string{
		"class,Label,x\n1,0,5\n0,1,6\n":        "Label",
		"x,is_attack\n5,0\n6,1\n":              "is_attack",
		"x,what\n5,benign\n6,scan\n":           "what",
		"dns_label,target,x\na,0,5\nb,1,6\n":   "target",
		"attack_cat,y\nNormal,0\nExploits,1\n": "y",
	} {
		l := fixture.Labelled(t, fixture.Reading(), log)
		Equal(t, "the label", l.Table.Fields[l.Labels.Column].Name, want)
	}
}

func TestLabelsMayComeFromAnotherFile(t *testing.T) {
	o := fixture.Reading()
	o.Labels = Write(t, "labels", "0\n1\n0\n")
	Equal(t, "the classes", fmt.Sprint(fixture.Labelled(t, o, "x,z\n1,2\n3,4\n5,6\n").Labels.Classes), "[normal attack normal]")
	_, err := schema.Load(t.Context(), fixture.Inputs(t, "x,z\n1,2\n"), o, false)
	FailsAs(t, err, fault.ErrLabels, "has 3 labels")
}

func TestDoubtfulLabelsAreRefused(t *testing.T) {
	tooMany := fixture.Lines("x,label", schema.MaxLabelValues+1, func(i int) string { return fmt.Sprint("1,v", i) })
	for _, c := range []struct {
		log, want string
		normal    []string
	}{
		{log: "a,b\n1,2\n3,4\n", want: "no column looks like a label"},
		{log: "x,label\n1,1\n2,2\n", want: "none of 1, 2 is known to mean normal"},
		{log: "x,label\n1,0\n2,-1\n3,1\n", want: "both 0 and -1"},
		{log: "x,label\n1,0\n2,0.25\n", want: "measurements"},
		{log: "x,label\n1,normal\n2,normal\n", want: "one class only"},
		{log: "x,label\n1,benign\n2,scan\n", normal: []string{"bening"}, want: `no record has the value "bening"`},
		{log: "is_attack,malicious\n0,1\n1,0\n", want: "they disagree"},
		{log: tooMany, want: "over the limit"},
	} {
		o := fixture.Reading()
		o.Normal = c.normal
		table := Must(schema.Load(t.Context(), fixture.Inputs(t, c.log), o, false))(t)
		labels, err := schema.ReadLabels(table, o)
		if err == nil {
			err = labels.Check(table, o.Rule)
		}
		FailsAs(t, err, fault.ErrLabels, c.want)
	}
}

func TestEveryFileMustHaveTheLabel(t *testing.T) {
	l := fixture.Labelled(t, fixture.Reading(), "x,label\n1,0\n2,1\n", "x,z\n1,2\n")
	FailsAs(t, l.Labels.Check(l.Table, schema.Rule{}), fault.ErrMissingColumn, `no column "label"`)
}

func TestWeightsMustBeFiniteAndNotNegative(t *testing.T) {
	o := fixture.Reading()
	o.Weight = "w"
	weights := Must(schema.ReadWeights(fixture.Labelled(t, o, "w,label\n0.5,0\n0,1\n"), o))(t)
	Equal(t, "the weights", fmt.Sprint(weights.Of), "[0.5 0]")
	for _, bad := range []string{"-1", "heavy", "", "Infinity"} {
		_, err := schema.ReadWeights(fixture.Labelled(t, o, "w,label\n1,0\n"+bad+",1\n"), o)
		FailsAs(t, err, fault.ErrBadRecord, ":3:", "is no weight")
	}
}
