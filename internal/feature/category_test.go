package feature_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"example.com/rarebit/dataset"
	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/feature"
	. "example.com/rarebit/internal/testkit"
	"example.com/rarebit/internal/testkit/fixture"
)

func inputsOf(rows []dataset.Row[float32]) string {
	var inputs [][]int32
	for _, row := range rows {
		inputs = append(inputs, row.Index)
	}
	return fmt.Sprint(inputs)
}

func TestCategoriesByHand(t *testing.T) {
	for _, c := range []struct{ name, trained, others, categories, inputs string }{
		{
			name:    "spellings, gaps and rare values",
			trained: "tcp tcp tcp 80 0x50 - ? once", others: "TCP 80.0 NA once never",
			categories: `["tcp" "" "80"]`, inputs: "[[0] [2] [1] [3] [3]]",
		},
		{
			name:    "a new value when training had no rare ones",
			trained: "a a b b", others: "c",
			categories: `["a" "b"]`, inputs: "[[]]",
		},
		{
			name:    "case that tells values apart",
			trained: "ShAD ShAD ShAd ShAd S S", others: "ShAd ShAD shad s",
			categories: `["S" "ShAD" "ShAd"]`, inputs: "[[2] [1] [] []]",
		},
		{
			name:    "leading zeros",
			trained: "007 007 7 7 08 08", others: "7 007 8",
			categories: `["007" "08" "7"]`, inputs: "[[2] [0] [1]]",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			f, rows := encoded(t, feature.Recipe{Clip: 1}, false, c.trained, c.others)
			Equal(t, "the categories", fmt.Sprintf("%q", f.Categories), c.categories)
			Equal(t, "the inputs", inputsOf(rows), c.inputs)
			for _, row := range rows {
				Equal(t, "each entry is 1", slices.Equal(row.Value, slices.Repeat([]float32{1}, len(row.Index))), true)
			}
		})
	}
}

func TestLargeIntegersStayApartAsCategories(t *testing.T) {
	for _, n := range []uint64{1 << 24, 1<<29 - 1, 3221225572, 1 << 53, 1<<63 - 1, math.MaxUint64 - 2} {
		f, rows := encoded(t, feature.Recipe{Clip: 1}, false, fmt.Sprint(n, n, n+1, n+1), fmt.Sprintf("%d %d %d %#x", n+1, n, n+2, n+1))
		Equal(t, "the categories", fmt.Sprint(f.Categories), fmt.Sprint([]uint64{n, n + 1}))
		Equal(t, fmt.Sprint("the inputs near ", n), inputsOf(rows), "[[1] [0] [] [1]]")
	}
}

func TestFrequentCategoriesSurviveAmongVeryManyTexts(t *testing.T) {
	const records = 160_000
	trained := fixture.Lines("", records, func(i int) string {
		switch {
		case i%2 == 0:
			return fmt.Sprint("/item/", i)
		case i < records*9/10:
			return "/index"
		}
		return "/login" // first met after 72,000 other texts
	})
	f, rows := encoded(t, feature.Recipe{Clip: 1}, false, trained, "/login /index /item/2 /new")
	Equal(t, "the categories", fmt.Sprint(f.Categories), "[/index /login]")
	Equal(t, "the inputs", inputsOf(rows), "[[1] [0] [2] [2]]")
	Near(t, "the share of the others", f.Shares[2], 0.5, 0.01)
}

func TestOnlyTheCommonestCategoriesGetAnInput(t *testing.T) {
	trained := fixture.Lines("", 600, func(i int) string { return fmt.Sprintf("v%03d", i/2) })
	f, rows := encoded(t, feature.Recipe{Clip: 1}, false, trained+"v299", "v299 v254 v255")
	Equal(t, "the categories", len(f.Categories), 256)
	Equal(t, "the inputs", inputsOf(rows), "[[0] [255] [256]]")
}

func TestARoundedEncoderJoinsWhatFloat32Does(t *testing.T) {
	for rounded, want := range map[bool]int{false: feature.Unknown, true: 0} {
		f := feature.Feature{Name: "x", Categories: []string{"16777216"}, Shares: []float32{1, 0}}
		e := feature.Encoder{Clip: 1, Rounded: rounded, Features: []feature.Feature{f}}
		Check(t, e.Prepare())
		Equal(t, "the category of the next integer", e.Features[0].Category(cell.Int(16777217)), want)
	}
}
