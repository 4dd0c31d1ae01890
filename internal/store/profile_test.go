package store_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/rarebit/internal/source"
	"example.com/rarebit/internal/store"
	. "example.com/rarebit/internal/testkit"
)

func TestProfiles(t *testing.T) {
	// The counts are of numbers, missing values, texts, dates and lists.
	for values, want := range map[string]string{
		`1.5|-2|null|"x"|[1,2]|"2017-07-13"`:        "[2 1 2 1 1] from -2 to 1.5, varies",
		`16777217|536870911|16777216`:               "[3 0 0 0 0] from 16777216 to 536870911, varies",
		`9007199254740992|9007199254740993`:         "[2 0 0 0 0] from 9007199254740992 to 9007199254740993, varies",
		`18446744073709551614|18446744073709551615`: "[2 0 0 0 0] from 18446744073709551614 to 18446744073709551615, varies",
		`9223372036854775808|9223372036854775807`:   "[2 0 0 0 0] from 9223372036854775807 to 9223372036854775808, varies",
		`3|Infinity|-1.5e300`:                       "[3 0 0 0 0] from 3 to 3, varies",
		`7|"007"`:                                   "[2 0 0 0 0] from 7 to 7, varies",
		`7|null`:                                    "[1 1 0 0 0] from 7 to 7, varies",
		`80|"0x50"|80.0`:                            "[3 0 0 0 0] from 80 to 80",
		`"tcp"|"tcp"`:                               "[0 0 2 0 0] from  to ",
	} {
		eachHome(t, values, func(t *testing.T, o store.Options) {
			o.Options = source.Options{Threads: 2, ChunkSize: 1}
			table := Must(loadTexts(t, o, `{"a":`+strings.ReplaceAll(values, "|", "}\n{\"a\":")+"}"))(t)
			p := table.Profiles(allRows(table), []int32{1})[0]
			got := fmt.Sprintf("%v from %v to %v", []int{p.Numbers, p.Missing, p.Texts, p.Dates, p.Lists}, p.Min, p.Max)
			if p.Varies {
				got += ", varies"
			}
			Equal(t, "the profile", got, want)
			Equal(t, "the sample", p.Sample.Value(0), table.Value(1, 0))
		})
	}
}

func TestAProfileJoinsItsWorkersAndCoversOnlyItsRows(t *testing.T) {
	const rows = 20_000
	text := []byte("n,same,late\n")
	for i := range rows {
		text = fmt.Appendf(text, "%d,tcp,v%d\n", i<<16, i/(rows-2))
	}
	table := Must(loadTexts(t, store.Options{Options: source.Options{Threads: 4}}, string(text)))(t)
	p := table.Profiles(allRows(table)[1:rows-1], nil)
	Equal(t, "the range", [2]int64{p[0].Min.Int(), p[0].Max.Int()}, [2]int64{1 << 16, (rows - 2) << 16})
	Equal(t, "the counts", [2]int{p[0].Numbers, p[1].Texts}, [2]int{rows - 2, rows - 2})
	Equal(t, "which vary", [2]bool{p[1].Varies, p[2].Varies}, [2]bool{false, true})
}
