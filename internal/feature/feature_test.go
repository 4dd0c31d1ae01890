package feature

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"example.com/rarebit/dataset"
	"example.com/rarebit/internal/table"
	. "example.com/rarebit/internal/testkit"
)

// encoded fits an encoder to the first records of a one-column file, and encodes the others.
func encoded(t *testing.T, recipe Recipe, isNumber bool, trained, others string) (*Encoder, []dataset.Row[float32]) {
	t.Helper()
	text := "x\n" + strings.Join(strings.Fields(trained+" "+others), "\n")
	log := Must(table.Load(t.Context(), []string{"-"}, &table.Options{Stdin: strings.NewReader(text), Expected: []string{"x"}}))(t)
	rows, n := make([]int32, log.Rows), len(strings.Fields(trained))
	for i := range rows {
		rows[i] = int32(i)
	}
	e := Must(Fit(&Training{log, rows[:n], rows[:n], nil, func(int32) bool { return false }, log.Profiles(rows[:n], 1), []Source{{0, isNumber}}, 1}, recipe))(t)
	var block dataset.Block[float32]
	e.View(log, rows).Read(&block, rows[n:])
	return e, block.Rows
}

func TestNumbersByHand(t *testing.T) {
	_, rows := encoded(t, Recipe{Clip: 5}, true, "1 3 NA", "0 4 NA word Infinity -1e308")
	Equal(t, "the rows", fmt.Sprint(rows), "[{[-2] [] []} {[2] [] []} {[0] [1] [1]} {[0] [1] [1]} {[5] [] []} {[-5] [] []}]")

	e, rows := encoded(t, Recipe{Clip: 100}, true, "0 0 0 0 999", "999 -999")
	Equal(t, "a heavy tail is logged", e.Features[0].Log, true)
	Near(t, "the mean", e.Features[0].Mean, math.Log(1000)/5, 1e-6)
	Near(t, "the largest value", rows[0].Dense[0], 2, 1e-6)
	Near(t, "its negative", rows[1].Dense[0], -3, 1e-6)
}

func TestKnotsInterpolate(t *testing.T) {
	_, rows := encoded(t, Recipe{Knots: 8, Clip: 9}, true, "-7 -1 1 7", "-99 -1 2.5 99")
	for k, want := range []string{"[1] [1.00]", "[2] [1.00]", "[3 4] [0.75 0.25]", "[4] [1.00]"} {
		Equal(t, "the entries", fmt.Sprintf("%v %.2f", rows[k].Index, rows[k].Value), want)
	}
}

func TestCategories(t *testing.T) {
	e, rows := encoded(t, Recipe{Clip: 1}, false, "tcp tcp tcp 80 0x50 - ? once", "TCP 80.0 NA once never")
	Equal(t, "the categories", fmt.Sprintf("%q", e.Features[0].Categories), `["tcp" "" "80"]`)
	Equal(t, "the rows", fmt.Sprint(rows), "[{[] [0] [1]} {[] [2] [1]} {[] [1] [1]} {[] [3] [1]} {[] [3] [1]}]")
	_, rows = encoded(t, Recipe{Clip: 1}, false, "a a b b", "c")
	Equal(t, "entries of a new category when training had no rare ones", len(rows[0].Index), 0)
}
