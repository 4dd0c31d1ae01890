package schema_test

import (
	"fmt"
	"testing"

	"example.com/rarebit/internal/schema"
	. "example.com/rarebit/internal/testkit"
	"example.com/rarebit/internal/testkit/fixture"
)

func TestFamiliesComeFromTheLabelOrASecondOne(t *testing.T) {
	for log, want := range map[string]string{
		"x,label\n1,normal.\n2,smurf.\n3,Smurf\n4,neptune.\n":           "&{1 [smurf neptune] [-1 0 0 1]}",
		"x,label\n1,normal\n2,scan\n3,unknown\n4,scan\n":                "&{1 [scan] [-1 0 -1 0]}",
		"attack_cat,label\nNormal,0\nDoS,1\nWorms,1\n,1\n":              "&{0 [DoS Worms (unnamed)] [-1 0 1 2]}",
		"x,label\n1,0\n2,16777216\n3,16777217\n4,16777216\n":            "&{1 [16777216 16777217] [-1 0 1 0]}",
		"type,label\nweb,normal\nmail,normal\nweb,attack\ndns,attack\n": "<nil>",
	} {
		o := fixture.Reading()
		families := Must(schema.ReadFamilies(fixture.Labelled(t, o, log), fixture.Rows(0, 4), o))(t)
		Equal(t, "the families", fmt.Sprint(families), want)
	}
}

func TestTheFamilyColumnIsFoundOnTheGivenRowsAlone(t *testing.T) {
	o := fixture.Reading()
	l := fixture.Labelled(t, o, "type,label\nplain,0\nplain,0\ndos,1\nscan,1\nodd,0\nworm,1\n")
	families := Must(schema.ReadFamilies(l, fixture.Rows(0, 4), o))(t)
	Equal(t, "the families of all records", fmt.Sprint(families), "&{0 [dos scan worm] [-1 -1 0 1 -1 2]}")
	Equal(t, "those of the rows", fmt.Sprint(families.In(fixture.Rows(0, 4))), "[dos scan]")
	Equal(t, "the families if a later normal record is seen", Must(schema.ReadFamilies(l, fixture.Rows(0, 6), o))(t), nil)
}
