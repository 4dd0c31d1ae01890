package metric

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"example.com/rarebit/internal/kernel"
	. "example.com/rarebit/internal/testkit"
)

func TestFiguresEqualScikitLearn(t *testing.T) {
	for _, c := range Decoded[[]struct {
		Scores, Weights        []float32
		Attack                 []bool
		AP, ROCAUC, WeightedAP float64
	}](t, "testdata/sklearn.json") {
		r := Rank(nil, c.Scores, c.Attack)
		Near(t, "AP", r.AP(), c.AP, 1e-12)
		Near(t, "ROC AUC", r.ROCAUC(), c.ROCAUC, 1e-12)
		r.Reset(c.Scores, c.Attack, c.Weights)
		Near(t, "weighted AP", r.AP(), c.WeightedAP, 1e-12)
	}
}

func TestThresholdsByHand(t *testing.T) {
	r := Rank(nil, []float32{9, 8, 5, 5, 5, -1}, []bool{true, true, true, false, false, false})
	Equal(t, "the best F1's threshold", r.BestF1(), 6.5)
	Equal(t, "the point at a rate of 1/3", r.AtFalsePositiveRate(1.0/3), Point{8, 2, 0})
	Equal(t, "the point at a rate of 2/3", r.AtFalsePositiveRate(2.0/3), Point{5, 3, 2})
	Equal(t, "no alert fits", r.Deepest(func(Point) bool { return false }).Score > 9, true)
	_, _, attacks := r.Top(3)
	Near(t, "attacks among the top 3, ties shared", attacks, 2+1.0/3, 1e-12)
}

func TestEvaluationByHand(t *testing.T) {
	const hour = int64(time.Hour)
	e := Evaluate(&Scored{
		Scores: []float32{3, 2, 1, 0}, Attack: []bool{true, false, true, false}, Threshold: new(float32(2)), BaseRate: 0.01,
		Times: []int64{0, 12 * hour, 24 * hour, 36 * hour}, Days: Days([]int64{0, 12 * hour, 24 * hour, 36 * hour}), Calibration: &Calibration{1e-9, 0},
		Families: []int32{0, -1, 1, -1}, FamilyNames: []string{"old", "new"}, Seen: func(name string) bool { return name == "old" },
	})
	Equal(t, "the figures", fmt.Sprint(e.AP, e.Precision, e.Recall, e.AlertsPerDay, e.AtBaseRate.Precision, e.Calibration.Brier), "0.833 0.500 0.500 1.000 0.010 0.250")
	Equal(t, "the families", string(Must(json.Marshal(e.Families))(t)),
		`{"new":{"records":1,"recall":0,"in_top_100":1,"seen":false},"old":{"records":1,"recall":1,"in_top_100":1,"seen":true}}`)
	Equal(t, "a period with one class", fmt.Sprint(e.Periods[0].AP, " ", e.Periods[0].Reason), "undefined there are no normal records")
}

func TestOneClassHasNoFigures(t *testing.T) {
	for _, attack := range []bool{true, false} {
		e := Evaluate(&Scored{Scores: []float32{1, 2}, Attack: []bool{attack, attack}, Threshold: new(float32(0))})
		Equal(t, "the figures", string(Must(json.Marshal([]Figure{e.AP, e.ROCAUC, e.APInterval[0], e.Precision}))(t)), "[null,null,null,null]")
		Fails(t, Must(ParseRequirement("ap>=0"))(t).Check(e, nil), "undefined")
	}
}

// draw scores attacks 2 deviations above normal records, with a further shift for each burst of 100 records.
func draw(random *rand.Rand, n int) *Scored {
	s, shift := new(Scored), 0.0
	for i := range n {
		if i%100 == 0 {
			shift = random.NormFloat64()
		}
		attack := random.IntN(10) == 0
		s.Scores, s.Attack = append(s.Scores, float32(random.NormFloat64()+float64(kernel.Bit(attack))*(2+shift))), append(s.Attack, attack)
		s.Times = append(s.Times, int64(i))
	}
	return s
}

func TestIntervalCoversTheTruth(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	truth, covered, coveredByRecords := Evaluate(draw(random, 400_000)).AP, 0, 0
	for range 40 {
		s := draw(random, 2000)
		blocks := Evaluate(s).APInterval
		s.Times = nil
		records := Evaluate(s).APInterval
		covered, coveredByRecords = covered+kernel.Bit(blocks[0] < truth && truth < blocks[1]), coveredByRecords+kernel.Bit(records[0] < truth && truth < records[1])
	}
	if covered < 34 || coveredByRecords >= covered {
		t.Errorf("of 40 intervals, %d by blocks and %d by records hold the truth", covered, coveredByRecords)
	}
}

func TestBandsChangeAResampleLittle(t *testing.T) {
	s := draw(rand.New(rand.NewPCG(2, 2)), 100_000)
	blocks, r := timeBlocks(make([]uint8, len(s.Times)), s.Times), Rank(nil, s.Scores, s.Attack)
	times, weights := slices.Repeat([]float32{2, 0, 1}, blocks.Count)[:blocks.Count], make([]float32, len(s.Scores))
	for i, block := range blocks.Of {
		weights[i] = times[block]
	}
	row := kernel.NewPanels(1, blocks.Count)
	row.SetRow(0, times)
	banded := r.bands(blocks).ap(row)[0]
	r.Reset(s.Scores, s.Attack, weights)
	Near(t, "AP", banded, r.AP(), 1e-3)
}

func TestComparisonIsPaired(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	s := draw(random, 5000)
	e, noisier := Evaluate(s), slices.Clone(s.Scores)
	for i := range noisier {
		noisier[i] += float32(random.NormFloat64() / 2)
	}
	Equal(t, "the interval against itself", e.Compare("", s.Scores).Interval, [2]Figure{})
	c := e.Compare("", noisier)
	Equal(t, "the verdict", c.Verdict(), "better")
	Equal(t, "the other AP lies within the unpaired interval", c.AP > e.APInterval[0], true)
}

func TestCalibrateFindsTheSigmoid(t *testing.T) {
	random, truth := rand.New(rand.NewPCG(4, 4)), Calibration{2.5, -3}
	scores, attack := make([]float32, 50_000), make([]bool, 50_000)
	for i := range scores {
		scores[i] = float32(random.NormFloat64())
		attack[i] = random.Float64() < truth.Probability(scores[i])
	}
	c := Calibrate(scores, attack, nil)
	Near(t, "the slope", c.Slope, truth.Slope, 0.1)
	Near(t, "the offset", c.Offset, truth.Offset, 0.1)
	Near(t, "the inverse", c.Probability(c.Score(0.2)), 0.2, 1e-6)
}

func TestNarrowKeepsOrderAndTies(t *testing.T) {
	threshold := 1 - 2e-12
	x := Narrow(nil, []float64{1 - 1e-12, 0.1, 1 - 3e-12, 0.1, 1 - 2e-12, math.Inf(1)}, &threshold)
	Equal(t, "the order", x[1] == x[3] && x[3] < x[2] && x[2] < x[4] && x[4] < x[0] && x[0] < x[5], true)
	Equal(t, "the threshold", float32(threshold), x[4])
}
