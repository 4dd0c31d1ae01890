package metric

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	. "example.com/rarebit/internal/testkit"
)

func equalPoints(t *testing.T, got, want []Point) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("the points are %v, want %v", got, want)
	}
}

func TestCurvesByHand(t *testing.T) {
	j := Must(Evaluate(&Scored{
		Scores: []float32{80, 79, 5, 5, 4, 0},
		Attack: []bool{true, false, true, false, false, false},
	}))(t)
	curves := j.Evaluation.Curves
	equalPoints(t, curves.Points, []Point{
		{Score: 80, True: 1, False: 0},
		{Score: 79, True: 1, False: 1},
		{Score: 5, True: 2, False: 2}, // the tie enters whole
		{Score: 4, True: 2, False: 3},
		{Score: 0, True: 2, False: 4},
	})
	// Forty bins from 0 to 80 are 2 wide. A bin holds its lower edge, and the last one its upper edge too.
	Equal(t, "the histogram", *curves.Histogram, Histogram{
		Low:     0,
		Width:   2,
		Normal:  BinCounts{0: 1, 2: 2, 39: 1},
		Attacks: BinCounts{2: 1, 39: 1},
	})

	other := Must(j.Compare("", []float32{-1, -1, 39, 39, 39, -1}))(t).Curves
	equalPoints(t, other.Points, []Point{{Score: 39, True: 1, False: 2}, {Score: -1, True: 2, False: 4}})
	Equal(t, "the other histogram", *other.Histogram, Histogram{
		Low:     -1,
		Width:   1,
		Normal:  BinCounts{0: 2, 39: 2},
		Attacks: BinCounts{0: 1, 39: 1},
	})
}

func TestThinningByHand(t *testing.T) {
	s := &Scored{Scores: make([]float32, 31), Attack: make([]bool, 31)}
	for i := range s.Scores {
		s.Scores[i] = float32(-i)
	}
	s.Attack[25] = true
	var alerts []float64
	for _, p := range evaluation(t, s).Curves.Points {
		alerts = append(alerts, p.Alerts())
	}
	// Up to 21 alerts, one more is at least 5% more. Then it takes two, but for the attack at 26 and the end at 31.
	Equal(t, "the alerts from the 20th point on", asJSON(t, alerts[19:]), "[20,21,23,25,26,28,30,31]")
}

func TestOutliersDoNotStretchTheHistogram(t *testing.T) {
	s := &Scored{Scores: make([]float32, 1000), Attack: make([]bool, 1000)}
	copy(s.Scores, []float32{1e9, 40, -1e9})
	s.Attack[0] = true
	Equal(t, "the histogram", *evaluation(t, s).Curves.Histogram, Histogram{
		Low:     0,
		Width:   1,
		Normal:  BinCounts{0: 998, 39: 1},
		Attacks: BinCounts{39: 1},
	})
}

func TestCurvesStaySmall(t *testing.T) {
	s := draw(rand.New(rand.NewPCG(6, 6)), 200_000)
	points := evaluation(t, s).Curves.Points
	Equal(t, "under a thousand points", len(points) < 1000, true)
	Equal(t, "the alerts of the last", points[len(points)-1].Alerts(), 200_000)

	clear(s.Attack)
	Equal(t, "the points without attacks", len(evaluation(t, s).Curves.Points), 0)
}

func TestNoHistogramWithoutAFiniteRange(t *testing.T) {
	Equal(t, "the histogram of no scores", evaluation(t, new(Scored)).Curves.Histogram, nil)
	infinite := &Scored{Scores: []float32{float32(math.Inf(1)), 0}, Attack: []bool{true, false}}
	Equal(t, "the histogram up to infinity", evaluation(t, infinite).Curves.Histogram, nil)
}
