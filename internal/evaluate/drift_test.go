package evaluate_test

import (
	"fmt"
	"math"
	"testing"

	"example.com/rarebit/internal/evaluate"
	"example.com/rarebit/internal/fault"
	"example.com/rarebit/internal/feature"
	"example.com/rarebit/internal/model"
	"example.com/rarebit/internal/split"
	. "example.com/rarebit/internal/testkit"
	"example.com/rarebit/internal/testkit/fixture"
)

func driftOf(t *testing.T, m *model.Model, log string) (*evaluate.Drift, error) {
	t.Helper()
	drift, _, err := evaluate.MeasureDrift(t.Context(), m, fixture.Inputs(t, log), fixture.Reading().Options.Options)
	return drift, err
}

func TestDriftByHand(t *testing.T) {
	m := fixture.Linear(t, []string{"a"}, []float32{1, 0, 0})
	m.Encoder.Features = []feature.Feature{
		{Name: "a", Scale: 1, Edges: []float32{0}, Shares: []float32{0.5, 0.25, 0.25}, Missing: 0.25},
		{Name: "proto", Categories: []string{"tcp", "udp"}, Shares: []float32{0.5, 0.25, 0.25}},
	}
	Check(t, m.Encoder.Prepare())
	log := "a,proto\n-1,tcp\n-1,tcp\n-1,udp\n-1,udp\n1,gre\n1,sctp\n,sctp\n,sctp\n1,2,3\n"
	d := Must(driftOf(t, m, log))(t)
	Equal(t, "records and bad lines", [2]int{d.Records, d.BadLines}, [2]int{8, 1})
	Near(t, "the alert rate", d.AlertRate, 0.5, 0)
	moved, still := d.Columns[0], d.Columns[1]
	Equal(t, "the order", moved.Column+" "+still.Column, "proto a")
	Near(t, "the PSI of shares that go from ½ ¼ ¼ to ¼ ¼ ½", moved.PSI, math.Ln2/2, 1e-9)
	Equal(t, "the unseen share and values", fmt.Sprint(moved.Unseen, moved.UnseenValues), "0.5 [sctp gre]")
	Equal(t, "the PSI and missing share of the other", [2]float64{still.PSI, still.Missing}, [2]float64{0, 0.25})
}

func TestTheTrainingRecordsHaveNotDrifted(t *testing.T) {
	log := fixture.Flows(t, 2000, 1)
	o := fixture.Options(t, "epochs=1")
	o.Periods = split.Options{}
	m, _ := fixture.Train(t, o, log)
	Near(t, "the largest PSI", Must(driftOf(t, m, log))(t).Columns[0].PSI, 0, 1e-9)
}

func TestDriftNeedsARecord(t *testing.T) {
	_, err := driftOf(t, byColumnA(t).Model, "a,b\n")
	FailsAs(t, err, fault.ErrNoRecords)
	_, err = driftOf(t, byColumnA(t).Model, `{"b":1}`+"\n")
	FailsAs(t, err, fault.ErrBadRecord)
}
