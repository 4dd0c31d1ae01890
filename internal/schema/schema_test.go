package schema_test

import (
	"fmt"
	"testing"

	"example.com/rarebit/internal/schema"
	. "example.com/rarebit/internal/testkit"
	"example.com/rarebit/internal/testkit/fixture"
)

func TestAModelsRuleStaysUnlessASideIsGiven(t *testing.T) {
	trained := &schema.Schema{Label: "label", Rule: schema.Rule{Normal: []string{"1"}, Ignore: []string{"8"}}}
	for _, c := range []struct {
		given schema.Options
		want  string
	}{
		{schema.Options{}, "[1] [] [8]"},
		{schema.Options{Label: "LABEL"}, "[1] [] [8]"},
		{schema.Options{Rule: schema.Rule{Ignore: []string{"9"}}}, "[1] [] [9]"},
		{schema.Options{Rule: schema.Rule{Attack: []string{"2"}}}, "[] [2] []"},
		{schema.Options{Label: "verdict"}, "[] [] []"},
	} {
		rule := c.given.Like(trained, nil).Rule
		Equal(t, fmt.Sprint("the rule, given ", c.given.Label, c.given.Rule), fmt.Sprint(rule.Normal, rule.Attack, rule.Ignore), c.want)
	}
}

func TestColumnsKeepTheRolesThatTheyHadInAModel(t *testing.T) {
	log := "ts,born,label,verdict\n2026-01-01,2020-01-01,0,1\n2026-01-02,2020-01-02,1,0\n"
	o := fixture.Reading().Like(&schema.Schema{Label: "verdict", Time: "born"}, nil)
	Equal(t, "the roles", fmt.Sprint(fixture.Labelled(t, &o, log).Roles()), "map[1:time 3:label]")
	o = fixture.Reading().Like(&schema.Schema{Label: "absent"}, nil)
	Equal(t, "the roles by a model without a clock", fmt.Sprint(fixture.Labelled(t, &o, log).Roles()), "map[2:label]")
}
