package store_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/rarebit/internal/store"
	. "example.com/rarebit/internal/testkit"
)

func TestDuplicatesHaveEqualKeys(t *testing.T) {
	for text, want := range map[string]string{
		"a,b,other\n80,x,1\n0x50,x,2\n80,y,3\nx,80,4\n80.0,x,5\n":                       "[0 0 2 3 0]",
		"a,b\n7,\n007,\n7,0\n7,NA\n,7\n":                                                "[0 1 2 0 4]",
		"a,b\n9007199254740992,1\n9007199254740993,1\n0x20000000000001,1\n16777217,1\n": "[0 1 1 3]",
		"1 1:2 3:4\n1 3:4 1:2\n1 1:4 3:2\n0 1:2 3:4\n1 1:2\n":                           "[0 0 2 3 4]",
	} {
		eachHome(t, want, func(t *testing.T, o store.Options) {
			for _, size := range []int{0, 1} {
				o.ChunkSize = size
				table := Must(loadTexts(t, o, text))(t)
				columns := []int{0, 1}[:min(2, len(table.Fields))]
				Equal(t, "the firsts", fmt.Sprint(Must(table.Duplicates(columns))(t)), want)
			}
		})
	}
}

// On the disk these records fill several piles, of which one is far the largest.
func TestDuplicatesAgreeWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	text, firsts := []byte("n,user\n"), map[int]int32{}
	var want []int32
	for i := range int32(50_000) {
		n := 0 // half are one record
		if i%2 == 1 {
			n = random.IntN(30_000)
		}
		text = fmt.Appendf(text, "%d,u%d\n", n%100, n/100)
		if _, seen := firsts[n]; !seen {
			firsts[n] = i
		}
		want = append(want, firsts[n])
	}
	eachHome(t, "duplicates", func(t *testing.T, o store.Options) {
		got := Must(Must(loadTexts(t, o, string(text)))(t).Duplicates([]int{0, 1}))(t)
		Equal(t, "they agree", slices.Equal(got, want), true)
	})
}
