package feature_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/feature"
	. "example.com/rarebit/internal/testkit"
)

func TestNumbersByHand(t *testing.T) {
	_, rows := encoded(t, feature.Recipe{Clip: 5}, true, "1 3 NA", "0 4 NA word Infinity -1e308")
	Equal(t, "the rows", fmt.Sprint(rows), "[{[-2] [] []} {[2] [] []} {[0] [1] [1]} {[0] [1] [1]} {[5] [] []} {[-5] [] []}]")
}

func TestAHeavyTailIsLogged(t *testing.T) {
	f, rows := encoded(t, feature.Recipe{Clip: 100}, true, "0 0 0 0 999", "999 -999")
	Equal(t, "it is logged", f.Log, true)
	Near(t, "the mean", f.Mean, math.Log(1000)/5, 1e-6)
	Near(t, "the largest value", rows[0].Dense[0], 2, 1e-6)
	Near(t, "its negative", rows[1].Dense[0], -3, 1e-6)
}

func TestKnotsInterpolate(t *testing.T) {
	_, rows := encoded(t, feature.Recipe{Knots: 8, Clip: 9}, true, "-7 -1 1 7", "-99 -1 2.5 99")
	for k, want := range []string{"[1] [1.00]", "[2] [1.00]", "[3 4] [0.75 0.25]", "[4] [1.00]"} {
		Equal(t, "the entries", fmt.Sprintf("%v %.2f", rows[k].Index, rows[k].Value), want)
	}
}

func TestLargeNumbersThatLieCloseAreMeasuredFromAnOrigin(t *testing.T) {
	for _, first := range []int64{1 << 24, 5_000_000_000, -5_000_000_000, 1 << 62} {
		f, rows := encoded(t, feature.Recipe{Clip: 5}, true, fmt.Sprint(first, first+2), fmt.Sprint(first-1, first+1, first+4, 0))
		Equal(t, "the origin", f.Origin, first)
		Equal(t, "the typical value", f.Typical, fmt.Sprint(first+2))
		Equal(t, "the rows", fmt.Sprint(rows[:3]), "[{[-2] [] []} {[0] [] []} {[3] [] []}]")
		Near(t, "0, which is far away", rows[3].Dense[0], math.Copysign(5, float64(-first)), 0)
	}
}

func TestOutliersLeaveCrowdedNumbersApart(t *testing.T) {
	values := "0 9000000000000"
	for k := range 100 {
		values += fmt.Sprint(" ", 5_000_000_000+k)
	}
	f, rows := encoded(t, feature.Recipe{Clip: 5}, true, values, "5000000010 5000000090")
	Equal(t, "the origin", f.Origin, 5_000_000_000)
	Equal(t, "they lie apart", rows[1].Dense[0]-rows[0].Dense[0] > 0.2, true)
}

func TestOtherNumbersHaveNoOrigin(t *testing.T) {
	for _, values := range []string{"1000 1001", "5000000000 9000000000"} {
		f, _ := encoded(t, feature.Recipe{Clip: 5}, true, values, "0")
		Equal(t, "the origin of "+values, f.Origin, 0)
	}
}

func TestTheSummaryCountsTheValuesOfEachBin(t *testing.T) {
	values := strings.Fields("0 0 0 0 0 0 1 2 3 5 8 13 21 34 NA NA")
	f, _ := encoded(t, feature.Recipe{Clip: 5}, true, strings.Join(values, " "), "0")
	want := make([]float32, len(f.Shares))
	for _, text := range values {
		want[f.Bin(f.Number(cell.Parse(text)))] += 1.0 / 16
	}
	Equal(t, "the shares", fmt.Sprint(f.Shares), fmt.Sprint(want))
	Equal(t, "the share of 0", f.Shares[f.Bin(0)], 6.0/16)
	Equal(t, "the share that is missing", f.Missing, 2.0/16)
}
