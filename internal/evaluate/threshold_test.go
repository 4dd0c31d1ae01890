package evaluate_test

import (
	"fmt"
	"math"
	"testing"

	"example.com/rarebit/internal/evaluate"
	"example.com/rarebit/internal/fault"
	"example.com/rarebit/internal/metric"
	. "example.com/rarebit/internal/testkit"
	"example.com/rarebit/internal/testkit/fixture"
)

func TestParseAllowance(t *testing.T) {
	for text, want := range map[string]evaluate.Allowance{
		"100/day":  {Amount: 100, PerDay: true},
		"5 / Hour": {Amount: 120, PerDay: true},
		"14/week":  {Amount: 2, PerDay: true},
		"1/minute": {Amount: 1440, PerDay: true},
		"0.5%":     {Amount: 0.005},
		"0.25":     {Amount: 0.25},
		"100%":     {Amount: 1},
	} {
		got := Must(evaluate.ParseAllowance(text))(t)
		Near(t, "the amount of "+text, got.Amount, want.Amount, 1e-9)
		Equal(t, text+" is for a length of time", got.PerDay, want.PerDay)
	}
	// A bare 1 is more likely one alert in some time than an alert on every record.
	bad := []string{"100", "1", "1.0", " 1", "0", "0/day", "-1/day", "5/fortnight", "5%/day", "nan/day", "inf/day", "101%", "/"}
	for _, text := range bad {
		_, err := evaluate.ParseAllowance(text)
		FailsAs(t, err, fault.ErrOption, "Options.Budget "+text)
	}
}

func FuzzParseAllowance(f *testing.F) {
	MinimizeBriefly(f)
	for _, text := range []string{"100/day", "5 / h", "0.5%", "0.01", "1e3/week"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		a, err := evaluate.ParseAllowance(text)
		if err != nil {
			FailsAs(t, err, fault.ErrOption)
			return
		}
		Equal(t, "there is no budget", a == nil, text == "")
		if a == nil {
			return
		}
		Equal(t, "the amount is above 0 and finite", a.Amount > 0 && a.Amount <= math.MaxFloat64, true)
		Equal(t, "it is a share or for a length of time", a.Amount <= 1 || a.PerDay, true)
		plain := fmt.Sprint(a.Amount)
		switch {
		case a.PerDay:
			plain += "/day"
		case a.Amount == 1:
			plain = "100%"
		}
		Equal(t, "the amount read again", Must(evaluate.ParseAllowance(plain))(t).Amount, a.Amount)
	})
}

// ranked returns some of 48 records, which lie an hour apart and have the scores 48 down to 1.
// The attacks are the first 12 but for the 4th and the 9th, and the 30th.
func ranked(t *testing.T, records int) *evaluate.Period {
	t.Helper()
	scores := make([]float32, 48)
	log := fixture.Lines("ts,label", len(scores), func(i int) string {
		scores[i] = float32(48 - i)
		return fmt.Sprint(1_700_000_000+3600*i, ",", i < 12 && i != 3 && i != 8 || i == 29)
	})
	return Must(evaluate.NewPeriod(fixture.Labelled(t, fixture.Reading(), log), fixture.Rows(0, records), scores[:records]))(t)
}

func budget(t *testing.T, text string) evaluate.OperatingPoint {
	t.Helper()
	return evaluate.OperatingPoint{Allowance: Must(evaluate.ParseAllowance(text))(t)}
}

func TestThresholdsByHand(t *testing.T) {
	calibration := metric.Calibration{Slope: 2, Offset: -10}
	for _, c := range []struct {
		point   evaluate.OperatingPoint
		records int
		want    float64
		unmet   bool
	}{
		{records: 48, want: 36.5}, // F1 is 20/23 after the 12th record
		{point: budget(t, "25%"), records: 48, want: 37},
		{point: budget(t, "3/day"), records: 48, want: 43},
		{point: budget(t, "0.1/day"), records: 48, want: float64(math.Nextafter32(48, 49))},
		{point: evaluate.OperatingPoint{MaxFPR: new(0.0)}, records: 48, want: 46},
		{point: evaluate.OperatingPoint{MaxFPR: new(1.0 / 37)}, records: 48, want: 41},
		{point: evaluate.OperatingPoint{MinScore: new(-3.5)}, records: 48, want: -3.5},
		{point: evaluate.OperatingPoint{MinProbability: new(1 / (1 + math.Exp(-2)))}, records: 48, want: 6},
		// Too few labels choose nothing, but a budget needs none.
		{records: 8, want: 5},
		{point: evaluate.OperatingPoint{MaxFPR: new(0.1)}, records: 8, want: 5, unmet: true},
		{point: budget(t, "25%"), records: 8, want: 47},
		{point: budget(t, "25%"), records: 0, want: 5, unmet: true},
	} {
		got := Must(c.point.Choose(ranked(t, c.records), calibration))(t)
		Near(t, "the threshold by "+got.Rule, got.Score, c.want, 1e-6)
		Equal(t, "it is unmet", got.Unmet, c.unmet)
	}
}

func TestABudgetForATimeNeedsDates(t *testing.T) {
	l := fixture.Labelled(t, fixture.Reading(), "ts,label\n1,0\n2,1\n")
	_, err := budget(t, "5/day").Choose(Must(evaluate.NewPeriod(l, fixture.Rows(0, 2), []float32{1, 2}))(t), metric.Calibration{Slope: 1})
	FailsAs(t, err, fault.ErrClock, "needs dates")
}

func TestBadOperatingPointsAreOptionErrors(t *testing.T) {
	for _, point := range []evaluate.OperatingPoint{
		{MaxFPR: new(0.1), MinScore: new(0.0)},
		{MaxFPR: new(1.1)},
		{MaxFPR: new(math.NaN())},
		{MinProbability: new(1.0)},
		{MinScore: new(1e39)},
	} {
		FailsAs(t, point.Check(), fault.ErrOption)
	}
}
